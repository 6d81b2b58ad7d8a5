"""Finding a board, and each way in which the link to it fails."""

import errno
import hashlib
import random
from dataclasses import replace
from pathlib import Path

import pytest
import serial

from host_sim.boards import all_boards, load_board
from mlcam import cli
from mlcam.device import link
from mlcam.device.facts import Facts
from mlcam.install import folders, rom
from mlcam.install.compiling import archive, package, selection
from support.virtual import Cable

# The outer loop catches an interrupt that lands in the inner handler.
STUBBORN = """
import time
while True:
    try:
        while True:
            try:
                while True: %s
            except KeyboardInterrupt: pass
    except KeyboardInterrupt: pass
"""


def test_no_board_and_two_boards(mlcam, plug):
    mlcam("deploy", fails="no board was found")
    plug("adapter", 0x0403, 0x6001)
    mlcam("deploy", fails="if it is adapter, give --port")
    plug("first", 0x37C5, 0x1060)
    plug("second", 0x2E8A, 0x0005)
    mlcam(
        "deploy", fails="2 boards are attached, at first (openmv-rt1062), second (pico or pico2)"
    )


def test_the_one_board_is_found_by_its_usb_id(board, mlcam, plug):
    plug("adapter", 0x0403, 0x6001)
    plug(board.port, 0x37C5, 0x124A)
    assert f" on {board.port}, " in mlcam("deploy", "--dry-run").out


def test_a_port_that_does_not_open(board, mlcam, monkeypatch, tmp_path):
    Path("plain").touch()
    mlcam("deploy", "--port", tmp_path / "absent", fails="there is no port")
    mlcam("deploy", "--port", tmp_path / "plain", fails="is not a serial port")
    with serial.Serial(board.port, exclusive=True):
        mlcam("deploy", "--port", board.port, fails="in use by another program")

    # Root may open any port, so the system's refusals are played.
    for number, message in ((errno.EACCES, "no permission"), (errno.EBUSY, "in use by another")):

        def refuse(self, number=number):
            raise serial.SerialException(number, "could not open port")

        monkeypatch.setattr(serial.Serial, "open", refuse)
        mlcam("deploy", "--port", board.port, fails=message)


def test_a_running_script_is_interrupted(board, mlcam):
    board.run("while True: print('frame')", wait=False)
    mlcam("pull", "out", "--port", board.port)
    assert board.run("print('at rest')").strip() == "at rest"


@pytest.mark.slow
@pytest.mark.parametrize("work", ["time.sleep(9)", "print(200 * 'x')"])
def test_a_script_that_will_not_stop_is_reported(board, mlcam, work):
    board.run(STUBBORN % work, wait=False)
    mlcam("deploy", "--port", board.port, fails="is busy, and does not answer Ctrl-C")


@pytest.mark.slow
def test_a_thread_that_prints_is_reported(board, mlcam):
    thread = "def tick():\n while True: print('tick'); time.sleep_ms(2)\n"
    start = "_thread.start_new_thread(tick, ())"
    board.write({"/sdcard/boot.py": f"import _thread, time\n{thread}{start}"})
    mlcam("deploy", "--port", board.port, fails="printed something else while it answered")


@pytest.mark.slow
def test_a_boot_py_that_never_ends_can_be_replaced(board, mlcam, monkeypatch):
    monkeypatch.setattr(link, "_BOOT_SECONDS", 3)
    board.write({"/sdcard/boot.py": "import time\nwhile True: time.sleep(1)"})
    Path("boot.py").write_text("mended = 1")
    result = mlcam("deploy", "--port", board.port, "boot.py", "--replace")
    assert "boot.py was interrupted" in result.err
    assert board.value("mended") == 1


@pytest.mark.slow
def test_a_board_that_falls_silent_is_reported(board, mlcam, monkeypatch):
    monkeypatch.setattr(link, "SILENCE_SECONDS", 2)
    with Cable(board, 30_000, silent=True) as cable:
        mlcam("deploy", "--port", cable.port, fails="was lost; check the cable")


@pytest.mark.parametrize(
    "profile", [board for board in all_boards() if board.arch], ids=lambda b: b.name
)
def test_a_board_is_recognised_by_what_it_says(profile):
    facts = Facts("", "", [1, 29], 0x2306, "", "", None, False, True, True, 9999, "/", [], [], {})
    assert facts.recognise() is None and facts.board().mpy_arch == "armv7emdp"
    if profile.is_openmv:
        facts = replace(facts, omv_arch=f"{profile.arch} [X:1234]", has_uml=True)
    else:
        facts = replace(facts, build=f"{profile.target}-RISCV")
    assert facts.recognise() == profile
    assert facts.board().memory.heap == (profile.memory.heap if profile.is_openmv else (9999,))


def digests(folder, files):
    return {f"{folder}/{name}": hashlib.sha256(data).hexdigest() for name, data in files.items()}


def only_files(found, folder):
    return {path: sha for path, sha in found.items() if sha and path.startswith(folder + "/")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "folder", "power_too"),
    [("pico2", "/flash/lib/ml", False), ("nicla-vision", "/flash/ml", True)],
)
def test_a_cut_leaves_a_whole_package(serve, mlcam, monkeypatch, profile, folder, power_too):
    options = ["--board", profile, "--state", "state", "--flash-size", "2M"]
    board = serve(*options)
    if power_too:
        board.imitate_openmv()
    unix = load_board("unix")
    new = archive.packed_for(unix, selection.for_board(package.compile_for("x64"), unix))
    old = {name: data + b"old" * (n % 2) for n, (name, data) in enumerate(new.items())}
    old["gone.mpy"] = b"M"
    scripts = [b"old", random.Random(5).randbytes(20_000)]

    def deploy(port, files, fails=None):
        monkeypatch.setattr(package, "compile_for", lambda *_: files)
        Path("app.bin").write_bytes(scripts[files is new])
        mlcam("deploy", "--port", port, "app.bin", fails=fails)

    deploy(board.port, old)
    board.stop()
    disk = Path("state/flash.img").read_bytes()
    board = serve(*options)
    with Cable(board) as cable:
        deploy(cable.port, new)
    complete = board.files()
    swap = cable.sent.index(b"dumps(swap(")
    after_swap = cable.sent.index(b"\x04", swap) + 1
    cuts = [*range(5000, len(cable.sent) - 99, len(cable.sent) // 19)[:17], swap, after_swap]
    cuts.append(cable.sent.rindex(b"dumps(rename("))

    seen = set()
    for cut in cuts:
        board.stop()
        Path("state/flash.img").write_bytes(disk)
        board = serve(*options)
        with Cable(board, cut, on_cut=board.stop if power_too else None) as cable:
            deploy(cable.port, new, fails="was lost")
        board = serve(*options) if power_too else board
        found = board.files()
        whole = [digests(folder, old), digests(folder, new), {}]
        seen.add(whole.index(only_files(found, folder)))
        assert only_files(found, folder) or folder not in found
        assert found["/flash/app.bin"] in [hashlib.sha256(data).hexdigest() for data in scripts]
        deploy(board.port, new)
        assert board.files() == complete
    assert len(set(cuts)) == 20 and seen >= {0, 1}


@pytest.mark.slow
def test_the_half_of_a_cut_copy_is_cleared_away(board, mlcam):
    Path("a.bin").write_bytes(random.Random(1).randbytes(100_000))
    mlcam("deploy", "--port", board.port)
    with Cable(board, last_words=b"write('/flash/d/.mlcam-part',16384") as cable:
        mlcam("deploy", "--port", cable.port, "--to", "/flash/d", "a.bin", fails="was lost")
    assert list(board.files("/flash/d")) == ["/flash/d/.mlcam-part"]
    mlcam("deploy", "--port", board.port)
    assert board.files("/flash/d") == {}


@pytest.mark.slow
def test_ctrl_c_during_a_rom_write_says_how_to_mend_it(board, mlcam, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    for name in "ab":
        Path(name).write_text(name)
    mlcam("deploy", "--port", board.port, "--rom", "a")
    with monkeypatch.context() as patch:
        patch.setattr(rom, "encode", interrupt)
        assert cli.main(["deploy", "--port", board.port, "--rom", "b"]) == 130
    assert "was cut; `mlcam deploy` restores it" in capsys.readouterr().err
    mlcam("deploy", "--port", board.port)
    assert board.files("/rom") == digests("/rom", {"a": b"a"})


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["rom_erase", "rom_write", "rom_complete"])
def test_a_cut_rom_write_is_restored_from_the_saved_copy(serve, mlcam, stage):
    stock = {"stock.bin": random.Random(1).randbytes(40_000)}
    folders.write(Path("stock"), stock, False)
    Path("new.bin").write_bytes(b"new")
    board = serve("--rom", "stock")
    command = ["deploy", "--rom", "new.bin", "--port"]
    with Cable(board, last_words=f"dumps({stage}(".encode()) as cable:
        mlcam(*command, cable.port, fails="was lost")

    if stage != "rom_complete":
        assert "rom" not in board.value("os.listdir('/')", "import os")
        mlcam("pull", "out", "--port", board.port, fails="was cut; `mlcam deploy` restores it")
        (saved,) = rom.saved_path("").parent.iterdir()
        saved.rename("elsewhere")
        mlcam(*command, board.port, fails="is not on this PC")
        Path("elsewhere").rename(saved)
    if stage == "rom_write":
        assert "restore   /rom" in mlcam("deploy", "--port", board.port).out
        assert board.files("/rom") == digests("/rom", stock)
    mlcam(*command, board.port)
    assert board.files("/rom") == digests("/rom", stock | {"new.bin": b"new"})
