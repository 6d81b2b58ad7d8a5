"""Flashing, against stand-ins for dfu-util, blhost and the UF2 drive."""

import io
import json
import os
import random
import struct
import sys
import termios
from configparser import ConfigParser
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import pytest

from host_sim.boards import all_boards, load_board
from host_sim.paths import BOARDS
from mlcam.flashing import bootloader
from mlcam.install import romimage
from support import ROOT
from support.virtual import Cable, dense_model

OTA_DATA = resources.files("openmv_ota") / "data"
TABLE = json.loads((OTA_DATA / "boards.json").read_text())["boards"]
CAMERAS = [board for board in all_boards() if board.is_openmv]
FOR_A_SMALLER_NPU = romimage.build(
    {"m.tflite": (ROOT / "tests/cases/odd/vela_u55_64.tflite").read_bytes()}, 16
)
ITCM = 0x00010000
RP2040, RP2350_ARM, ABSOLUTE = 0xE48BFF56, 0xE48BFF59, 0xE48BFF57


# What the real programs do: the bootloader is listed only at the $LISTED_AT-th look, opening it
# earlier fails, and so does any access while it is $DENIED. blhost fails its first $FAILS writes.
DFU_UTIL = """
if [ "$1" = -l ]; then
    [ "$(grep -c '^dfu-util -l' "$LOG")" -lt "${LISTED_AT:-1}" ] && exit 0
    for id in $IDS; do
        if [ "$DENIED" ]; then echo "dfu-util: Cannot open DFU device $id found on devnum 9" >&2
        else echo "Found DFU: [$id] ver=0100, devnum=9, cfg=1, intf=0, alt=1"; fi
    done
    exit 0
fi
[ "$DENIED" ] || [ "$(grep -c '^dfu-util -l' "$LOG")" -lt "${LISTED_AT:-1}" ] && exit 74
case "$*" in *--reset) exit "${STATUS:-251}"; esac
exit "${STATUS:-0}"
"""
BLHOST = """
[ "$DENIED" ] && exit 1
case "$*" in
    *get-property*) [ "$AWAKE" ] && [ ! -e "$AWAKE" ] && exit 1;;
    *write-memory*) [ "$(grep -c write-memory "$LOG")" -le "${FAILS:-0}" ] && exit 1;;
esac
exit "${STATUS:-0}"
"""


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """The calls that stand-ins for the two programs have had, but for those that only ask."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    for name, script in (("dfu-util", DFU_UTIL), ("blhost", BLHOST)):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "$LOG"{script}')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("LOG", str(log))
    monkeypatch.setenv("IDS", " ".join("%04x:%04x" % board.usb.bootloader for board in CAMERAS))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(bootloader, "_mount_points", lambda: list(tmp_path.glob("drives/*")))
    monkeypatch.setattr(bootloader, "_POLL_SECONDS", 0.02)
    questions = ("-l", "get-property 1")
    return lambda: [line for line in log.read_text().splitlines() if not line.endswith(questions)]


def file(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return Path(name).absolute()


def firmware(entry=None, text=b"", stack=0x20020000):
    vectors = struct.pack("<4I", stack, entry + 1, entry + 9, entry + 17) if entry else b"\1"
    return (vectors + text + b"\0" + random.Random(2).randbytes(5000))[:5000]


def uf2(family, address=0x10000000, blocks=3):
    head = b"UF2\nWQ]\x9e"
    return b"".join(
        (head + struct.pack("<6I", 0x2000, address + 256 * n, 256, n, blocks, family)).ljust(508)
        + b"0o\xb1\n"
        for n in range(blocks)
    )


def usb(text):
    return tuple(int(half, 16) for half in text.replace(",", ":").split(":"))


@pytest.mark.parametrize("board", CAMERAS, ids=lambda board: board.name)
def test_a_profile_agrees_with_openmvs_table(board):
    theirs = TABLE[board.target]
    flash, partition = theirs["flash"], theirs["partitions"][0]
    running = {usb(flash.get("runtime") or flash["app"]["usb"])}
    running |= {(0x2341, int(pid, 16)) for pid in flash.get("app", {}).get("pids", [])}
    assert set(board.usb.running) == running
    assert (board.arch, [f"-march={board.mpy_arch}"]) == (theirs["arch"], theirs["mpy_args"])
    assert (board.romfs.size, board.romfs.erase_size) == (
        partition["size"],
        partition["erase_size"],
    )
    assert {rule["alignment"] for rule in partition["alignment_rules"]} == {board.romfs.alignment}
    if "sdphost" in flash:
        assert board.flashing.blank_usb == usb(flash["sdphost"]["usb"])
        end = board.flashing.firmware.address + board.flashing.firmware.size
        assert end == int(flash["blhost"]["disk_addr"], 16)
    assert bool(board.npu) == bool(partition["npu"])
    for option in partition["npu"]["args"] if board.npu else ():
        assert option in " ".join(board.npu.options)


def test_velas_settings_are_openmvs():
    ours, theirs = ConfigParser(), ConfigParser()
    ours.read(BOARDS / load_board("openmv-ae3").npu.config)
    theirs.read_string((OTA_DATA / "firmware/OPENMV_AE3/vela.ini").read_text())
    assert [dict(ours[name]) for name in ours.sections()] == [
        dict(theirs[name])
        for name in ("System_Config.RTSS_HP_SRAM_OSPI", "Memory_Mode.Shared_Sram")
    ]


@pytest.mark.parametrize("kind", ["firmware", "romfs"])
@pytest.mark.parametrize("board", CAMERAS, ids=lambda board: board.name)
def test_the_commands_use_the_ids_and_addresses_of_openmvs_table(mlcam, calls, board, kind):
    rom = romimage.build({"m.tflite": bytes(4950)}, board.romfs.alignment)
    image = file("an image", rom if kind == "romfs" else firmware(board.flashing.firmware.origin))
    mlcam("flash", image, "--board", board.name, "--yes")

    flash = TABLE[board.target]["flash"]
    if flash["backend"] == "imx":
        blhost, address = f"blhost -u {flash['blhost']['usb']}", flash["blhost"][f"{kind}_addr"]
        assert calls() == [
            f"{blhost} -t 120000 -- flash-erase-region {address} 0x2000",
            f"{blhost} -- write-memory {address} {image}",
            f"{blhost} -- reset",
        ]
    elif flash["backend"] == "arduino":
        where = f"-a {flash[kind]['alt']} -s {flash[kind]['addr']}:leave"
        assert calls() == [f"dfu-util -d ,{flash['usb']} {where} -D {image}"]
    else:
        where = f"-a {flash['alt'][kind]}"
        assert calls() == [f"dfu-util -d ,{flash['usb']} {where} -D {image} --reset"]


@pytest.mark.parametrize(("answer", "writes"), [("", 0), ("\n", 0), ("no\n", 0), ("Y\n", 1)])
def test_it_asks_before_writing(mlcam, calls, monkeypatch, answer, writes):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    image = file("firmware.bin", firmware())
    mlcam("flash", image, "--board", "openmv-h7", fails=None if writes else "give --yes")
    assert len(calls()) == writes


def test_a_dry_run_prints_the_command(mlcam, calls, plug):
    image = file("firmware.bin", firmware())
    mlcam("flash", image, "--dry-run", fails="name it with --board")
    plug("camera", 0x37C5, 0x1206)
    assert "dfu-util -d ,37c5:9206 -a 1 " in mlcam("flash", image, "--dry-run").out
    mlcam("flash", image, "--port", "camera", "--board", "pico", fails="is openmv-n6, not pico")
    assert calls() == []


@pytest.mark.parametrize(
    ("board", "name", "data", "cause"),
    [
        ("openmv-h7", "f.bin", firmware() * 400, "too large"),
        ("openmv-h7", "f.img", romimage.build({"a": bytes(1 << 17)}, 16), "too large"),
        ("openmv-h7", "f.bin", firmware(0x60041000), "for another board"),
        ("openmv-n6", "f.bin", firmware(0x08041000), "for another board"),
        ("openmv-h7", "openmv.bin", firmware(0x08000400), "includes a bootloader"),
        ("openmv-h7", "f.bin", firmware(0x08000400, stack=ITCM), "includes a bootloader"),
        ("openmv-rt1062", "openmv.bin", firmware(), "includes a bootloader"),
        ("openmv-n6", "f.bin", b"STM2" + firmware(), "includes a bootloader"),
        ("openmv-n6", "f.bin", firmware(0x70080400).ljust(3585 << 10), "too large"),
        ("openmv-n6", "f.bin", firmware(0x34180800), "starts at 0x34180800"),
        ("openmv-ae3", "f.bin", firmware(0x80320400, stack=ITCM), "firmware_M55_HP.bin"),
        ("openmv-ae3", "f.bin", firmware(0x80020400).ljust(3073 << 10), "too large"),
        ("openmv-ae3", "firmware_M55_HE.bin", firmware(), "for the second core"),
        ("openmv-ae3", "romfs1.img", romimage.build({}, 16), "for the second core"),
        ("openmv-h7", "bootloader.bin", firmware(), "named as a bootloader"),
        ("openmv-h7", "f.bin", firmware(0x08041000, b"OMV4P H7 32768 SDRAM"), "H7 Plus"),
        ("openmv-h7", "OPENMV4P/firmware.bin", firmware(), "H7 Plus"),
        ("openmv-h7", "f.uf2", uf2(RP2040), "not a .uf2"),
        ("openmv-h7", "f.dfu", b"DfuSe\1" + bytes(300), "DfuSe"),
        ("openmv-h7", "f.zip", b"PK\3\4" + bytes(300), "an archive"),
        ("openmv-h7", "f.bin", b"", "empty"),
        ("openmv-h7", "main.py", b"print(1)", "ends in .bin or .uf2"),
        ("openmv-h7", "romfs0.img", firmware(), "a damaged ROMFS image"),
        ("openmv-h7", "m.tflite", dense_model(), "a model"),
        ("openmv-h7", "f.img", romimage.build({"a": bytes(99)}, 16)[:-9], "cut short"),
        ("openmv-n6", "f.img", romimage.build({"m.tflite": b"ABCD"}, 16), "not aligned to 32"),
        ("openmv-ae3", "f.img", FOR_A_SMALLER_NPU, "compiled for an ethos-u55-64"),
        ("openmv-h7-plus", "f.img", FOR_A_SMALLER_NPU, "which this board lacks"),
        ("pico2", "f.bin", firmware(), "takes a .uf2"),
        ("pico2", "f.uf2", uf2(RP2040), "for another chip"),
        ("pico", "f.uf2", uf2(RP2350_ARM), "for another chip"),
        ("pico2", "f.uf2", uf2(RP2350_ARM, 0x103FFF00), "too large"),
        ("pico2", "f.uf2", uf2(RP2350_ARM)[:1024], "cut short"),
        ("pico2", "f.img", romimage.build({}, 16), "has no ROMFS"),
        ("unix", "f.bin", firmware(), "names no bootloader"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_wrong_image_is_refused(mlcam, calls, board, name, data, cause):
    mlcam("flash", file(name, data), "--board", board, "--yes", fails=cause)
    assert calls() == []


@pytest.mark.parametrize(
    ("board", "right", "wrong"),
    [
        ("openmv-h7", "alt = 2", "alt = 0"),
        ("giga-r1", "address = 0x08040000", "address = 0x08000000"),
        ("openmv-rt1062", "address = 0x60040000", "address = 0x60001000"),
    ],
)
def test_a_profile_that_aims_at_the_bootloader_is_refused(mlcam, calls, board, right, wrong):
    profile = file(
        "my.toml", (BOARDS / f"{board}.toml").read_text().replace(right, wrong).encode()
    )
    image = file("f.bin", firmware())
    mlcam("flash", image, "--board", profile, "--yes", fails="bootloader's own partition")
    assert calls() == []


def test_a_program_that_fails_or_is_missing(mlcam, calls, monkeypatch):
    flash = ["flash", file("f.bin", firmware()), "--yes", "--board"]
    monkeypatch.setattr(bootloader, "WAIT_SECONDS", 0.2)
    monkeypatch.setenv("STATUS", "74")
    mlcam(*flash, "openmv-h7", fails="dfu-util failed with status 74")
    mlcam(*flash, "openmv-rt1062", fails="did not answer blhost")
    assert len(calls()) == 1
    monkeypatch.setenv("PATH", "")
    mlcam(*flash, "openmv-rt1062", fails="pip install spsdk")


@pytest.mark.parametrize(
    ("board", "name", "entry"),
    [("openmv-ae3", "firmware_M55_HP.bin", 0x80020400), ("openmv-n6", "firmware.bin", 0x70080400)],
)
def test_a_bootloader_is_written_only_once_it_is_listed(
    mlcam, calls, monkeypatch, board, name, entry
):
    monkeypatch.setenv("LISTED_AT", "4")
    mlcam("flash", file(name, firmware(entry, stack=ITCM)), "--board", board, "--yes")
    assert len(calls()) == 1


def test_the_wait_ends_though_another_board_is_listed(mlcam, calls, monkeypatch):
    monkeypatch.setattr(bootloader, "WAIT_SECONDS", 0.2)
    monkeypatch.setenv("IDS", "37c5:9206")
    image = file("f.bin", firmware())
    mlcam("flash", image, "--board", "openmv-h7", "--yes", fails="(37c5:9204) did not appear")
    assert calls() == []


@pytest.mark.parametrize(
    ("system", "board", "remedy"),
    [
        ("linux", "openmv-n6", 'udev rule SUBSYSTEMS=="usb", ATTRS{idVendor}=="37c5"'),
        ("linux", "giga-r1", 'udev rule SUBSYSTEMS=="usb", ATTRS{idVendor}=="2341"'),
        ("linux", "openmv-rt1062", 'udev rule SUBSYSTEMS=="usb", ATTRS{idVendor}=="15a2"'),
        ("win32", "openmv-n6", "WinUSB driver"),
    ],
)
def test_denied_access_names_its_remedy(mlcam, calls, monkeypatch, system, board, remedy):
    monkeypatch.setattr(bootloader, "WAIT_SECONDS", 0.2)
    monkeypatch.setattr(bootloader, "sys", SimpleNamespace(platform=system))
    monkeypatch.setenv("DENIED", "1")
    mlcam("flash", file("f.bin", firmware()), "--board", board, "--yes", fails=remedy)
    assert calls() == []


def test_251_is_success_only_after_a_reset(mlcam, monkeypatch):
    flash = ["flash", file("f.bin", firmware()), "--yes", "--board"]
    monkeypatch.setenv("STATUS", "251")
    assert "Wrote" in mlcam(*flash, "openmv-h7").out
    mlcam(*flash, "giga-r1", fails="status 251")


@pytest.mark.parametrize(("failures", "fails"), [(2, None), (3, "blhost failed")])
def test_blhost_gets_three_tries(mlcam, calls, monkeypatch, failures, fails):
    monkeypatch.setenv("FAILS", str(failures))
    mlcam("flash", file("f.bin", firmware()), "--board", "openmv-rt1062", "--yes", fails=fails)
    steps = [call.split(" -- ")[1].split()[0] for call in calls()]
    assert steps == ["flash-erase-region", *["write-memory"] * 3, *["reset"] * (not fails)]


def test_a_bootloader_that_was_missed_is_entered_again(mlcam, calls, plug, monkeypatch):
    entries = []

    def enter(_):
        entries.append(calls())
        if len(entries) == 2:
            Path("awake").touch()

    monkeypatch.setattr(bootloader.Flasher, "_enter", enter)
    monkeypatch.setattr(bootloader, "_REENTER_SECONDS", 0.1)
    monkeypatch.setenv("AWAKE", "awake")
    plug("camera", 0x37C5, 0x1060)
    mlcam("flash", file("f.bin", firmware()), "--yes")
    assert entries[:2] == [[], []] and len(calls()) == 3


def test_a_running_pico_is_asked_what_it_is_and_gets_the_uf2(serve, mlcam, plug, monkeypatch):
    monkeypatch.setattr(bootloader, "WAIT_SECONDS", 0.1)
    image = file("f.uf2", uf2(ABSOLUTE, 0x10FFFF00, 2)[:512] + uf2(RP2350_ARM))
    file("drives/.keep", b"")
    file("drives/one/INFO_UF2.TXT", b"UF2 Bootloader v3.0\nBoard-ID: RPI-RP2\n")
    mlcam("flash", image, "--board", "pico2", "--yes", fails="no RP2350 drive appeared")

    file("drives/two/INFO_UF2.TXT", b"UF2 Bootloader v1.0\nBoard-ID: RP2350\n")
    with Cable(serve("--board", "pico2")) as cable:
        plug(cable.port, 0x2E8A, 0x0005)
        mlcam("flash", image, "--yes")
    assert cable.sent.count(b"enter_bootloader()") > cable.sent.count(b"def enter_bootloader()")
    assert [(path.parent.name, path.read_bytes()) for path in Path().glob("drives/*/*.uf2")] == [
        ("two", image.read_bytes())
    ]


def test_an_arduino_is_touched_at_1200_baud(mlcam, calls, plug):
    near, terminal = os.openpty()
    plug(os.ttyname(terminal), 0x2341, 0x045F)
    mlcam("flash", file("f.bin", firmware()), "--yes")
    assert termios.tcgetattr(terminal)[4] == termios.B1200 and len(calls()) == 1
    os.close(near)
    os.close(terminal)
