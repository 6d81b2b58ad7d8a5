"""For the M7: what BlazeFace costs around its inference. Prints a dict."""

import gc

import machine

import ml
import ml.native as native
from ml.postprocessing.mediapipe import BlazeFace

now = machine.instructions
marks = []  # when the engine's blob was entered and left
watching = False


def watched_bind(name, block, bind=native.bind):
    call = bind(name, block)

    def watched():
        if not watching:
            return call()
        marks.append(now())
        result = call()
        marks.append(now())
        return result

    return watched if name == "engine" else call


native.bind = watched_bind
with open("/sdcard/frame", "rb") as file:
    pixels = file.read()
side = round((len(pixels) // 2) ** 0.5)
frame = ml.Frame(pixels, side, side, "RGB565")

start = now()
detector = BlazeFace(threshold=0.4)
made = now()
model = ml.Model("/rom/model.tflite", postprocess=detector)
figures = {"load": now() - made, "postprocessor_constructor": made - start}
figures["faces"] = len(model.predict([frame]))

gc.collect()
gc.disable()
before = gc.mem_alloc()
model.predict([frame])
figures["heap_bytes_allocated_per_predict"] = gc.mem_alloc() - before

watching = True
start = now()
model.predict([frame])
figures["postprocess"] = now() - marks[-1]
figures["preprocess"] = marks[0] - start
figures["inference"] = marks[-1] - marks[0]
print(figures)
