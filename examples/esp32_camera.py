"""Names the colour that an ESP32 camera sees, and writes the name on the picture.

mlcam run examples/esp32_camera.py --board esp32-cam --save seen.png
mlcam deploy examples/esp32_camera.py examples/colours.tflite
"""

import machine
from camera import Camera, FrameSize, PixelFormat

import ml
from ml.postprocessing.classification import Classify

machine.freq(240_000_000)

# The model comes first: its machine code needs internal RAM, which the camera and Wi-Fi use up.
model = ml.Model("colours.tflite", postprocess=Classify())

cam = Camera(pixel_format=PixelFormat.RGB565, frame_size=FrameSize.QVGA)
width, height = cam.get_pixel_width(), cam.get_pixel_height()

# The driver's pixels are read-only, so the drawing goes on a copy.
frame = ml.Frame(bytearray(2 * width * height), width, height, "RGB565_BE")

while True:
    pixels = cam.capture()
    if not pixels:
        continue
    frame.buffer[:] = pixels
    colour, score = model.predict([frame])[0]
    print(colour, "%.2f" % score)
    frame.draw_rectangle((0, 0, width, 24), color=(0, 0, 0), fill=True)
    frame.draw_string((4, 2), colour, scale=2)
