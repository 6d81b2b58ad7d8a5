"""Stored plans, as `deploy`, `romfs` and `bundle` make, replace and remove them."""

import functools
import hashlib
from pathlib import Path

import pytest

import ml
from mlcam.install import romimage, stored
from mlcam.install.compiling import package
from support.virtual import dense_model

REAL_COMPILE = package.compile_for
VALUES = [index / 9 - 1 for index in range(24)]
# The planner is unloaded after its work, so this bars the way to it beforehand.
WITHOUT_PLANNER = """import sys, ml
sys.modules["ml.planner"] = sys.modules["ml.tflite"] = ml.planner = ml.tflite = sys
"""


def sha(data):
    return hashlib.sha256(data).hexdigest()


def assert_runs_by_its_plan(board, path, data):
    Path("expected.tflite").write_bytes(data)
    expected = ml.Model("expected.tflite").predict([VALUES])[0].tolist()[0]
    answer = board.value(f"ml.Model({path!r}).predict([{VALUES}])[0][0].tolist()", WITHOUT_PLANNER)
    assert answer == pytest.approx(expected)


def deploy_model(mlcam, board, data, *options):
    Path("net.tflite").write_bytes(data)
    return mlcam("deploy", "--port", board.port, "net.tflite", *options)


@pytest.mark.slow
def test_a_plan_follows_its_model_until_that_is_gone(board, mlcam):
    for seed in (1, 2):
        deploy_model(mlcam, board, dense_model(seed))
        assert_runs_by_its_plan(board, "net.tflite", dense_model(seed))
    deploy_model(mlcam, board, b"no model", "--no-check")
    assert set(board.files("/sdcard")) == {"/sdcard/net.tflite"}

    deploy_model(mlcam, board, dense_model())
    board.run("import os; os.remove('net.tflite')")
    assert "remove    /sdcard/net.plan" in mlcam("deploy", "--port", board.port).out
    assert board.files("/sdcard") == {}


@pytest.mark.slow
def test_an_upgrade_refreshes_the_plans_on_disk_and_in_rom(board, mlcam, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(package, "build", lambda: 7)
        patch.setattr(package, "compile_for", functools.cache(REAL_COMPILE))
        patch.setattr(stored, "make", stored.make.__wrapped__)
        deploy_model(mlcam, board, dense_model(1))
        deploy_model(mlcam, board, dense_model(2), "--rom")
    assert board.files()["/sdcard/net.plan"] != sha(stored.make(dense_model(1)))
    mlcam("deploy", "--port", board.port)
    assert_runs_by_its_plan(board, "/sdcard/net.tflite", dense_model(1))
    assert_runs_by_its_plan(board, "/rom/net.tflite", dense_model(2))
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {}


@pytest.mark.slow
def test_a_damaged_plan_is_replaced_but_a_users_file_of_that_name_is_kept(board, mlcam):
    board.write({"/sdcard/net.plan": "my plan"})
    assert "gets no stored plan" in deploy_model(mlcam, board, dense_model()).err
    assert board.files()["/sdcard/net.plan"] == sha(b"my plan")
    board.run("import os; os.remove('net.plan')")
    mlcam("deploy", "--port", board.port)
    board.write({"/sdcard/net.plan": ""})
    mlcam("deploy", "--port", board.port)
    assert_runs_by_its_plan(board, "net.tflite", dense_model())


def test_an_image_gets_new_plans_if_it_has_room_for_them(mlcam):
    Path("rom").mkdir()
    Path("rom/net.plan").write_bytes(stored.make(dense_model(1)))
    Path("rom/net.tflite").write_bytes(model := dense_model(2))
    romfs = ["romfs", "rom", "--board", "openmv-h7", "-o", "rom.img"]
    mlcam(*romfs)
    assert romimage.read(Path("rom.img").read_bytes())["net.plan"] == stored.make(model)
    Path("rom/filler").write_bytes(bytes(128 * 1024 - len(model) - 200))
    assert "no room for stored plans" in mlcam(*romfs).err
    assert set(romimage.read(Path("rom.img").read_bytes())) == {"net.tflite", "filler"}


@pytest.mark.slow
def test_mip_installs_a_bundles_models_with_their_plans(board, mlcam):
    Path("net.tflite").write_bytes(dense_model())
    Path("net.txt").write_text("cat\ndog\nhen\n")
    mlcam("bundle", "net.tflite", "--board", "unix", "-o", "out")
    board.mpremote("mip", "install", "out/package.json")
    assert_runs_by_its_plan(board, "/flash/net.tflite", dense_model())
    assert board.value("ml.Model('/flash/net.tflite').labels", "import ml")[2] == "hen"
    mlcam("bundle", "--board", "unix", "-o", "out")
    assert not Path("out/net.plan").exists()
