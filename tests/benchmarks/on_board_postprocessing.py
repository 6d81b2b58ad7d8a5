"""For the M7: a postprocessor's instructions on a real model's outputs, and what it finds.

The arguments are its name, its threshold, and the frame's width, height and ROI. Prints a dict.
"""

import sys

import machine

import ml

ROUNDS = 9

maker, name = sys.argv[1].split(".")
postprocessor = getattr(getattr(ml.postprocessing, maker), name)(float(sys.argv[2]))
width, height, *roi = [int(number) for number in sys.argv[3:]]
with open("/sdcard/frame", "rb") as file:
    frame = ml.Frame(file.read(), width, height, "RGB565")


def timed(model, inputs, outputs):
    counts = []
    for _ in range(ROUNDS):
        start = machine.instructions()
        result = postprocessor(model, inputs, outputs)
        counts.append(machine.instructions() - start)
    found = sum([len(each) if isinstance(each, list) else 1 for each in result])
    return {"first": counts[0], "median": sorted(counts)[ROUNDS // 2], "found": found}


model = ml.Model("/rom/model.tflite")
print(model.predict([ml.Normalization(roi=roi or None)(frame)], callback=timed))
