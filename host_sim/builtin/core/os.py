"""MicroPython's `os`, over the board's volumes."""

import errno
import os as host_os
import shutil
import stat as modes
from collections import namedtuple
from collections.abc import Iterator

from host_sim.builtin.core.sys import RELEASE, machine_name, platform_name
from host_sim.emulator.context import running
from host_sim.emulator.volumes import as_on_board, os_error

__all__ = [
    "chdir",
    "getcwd",
    "ilistdir",
    "listdir",
    "mkdir",
    "remove",
    "rename",
    "rmdir",
    "sep",
    "stat",
    "statvfs",
    "sync",
    "uname",
    "unlink",
    "urandom",
]

sep = "/"

_BLOCK = 512
Uname = namedtuple("Uname", "sysname nodename release version machine")


def getcwd() -> str:
    """The current folder: at first, the boot volume."""
    return running().files.cwd


def chdir(path: str) -> None:
    """Change the current folder."""
    files = running().files
    if not files.is_folder(path):
        raise os_error(errno.ENOENT, path)
    files.cwd = files.absolute(path)


def listdir(path: str = "") -> list[str]:
    """The names in a folder."""
    return running().files.names(path)


def ilistdir(path: str = "") -> Iterator[tuple[str, int, int, int]]:
    """The name, kind, inode (0) and size of each thing in a folder."""
    folder = running().files.absolute(path)
    paths = {name: f"{folder}/{name}" for name in listdir(path)}
    stats = {name: stat(path) for name, path in paths.items() if running().files.exists(path)}
    return iter([(name, values[0], 0, values[6]) for name, values in stats.items()])


def stat(path: str) -> tuple[int, ...]:
    """The kind at index 0 and the size at 6. The times are 0, so that runs repeat."""
    files = running().files
    if files.is_folder(path):
        return (modes.S_IFDIR, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    return (modes.S_IFREG, 0, 0, 0, 0, 0, files.find(path).stat().st_size, 0, 0, 0)


def statvfs(path: str) -> tuple[int, ...]:
    """The block size at 0 and 1, the number of blocks at 2, and the free ones at 3 and 4."""
    board, files = running().board, running().files
    volume = "/" + files.absolute(path).split("/")[1]
    if board.romfs and volume == "/rom":
        return (1, 1, board.romfs.size, 0, 0, 0, 0, 0, 0, 32767)
    folder = files.find(files.boot_volume if volume == "/" else volume)
    total, _, free = shutil.disk_usage(folder)
    if volume == "/flash" and board.flash_size:
        used = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        total, free = board.flash_size, max(board.flash_size - used, 0)
    return (_BLOCK, _BLOCK, total // _BLOCK, free // _BLOCK, free // _BLOCK, 0, 0, 0, 0, 255)


def mkdir(path: str) -> None:
    """Make a folder."""
    with as_on_board(path):
        running().files.host_path(path, write=True).mkdir()


def remove(path: str) -> None:
    """Delete a file."""
    with as_on_board(path):
        running().files.host_path(path, write=True).unlink()


unlink = remove


def rmdir(path: str) -> None:
    """Delete an empty folder."""
    _volume_of(path)
    with as_on_board(path):
        running().files.host_path(path, write=True).rmdir()


def rename(old: str, new: str) -> None:
    """Move something within its volume."""
    files = running().files
    if _volume_of(old) != _volume_of(new):
        raise os_error(errno.EPERM, f"{old} and {new} are on different volumes")
    with as_on_board(old):
        host_os.replace(files.host_path(old, write=True), files.host_path(new, write=True))


def sync() -> None:
    """Nothing is held back."""


def urandom(n: int) -> bytes:
    """The same bytes in every run."""
    return running().random.randbytes(n)


def uname() -> Uname:
    """The firmware and the board."""
    release = ".".join(map(str, RELEASE))
    return Uname(platform_name(), platform_name(), release, f"v{release}", machine_name())


def _volume_of(path: str) -> str:
    """The volume that holds a path. The volume itself cannot be moved or deleted."""
    _, volume, *rest = running().files.absolute(path).split("/")
    if not rest:
        raise os_error(errno.EPERM, path)
    return volume
