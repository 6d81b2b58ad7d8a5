"""Cameras on stock MicroPython: the ESP32's driver, `mlcam_input`, and a heap that grows."""

import ast
import runpy

import numpy as np
import pytest
from PIL import Image

from host_sim.boards import load_board
from host_sim.emulator.heap import Heap
from host_sim.paths import MODELS
from ml.frame import FORMATS
from mlcam.cli import main
from support import ROOT, machines

pytestmark = pytest.mark.camera(board="esp32-cam")

EXAMPLES = ROOT / "examples"
START = "import ml\nfrom camera import Camera, FrameSize, GrabMode, PixelFormat\n"
ROWS, COLUMNS = np.indices((120, 160))
SCENE = np.dstack([40 + COLUMNS, 2 * ROWS, 200 - ROWS]).astype(np.uint8)
MEGABYTE = 1 << 20

test_the_example = runpy.run_path(str(EXAMPLES / "test_esp32_camera.py"))[
    "test_it_names_each_colour_and_writes_on_the_picture"
]


def test_the_buffer_is_big_endian_signed_read_only_and_used_again(camera):
    camera.feed(np.full((120, 160, 3), (255, 0, 8), np.uint8), SCENE)
    run = camera.run_source(
        START + "cam = Camera()\n"
        "first = cam.capture()\n"
        "print(len(first), list(first[:2]), cam.pixel_width, cam.get_pixel_height())\n"
        "try: ml.Frame(first, 160, 120, 'RGB565_BE').set_pixel((0, 0), (1, 2, 3))\n"
        "except TypeError as error: print('read-only' in str(error))\n"
        "print(cam.capture() == first)"
    )
    assert run.lines == ["38400 [-8, 1] 160 120", "True", "True"]
    assert tuple(run.frames[0][0, 0]) == (255, 0, 8)


@pytest.mark.parametrize(
    "format, frame",
    [
        ("RGB565", "cam.capture(), 240, 240, 'RGB565_BE'"),
        ("YUV422", "cam.capture(), 240, 240, 'YUV422'"),
        ("GRAYSCALE", "cam.capture(), 240, 240, 'GRAYSCALE'"),
        ("JPEG", "jpeg.Decoder('RGB565_BE').decode(cam.capture()), 240, 240, 'RGB565_BE'"),
    ],
)
def test_each_format_shows_blazeface_the_face(camera, format, frame):
    run = camera.run_source(
        START + "import jpeg\n"
        "from ml.postprocessing.mediapipe import BlazeFace\n"
        "model = ml.Model('/blazeface_front_128.tflite', postprocess=BlazeFace())\n"
        f"with Camera(pixel_format=PixelFormat.{format}, frame_size=FrameSize.R240X240) as cam:\n"
        f"    model.predict([ml.Frame({frame})])",
        flash=MODELS,
    )
    [((x, y, w, h), _, _)] = run.predictions[0]
    assert (x + w / 2, y + h / 2) == pytest.approx((106, 56), abs=8)


def test_settings_are_properties_and_methods(camera):
    run = camera.feed(SCENE, SCENE).run_source(
        START + "cam = Camera(data_pins=[1, 2], grab_mode=GrabMode.LATEST, init=False)\n"
        "cam.init(); cam.set_vflip(True); cam.hmirror = True; cam.brightness = 2\n"
        "cam.capture()\n"
        "cam.reconfigure(frame_size=FrameSize.HQVGA, pixel_format=PixelFormat.GRAYSCALE)\n"
        "print(len(cam.capture()), cam.get_brightness(), cam.frame_size, cam.pixel_format)"
    )
    assert run.lines == [f"{240 * 176} 2 4 3"]
    assert np.allclose(run.frames[0], SCENE[::-1, ::-1], atol=7)


@pytest.mark.parametrize(
    "source, error, words",
    [
        ("Camera(init=False).capture()", OSError, "init"),
        ("Camera(pixel_format=PixelFormat.RGB888)", ValueError, "use RGB565"),
        ("Camera(frame_size=(320, 240))", ValueError, "FrameSize"),
        ("Camera(framesize=6)", TypeError, "framesize"),
        ("Camera().pixel_width = 3", AttributeError, "read-only"),
        ("Camera(frame_size=FrameSize.UXGA, fb_count=2)", MemoryError, "7680000"),
        ("ml.Model('/rom/model.tflite')", OSError, "the volumes of esp32-cam are /flash"),
        ("import camera; camera.init(0)", AttributeError, "use camera.Camera"),
        ("ml.Frame(Camera(pixel_format=4).capture(), 160, 120, 'RGB565_BE')", ValueError, "JPEG"),
    ],
)
def test_mistakes_are_named(camera, source, error, words):
    with pytest.raises(error, match=words):
        camera.run_source(START + source)


def test_other_tasks_run_between_awaited_captures(camera):
    run = camera.feed(SCENE, SCENE).run_source("""
        import asyncio
        from acamera import Camera, FrameSize

        async def watch(cam):
            while True:
                print(len(await cam.acapture()))

        async def chat():
            while True:
                print("turn")
                await asyncio.sleep_ms(0)

        asyncio.create_task(chat())
        asyncio.run(watch(Camera(frame_size=FrameSize.R96X96)))
    """)
    assert "18432 turn 18432" in " ".join(run.lines)


def test_a_board_without_the_driver_is_told_the_other_way(camera):
    with pytest.raises(ImportError, match=r"pico2 lacks it.*mlcam_input"):
        camera.run_source("import camera", board="pico2")


@pytest.mark.parametrize("format", FORMATS)
def test_any_board_receives_frames_and_shows_what_was_drawn(camera, format):
    scene = SCENE[..., 1:2].repeat(3, axis=2) if format == "GRAYSCALE" else SCENE
    run = camera.feed(scene, scene[::-1]).run_source(
        "import mlcam_input\n"
        "while True:\n"
        f"    frame = mlcam_input.capture(160, 120, {format!r})\n"
        "    frame.draw_rectangle((0, 0, 160, 10), color=(255, 255, 255), fill=True)",
        board="pico2",
    )
    for frame, shown in zip(run.frames, (scene, scene[::-1]), strict=True):
        assert (frame[:10] == 255).all()
        assert np.allclose(frame[10:], shown[10:], atol=7)


def test_run_saves_what_was_drawn_and_so_does_the_script(tmp_path):
    script = tmp_path / "main.py"
    script.write_text(
        START + "frame = ml.Frame(bytearray(Camera().capture()), 160, 120, 'RGB565_BE')\n"
        "frame.draw_line((0, 5, 159, 5), color=(0, 255, 0)).save('/own.bmp')"
    )
    assert main(["run", str(script), "--board", "esp32-s3", "--save", f"{tmp_path}/a.png"]) == 0
    saved, own = (np.asarray(Image.open(tmp_path / name)) for name in ("a.png", "own.bmp"))
    assert (saved[5] == (0, 255, 0)).all() and (saved == own).all()


def test_micropython_copies_and_saves_a_drivers_buffer():
    output = machines.run(
        "unix",
        "import array, ml\n"
        "pixels = memoryview(array.array('b', [-8, 1, 7, -32]))\n"
        "frame = ml.Frame(bytearray(4), 2, 1, 'RGB565_BE')\n"
        "frame.buffer[:] = pixels\n"
        "frame.save('a.ppm'), ml.Frame(pixels, 2, 1, 'RGB565_BE').save('a.bmp')\n"
        "print([list(ml.Frame.load(name).buffer) for name in ('a.ppm', 'a.bmp')])",
    )
    assert ast.literal_eval(output) == [[255, 0, 8, 0, 255, 0], [8, 0, 255, 0, 255, 0]]


def test_the_heap_doubles_into_psram_and_gives_it_back():
    heap = Heap(load_board("esp32-cam"))
    whole = heap.largest_free
    assert 3.7 * MEGABYTE < whole < heap.free < 4 * MEGABYTE
    arena, small = heap.lease(MEGABYTE), heap.lease(100_000)
    assert heap.largest_free < whole - 2 * MEGABYTE  # the second block is as large as the first
    with pytest.raises(MemoryError):
        heap.lease(2 * MEGABYTE)
    del arena, small
    assert heap.largest_free == whole and heap.lease(whole)
