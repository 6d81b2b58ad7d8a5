"""Boards whose `/flash` has no room for the package."""

import random
from pathlib import Path

import pytest

from host_sim.boards import all_boards
from mlcam.install import package
from support import ROOT
from support.virtual import dense_model

KIB = 1024
H7 = "OMV4 H7 1024"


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
    board = serve("--board", "pico2", "--flash-size", "1M")
    mlcam("deploy", "--port", board.port)
    before = board.files("/flash/lib")
    larger = package.compile_for("x64") | {"new.mpy": random.Random(1).randbytes(1000 * KIB)}
    monkeypatch.setattr(package, "compile_for", lambda _: larger)
    assert "keeps the ml that it has" in mlcam("deploy", "--port", board.port, *files).err
    assert board.files("/flash/lib") == before and "/flash/net.tflite" in board.files()


def test_a_kept_flash_outlives_a_change_of_the_profiles_size(serve):
    options = ["--board", "openmv-h7", "--state", "state"]
    first = serve(*options, "--flash-size", "16M")
    first.write({"/flash/kept.txt": "kept"})
    first.stop()
    assert serve(*options).value("open('/flash/kept.txt').read()") == "kept"
