"""What release 0.1.0 left on a board, or in an image, is read, upgraded and removed today."""

from pathlib import Path

import pytest

import ml
from host_sim.boards import load_board
from mlcam.install import romimage
from mlcam.install.compiling import archive, package
from support.release import RECORDED, unpack

USERS_FILE = "/flash/mine.txt"
IN_ROM = "colours_nchw.tflite"


@pytest.fixture(params=sorted(RECORDED["files"]))
def old(request, serve, tmp_path):
    """A virtual board that the release deployed to, and what the release found on it."""
    unpack(tmp_path, request.param)
    board = serve("--board", request.param, "--state", f"states/{request.param}")
    assert board.files() == RECORDED["files"][request.param]
    return board, RECORDED["files"][request.param]


def without_package(files):
    return {path: digest for path, digest in files.items() if "/ml/" not in path}


@pytest.mark.slow
def test_a_board_is_upgraded_and_then_cleared(old, mlcam, request):
    board, before = old
    script = Path("colour.py").read_text()
    assert board.run(script).strip() == "red"

    mlcam("deploy", "--port", board.port)
    after = board.files()
    installed = {path.partition("/ml/")[2] for path in after if "/ml/" in path and after[path]}
    profile = load_board(request.node.callspec.params["old"])
    whole = archive.packed_for(profile, package.compile_for("x64"))
    assert {
        name
        for name in installed ^ set(whole)
        if not name.startswith(("openmv/", "model/choice", "frame/images"))
    } == set()
    models = [path for path in before if path.endswith(".tflite")]
    assert models and all(path.replace(".tflite", ".plan") in after for path in models)
    changed = without_package(before).items() - after.items()
    assert [path for path, _ in changed] == ["/flash/.mlcam.json"]
    assert board.run(script).strip() == "red"
    assert board.value("ml.__version__", "import ml") == ml.__version__

    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {USERS_FILE: before[USERS_FILE]}


@pytest.mark.slow
def test_a_board_is_read_and_cleared_with_no_upgrade(old, mlcam):
    board, before = old
    if f"/rom/{IN_ROM}" in before:
        mlcam("pull", "--port", board.port, "pulled")
        assert Path("pulled", IN_ROM).read_bytes() == Path("examples", IN_ROM).read_bytes()
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {USERS_FILE: before[USERS_FILE]}


def test_a_romfs_image_is_read_whole_and_can_be_flashed(mlcam, tmp_path):
    unpack(tmp_path)
    files = {path.name: path.read_bytes() for path in Path("examples").iterdir()}
    assert dict(romimage.read(Path("examples.img").read_bytes())) == files
    assert "dfu-util" in mlcam("flash", "examples.img", "--board", "openmv-h7", "--dry-run").out
