"""Past a stated limit the refusal names it, in a process that has little memory and time."""

import os
import struct
import subprocess
import sys
import zlib

import pytest
import soundfile

from support import machines
from support.graphs import GraphBuilder, identity

CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
runpy.run_module("mlcam", run_name="__main__")
"""
SCRIPT = """
import csi, ml
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QVGA)
"""


def refusal(folder, *arguments):
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "MemoryError" not in result.stderr, result.stderr
    return " ".join((result.stdout + result.stderr).split())


def in_a_script(folder, line, *options):
    (folder / "main.py").write_text(SCRIPT + line)
    return refusal(folder, "run", "main.py", *options)


def sparse(path, head, size):
    with open(path, "wb") as file:
        file.write(head)
        file.truncate(size)


def relus(shape, tensors=2, operators=1):
    g = GraphBuilder()
    x, y = (g.tensor(shape, "int8", 0.5) for _ in "xy")
    g.operator("RELU", [x], [y])
    g.graph.tensors += g.graph.tensors[:1] * (tensors - 2)
    g.graph.operators *= operators
    return g.build([x], [y])


@pytest.mark.parametrize(
    "make, size, words",
    [
        (lambda: relus((4,)), 8 << 30, "the limit is 67108864"),
        (lambda: relus((4,), tensors=16385), None, "16385 tensors, and the limit is 16384"),
        (lambda: relus((4,), operators=16385), None, "16385 operators, and the limit is 16384"),
        (lambda: relus((1, 40000, 40000, 1)), None, "the limit is 64 MiB"),
    ],
    ids=["file", "tensors", "operators", "arena"],
)
@pytest.mark.slow
def test_a_model(make, size, words, tmp_path):
    data = make()
    sparse(tmp_path / "m.tflite", data, size or len(data))
    assert words in refusal(tmp_path, "check", "m.tflite", "--board", "unix")
    assert words in in_a_script(tmp_path, "ml.Model('m.tflite')")


def test_labels(tmp_path):
    (tmp_path / "m.tflite").write_bytes(identity((1, 256)))
    sparse(tmp_path / "m.txt", b"cat\n", 8 << 30)
    assert "1 MiB" in in_a_script(tmp_path, "ml.Model('m.tflite')")


@pytest.mark.parametrize(
    "name, arguments, words",
    [
        ("m.cc", "check m.cc", "limit of 67108864 bytes"),
        ("a.json", "inspect m.tflite --labels a.json", "limit of 16777216 bytes"),
        ("a.yaml", "inspect m.tflite --labels a.yaml", "limit of 1048576 bytes"),
        ("a.csv", "inspect m.tflite --labels a.csv", "limit of 1048576 bytes"),
    ],
)
def test_a_text(name, arguments, words, tmp_path):
    (tmp_path / "m.tflite").write_bytes(identity((1, 256)))
    sparse(tmp_path / name, b"[", 8 << 30)
    assert words in refusal(tmp_path, *arguments.split())


def test_a_sound_that_can_only_be_read_from_end_to_end(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.1, -0.2] * 400, 8000, "GSM610")
    assert "a.wav is packed as GSM610" in in_a_script(tmp_path, "", "--input", "a.wav")


def test_a_sound_that_does_not_state_its_length(tmp_path):
    form = struct.pack("<I2H2I2H", 16, 1, 1, 16_000, 32_000, 2, 16)
    sparse(tmp_path / "a.wav", b"RIFF$\0\0\0WAVEfmt " + form + b"data\0\0\0\0", 1 << 30)
    assert "256 MiB" in in_a_script(tmp_path, "", "--input", "a.wav")


@pytest.mark.slow
def test_a_board_reaches_past_16_mib_of_its_arena():
    """The heap here is smaller, so the arena is made up, and only its end is real."""
    script = """
import uctypes
from ml import engine
end, far = bytearray(6), 1 << 24
arena = uctypes.bytearray_at(uctypes.addressof(end) - far, far + 6)
engine._view_of(arena, far + 2, (3,), "b", None)[0][:] = b"abc"
print(bytes(end))
"""
    assert machines.run("m7", script).strip() == repr(b"\0\0abc\0")


def png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">2I5B", side, side, 1, 0, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(bytes(side * (side // 8 + 1)))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(rows) + chunk(b"IEND")


@pytest.mark.slow
def test_pictures(tmp_path):
    (tmp_path / "vast.png").write_bytes(png(12_000))
    sparse(tmp_path / "vast.ppm", b"P6 20000 20000 255\n", 2 << 30)
    for line, *options in [
        ("cam.snapshot()", "--input", "vast.png"),
        ("import image; image.Image('vast.png')",),
        ("import image; image.Image('vast.ppm')",),
        ("ml.Frame.load('vast.ppm')",),
    ]:
        assert "100 megapixels" in in_a_script(tmp_path, line, *options), line
