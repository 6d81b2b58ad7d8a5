"""Names the colour in the middle of the frame. Any classifier can take the model's place.

mlcam run examples/classification.py --input my_photos/
"""

import csi

import ml
from ml.postprocessing.classification import Classify

# A relative path starts at the card, and the labels come from colours.txt beside the model.
classifier = ml.Model("colours.tflite", postprocess=Classify(top_k=2))

cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QVGA)
cam.window((64, 64))

while True:
    frame = cam.snapshot()
    best = classifier.predict([frame])
    print(", ".join("%s %.2f" % (label, score) for label, score in best))
    frame.draw_string((2, 2), best[0][0])
