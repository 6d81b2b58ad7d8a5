import hashlib
import os
import random
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import serial

from mlcam.install import folders

EVERY_BYTE = bytes(range(256)) + random.Random(1).randbytes(5000)


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_exec_run_and_fs(board):
    Path("data.bin").write_bytes(EVERY_BYTE)
    Path("script.py").write_text("import os\nprint(os.getcwd(), sorted(os.listdir('/')))")
    assert board.mpremote("run", "script.py") == "/sdcard ['flash', 'sdcard']\n"
    board.mpremote("fs", "cp", "data.bin", ":/flash/", "+", "cp", ":/flash/data.bin", "back.bin")
    assert Path("back.bin").read_bytes() == EVERY_BYTE
    assert "5256 data.bin" in board.mpremote("fs", "ls", ":/flash")


def test_a_soft_reset_clears_the_interpreter_and_runs_boot_py(board):
    board.write({"/sdcard/boot.py": "booted = 7", "/sdcard/main.py": "ran_main = 1"})
    show = ["exec", "print(sorted(name for name in globals() if name[0] != '_'))"]
    output = board.mpremote("exec", "x = 1", *show, "soft-reset", *show)
    assert output.splitlines() == ["['booted', 'x']", "['booted']"]


def test_mount_carries_every_byte(board):
    Path("data.bin").write_bytes(EVERY_BYTE)
    copy = "with open('copy.bin', 'wb') as file: file.write(open('data.bin', 'rb').read())"
    board.mpremote("mount", ".", "exec", copy)
    assert Path("copy.bin").read_bytes() == EVERY_BYTE


def test_romfs_query_and_deploy(board):
    assert "size 8388608 bytes" in board.mpremote("romfs", "query")
    for data in (EVERY_BYTE, EVERY_BYTE[::-1]):
        folders.write(Path("rom"), {"a.bin": data}, True)
        assert "ROMFS image deployed" in board.mpremote("romfs", "deploy", "rom")
        assert board.files("/rom") == {"/rom/a.bin": hashlib.sha256(data).hexdigest()}


def test_the_repl_of_mpremote(board):
    Path("line.txt").write_text("one\ntwo\n")
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "mpremote", "connect", board.port, "mount", ".", "repl"]

    def press(keys, expected):
        os.write(keyboard, keys)
        seen = b""
        while expected not in seen:
            assert select.select([keyboard], [], [], 30)[0], seen
            seen += os.read(keyboard, 4096)

    with subprocess.Popen(command, stdin=terminal, stdout=terminal) as process:
        try:
            press(b"", b">>> ")
            press(b"print(open('line.txt').read(10))\r", b"one\r\ntwo\r\n\r\n>>> ")
            press(b"print(6 * 7); any(0 for _ in range(1 << 50))\r", b"42")
            press(b"\x03", b"KeyboardInterrupt")
            press(b"\x04", b"Remount local directory")
        finally:
            process.kill()
    os.close(keyboard)
    os.close(terminal)


def test_main_py_runs_after_a_hard_reset_until_it_is_interrupted(board):
    board.write({"/sdcard/main.py": "print('looping')\nwhile True: pass"})
    with serial.Serial(board.port, timeout=10) as port:
        port.write(b"\x01import machine; machine.reset()\x04")
        assert port.read_until(b"looping\r\n").endswith(b"looping\r\n")
    assert board.mpremote("exec", "print('back')") == "back\n"


def test_a_board_has_its_own_heap_and_volumes(serve):
    board = serve("--board", "pico2")
    setup = "import gc, os, vfs"
    assert 460 * 1024 < board.value("gc.mem_free() + gc.mem_alloc()", setup) <= 488 * 1024
    assert board.value("os.listdir('/')", setup) == ["flash"]
    assert not board.value("hasattr(vfs, 'rom_ioctl')", setup)


@pytest.mark.slow
def test_volumes_are_kept_in_a_state_folder(serve, mlcam):
    folders.write(Path("rom"), {"r.txt": b"rom"}, False)
    first = serve("--state", "state", "--rom", "rom", "--board", "openmv-h7")
    first.write({"/flash/f.txt": "flash", "/sdcard/s.txt": "card"})
    mlcam("serve", "--state", "state", fails="another virtual board uses state")
    before = first.files()
    first.stop()
    assert set(before) == {"/rom/r.txt", "/flash/f.txt", "/sdcard/s.txt"}
    assert serve("--state", "state", "--board", "openmv-h7").files() == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_it_opens_no_socket_and_leaves_nothing_running(board, how):
    board.run("while True: pass", wait=False)
    pids = [board.process.pid, *children(board.process.pid)]
    assert len(pids) == 2
    opened = [path for pid in pids for path in Path(f"/proc/{pid}/fd").iterdir()]
    assert not [path for path in opened if int(path.name) > 2 and "socket:" in os.readlink(path)]

    board.process.send_signal(how)
    assert board.process.wait(10) == (-how if how == signal.SIGKILL else 0)
    deadline = time.monotonic() + 10
    while is_running(pids[1]):
        assert time.monotonic() < deadline


def test_a_missing_interpreter_is_named(mlcam):
    mlcam("serve", "--micropython", "no-such-micropython", fails="conda-forge micropython")
