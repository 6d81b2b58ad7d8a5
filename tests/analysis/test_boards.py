"""Board profiles: the bundled ones, and users' own as people save them."""

import json
import random
from dataclasses import replace

import pytest

from host_sim.boards import all_boards, load_board
from host_sim.emulator.heap import Heap
from host_sim.paths import BOARDS
from mlcam.cli import main

# The first version of the format. Later releases must still read this text.
OWN = """\
format = 1
title = "Caméra"
firmware = "openmv"
sdcard = true

[memory]
heap = ["64K", "1.5M"]
pools = ["480K"]

[usb]
running = ["37c5:12ab"]
"""


@pytest.fixture
def read(tmp_path):
    def read(data):
        (path := tmp_path / "ma caméra.toml").write_bytes(
            data.encode() if isinstance(data, str) else data
        )
        return load_board(path)

    return read


def test_bundled_boards():
    largest = {board.name: max(board.memory.heap) // 1024 for board in all_boards()}
    assert largest == {
        "openmv-h7": 264,
        "openmv-h7-plus": 4096,
        "openmv-rt1062": 8192,
        "openmv-ae3": 4096,
        "openmv-n6": 24576,
        "nicla-vision": 276,
        "portenta-h7": 2560,
        "giga-r1": 2560,
        "esp32-cam": 56,
        "esp32-s3": 64,
        "esp32-c3": 64,
        "xiao-esp32s3-sense": 64,
        "pico": 232,
        "pico2": 488,
        "unix": 16384,
    }
    assert all(board.source and board.title and board.mpy_arch for board in all_boards())
    assert load_board(" OpenMV_H7 ") is load_board("openmv-h7")
    assert load_board().name == "openmv-rt1062"


def test_a_users_own_file(read):
    board = read(OWN)
    assert (board.name, board.title, board.is_openmv) == ("ma caméra", "Caméra", True)
    assert (board.memory.heap, board.usb.running) == ((65536, 1572864), ((0x37C5, 0x12AB),))
    assert board.romfs is board.npu is None


@pytest.mark.parametrize(
    "variant",
    [
        *(OWN.encode(codec) for codec in "utf-8-sig utf-16 utf-16-be utf-32 cp1252".split()),
        OWN.replace("\n", "\r\n"),
        OWN.replace("\n", "\r"),
        OWN.replace("\n", " \t\n\n  ").replace(" = ", "\xa0=\t"),
        OWN.replace("[memory]", "[Memory]").replace("heap", "HEAP").replace("openmv", " OpenMV"),
        OWN.replace("64K", "64 KiB").replace("1.5M", "1536kb").replace('["480K"]', "491_520"),
        OWN.replace("37c5:12ab", "0x37C5 : 0x12AB"),
    ],
    ids=range(11),
)
def test_files_as_people_save_them(read, variant):
    assert read(variant) == read(OWN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("heap =", "haep =", "unknown key 'memory.haep'; did you mean memory.heap?"),
        ('"1.5M"', '"1,5M"', "memory.heap must be a size"),
        ('["64K", "1.5M"]', "[]", "memory.heap must be one or more sizes"),
        ('firmware = "openmv"', "", "the key firmware is missing"),
        ('"openmv"', '"arduino"', "firmware must be one of openmv, micropython, not 'arduino'"),
        ("true", '"no"', "sdcard must be true or false"),
        ("true", "True", "not valid TOML: Invalid value (at line 4, column 10): 'sdcard = True'"),
        ("37c5:12ab", "37c5", "usb.running must be a USB id"),
        ("format = 1", "", "the key format"),
        ("format = 1", "format = 2", "format is 2, and this mlcam reads 1"),
        ("sdcard = true", "romfs = 8", "romfs must be a table"),
        ("sdcard = true", "sdcard = true\nSDCARD = true", "'sdcard' is given twice"),
        ("[usb]", "[romfs]\nsize = 99\nalignment = 12\n[usb]", "romfs.alignment must be a power"),
        ("[usb]", '[flashing]\nmethod = "dfu"\nfirmware = {}\n[usb]', "flashing.firmware.alt"),
        ("true", "[" * 5000, "nested too deeply"),
        ("true", "true" + "\n" * 70_000, "the limit of 65536 bytes"),
    ],
    ids=range(16),
)
def test_a_mistake_is_reported_by_key(read, old, new, message):
    with pytest.raises(ValueError, match=r"ma caméra\.toml: ") as caught:
        read(OWN.replace(old, new))
    assert message in str(caught.value) and "\n" not in str(caught.value)


def test_damaged_files_load_or_raise_value_error(read):
    rng, refused = random.Random(0), 0
    values = [
        "0",
        "-1",
        "1e99",
        "nan",
        "[]",
        "{}",
        '""',
        "[[1, 2]]",
        "true",
        "2020-01-01",
        "9" * 50,
    ]
    for _ in range(400):
        lines = rng.choice(sorted(BOARDS.glob("*.toml"))).read_text().splitlines()
        at = rng.choice([index for index, line in enumerate(lines) if " = " in line])
        lines[at] = f"{lines[at].split(' = ')[0]} = {rng.choice(values)}"
        try:
            assert Heap(read("\n".join(lines))).free >= 0
        except ValueError:
            refused += 1
    assert 250 < refused < 400


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(ValueError, match="did you mean openmv-rt1062"):
        load_board("rt1062")


def test_the_command_lists_them(capsys):
    assert main(["boards"]) == 0
    output = capsys.readouterr().out
    assert all(f"\n{board.name} " in output for board in all_boards())
    assert main(["boards", "--board", "openmv-n6", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["romfs"]["alignment"] == 32


def test_an_allocation_must_fit_in_one_free_run():
    board = load_board("openmv-h7")
    heap = Heap(replace(board, memory=replace(board.memory, heap=(13_100, 131_000), resident=800)))
    assert (heap.free, heap.used, heap.largest_free) == (140_000, 800, 128_000)
    first, second, small = heap.allocate(59_999), heap.allocate(60_000), heap.allocate(12_000)
    assert (heap.free, len(first), any(second), len(small)) == (8000, 59_999, False, 12_000)
    view = memoryview(first)
    del first
    assert heap.free == 8000
    del view
    assert (heap.free, heap.largest_free) == (68_000, 60_000)
    with pytest.raises(MemoryError, match="allocating 60001 bytes"):
        heap.allocate(60_001)
    assert heap.lease(400_000, or_pool=True) and heap.free == 68_000
