"""What a script and its models take of the emulated heap, and what they are told if it is full."""

import re

import pytest

from host_sim.paths import MODELS
from support import corpus

CATCHING = """
import gc, ml
from array import array
try:
    %s
except (MemoryError, ValueError) as error:
    print(type(error).__name__, error)
"""
BLAZEFACE = "ml.Model('blazeface_front_128.tflite'%s)"


def on_a_pico_2(camera, statements, flash=MODELS):
    return camera.run_source(CATCHING % statements, board="pico2", flash=flash).lines


@pytest.mark.parametrize(
    "statements",
    [
        "bytearray(640 * 480 * 2)",
        "bytearray(1 << 40)",
        "bytearray(bytes(614_400))",
        "bytearray(2) * 307_200",
        "frames = [bytearray(153_600) for _ in range(4)]",
        "array('f', range(153_600))",
        "array('h', [7]) * 307_200",
        "a = bytearray(); [a.extend(bytes(600)) for _ in range(1024)]",
    ],
)
def test_a_buffer_beyond_the_heap_is_refused(camera, statements):
    (line,) = on_a_pico_2(camera, statements)
    assert line.startswith("MemoryError memory allocation failed, allocating")


def test_a_buffer_is_charged_for_as_long_as_a_view_of_it_lives(camera):
    statements = (
        "free = gc.mem_free(); view = memoryview(array('h', bytes(4800)))[2:];"
        " print(free - gc.mem_free()); del view; print(free - gc.mem_free())"
    )
    assert on_a_pico_2(camera, statements) == ["4800", "0"]


def test_buffers_are_still_what_a_script_expects(camera):
    script = """
import array, csi
class Mine(bytearray): pass
cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QQVGA)
print(isinstance(cam.snapshot().bytearray(), bytearray), isinstance(Mine(1), bytearray))
print(isinstance(b"", bytearray), isinstance(bytearray(1), Mine), type(bytearray(3)) is bytearray)
print(bytearray(b"a") + b"b", array.array("b", [3]) * 2, bytearray("c", "utf-8"))
"""
    assert camera.run_source(script).lines == [
        "True True",
        "False False True",
        "bytearray(b'ab') array('b', [3, 3]) bytearray(b'c')",
    ]


@pytest.mark.parametrize("side", [8, 160, 240])
def test_blazeface_predicts_on_a_pico_2_whatever_the_frame(camera, side):
    statements = (
        f"frame = ml.Frame(bytearray({2 * side * side}), {side}, {side}, 'RGB565');"
        f" print(len({BLAZEFACE % ''}.predict([frame])))"
    )
    assert on_a_pico_2(camera, statements) == ["2"]


def test_weights_are_copied_only_where_a_frame_still_fits(camera):
    statements = (
        "m = ml.Model('%s.tflite'); frame = bytearray(153_600);"
        " print('model_addr: 0x0,' in str(m))"
    )
    for name, streams in (("person_detect", "True"), ("fomo_face_detection", "False")):
        assert on_a_pico_2(camera, statements % name, corpus("models")) == [streams]


@pytest.mark.parametrize(
    "statements, start, remedy",
    [
        (
            f"held = bytearray(200_000); {BLAZEFACE % ', stream=False'}",
            "ValueError",
            "stream=True",
        ),
        (f"held = bytearray(350_000); {BLAZEFACE % ''}", "ValueError", "drop other models"),
        (
            f"held = [bytearray(n) for n in (100_000, 2000) * 4][1::2]; {BLAZEFACE % ''}",
            "ValueError",
            "load the model first",
        ),
        (
            f"m = {BLAZEFACE % ', stream=False'}; held = bytearray(gc.mem_free() - 9000);"
            " m.predict([lambda *_: None])",
            "MemoryError not enough memory: predict needs 57344",
            "stream=True",
        ),
        (
            f"m = {BLAZEFACE % ''}; held = bytearray(gc.mem_free() - 9000);"
            " m.predict([lambda *_: None])",
            "MemoryError not enough memory: predict needs 57344",
            "callback=",
        ),
    ],
)
def test_a_shortage_gives_its_figures_and_the_remedy_that_applies(
    camera, statements, start, remedy
):
    (line,) = on_a_pico_2(camera, statements)
    found = re.search(r"needs (\d+) bytes.* (\d+) are free, and the largest block has (\d+)", line)
    needed, free, largest = map(int, found.groups())
    assert line.startswith(start) and remedy in line and largest < needed and largest <= free
    assert ("stream=True" in line) == (remedy == "stream=True")
