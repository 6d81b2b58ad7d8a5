# A classifier in the manner of those that Edge Impulse generates.
import gc
import time

import sensor
import uos

import ml

sensor.reset()
sensor.set_pixformat(sensor.RGB565)
sensor.set_framesize(sensor.QVGA)
sensor.set_windowing((240, 240))
sensor.skip_frames(time=2000)

too_big = uos.stat("trained.tflite")[6] > gc.mem_free() - 64 * 1024
net = ml.Model("trained.tflite", load_to_fb=too_big)
labels = [line.rstrip("\n") for line in open("labels.txt")]

clock = time.clock()
while True:
    clock.tick()
    img = sensor.snapshot()
    for label, score in zip(labels, net.predict([img])[0].flatten().tolist()):
        print("%s = %f" % (label, score))
    print(clock.fps(), "fps")
