# A classifier in the manner of those that Edge Impulse generated for firmware up to 4.5.5.
import gc
import time

import sensor
import tf
import uos

sensor.reset()
sensor.set_pixformat(sensor.RGB565)
sensor.set_framesize(sensor.QVGA)
sensor.set_windowing((240, 240))
sensor.skip_frames(time=2000)

try:
    too_big = uos.stat("trained.tflite")[6] > gc.mem_free() - 64 * 1024
    net = tf.load("trained.tflite", load_to_fb=too_big)
except Exception as error:
    raise Exception("Is trained.tflite on the camera's drive? (" + str(error) + ")")
labels = [line.rstrip("\n") for line in open("labels.txt")]

clock = time.clock()
while True:
    clock.tick()
    img = sensor.snapshot()
    for window in net.classify(img, min_scale=1.0, scale_mul=0.8, x_overlap=0.5, y_overlap=0.5):
        print("Window [x=%d,y=%d,w=%d,h=%d]" % window.rect())
        img.draw_rectangle(window.rect())
        for label, score in zip(labels, window.output()):
            print("%s = %f" % (label, score))
    print(clock.fps(), "fps")
