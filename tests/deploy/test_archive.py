"""A stock board gets its planner in one file, and plans from there for a model copied by hand."""

import functools
import json
import shutil
from pathlib import Path

import pytest

import ml
from host_sim.boards import load_board
from host_sim.paths import MODELS
from mlcam.install import folders, romimage
from mlcam.install.compiling import archive, package, selection
from support import machines
from support.virtual import dense_model

FACE = MODELS / "blazeface_front_128.tflite"
VALUES = [index / 9 - 1 for index in range(24)]
PREDICT = f"ml.Model(%r).predict([{VALUES}])[0][0].tolist()"
# Puts the PC's folder `sys.argv[1]` on a new volume, /disk, with the blocks and pages of a Pico.
ON_DISK = """
import os, sys, vfs
class Flash:
    data = bytearray(2 * 1024 * 1024)
    def __init__(self, size): self.size = size
    def readblocks(self, n, b, at=0): at += n * self.size; b[:] = self.data[at : at + len(b)]
    def writeblocks(self, n, b, at=0): at += n * self.size; self.data[at : at + len(b)] = b
    def ioctl(self, op, _): return {4: len(self.data) // self.size, 5: self.size}.get(op, 0)
def copy(source, target):
    os.mkdir(target)
    for name, kind, *_ in os.ilistdir(source):
        if kind == 0x4000:
            copy(source + "/" + name, target + "/" + name)
        else:
            with open(target + "/" + name, "wb") as file:
                file.write(open(source + "/" + name, "rb").read())
def mount(kind, flash, **options):
    kind.mkfs(flash, **options)
    vfs.mount(kind(flash, **options), "/disk")
    copy(sys.argv[1], "/disk/lib")
"""
VOLUMES = {
    "fat": ON_DISK + "mount(vfs.VfsFat, Flash(512))",
    "littlefs": ON_DISK + "mount(vfs.VfsLfs2, Flash(4096), progsize=256)",
    "romfs": "import os, sys, vfs\n"
    "vfs.mount(vfs.VfsRom(open(sys.argv[1] + '.img', 'rb').read()), '/disk')",
}


def install():
    board = load_board("unix")
    whole = selection.for_board(package.compile_for(board.mpy_arch), board)
    files = {f"ml/{name}": data for name, data in archive.packed_for(board, whole).items()}
    folders.write(Path("lib"), files, replace=True)
    image = romimage.build({f"lib/{name}": data for name, data in files.items()}, 4)
    Path("lib.img").write_bytes(image)
    return Path("lib").resolve()


def run(volume, script, folder=None):
    """What a script prints that has imported ml by a relative path, and then changed folder."""
    start = "\nos.chdir('/disk'); sys.path[:] = ['lib']; import json, ml; os.chdir('/rom')\n"
    models = {"net.tflite": dense_model(), "cut.tflite": dense_model()[:200], "face.tflite": FACE}
    folder = folder or install()
    return machines.run("unix", VOLUMES[volume] + start + script, folder, rom=models)


@functools.cache
def ram_by_plain_modules():
    script = "import ml; print(ml.Model('/rom/face.tflite').ram)"
    return int(machines.run("unix", script, rom={"face.tflite": FACE}))


@pytest.fixture
def expected():
    Path("net.tflite").write_bytes(dense_model())
    return pytest.approx(ml.Model("net.tflite").predict([VALUES])[0].tolist()[0])


@pytest.mark.parametrize("volume", VOLUMES)
def test_a_board_plans_again_and_again_and_keeps_nothing_of_it(volume, expected):
    script = f"""
mounts = os.listdir("/")
ram = ml.Model("face.tflite").ram
try:
    ml.Model("cut.tflite")
except ValueError:
    answer = {PREDICT % "net.tflite"}
import ml.postprocessing.edgeimpulse
assert os.listdir("/") == mounts
assert not [name for name in sys.modules if "planner" in name or "tflite" in name]
assert not [each for each in sys.modules.values() if "/.ml" in getattr(each, "__file__", "")]
print(json.dumps([ram, answer]))
"""
    assert json.loads(run(volume, script)) == [ram_by_plain_modules(), expected]


@pytest.mark.parametrize(
    ("error", "words"), [("KeyboardInterrupt", "Keyboard"), ("MemoryError", "not enough memory")]
)
def test_a_failure_in_a_search_is_not_taken_for_a_missing_planner(error, words, expected):
    script = f"""
from ml.planner import _Archive
class Failing(str):
    def __add__(self, other): raise {error}
stat = _Archive.stat
_Archive.stat = lambda self, path: stat(self, Failing(path) if "lowering" in path else path)
try:
    ml.Model("net.tflite")
except BaseException as error:
    assert {words!r} in repr(error), error
    print({PREDICT % "net.tflite"})
"""
    assert json.loads(run("romfs", script)) == expected


def test_a_missing_archive_is_a_missing_planner():
    folder = install()
    (folder / "ml" / "planner.bin").unlink()
    with pytest.raises(AssertionError, match="has no planner; run `mlcam deploy`"):
        run("fat", "ml.Model('net.tflite')", folder)


def test_the_archive_saves_a_quarter_of_littlefs(monkeypatch):
    script = "\n_, block, total, free, *_ = os.statvfs('/disk'); print(block * (total - free))"
    packed = int(machines.run("unix", VOLUMES["littlefs"] + script, install()))
    shutil.rmtree("lib")
    monkeypatch.setattr(archive, "packed_for", lambda _, files: files)
    assert packed < 3 / 4 * int(machines.run("unix", VOLUMES["littlefs"] + script, install()))


@pytest.mark.slow
def test_plain_modules_give_way_to_the_archive(board, mlcam, monkeypatch, expected):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "packed_for", lambda _, files: files)
        mlcam("deploy", "--port", board.port)
    mlcam("deploy", "--port", board.port)
    planning = {path for path in board.files() if "/planner" in path or "/tflite" in path}
    assert planning == {f"/flash/lib/ml/planner{end}" for end in ("", ".bin", "/__init__.mpy")}
    board.write({"/sdcard/net.tflite": dense_model()})
    assert board.value(PREDICT % "net.tflite", "import ml") == expected
    mlcam("deploy", "--port", board.port, "--remove")
    assert list(board.files()) == ["/sdcard/net.tflite"]
