"""What a board's firmware does between a reset and the REPL."""

import gc
import json
import os
import sys

import vfs

from . import board_machine, board_micropython, board_vfs, libc, signals, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILESYSTEMS = {"fat": (vfs.VfsFat, 512), "littlefs": (vfs.VfsLfs2, 4096)}


def start(scope: "dict[str, Any]") -> None:
    """Mount the volumes, then run boot.py, and main.py unless the REPL is raw, in `scope`."""
    libc.die_with_parent()
    settings = json.loads(os.getenv("MLCAM_BOARD") or "")
    filesystem, block = _FILESYSTEMS[settings["filesystem"]]
    disks = [(path, storage.Disk(fd, size, block)) for path, fd, size in settings["disks"]]
    rom = settings["rom"] and storage.Rom(*settings["rom"])

    vfs.umount("/")  # the PC's own files
    sys.path[:] = ["", ".frozen"]
    if rom:
        _mount_rom(rom)
    for path, disk in disks:
        if path == "/flash" or "SKIPSD" not in os.listdir("/flash"):
            _mount_disk(filesystem, disk, path)

    for name in [name for name in sys.modules if name.startswith("firmware")]:
        del sys.modules[name]
    sys.modules.update(vfs=board_vfs, machine=board_machine, micropython=board_micropython)
    board_machine.PROFILE = settings["profile"]  # type: ignore[attr-defined]

    del scope["start"]
    gc.collect()
    try:
        sys.stdout.buffer.write(signals.MOUNTED)
        if _run("boot.py", scope) and not settings["raw"]:
            _run("main.py", scope)
    finally:
        sys.stdout.buffer.write(signals.BOOTED)


def _mount_rom(rom: storage.Rom) -> None:
    board_vfs.rom_ioctl = rom.ioctl  # type: ignore[attr-defined]
    try:
        vfs.mount(vfs.VfsRom(rom.memory), "/rom")
    except OSError:
        return  # the partition holds no image
    sys.path.extend(["/rom", "/rom/lib"])


def _mount_disk(filesystem: "Any", disk: storage.Disk, path: str) -> None:
    try:
        vfs.mount(filesystem(disk), path)
    except OSError:
        filesystem.mkfs(disk)
        vfs.mount(filesystem(disk), path)
    sys.path.extend([path, path + "/lib"])
    os.chdir(path)


def _run(script: str, scope: "dict[str, Any]") -> bool:
    if script not in os.listdir():
        return True
    try:
        with open(script) as file:
            code = compile(file.read(), script, "exec")
        exec(code, scope)
    except (Exception, KeyboardInterrupt) as error:
        sys.print_exception(error)  # type: ignore[attr-defined]
        return False
    return True
