# A FOMO detector in the manner of those that Edge Impulse generates.
import gc
import math
import time

import image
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
limits = [(math.ceil(0.5 * 255), 255)]


def find_objects(model, inputs, outputs):
    _, rows, columns, classes = model.output_shape[0]
    left, top, width, height = inputs[0].roi
    scale = min(width / columns, height / rows)
    left += (width - columns * scale) / 2
    top += (height - rows * scale) / 2
    found = [[] for _ in range(classes)]
    for i in range(classes):
        heat = image.Image(outputs[0][0, :, :, i] * 255)
        blobs = heat.find_blobs(
            limits, x_stride=1, y_stride=1, area_threshold=1, pixels_threshold=1
        )
        for blob in blobs:
            x, y, w, h = blob.rect()
            score = heat.get_statistics(thresholds=limits, roi=blob.rect()).l_mean() / 255.0
            box = (x * scale + left, y * scale + top, w * scale, h * scale)
            found[i].append([int(number) for number in box] + [score])
    return found


clock = time.clock()
while True:
    clock.tick()
    img = sensor.snapshot()
    for i, detections in enumerate(net.predict([img], callback=find_objects)):
        for x, y, w, h, score in detections if i else ():
            print(labels[i], x + w // 2, y + h // 2, score)
            img.draw_circle((x + w // 2, y + h // 2, 12), color=(0, 255, 0))
    print(clock.fps(), "fps")
