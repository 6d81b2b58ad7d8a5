"""Says what a file for the bootloader is, and refuses one that would harm the board."""

import re
import struct
from pathlib import Path

from host_sim.boards import Board, Flashing, Partition, all_boards
from mlcam.errors import CommandError
from mlcam.install import romimage
from mlcam.install.compiling import npu

_UF2_MAGIC = b"UF2\nWQ]\x9e"
_UF2_BLOCK = 512
_UF2_NOT_FLASH, _UF2_HAS_FAMILY = 0x1, 0x2000
_UF2_ABSOLUTE = 0xE48BFF57  # RP2350 files open with one such block, far outside the firmware
_ESP_MAGIC = b"\xe9"
_ESP_CHIP_ID_AT = 12
_ESP_APPLICATION, _ESP_APPLICATION_AT = b"\x32\x54\xcd\xab", 32  # a bootloader lacks this mark
_END_OF_RAM = 0x40000000  # of a Cortex-M. It starts at 0, as some firmware's stack is in ITCM
_NOT_IMAGES = (
    (rb"PK\x03\x04|\x1f\x8b", "an archive; unpack it"),
    (rb"\x7fELF", "an ELF file; give the {firmware} beside it"),
    (rb"DfuSe", "a DfuSe file, which may hold a bootloader; give the {firmware} beside it"),
    (rb":[0-9A-F]{10}", "an Intel HEX file; give the {firmware} beside it"),
    (rb"STM2", "a signed image, which includes a bootloader; give the {firmware} beside it"),
    (rb"....TFL3", "a model; use `mlcam deploy`"),
    (rb"(?i)\s*<(!doctype|html)|version https://git-lfs", "a link to a file; download the file"),
    (rb"\Z", "empty; download it again"),
)


def destination(path: Path, board: Board) -> tuple[str, Partition]:
    """The kind of an image, "firmware" or "ROMFS", and where it goes on the board."""
    if not (flashing := board.flashing):
        raise CommandError(f"the profile {board.name} names no bootloader; check --board")
    with path.open("rb") as file:
        data = file.read(romimage.MAX_CONTENTS)
    try:
        for pattern, kind in _NOT_IMAGES:
            if re.match(pattern, data, re.DOTALL):
                raise ValueError(f"it is {kind.format(firmware=flashing.firmware_file)}")
        _check_release_name(path.name.lower(), flashing)
        if data.startswith(romimage.MAGIC) or path.suffix.lower() in romimage.SUFFIXES:
            return "ROMFS", _check_romfs(data, board, flashing)
        _check_firmware(data, flashing)
        _check_names(path, data, board)
        return "firmware", flashing.firmware
    except romimage.DamagedImage as error:
        raise CommandError(f"{path} is a damaged ROMFS image: {error}; build it again") from None
    except ValueError as error:
        raise CommandError(f"{path} is not an image for {board.name}: {error}") from None


def _check_release_name(name: str, flashing: Flashing) -> None:
    """A release holds files for other partitions too, and not all show that by their contents."""
    instead = f"the firmware is {flashing.firmware_file}"
    if name in map(str.lower, flashing.second_core_files):
        raise ValueError(f"it is for the second core, which mlcam does not write; {instead}")
    if name == "openmv.bin":
        raise ValueError(f"it includes a bootloader, and mlcam writes none; {instead}")
    if "bootloader" in name and not name.endswith(romimage.SUFFIXES):
        raise ValueError(f"it is named as a bootloader, and mlcam writes none; {instead}")


def _check_romfs(data: bytes, board: Board, flashing: Flashing) -> Partition:
    if not (board.romfs and flashing.romfs):
        raise ValueError("it is a ROMFS image, and the board has no ROMFS; use `mlcam deploy`")
    _check_size(len(data), board.romfs.size)
    again = "build it for this board with `mlcam romfs`"
    alignment = board.romfs.alignment
    if unaligned := romimage.unaligned(data, alignment):
        raise ValueError(f"{unaligned[0]} is not aligned to {alignment} bytes; {again}")
    for name, contents in romimage.read(data).items():
        if romimage.is_model(name) and (cause := npu.mismatch(contents, board)):
            raise ValueError(f"{name} would not run, as {cause}; {again}, from the original")
    return flashing.romfs


def _check_firmware(data: bytes, flashing: Flashing) -> None:
    if data.startswith(_UF2_MAGIC) != (flashing.method == "uf2"):
        wanted = "a .uf2 file" if flashing.method == "uf2" else "a .bin, not a .uf2 file"
        raise ValueError(f"its bootloader takes {wanted}")
    if flashing.method == "uf2":
        _check_uf2(data, flashing)
    elif flashing.method == "esptool":
        _check_size(len(data), flashing.firmware.size)
        _check_esp(data, flashing)
    else:
        _check_size(len(data), flashing.firmware.size)
        _check_entry(data, flashing)


def _check_size(size: int, room: int | None) -> None:
    if room and size > room:
        raise ValueError(f"it is too large, at {size:,} bytes for a partition of {room:,}")


def _check_uf2(data: bytes, flashing: Flashing) -> None:
    blocks = range(0, len(data), _UF2_BLOCK)
    if len(data) % _UF2_BLOCK or not all(data.startswith(_UF2_MAGIC, at) for at in blocks):
        raise ValueError("it is damaged or cut short; download it again")
    for at in blocks:
        flags, address, size, number, count, family = struct.unpack_from("<6I", data, at + 8)
        if flags & _UF2_NOT_FLASH:
            continue
        known = flags & _UF2_HAS_FAMILY and family in flashing.uf2_families
        if flashing.uf2_families and not known:
            raise ValueError(f"it is for another chip, of the UF2 family {family:#x}")
        if at == blocks[-1] and number + 1 < count:
            raise ValueError("it is cut short; download it again")
        if at or family != _UF2_ABSOLUTE:
            offset = address - (flashing.firmware.address or 0)
            if offset < 0:
                raise ValueError(f"it writes to {address:#x}, below the firmware")
            _check_size(offset + size, flashing.firmware.size)


def _check_esp(data: bytes, flashing: Flashing) -> None:
    """MicroPython's .bin is a bootloader, a partition table and the application, in one."""
    instead = "give MicroPython's whole .bin for this board"
    if not data.startswith(_ESP_MAGIC) or len(data) < _ESP_APPLICATION_AT:
        raise ValueError(f"it does not begin as an ESP32's firmware does; {instead}")
    (chip_id,) = struct.unpack_from("<H", data, _ESP_CHIP_ID_AT)
    if flashing.chip_id not in (None, chip_id):
        known = {each.flashing.chip_id: each.arch for each in all_boards() if each.flashing}
        raise ValueError(f"it is for another chip ({known.get(chip_id, chip_id)}); {instead}")
    if data.startswith(_ESP_APPLICATION, _ESP_APPLICATION_AT):
        raise ValueError(f"it is the application alone, with no bootloader; {instead}")


def _check_entry(data: bytes, flashing: Flashing) -> None:
    """If the file opens with a Cortex-M vector table, its entry point tells where it belongs."""
    stack, entry, *handlers = struct.unpack_from("<4I", data.ljust(16, b"\0"))
    near = all(not at or (at & 1 and at >> 24 == entry >> 24) for at in handlers)
    if stack % 4 or not 0 < stack < _END_OF_RAM or not entry & 1 or not near:
        return
    partition = flashing.firmware
    if partition.origin is None:
        others = [board.flashing.firmware for board in all_boards() if board.flashing]
        belongs = not any(_holds(other, entry) for other in others)
    else:
        belongs = _holds(partition, entry)
    if not belongs:
        raise ValueError(
            f"it starts at {entry - 1:#x}, so it is for another board or core, or includes a"
            f" bootloader; give this board's {flashing.firmware_file}"
        )


def _holds(partition: Partition, address: int) -> bool:
    origin = partition.origin
    return origin is not None and origin <= address < origin + (partition.size or 1 << 24)


def _check_names(path: Path, data: bytes, board: Board) -> None:
    """Firmware carries its board's name. Failing that, its file or folder often does."""
    if path.suffix.lower() not in ("", ".bin", ".uf2"):
        raise ValueError("the name of firmware ends in .bin or .uf2; `mlcam deploy` copies files")
    if board.flashing and board.flashing.chip_id is not None:
        return  # its header has named the chip, and the boards of one chip share their builds
    boards = [board, *(other for other in all_boards() if other.flashing)]
    places = (data, path.name.encode(errors="replace"), path.parent.name.encode(errors="replace"))
    for text in places:
        named = [each for each in boards if _mentions(text, each)]
        if any(each.target == board.target for each in named):
            return
        if named:
            raise ValueError(f"it names the {named[0].title}; give this board's firmware")


def _mentions(text: bytes, board: Board) -> bool:
    names = [board.target, board.arch if board.is_openmv else ""]
    return any(
        re.search(re.escape(name.encode()) + rb"(?![A-Za-z0-9])", text) for name in names if name
    )
