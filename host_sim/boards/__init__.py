"""Board profiles. Everything that is known about a board stands in its TOML file."""

import difflib
import re
from dataclasses import dataclass, field
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any

from host_sim.boards.cpus import ARCHITECTURES, Cpu, find_cpu
from host_sim.boards.toml_fields import (
    build,
    byte_count,
    flag,
    list_of,
    one_of,
    read_toml,
    text,
    whole,
)
from host_sim.paths import BOARDS

DEFAULT_BOARD = "openmv-rt1062"
FORMAT = 1

UsbId = tuple[int, int]  # vendor, product


def _usb_id(value: object) -> UsbId:
    half = r"\s*(?:0x)?([0-9a-f]{4})\s*"
    if not isinstance(value, str) or not (match := re.fullmatch(f"{half}:{half}", value.lower())):
        raise ValueError('a USB id, such as "37c5:1060"')
    return int(match[1], 16), int(match[2], 16)


def _heap(value: object) -> tuple[int, ...]:
    blocks = list_of(byte_count)(value)
    if not blocks or min(blocks) < 1024:
        raise ValueError('one or more sizes of at least 1K, such as ["64K", "264K"]')
    return blocks


def _power_of_two(value: object) -> int:
    if byte_count(value).bit_count() != 1:
        raise ValueError("a power of two")
    return byte_count(value)


def _framesizes(value: Any) -> dict[str, tuple[int, int]]:
    sizes = value.values() if isinstance(value, dict) else [None]
    if not all(isinstance(pair, list) and len(pair) == 2 and all(pair) for pair in sizes):
        raise ValueError("a table of [width, height], such as QVGA = [320, 200]")
    return {name.upper(): (whole(w), whole(h)) for name, (w, h) in value.items()}


Text = Annotated[str, text]
Texts = Annotated[tuple[str, ...], list_of(text)]
Size = Annotated[int, byte_count]
Flag = Annotated[bool, flag]


@dataclass(frozen=True)
class Memory:
    """RAM. An allocation must fit in one block; only frames and model files go to the pools."""

    heap: Annotated[tuple[int, ...], _heap]  # the collector's blocks, in the order it tries them
    pools: Annotated[tuple[int, ...], list_of(byte_count)] = ()
    resident: Size = 32 * 1024  # what the interpreter, `ml` and a short script keep on the heap
    # Free RAM, such as PSRAM, from which the collector takes another block when it needs one.
    growth: Annotated[tuple[int, ...], list_of(byte_count)] = ()


@dataclass(frozen=True)
class Romfs:
    """The partition behind `/rom`."""

    size: Size
    alignment: Annotated[int, _power_of_two] = 16  # of a model's first byte
    erase_size: Annotated[int, _power_of_two] = 4096
    stock_models: Texts = ()  # the files that the maker's image holds


@dataclass(frozen=True)
class Usb:
    """How the board shows on USB. The first of `running` is its usual id."""

    running: Annotated[tuple[UsbId, ...], list_of(_usb_id)] = ()
    bootloader: Annotated[UsbId | None, _usb_id] = None
    # Chips that may stand between USB and its serial port. Any other device may have one too.
    bridges: Annotated[tuple[UsbId, ...], list_of(_usb_id)] = ()


@dataclass(frozen=True)
class Partition:
    """Where the bootloader writes an image: a DFU alt setting, an address, or both."""

    alt: Annotated[int | None, whole] = None
    address: Annotated[int | None, whole] = None
    # The largest image. For ROMFS, that is `Romfs.size`.
    size: Annotated[int | None, byte_count] = None
    origin: Annotated[int | None, whole] = None  # the address that firmware is linked for


@dataclass(frozen=True)
class Flashing:
    """The bootloader. "arduino" is DFU with an address, entered by a touch at 1200 baud."""

    method: Annotated[str, one_of("dfu", "arduino", "blhost", "uf2", "esptool")]
    firmware: Partition
    romfs: Partition | None = None
    firmware_file: Text = "firmware.bin"  # the right one among the files of a release
    second_core_files: Texts = ()  # those of a release that belong in other partitions
    blank_usb: Annotated[UsbId | None, _usb_id] = None  # the chip's own loader, on a blank board
    uf2_families: Annotated[tuple[int, ...], list_of(whole)] = ()
    uf2_board_id: Text = ""  # as in the drive's INFO_UF2.TXT
    chip: Text = ""  # as esptool names it
    chip_id: Annotated[int | None, whole] = None  # as in the header of an ESP32's firmware


@dataclass(frozen=True)
class Npu:
    """A neural accelerator, and how a model is compiled for it."""

    name: Text
    compiler: Annotated[str, one_of("vela", "stedgeai")]
    options: Texts = ()
    config: Text = ""  # the maker's settings file, which the options need
    hint: Text = ""  # for a user who runs the compiler: where its settings are to be had


@dataclass(frozen=True)
class Board:
    """A board with its firmware. Sizes are in bytes."""

    name: Text  # the file's, unless it says otherwise
    firmware: Annotated[str, one_of("openmv", "micropython")]
    memory: Memory
    title: Text = ""
    source: Text = ""  # where the figures come from
    target: Text = ""  # the firmware's build target
    arch: Text = ""  # as `omv.arch()` begins, or the chip in `os.uname().machine`
    cpu: Text = ""
    mhz: Annotated[int, whole] = 0
    mpy_arch: Annotated[str, one_of(*sorted(filter(None, ARCHITECTURES)))] = ""
    modules: Texts = ()  # those that only some boards have, such as pyb or camera
    sdcard: Flag = False
    flash_size: Annotated[int | None, byte_count] = None  # of the volume /flash, where it is known
    ulab_true_division: Flag = False  # elsewhere, dividing an integer array by an int truncates
    framesizes: Annotated[dict[str, tuple[int, int]], _framesizes] = field(
        default_factory=dict, hash=False
    )
    romfs: Romfs | None = None
    usb: Usb = Usb()
    flashing: Flashing | None = None
    npu: Npu | None = None

    @property
    def is_openmv(self) -> bool:
        """Whether the firmware has `uml`, `image`, `csi` and `ulab`."""
        return self.firmware == "openmv"

    @property
    def core(self) -> Cpu | None:
        """Its row in the table of CPUs, if it is a microcontroller that has kernels."""
        return find_cpu(self.mpy_arch, self.arch, self.cpu)


def load_board(name_or_path: str | PathLike[str] | Board = DEFAULT_BOARD) -> Board:
    """A bundled profile by its name, or a user's own file. A ValueError names the key at fault."""
    if isinstance(name_or_path, Board):
        return name_or_path
    given = fspath(name_or_path)
    name = re.sub(r"[\s_]+", "-", given.strip().lower())
    if name in board_names():
        return _bundled(name)
    if Path(given).is_file() or name.endswith(".toml"):
        return _read(Path(given))
    close = difflib.get_close_matches(name, board_names(), 1, 0.5)
    hint = f"did you mean {close[0]}?" if close else f"use {', '.join(board_names())}, or a file"
    raise ValueError(f"no board is called {given!r}; {hint}")


def all_boards() -> list[Board]:
    """The bundled profiles, by name."""
    return [_bundled(name) for name in board_names()]


def board_names() -> list[str]:
    """The names that `load_board` knows."""
    return sorted(path.stem for path in BOARDS.glob("*.toml"))


@cache
def _bundled(name: str) -> Board:
    return _read(BOARDS / f"{name}.toml")


def _read(path: Path) -> Board:
    try:
        table = read_toml(path)
        version = table.pop("format", None)
        if type(version) is not int or not 1 <= version < 1000:
            raise ValueError(f"the key format must be a version; start with format = {FORMAT}")
        if version > FORMAT:
            raise ValueError(f"format is {version}, and this mlcam reads {FORMAT}; upgrade it")
        board = build(Board, {"name": path.stem} | table)
        _check_flashing(board)
        return board
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _check_flashing(board: Board) -> None:
    if not (flashing := board.flashing):
        return
    needs = {"dfu": ["alt"], "arduino": ["alt", "address"]}.get(flashing.method, ["address"])
    for name, partition in (("firmware", flashing.firmware), ("romfs", flashing.romfs)):
        for key in needs if partition else ():
            if getattr(partition, key) is None:
                raise ValueError(f"the method {flashing.method} needs flashing.{name}.{key}")
    if board.usb.bootloader is None and flashing.method not in ("uf2", "esptool"):
        raise ValueError(f"the method {flashing.method} needs usb.bootloader")
    if flashing.romfs and not board.romfs:
        raise ValueError("flashing.romfs needs the key romfs.size")
