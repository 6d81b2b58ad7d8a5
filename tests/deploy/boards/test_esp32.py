"""ESP32 boards: the virtual board behind a pretended bridge, and a stand-in for esptool."""

import hashlib
import os
import random
import struct
import time
from dataclasses import replace
from pathlib import Path

import pytest
import serial
from esptool.targets import CHIP_DEFS

from host_sim.boards import all_boards, load_board
from mlcam.device import ports
from mlcam.device.facts import Facts
from mlcam.device.link import Link
from mlcam.flashing import esp32
from support.virtual import Cable

CH340, CP210X, NATIVE, JTAG = (
    (0x1A86, 0x7523),
    (0x10C4, 0xEA60),
    (0x303A, 0x4001),
    (0x303A, 0x1001),
)
BOARDS = [board for board in all_boards() if board.arch.startswith("ESP32")]
XTENSAWIN = 0x2B06
FACTS = Facts("", "", [1, 24, 0], XTENSAWIN, "", "", None, False, True, True, 99, "/", [], [], {})


@pytest.fixture
def mute_port(monkeypatch):
    """A port with nothing behind it."""
    monkeypatch.setattr(ports, "ASK_SECONDS", 0.8)
    near, far = os.openpty()
    yield os.ttyname(far)
    os.close(near)
    os.close(far)


@pytest.fixture
def esptool(tmp_path, monkeypatch):
    """The arguments of each call."""
    program, log = tmp_path / "bin/esptool", tmp_path / "calls"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$*" >> "{log}"\nexit "${{STATUS:-0}}"')
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: [line.split() for line in log.read_text().splitlines()]


def firmware(chip, body=b"", name="firmware.bin"):
    header = b"\xe9".ljust(12, b"\1") + struct.pack("<H", CHIP_DEFS[chip].IMAGE_CHIP_ID)
    Path(name).write_bytes(header.ljust(32, b"\0") + body.ljust(900, b"\2"))
    return str(Path(name).absolute())


@pytest.mark.slow
def test_a_board_behind_a_bridge_is_found_by_asking(serve, mlcam, plug, mute_port):
    plug(mute_port, *CP210X)
    mlcam("deploy", fails=f"MicroPython does not answer on {mute_port}")
    board = serve("--board", "esp32-cam")
    board.run("while True: pass", wait=False)
    plug(board.port, *CH340)
    assert ports.choose(None) == ports.choose(None, load_board("esp32-cam")) == board.port
    plug(serve("--board", "esp32-c3").port, *CH340)
    mlcam("deploy", fails="2 boards are attached")


@pytest.mark.parametrize("usb_id, raised", [(CH340, False), (NATIVE, True), (JTAG, True)])
def test_a_bridge_opens_with_its_lines_low(board, plug, monkeypatch, tmp_path, usb_id, raised):
    lines, real_open = [], serial.Serial.open
    monkeypatch.setattr(
        serial.Serial, "open", lambda port: (lines.append((port.dtr, port.rts)), real_open(port))
    )
    plug(board.port, *usb_id)
    (tmp_path / "by-id").symlink_to(board.port)
    with Link(str(tmp_path / "by-id")) as link:
        assert Facts.ask(link).is_virtual
    assert lines == [(raised, raised)]


@pytest.mark.slow
def test_deploy_waits_for_a_restart_and_copes_with_115200_baud(serve, mlcam, plug, monkeypatch):
    board, data = serve("--board", "esp32-cam"), random.Random(1).randbytes(40_000)
    Path("data.bin").write_bytes(data)
    real_open, real_write, awake = serial.Serial.open, serial.Serial.write, [0]

    def restart(port):
        awake[0] = time.monotonic() + 1.5
        real_open(port)

    def write(port, data):
        return real_write(port, data) if time.monotonic() > awake[0] else len(data)

    with Cable(board, baud=115200) as cable, monkeypatch.context() as patch:
        patch.setattr(serial.Serial, "open", restart)
        patch.setattr(serial.Serial, "write", write)
        plug(cable.port, *CH340)
        output = mlcam("deploy", "data.bin").out
    assert output.startswith("ESP32-CAM") and "gives mlcam's" in output
    assert board.files()["/flash/data.bin"] == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    "machine, build, name",
    [
        ("Generic ESP32 module with SPIRAM with ESP32", "", "esp32-cam"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", "", "esp32-s3"),
        ("A maker's board with ESP32-S3", "MAKERS_BOARD", "esp32-s3"),
        ("XIAO with ESP32S3", "SEEED_XIAO_ESP32S3", "xiao-esp32s3-sense"),
        ("ESP32C3 module with ESP32C3", "", "esp32-c3"),
        ("Generic ESP32S2 module with ESP32S2", "ESP32_GENERIC_S2", None),
    ],
)
def test_a_board_is_known_by_its_build_or_else_its_chip(machine, build, name):
    facts = replace(FACTS, machine=machine, build=build)
    assert facts.recognise() == (name and load_board(name))
    assert (facts.board().memory.heap, facts.board().memory.growth) == ((99,), ())


def test_firmware_that_leaks_executable_ram_gets_no_package():
    assert FACTS.package_obstacle is None
    assert "1.24 or later" in replace(FACTS, version=[1, 23, 0]).package_obstacle


@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board.name)
def test_flash_writes_where_esptool_says_that_the_chip_boots(mlcam, esptool, board):
    chip = board.arch.lower()
    image = firmware(chip, b"ESP32_GENERIC_S3")
    mlcam("flash", image, "--board", board.name, "--port", "COM9", "--yes")
    address = hex(CHIP_DEFS[chip].BOOTLOADER_FLASH_OFFSET)
    assert esptool() == [
        f"--chip {chip} --port COM9 --baud 460800 write-flash {address} {image}".split()
    ]


def test_the_real_esptool_takes_the_command(monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("PATH", "")
    board, absent = load_board("esp32-cam"), str(tmp_path / "absent")
    with pytest.raises(esp32.CommandError, match="hold BOOT"):
        esp32.EspFlasher(board, Path(firmware("esp32")), absent, erase=True).write()
    assert "Could not open" in "".join(capfd.readouterr())


def test_a_blank_board_behind_a_bridge_is_erased_only_when_asked(mlcam, plug, esptool):
    flash = ["flash", firmware("esp32"), "--board", "esp32-cam"]
    mlcam(*flash, "--yes", fails="no board was found")
    plug("blank", *CH340)
    assert "every file" in mlcam(*flash, "--erase", "--dry-run").out and not esptool()
    mlcam(*flash, "--erase", "--yes")
    assert {"blank", "--erase-all"} < set(esptool()[0])
    plug("other", *CP210X)
    mlcam(*flash, "--yes", fails="choose one with --port")


def test_native_usb_is_written_on_the_loaders_own_port(serve, mlcam, plug, esptool, monkeypatch):
    board = serve("--board", "xiao-esp32s3-sense")
    plug("another board", *JTAG)
    plug(board.port, *NATIVE)
    monkeypatch.setattr(Link, "start", lambda link, function: plug("loader", *JTAG))
    mlcam("flash", firmware("esp32s3"), "--port", board.port, "--yes")
    assert esptool()[0][:4] == ["--chip", "esp32s3", "--port", "loader"]


def test_wrong_files_and_a_missing_esptool_are_refused(mlcam, esptool, monkeypatch):
    flash = ["flash", "--board", "esp32-cam", "--port", "COM9", "--yes"]
    mlcam(*flash, firmware("esp32s3"), fails="another chip (ESP32S3)")
    mlcam(*flash, firmware("esp32", struct.pack("<I", 0xABCD5432)), fails="application alone")
    mlcam(*flash, firmware("esp32", name="bootloader.bin"), fails="named as a bootloader")
    mlcam(*flash, firmware("esp32", bytes(4 << 20)), fails="too large")
    Path("notes.bin").write_text("Some notes, which are not firmware at all.")
    mlcam(*flash, "notes.bin", fails="does not begin as an ESP32's firmware")
    mlcam("flash", "notes.bin", "--board", "openmv-h7", "--erase", fails="--erase is for ESP32")
    assert not esptool()
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(esp32, "find_spec", lambda name: None)
    mlcam(*flash, firmware("esp32"), fails="pip install esptool")
