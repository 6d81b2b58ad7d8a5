"""The virtual board's memories, as files that outlive each reset."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO, Any

from host_sim.boards import Board
from mlcam.errors import CommandError

DEFAULT_FLASH_BYTES = 16 * 2**20
SDCARD_BYTES = 256 * 2**20
_FLASH_IMAGE = "flash.img"


def flash_bytes(board: Board, folder: Path | None) -> int:
    """The size of `/flash`. One that was kept stays as it is, whatever the profile says now."""
    kept = folder and folder / _FLASH_IMAGE
    kept_bytes = kept.stat().st_size if kept and kept.is_file() else 0
    return kept_bytes or board.flash_size or DEFAULT_FLASH_BYTES


class Volumes:
    """Disks and ROMFS. Without a folder to keep them in, they have no name and leave no trace."""

    def __init__(self, board: Board, folder: Path | None, flash_bytes: int, sdcard: bool) -> None:
        self._board = board
        self._disks = {"/flash": _image(folder, _FLASH_IMAGE, flash_bytes)}
        if sdcard:
            self._disks["/sdcard"] = _image(folder, "sdcard.img", SDCARD_BYTES)
        self._rom = _image(folder, "rom.img", board.romfs.size) if board.romfs else None

    def load_rom(self, image: bytes) -> None:
        """Put an image in the ROMFS partition."""
        assert self._rom
        os.pwrite(self._rom.fileno(), image, 0)

    def descriptors(self) -> list[int]:
        """The open files, for the interpreter to inherit."""
        return [file.fileno() for file in (*self._disks.values(), self._rom) if file]

    def settings(self) -> dict[str, Any]:
        """How the interpreter is to mount them."""
        romfs = self._board.romfs
        return {
            "filesystem": "fat" if self._board.is_openmv else "littlefs",
            "disks": [(path, *_describe(file)) for path, file in self._disks.items()],
            "rom": (*_describe(self._rom), romfs.erase_size) if self._rom and romfs else None,
        }


def _describe(file: IO[bytes]) -> tuple[int, int]:
    return file.fileno(), os.fstat(file.fileno()).st_size


def _image(folder: Path | None, name: str, size: int) -> IO[bytes]:
    file: IO[bytes]
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        file = open(os.open(folder / name, os.O_RDWR | os.O_CREAT, 0o644), "r+b")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"another virtual board uses {folder}; stop it first") from None
    else:
        file = tempfile.TemporaryFile()
    found = _describe(file)[1]
    if found not in (0, size):
        raise CommandError(
            f"{folder}/{name} has {found:,} bytes, and this board's has {size:,};"
            " give the options that it was made with, or another --state folder"
        )
    file.truncate(size)
    return file
