"""`mlcam run` and `mlcam demo`, with what they save and show."""

import io
import os
import pty
import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from PIL import Image, ImageGrab

from host_sim.media.sources import SAMPLE_PHOTO
from mlcam.cli import main
from support import need, peak_memory

CAMERA = """
import csi
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize((81, 61))
"""
# Frame n has a green square at x = 20 n.
MARKER = f"""{CAMERA}
n = 0
while True:
    cam.snapshot().draw_rectangle((20 * n, 10, 16, 16), color=(0, 255, 0), fill=True)
    print(n)
    n += 1
"""
FACES = """
import csi, ml
from ml.postprocessing.mediapipe import BlazeFace

detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
print(detector.len, detector.ram, detector.input_shape, detector.output_scale, detector.labels)
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QVGA); cam.window((240, 240))
while True:
    frame = cam.snapshot()
    for box, score, points in detector.predict([frame]):
        print(box, score)
        frame.draw_rectangle(box, color=(0, 255, 0))
        ml.utils.draw_keypoints(frame, points)
"""  # noqa: E501


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "mes scripts é").mkdir()
    monkeypatch.chdir(tmp_path)


def arguments(source, *options):
    with open("mes scripts é/main.py", "w", encoding="utf-8") as file:
        file.write(source)
    return ["run", file.name, *map(str, options)]


def command(source, *options):
    return [sys.executable, "-m", "mlcam", *arguments(source, *options)]


def is_green(pixels):
    return np.abs(np.asarray(pixels, int) - (0, 255, 0)).max(axis=-1) < 60


def marked(frame):
    return np.flatnonzero(is_green(np.asarray(frame)[18, 8::20])).tolist()


def video_frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def test_a_camera_script_finds_the_face_in_the_bundled_photo(capfd):
    assert main(arguments(FACES)) == 0
    out, err = capfd.readouterr()
    properties, face = out.splitlines()
    assert "((1, 128, 128, 3),)" in properties
    (x, y, w, h), score = eval(face.replace("] ", "], "))
    assert (x + w / 2, y + h / 2, score * 100) == pytest.approx((101, 39, 95), abs=8)
    assert err == ""


def test_the_script_may_follow_the_files_of_a_glob(capfd):
    _, script = arguments(MARKER)
    assert main(["run", "--input", str(SAMPLE_PHOTO), str(SAMPLE_PHOTO), script]) == 0
    assert capfd.readouterr().out == "0\n1\n"
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--input", str(SAMPLE_PHOTO)])


def test_demo_prints_the_face_and_saves_it(capfd):
    assert main(["demo"]) == 0
    face, saved = capfd.readouterr().out.splitlines()
    x, y, w, h = eval(face[face.index("[") : face.index("]") + 1])
    assert (x + w / 2, y + h / 2) == pytest.approx((224, 126), abs=10)
    assert saved == "saved demo.png"
    assert Image.open("demo.png").getpixel((x, y + h // 2)) == (0, 255, 0)


def test_a_scripts_error_shows_only_its_own_frames(capfd):
    assert main(arguments("import ml\nprint('before')\nml.Model('absent.tflite')\n")) == 1
    out, err = capfd.readouterr()
    assert out == "before\n"
    assert [line for line in err.splitlines() if line.strip(" ^~")] == [
        "Traceback (most recent call last):",
        '  File "mes scripts é/main.py", line 3, in <module>',
        "    ml.Model('absent.tflite')",
        "OSError: [Errno 2] ENOENT: absent.tflite",
    ]


def test_a_syntax_error_shows_its_line(capfd):
    assert main(arguments("x = 1\nprint(x\n")) == 1
    assert capfd.readouterr().err.startswith('  File "mes scripts é/main.py", line 2\n')


def test_a_file_that_is_no_script_is_named_in_one_line(capfd):
    assert main(["run", str(SAMPLE_PHOTO)]) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert "astronaut.jpg is not Python source" in line


def test_a_character_that_the_console_lacks_does_not_stop_the_script(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(arguments("print('é ✓')")) == 0
    assert sys.stdout.buffer.getvalue() == b"\xe9 \\u2713\n"


def test_a_script_for_an_older_firmware_gets_a_hint(capfd):
    assert main(arguments(CAMERA + "cam.snapshot().draw_rectangle(1, 2, 3, 4)")) == 1
    assert "--stock 4.8" in capfd.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--input", "absent.jpg"], "absent.jpg does not exist"),
        (["--rom", "absent"], "absent is not a folder"),
        (["--board", "openmv-h9"], "did you mean"),
        (["--board", "pico", "--rom", "."], "pico has no /rom"),
        (["--board", "pico", "--stock", "5.0"], "leave out --stock"),
        (["--save", "out.txt"], "cannot save frames as .txt"),
        (["--save", "mes scripts é/main.py/out.png"], "main.py, which is a file"),
        (["--input", "in.png", "--save", "./in.png"], "would overwrite an input"),
        (["--show"], "cannot open a window"),
    ],
)
def test_a_mistake_is_one_line_before_the_script_starts(capfd, monkeypatch, options, words):
    monkeypatch.delenv("DISPLAY", raising=False)
    Image.new("RGB", (4, 3)).save("in.png")
    assert main(arguments("print('started')", *options)) == 1
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("out/a b.PNG", ["a b.PNG", "a b-2.PNG", "a b-3.PNG"]),
        ("out/%02d.jpg", ["01.jpg", "02.jpg", "03.jpg"]),
        ("out", ["frame_000001.png", "frame_000002.png", "frame_000003.png"]),
    ],
)
def test_saving_pictures(target, names):
    assert main(arguments(MARKER, "--frames", 3, "--save", target)) == 0
    assert sorted(os.listdir("out")) == sorted(names)
    assert [marked(Image.open(f"out/{name}")) for name in names] == [[0], [1], [2]]


@pytest.mark.parametrize("suffix", ["mp4", "MOV", "mkv", "avi", "webm", "gif"])
def test_saving_a_video(suffix):
    assert main(arguments(MARKER, "--frames", 4, "--save", f"é: 1.{suffix}")) == 0
    assert [marked(f) for f in video_frames(f"./é: 1.{suffix}")] == [[0], [1], [2], [3]]


def test_the_frames_before_an_error_are_saved_with_the_one_that_it_met():
    assert main(arguments(MARKER + "    1 / (2 - n)", "--frames", 9, "--save", "out.mp4")) == 1
    assert [marked(frame) for frame in video_frames("out.mp4")] == [[0], [1]]


def test_a_picture_loaded_into_the_frame_buffer_is_saved():
    Image.new("RGB", (8, 6), (0, 255, 0)).save("mes scripts é/a.bmp")
    script = "import image\nimage.Image('a.bmp', copy_to_fb=True)"
    assert main(arguments(script, "--save", "out.png")) == 0
    assert is_green(Image.open("out.png")).sum() == 48


def test_ctrl_c_ends_even_a_script_that_catches_it_and_the_video_is_whole():
    script = f"{CAMERA}while True:\n try: cam.snapshot(); print(1, flush=True)\n except: pass"
    argv = command(script, "--frames", 10**9, "--save", "out.mp4")
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert [process.stdout.readline() for _ in range(3)] == [b"1\n"] * 3
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130
    assert len(video_frames("out.mp4")) >= 2


def test_a_reader_that_leaves_ends_even_a_script_that_catches_everything():
    script = "while True:\n try: print('more')\n except: pass"
    with subprocess.Popen(
        command(script), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        try:
            assert process.wait(60) == 1
        finally:
            process.kill()
        assert process.stderr.read() == b""


def test_a_terminal_gets_a_progress_bar_and_the_pipe_only_the_scripts_output():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    argv = command(MARKER, "--frames", 3)
    out = subprocess.check_output(argv, stderr=theirs, env=environment, timeout=60)
    assert out == b"0\n1\n2\n"
    assert b"3/3" in os.read(ours, 65536)
    os.close(ours), os.close(theirs)


@pytest.mark.slow
def test_show_puts_the_drawn_frame_on_the_screen():
    argv = [need("Xvfb"), "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = ":" + server.stdout.readline().strip()
            argv = command(MARKER.replace("20 * n", "20"), "--show", "--frames", 90)
            green = []
            with subprocess.Popen(argv, env=os.environ | {"DISPLAY": display}) as process:
                while process.poll() is None:
                    green.append(is_green(ImageGrab.grab(xdisplay=display)).sum())
                    time.sleep(0.1)
        finally:
            server.terminate()
    assert process.returncode == 0
    assert max(green) == (16 * 6) ** 2  # 81 pixels are enlarged six times


@pytest.mark.slow
def test_300_frames_of_video_come_out_annotated_in_flat_memory():
    photo = np.asarray(Image.open(SAMPLE_PHOTO))
    with av.open("in.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 25, width=400, height=300, bit_rate=3_000_000)
        for n in range(300):
            pan = np.ascontiguousarray(photo[:300, n // 3 : n // 3 + 400])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pan, "rgb24")))
        container.mux(stream.encode(None))
    argv = arguments(FACES, "--input", "in.mp4", "--save", "out.mp4")
    short, whole = peak_memory([*argv, "--frames", "100"]), peak_memory(argv)
    assert whole - short < 8 << 20  # 200 frames would be 35 MB
    frames = video_frames("out.mp4")
    assert len(frames) == 300
    greenness = np.array([frames[n] for n in (0, 150, 299)], int) @ [-1, 2, -1]
    lefts = [np.flatnonzero((frame > 120).sum(axis=0) > 30)[0] for frame in greenness]
    assert np.diff(lefts) == pytest.approx([-40, -40], abs=8)  # the box follows the pan


@pytest.mark.slow
def test_ten_thousand_frames_take_the_memory_of_one_thousand():
    script = f"""{CAMERA}
import machine
uart, led = machine.UART(1), machine.LED(1)
while True:
    uart.write(cam.snapshot().copy().bytearray())
    led.toggle()
"""
    few, many = (peak_memory(arguments(script, "--frames", n)) for n in (1000, 10_000))
    assert many - few < 1 << 20
