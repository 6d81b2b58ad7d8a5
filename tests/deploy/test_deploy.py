import hashlib
import json
import random
import re
import shutil
from pathlib import Path

import pytest

from host_sim.boards import load_board
from host_sim.paths import MODELS
from mlcam.install import folders, payload, record, rom, romimage, stored
from mlcam.install.compiling import archive, npu, package, selection
from support.virtual import Cable, dense_model

WHERE_IS_ML = "import ml; print(ml.__file__, hasattr(ml, 'Frame'))"


def sha(data):
    return hashlib.sha256(data).hexdigest()


def make(files):
    folders.write(Path(), files, True)
    return [name for name in files if "/" not in name]


def outside_package(files):
    return {path: digest for path, digest in files.items() if "/lib" not in path}


@pytest.mark.slow
def test_a_script_reads_models_from_rom_and_sdcard(board, mlcam):
    model = dense_model()
    script = """import ml
for path in ("/rom/net.tflite", "/sdcard/net.tflite"):
    model = ml.Model(path)
    print(model.len, model.input_shape, model.labels)
"""
    make({"net.tflite": model, "net.txt": b"cat\ndog\nhen\n", "script.py": script.encode()})
    mlcam("deploy", "--port", board.port, "net.tflite", "script.py")
    mlcam("deploy", "--port", board.port, "--rom", "net.tflite")
    line = f"{len(model)} ((1, 24),) ['cat', 'dog', 'hen']\n"
    assert board.mpremote("run", "script.py") == 2 * line

    for options in (["script.py"], ["--rom"]):
        with Cable(board) as cable:
            out = mlcam("deploy", "--port", cable.port, *options, "net.tflite").out
        assert "Nothing to do" in out and "copy" not in out
        assert b"dumps(kind(" in cable.sent and b"dumps(write(" not in cable.sent
        assert b"dumps(rom_erase(" not in cable.sent and cable.sent.count(b"dumps(rom_read(") < 2

    shutil.rmtree(rom.saved_path("").parent)  # so that the bytes come from the board
    mlcam("pull", "pulled", "--port", board.port)
    pulled = {path.name: path.read_bytes() for path in Path("pulled").iterdir()}
    assert pulled.pop("net.plan") == stored.make(model)
    assert pulled == {"net.tflite": model, "net.txt": b"cat\ndog\nhen\n"}


@pytest.mark.slow
def test_only_the_boards_own_kernels_are_copied(board, mlcam):
    assert "/flash/lib/ml: 100%" in mlcam("deploy", "--port", board.port).err
    targets = {path.rpartition("_")[2] for path in board.files("/flash/lib/ml/blobs")}
    assert targets == {"x64.mpy", "avx2.mpy", ".mpy"}  # the last is __init__.mpy


@pytest.mark.slow
def test_a_board_like_openmvs_imports_ours_until_it_is_removed(serve, mlcam):
    board = serve("--board", "openmv-rt1062")
    board.imitate_openmv()
    before = board.files()
    assert board.run(WHERE_IS_ML).split() == ["/flash/firmware/ml/__init__.py", "False"]

    make({"app.py": b"pass", "data/deep/x.bin": b"\0\1"})
    assert "OpenMV 5.0" in mlcam("deploy", "--port", board.port, "app.py", "data").out
    assert board.mpremote("exec", WHERE_IS_ML).split() == ["ml/__init__.mpy", "True"]
    assert board.files()["/sdcard/data/deep/x.bin"] == sha(b"\0\1")

    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == before


def test_another_ml_that_comes_first_anyway_is_reported(board, mlcam):
    boot = "import sys; sys.path.insert(0, '/flash/first')"
    board.write({"/flash/first/ml.py": "", "/sdcard/boot.py": boot})
    mlcam("deploy", "--port", board.port, fails="`import ml` gives /flash/first/ml.py")


def test_old_firmware_gets_models_and_scripts_only(board, mlcam):
    board.imitate_openmv(major=4, minor=7)
    names = make({"net.tflite": dense_model(), "app.py": b"pass"})
    result = mlcam("deploy", "--port", board.port, *names)
    assert "OpenMV 4.7 is older than 4.8" in result.err
    assert set(board.files("/sdcard")) == {f"/sdcard/{name}" for name in [*names, "boot.py"]}


def test_a_dry_run_prints_the_plan_and_changes_nothing(board, mlcam):
    names = make({"net.tflite": dense_model(), "main.py": b"pass"})
    out = mlcam("deploy", "--port", board.port, "--rom", "--dry-run", *names).out
    steps = [line.split()[:2] for line in out.splitlines()]
    assert steps[2:7] == [
        ["copy", "/flash/lib/ml"],
        ["copy", "/sdcard/main.py"],
        ["add", "/rom/net.tflite"],
        ["add", "/rom/net.plan"],
        ["write", "/rom"],
    ]
    assert board.files() == {}


@pytest.mark.slow
def test_the_users_files_are_replaced_only_on_request_and_never_removed(board, mlcam):
    deploy = ["deploy", "--port", board.port]
    mine = {"/sdcard/a.py": "mine", "/sdcard/same.py": "same", "/flash/lib/ml/old.py": "mine"}
    board.write(mine)
    before = board.files()
    names = make({"a.py": b"new", "b.py": b"new", "same.py": b"same"})
    mlcam(*deploy, *names, fails="/flash/lib/ml/old.py is not mlcam's; give --replace")
    assert board.files() == before

    mlcam(*deploy, "--replace")
    mlcam(*deploy, *names, fails="/sdcard/a.py is not mlcam's; give --replace")
    mlcam(*deploy, *names, "--replace")
    make({"a.py": b"newer"})
    mlcam(*deploy, "a.py")
    assert board.files()["/sdcard/a.py"] == sha(b"newer")

    board.write({"/sdcard/b.py": "edited", "/flash/lib/ml/extra.py": "mine"})
    assert "keep      /sdcard/b.py" in mlcam(*deploy, "--remove").out
    assert {path: digest for path, digest in board.files().items() if digest} == {
        "/sdcard/b.py": sha(b"edited"),
        "/sdcard/same.py": sha(b"same"),
        "/flash/lib/ml/extra.py": sha(b"mine"),
    }


@pytest.mark.slow
def test_an_upgrade_sends_only_what_changed(board, mlcam, monkeypatch):
    new = selection.for_board(package.compile_for("x64"), load_board("unix"))
    with monkeypatch.context() as patch:
        old = new | {"layout.mpy": new["exact.mpy"], "gone.mpy": b"M"}
        patch.setattr(package, "compile_for", lambda *_: old)
        mlcam("deploy", "--port", board.port)
    out = mlcam("deploy", "--port", board.port).out
    assert f"copy      /flash/lib/ml ({len(new['layout.mpy']):,} bytes)" in out
    found = {path: digest for path, digest in board.files("/flash/lib").items() if digest}
    packed = archive.packed_for(load_board("unix"), new)
    assert found == {f"/flash/lib/ml/{name}": sha(data) for name, data in packed.items()}


@pytest.mark.slow
def test_odd_names_arrive_as_they_are(board, mlcam):
    names = [
        "my café 模型.txt",
        'it\'s "quoted" \\ {0} %s.py',
        "'+str(__import__('os').mkdir('hacked'))+'",
        "line\nbreak\x03\x04",
    ]
    make({name: name.encode() for name in names})
    for options, folder in (([], "/sdcard"), (["--rom"], "/rom")):
        mlcam("deploy", "--port", board.port, *options, *names)
        assert board.files(folder) == {f"{folder}/{name}": sha(name.encode()) for name in names}
    mlcam("pull", "out", "--port", board.port)
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(names)
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {}


def test_names_that_fat_would_change_are_refused_first(serve, mlcam):
    board = serve("--board", "openmv-h7-plus")
    deploy = ["deploy", "--port", board.port, *make({"l'été à 5 h.txt": b"1"})]
    for name in make({'a "b".txt': b"", "dot.": b"", "back\\slash": b""}):
        mlcam(*deploy, name, fails=f"cannot take the name /sdcard/{name}")
    mlcam(*deploy, *make({"A.py": b"1", "a.py": b"2"}), fails="are one file on a FAT volume")
    assert board.files() == {}
    mlcam(*deploy)
    assert board.files("/sdcard") == {"/sdcard/l'été à 5 h.txt": sha(b"1")}


# A Pico has one volume, at the root. Older firmware lists no volumes, and may have no deflate.
OLDER_BOARD = """
import os, sys, vfs
((volume, _),) = [each for each in vfs.mount() if each[1] == "/flash"]
vfs.umount("/flash")
vfs.mount(volume, "/")
os.chdir("/")
sys.path[:] = ["", ".frozen", "/lib"]
sys.modules["deflate"] = None
vfs.mount = lambda volume, path: None
"""


@pytest.mark.slow
def test_older_firmware_with_its_volume_at_the_root(serve, mlcam):
    board = serve("--board", "nicla-vision")
    board.write({"/flash/boot.py": OLDER_BOARD})
    deploy = ["deploy", "--port", board.port]
    assert "from /lib/ml" in mlcam(*deploy, *make({"a.py": b"1"})).out
    mlcam(*deploy, *make({"b?": b"2"}), fails="cannot take the name /b?")
    assert board.value("open('/a.py').read()") == "1"
    mlcam(*deploy, "--remove")
    assert board.value("os.listdir('/')", "import os") == ["boot.py"]


@pytest.mark.slow
def test_what_is_on_a_card_that_is_out_is_removed_later(serve, mlcam):
    board = serve("--board", "openmv-h7")
    make({"d/a.py": b"1"})
    mlcam("deploy", "--port", board.port, "d")
    board.write({"/flash/SKIPSD": ""})
    assert "keep      /sdcard (not" in mlcam("deploy", "--port", board.port, "--remove").out
    board.run("import os; os.remove('/flash/SKIPSD')")
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {}


def test_a_script_that_opens_labels_txt_gets_it_under_that_name_too():
    make({"net.tflite": dense_model(), "labels.txt": b"a\nb\nc"})
    make({"opens.py": b"labels = list(open('labels.txt'))", "plain.py": b"pass"})
    for script, extra in (("plain.py", []), ("opens.py", ["labels.txt"])):
        items = payload.gather([Path("net.tflite"), Path(script)])
        assert [item.name for item in items] == ["net.tflite", "net.txt", script, *extra]


@pytest.mark.slow
def test_a_shared_labels_file_takes_its_models_name(board, mlcam):
    make({f"{n}/labels.txt": f"{n}1\n{n}2\n{n}3".encode() for n in "ab"})
    make({f"{n}/{n}.tflite": dense_model(ord(n)) for n in "ab"})
    mlcam("deploy", "--port", board.port, "--to", "/flash/nets", "a/a.tflite", "b/b.tflite")
    assert board.value("ml.Model('/flash/nets/b.tflite').labels", "import ml") == [
        "b1",
        "b2",
        "b3",
    ]


def test_bad_files_are_refused_before_the_board_changes(serve, mlcam):
    board = serve("--board", "pico2")
    deploy = ["deploy", "--port", board.port]
    make({"a/x.py": b"1", "b/x.py": b"2", "ml.py": b"", "page.tflite": b"<html>"})
    make({"wide.tflite": dense_model(inputs=600_000, classes=1), "net.tflite": dense_model()})
    mlcam(*deploy, "absent.py", fails="absent.py: No such file")
    mlcam(*deploy, "a/x.py", "b/x.py", fails="would both be x.py")
    mlcam(*deploy, "ml.py", fails="would clash with the package")
    mlcam(*deploy, "a/x.py", "--to", "lib/ml", fails="would clash with the package")
    mlcam(*deploy, *make({".mlcam.json": b"{}"}), fails="a name that mlcam uses itself")
    mlcam(*deploy, "a/x.py", "--to", "//rom", fails="/rom is read-only")
    mlcam(*deploy, "page.tflite", fails="an HTML page")
    mlcam(*deploy, "wide.tflite", fails="wide.tflite will not run on pico2")
    mlcam(*deploy, "--rom", "net.tflite", fails="has no ROMFS partition")
    mlcam(*deploy, "--to", "/nowhere", "a/x.py", fails="not on a writable volume")
    mlcam("pull", "out", "--port", board.port, fails="has no ROMFS partition")
    assert board.files() == {}


@pytest.mark.parametrize("profile", ["pico2", "nicla-vision"])
@pytest.mark.slow
def test_space_is_checked_first(serve, mlcam, profile):
    board = serve("--board", profile, "--flash-size", "1M")
    make({"big.bin": random.Random(1).randbytes(980_000)})
    mlcam("deploy", "--port", board.port, "big.bin", fails="not enough space in /flash")
    assert board.files() == {}


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["pico2", "nicla-vision"])
def test_the_largest_file_that_passes_the_check_fits(serve, mlcam, profile):
    board = serve("--board", profile, "--flash-size", "1M")
    deploy = ["deploy", "--port", board.port, "big.bin"]
    make({"big.bin": bytes(1 << 20)})
    words = mlcam(*deploy, fails="not enough space").err.replace(",", "").split()
    needed, free = (int(word) for word in words if word.isdigit())
    make({"big.bin": bytes((1 << 20) - needed + free)})
    mlcam(*deploy)


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["pico2", "nicla-vision"])
def test_a_disk_that_fills_all_the_same_is_left_without_the_file(
    serve, mlcam, monkeypatch, profile
):
    board = serve("--board", profile, "--flash-size", "1M")
    monkeypatch.setattr("mlcam.install.plan.Plan.check_space", lambda plan: None)
    make({"big.bin": bytes(1_000_000)})
    result = mlcam("deploy", "--port", board.port, "big.bin", fails="full")
    assert "/flash/big.bin: 2" in result.err  # the progress of a long copy
    assert set(outside_package(board.files())) == {"/flash/.mlcam.json"}


@pytest.mark.slow
def test_rom_keeps_what_it_held_and_the_pc_saves_it(serve, mlcam):
    stock = {"stock.tflite": dense_model(1), "lib/tool.py": b"x = 1"}
    folders.write(Path("stock"), stock, False)
    board = serve("--rom", "stock")
    deploy = ["deploy", "--port", board.port]
    before = board.files("/rom")
    make({"stock.tflite": dense_model(2), "a b.tflite": dense_model(3), "big": bytes(8 << 20)})

    mlcam(*deploy, "--rom", "stock.tflite", fails="/rom/stock.tflite is not mlcam's")
    mlcam(*deploy, "--rom", "big", fails="its partition holds 8,388,608")
    out = mlcam(*deploy, "--rom", "a b.tflite").out
    added = {"/rom/a b.tflite": dense_model(3), "/rom/a b.plan": stored.make(dense_model(3))}
    assert board.files("/rom") == before | {path: sha(data) for path, data in added.items()}
    address = "uctypes.addressof(open('/rom/a b.tflite', 'rb'))"
    assert board.value(address, "import uctypes") % 16 == 0
    saved = Path(re.search("are saved as (.*)", out)[1])
    assert romimage.read(saved.read_bytes()) == stock

    mlcam("pull", ".", "--port", board.port, fails="stock.tflite has other contents")
    mlcam(*deploy, "--remove")
    assert board.files() == before


@pytest.mark.slow
def test_a_model_that_mpremote_left_unaligned_is_moved(board, mlcam):
    make({"rom/net.tflite": dense_model()})
    address = "uctypes.addressof(open('/rom/net.tflite', 'rb'))"
    board.mpremote("romfs", "deploy", "rom")
    assert board.value(address, "import uctypes") % 16
    mlcam("deploy", "--port", board.port, "--rom", "rom/net.tflite")
    assert board.value(address, "import uctypes") % 16 == 0


# The two other forms in which firmware offers its partition, made from the virtual board's own.
OTHER_PARTITIONS = {
    "block device": """
import vfs
real = vfs.rom_ioctl
class Device(bytearray):
    def ioctl(self, op, n):
        return {4: 16, 5: 8192}.get(op) or min(real(3, 0, n * 8192, 8192), 0)
    def writeblocks(self, n, data, offset):
        memoryview(self)[n * 8192 + offset : n * 8192 + offset + len(data)] = data
        return real(4, 0, n * 8192 + offset, data)
device = Device(real(2, 0)[: 16 * 8192])
vfs.rom_ioctl = lambda op, *args: device if op == 2 else -22
""",
    "one erase": """
import vfs
real = vfs.rom_ioctl
vfs.rom_ioctl = lambda op, *args: -22 if op == 6 or (op, len(args)) == (3, 3) else real(op, *args)
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("form", OTHER_PARTITIONS)
def test_rom_on_other_firmware(board, mlcam, form):
    board.write({"/sdcard/boot.py": OTHER_PARTITIONS[form]})
    files = {name: random.Random(name).randbytes(20_001) for name in "ab"}
    for name in make(files):
        mlcam("deploy", "--port", board.port, "--rom", name)
    assert board.files("/rom") == {f"/rom/{name}": sha(data) for name, data in files.items()}


@pytest.mark.slow
def test_a_large_image_for_one_erase_is_left_to_the_bootloader(board, mlcam, monkeypatch):
    monkeypatch.setattr(rom, "_LARGEST_SINGLE_ERASE", 1000)
    board.write({"/sdcard/boot.py": OTHER_PARTITIONS["one erase"]})
    files = {"a": bytes(range(256)) * 4}
    result = mlcam("deploy", "--port", board.port, "--rom", *make(files), fails="`mlcam flash ")
    assert romimage.read(Path(result.err.split()[-1].strip("`")).read_bytes()) == files
    assert "rom" not in board.value("os.listdir('/')", "import os")


@pytest.mark.slow
def test_vela_compiles_for_the_ae3(serve, mlcam):
    board = serve("--board", "openmv-ae3")
    model = MODELS / "blazeface_front_128.tflite"
    mlcam("deploy", "--port", board.port, "--rom", model)
    mlcam("pull", "rom", "--port", board.port)
    compiled = Path("rom", model.name).read_bytes()
    assert npu.is_for_ethos_u(compiled) and not npu.is_for_ethos_u(model.read_bytes())
    assert "Nothing to do" in mlcam("deploy", "--port", board.port, "--rom", model).out

    mlcam("romfs", "rom", "--board", "openmv-ae3", "-o", "ae3.img")
    assert romimage.read(Path("ae3.img").read_bytes())[model.name] == compiled
    mlcam("verify", "--port", board.port, f"rom/{model.name}", fails="give the original")
    mlcam("flash", "ae3.img", "--board", "openmv-rt1062", fails="compiled for an Ethos-U")


def test_a_record_of_format_1_is_honoured(board, mlcam):
    kept = {
        "format": 1,
        "files": {"/flash/d/a.py": [sha(b"a")]},
        "folders": ["/flash/d"],
        "packages": [],
        "rom_write": None,
    }
    board.write({"/flash/d/a.py": "a", "/flash/.mlcam.json": json.dumps(kept | {"format": 2})})
    mlcam("deploy", "--port", board.port, "--remove", fails="has format 2, from a later mlcam")
    board.write({"/flash/.mlcam.json": json.dumps(kept)})
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == {}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"format": "1"}', '{"format": 1, "files": 2}'])
def test_a_damaged_record_claims_nothing(text):
    assert record.Record.decode(text.encode(), "record") is None


@pytest.mark.slow
def test_mip_installs_a_bundle(board, mlcam):
    mlcam("bundle", "--board", "pico2", "-o", "out")
    blobs = sorted(path.name for path in Path("out/ml/blobs").iterdir())
    assert {"engine_m4.mpy", "imaging_m4.mpy", "postprocess_fpu.mpy", "probe_m0.mpy"} < set(blobs)
    assert not [name for name in blobs if name.endswith(("_x64.mpy", "_rv32.mpy", "8_m0.mpy"))]

    mlcam("bundle", "--board", "unix", "-o", "out")
    assert not list(Path("out").rglob("*_m[04].mpy"))
    assert not Path("out/ml/openmv").exists()
    board.mpremote("mip", "install", "out/package.json")
    assert board.run(WHERE_IS_ML).split() == ["/flash/lib/ml/__init__.mpy", "True"]
    assert "Nothing to do" in mlcam("deploy", "--port", board.port).out


@pytest.mark.parametrize("name", ["ml/mine.py", "package.json"])
def test_a_bundle_overwrites_nothing_but_a_bundle(mlcam, name):
    make({name: b"{}"})
    mlcam("bundle", "-o", ".", fails=f"{name} is not part of a bundle")
    assert Path(name).read_bytes() == b"{}"
