# A FOMO detector in the manner of those that Edge Impulse generated for firmware up to 4.5.5.
import math
import time

import sensor
import tf

sensor.reset()
sensor.set_pixformat(sensor.RGB565)
sensor.set_framesize(sensor.QVGA)
sensor.set_windowing((240, 240))
sensor.skip_frames(time=2000)

try:
    labels, net = tf.load_builtin_model("trained")
except Exception as error:
    raise Exception(error)
limits = [(math.ceil(0.5 * 255), 255)]

clock = time.clock()
while True:
    clock.tick()
    img = sensor.snapshot()
    for i, detections in enumerate(net.detect(img, thresholds=limits)):
        if i == 0:
            continue  # the background
        for found in detections:
            [x, y, w, h] = found.rect()
            print(labels[i], x + w // 2, y + h // 2, found.output())
            img.draw_circle((x + w // 2, y + h // 2, 12), color=(0, 255, 0))
    print(clock.fps(), "fps")
