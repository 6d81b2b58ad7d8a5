"""Boards whose `/flash` has no room for the package."""

import random
from pathlib import Path

import pytest

from host_sim.boards import all_boards
from mlcam.install.compiling import package, selection
from support import ROOT, corpus
from support.virtual import dense_model

KIB = 1024
H7 = "OMV4 H7 1024"
STAND_IN_RUNTIME = """
import ml, sys, uml
for side in ("input_", "output_"):
    for name, value in dict(shape=(1, 3), dtype="b", scale=0.5, zero_point=0).items():
        setattr(uml.Model, side + name, (value,))
uml.Model.len = uml.Model.ram = 0
import ml.warning
ml.warning.warn = print
"""
FOMO_SCRIPT = """
import ml
from ml.postprocessing.edgeimpulse import Fomo
model = ml.Model("/rom/fomo_face_detection.tflite", postprocess=Fomo(threshold=0.01))
model.predict([ml.Frame(bytes(range(256)) * 8, 32, 32, "RGB565")])
print(model.engine, "done")
"""


def flash_bytes(board):
    block, _, count, *_ = board.value("os.statvfs('/flash')", "import os")
    return block * count


@pytest.fixture
def files():
    Path("net.tflite").write_bytes(dense_model())
    Path("app.py").write_text("print('app')")
    return "net.tflite", "app.py"


def test_every_real_board_has_a_flash_size():
    assert [board.name for board in all_boards() if not board.flash_size] == ["unix"]


def test_a_camera_with_no_room_for_the_runtime_gets_models_and_scripts(serve, mlcam, files):
    board = serve("--board", "openmv-h7", "--no-sdcard", "--flash-size", "64K")
    board.imitate_openmv(H7)
    before = board.files()
    deploy = ["deploy", "--port", board.port]
    mlcam(*deploy, fails="not enough space in /flash")

    result = mlcam(*deploy, *files)
    assert "models and scripts only: the ml package does not fit (not enough space" in result.err
    assert "gives mlcam's" not in result.out
    added = board.files().keys() - before.keys()
    assert added == {f"/flash/{name}" for name in (*files, ".mlcam.json")}
    mlcam(*deploy, "--rom", "net.tflite")
    assert "/rom/net.tflite" in board.files()
    mlcam(*deploy, "--remove")
    assert board.files() == before


def test_a_model_that_needs_the_package_is_not_copied_without_it(serve, mlcam, files):
    board = serve("--board", "pico2", "--flash-size", "128K")
    deploy = ["deploy", "--port", board.port, *files]
    mlcam(*deploy, fails="it needs mlcam's engine, but the ml package does not fit")
    assert board.files() == {}
    mlcam(*deploy, "--no-check")
    assert "/flash/net.tflite" in board.files()


def test_what_a_model_loses_without_the_package_is_said(serve, mlcam):
    board = serve("--board", "openmv-h7", "--no-sdcard", "--flash-size", "64K")
    out = mlcam("deploy", "--port", board.port, ROOT / "examples" / "colours_nchw.tflite").out
    assert "but it needs the ml package for images to an NCHW input" in out


def test_on_a_camera_the_files_come_before_the_package(serve, mlcam):
    board = serve("--board", "openmv-h7", "--no-sdcard", "--flash-size", "512K")
    board.imitate_openmv(H7)
    Path("big.bin").write_bytes(bytes(470 * KIB))
    assert "does not fit" in mlcam("deploy", "--port", board.port, "big.bin").err
    assert "/flash/big.bin" in board.files() and "/flash/ml" not in board.files()


@pytest.mark.slow
def test_an_upgrade_that_does_not_fit_leaves_the_old_package(serve, mlcam, monkeypatch, files):
    board = serve("--board", "pico2", "--flash-size", "2M")
    mlcam("deploy", "--port", board.port)
    before = board.files("/flash/lib")
    larger = package.compile_for("x64") | {"new.mpy": random.Random(1).randbytes(2000 * KIB)}
    monkeypatch.setattr(package, "compile_for", lambda *_: larger)
    assert "keeps the ml that it has" in mlcam("deploy", "--port", board.port, *files).err
    assert board.files("/flash/lib") == before and "/flash/net.tflite" in board.files()


@pytest.mark.slow
def test_a_kept_flash_outlives_a_change_of_the_profiles_size(serve):
    options = ["--board", "openmv-h7", "--state", "state"]
    first = serve(*options, "--flash-size", "16M")
    first.write({"/flash/kept.txt": "kept"})
    first.stop()
    assert serve(*options).value("open('/flash/kept.txt').read()") == "kept"


@pytest.mark.slow
def test_the_runtime_fits_an_h7_with_fomo_and_a_script(serve, mlcam, monkeypatch):
    board = serve("--board", "openmv-h7", "--no-sdcard")
    assert flash_bytes(board) <= 128 * KIB
    Path("main.py").write_text(FOMO_SCRIPT)
    model = corpus("models/fomo_face_detection.tflite")
    result = mlcam("deploy", "--port", board.port, "--rom", model, "main.py")
    assert "goes without its planner" in result.err
    assert not [path for path in board.files() if "planner" in path or "/tflite" in path]
    assert board.run(FOMO_SCRIPT).split() == ["mlcam", "done"]

    board.write({"/flash/copied.tflite": "by hand"})
    with pytest.raises(Exception, match="no planner; run `mlcam deploy` with the model"):
        board.run("import ml; ml.Model('copied.tflite')")

    later = package.compile_for("x64", True) | {"new.mpy": b"M"}
    monkeypatch.setattr(package, "compile_for", lambda *_: later)
    assert "(to make room)" in mlcam("deploy", "--port", board.port).out
    assert board.run(FOMO_SCRIPT).split() == ["mlcam", "done"]


@pytest.mark.slow
def test_a_camera_gives_up_our_kernels_last_and_runs_a_model_with_no_plan(serve, mlcam):
    board = serve("--board", "openmv-h7", "--no-sdcard")
    board.imitate_openmv(H7)
    Path("main.py").write_text(f"#{'.' * 8 * KIB}\nfrom ml.postprocessing.edgeimpulse import Fomo")
    Path("net.tflite").write_bytes(dense_model())
    result = mlcam("deploy", "--port", board.port, "--rom", "net.tflite", "main.py")
    assert "no kernels for models that the firmware can run" in result.err
    board.write({"/flash/copied.tflite": "by hand"})
    printed = board.run(STAND_IN_RUNTIME + "print(ml.Model('/rom/net.tflite').engine)")
    assert printed.split() == ["openmv"]
    printed = board.run(STAND_IN_RUNTIME + "print(ml.Model('copied.tflite').engine)")
    assert "loads it unchecked" in printed and printed.split()[-1] == "openmv"


@pytest.mark.parametrize(
    "arch, is_kept", [("xtensawin", True), ("rv32imc", True), ("armv6m", False)]
)
def test_the_smallest_package_has_what_import_ml_needs_on_an_esp32(arch, is_kept):
    smallest = selection.runtime(package.compile_for(arch), arch, set(), [b"import ml"])
    assert ("native/esp32.mpy" in smallest) == is_kept
