"""For the M7: the instructions that one scene takes, for a count of boxes. Prints the number."""

import gc
import sys

import machine

import ml
from helpers import Random
from ml.postprocessing.ultralytics import YoloV5
from ml.utils import NMS

random = Random(1)


def load(_):
    return lambda: ml.Model("/rom/m.tflite")


def crowded(count, side=640):
    """Boxes of 10 to 60 pixels, with any scores."""
    nms = NMS(side, side, (0, 0, side, side))
    for _ in range(count):
        x, y = random.below(side - 60), random.below(side - 60)
        w, h = 10 + random.below(51), 10 + random.below(51)
        nms.add_bounding_box(x, y, x + w, y + h, random.below(256) / 255, 0)
    return nms.get_bounding_boxes


def spread(count):
    return crowded(count, round(640 * (count / 1000) ** 0.5))


class Yolo:
    input_shape, output_scale, output_zero_point = ((1, 416, 416, 3),), (1 / 255,), (0,)


def yolo(count):
    """As a trained detector's output: every record passes, and one in fifty is an object's."""
    records = bytearray()
    for index in range(count):
        score = 1 + random.below(10 if index % 50 else 255)
        records.extend(bytes([random.below(256), random.below(256), 20, 30, score, 255]))
    outputs = [ml.Tensor(records, (1, count, 6), "B")]
    return lambda: YoloV5(threshold=0)(Yolo, [None], outputs)


scene = globals()[sys.argv[1]](int(sys.argv[2]))
gc.collect()
start = machine.instructions()
assert scene()
print(machine.instructions() - start)
