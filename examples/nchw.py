"""A model that takes its channels first, as exports from PyTorch do. The frame is transposed.

mlcam run examples/nchw.py
"""

import csi

import ml
from ml.postprocessing.classification import Classify

# The same network, for each layout. Where a shape leaves it open, pass layout="NCHW".
models = [
    ml.Model(path, postprocess=Classify()) for path in ("colours.tflite", "colours_nchw.tflite")
]

cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QVGA)
cam.window((64, 64))

while True:
    frame = cam.snapshot()
    for model in models:
        label, score = model.predict([frame])[0]
        print(model.input_layout[0], model.input_shape[0], label, "%.2f" % score)
