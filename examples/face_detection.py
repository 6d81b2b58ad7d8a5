"""Finds faces, and marks their eyes, nose, mouth and ears.

mlcam run examples/face_detection.py --save faces.png
mlcam run examples/face_detection.py --input webcam --show
"""

import csi

import ml
from ml.postprocessing.mediapipe import BlazeFace

detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())

cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QVGA)
cam.window((240, 240))  # square, as the model's input is

while True:
    frame = cam.snapshot()
    for box, score, points in detector.predict([frame]):
        print(box, "%.2f" % score)
        frame.draw_rectangle(box, color=(0, 255, 0))
        ml.utils.draw_keypoints(frame, points)
