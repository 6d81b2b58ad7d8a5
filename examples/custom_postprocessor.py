"""A postprocessor of your own: how likely is it that anybody is there?

mlcam run examples/custom_postprocessor.py
"""

import csi
from ulab import numpy as np

import ml


def presence(model, inputs, outputs):
    """`outputs` are still quantised, so find the best score first and convert only that one."""
    scores = model.output_shape.index((1, 896, 1))
    best = np.max(outputs[scores])
    return ml.utils.sigmoid(ml.utils.dequantize(model, best, scores))


detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=presence)

cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QVGA)
cam.window((240, 240))

while True:
    print("somebody is there: %.2f" % detector.predict([cam.snapshot()]))
