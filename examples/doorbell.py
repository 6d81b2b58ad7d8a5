"""Lights the green LED while somebody is there, and announces each arrival over a UART.

pytest examples/test_doorbell.py
"""

import csi
from machine import LED, UART

import ml
from ml.postprocessing.mediapipe import BlazeFace

detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
light = LED("LED_GREEN")
uart = UART(1, 115200)

cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QVGA)
cam.window((240, 240))
cam.snapshot(time=2000)  # let the exposure settle

while True:
    frame = cam.snapshot()
    faces = detector.predict([frame])
    for box, _score, _points in faces:
        frame.draw_rectangle(box, color=(0, 255, 0))
    if faces and not light.value():
        print("ding dong")
        uart.write("RING %d\n" % len(faces))
    light.value(bool(faces))
