"""The first ROMFS partition. Some ports give it as a block device, and some as plain memory."""

import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mlcam.device.onboard.files import digest, pack, unpack

try:
    import vfs

    device: "Any" = vfs.rom_ioctl(2, 0)
except (ImportError, AttributeError):
    device = -1


def rom_geometry() -> "tuple[int, int, bool] | None":
    """Its size, the size of one erase, and whether it can be erased a part at a time."""
    if isinstance(device, int):
        return None
    if hasattr(device, "ioctl"):
        return device.ioctl(4, 0) * device.ioctl(5, 0), device.ioctl(5, 0), True
    block = vfs.rom_ioctl(6, 0)
    in_parts = 0 < block < len(device)
    return len(device), block if in_parts else len(device), in_parts


def rom_read(offset: int, size: int) -> str:
    return pack(_window(offset, size))


def rom_digest(size: int) -> str:
    return digest(_window(offset, min(4096, size - offset)) for offset in range(0, size, 4096))


def _window(offset: int, size: int) -> memoryview:
    """By address, since on 32 bits a slice of a memoryview cannot start beyond 16 MiB."""
    import uctypes

    return memoryview(uctypes.bytearray_at(uctypes.addressof(device) + offset, size))


def rom_erase(offset: int, size: int, in_parts: bool) -> int:
    """Returns the size of the smallest write."""
    try:
        vfs.umount("/rom")
    except OSError:
        pass
    if not hasattr(device, "ioctl"):
        return _checked(
            vfs.rom_ioctl(3, 0, offset, size) if in_parts else vfs.rom_ioctl(3, 0, size)
        )
    block = device.ioctl(5, 0)
    for number in range(offset // block, (offset + size) // block):
        if device.ioctl(6, number):  # the i.MX RT gives 1 for a failure, and not an errno
            raise OSError(errno.EIO)
    return min(block, 4096)


def rom_write(offset: int, text: bytes, size: int) -> None:
    data = memoryview(unpack(text, size))
    if not hasattr(device, "ioctl"):
        _checked(vfs.rom_ioctl(4, 0, offset, data))
        return
    block = device.ioctl(5, 0)
    step = min(block, 4096)
    for start in range(0, size, step):
        number, within = divmod(offset + start, block)
        _checked(device.writeblocks(number, data[start : start + step], within))


def rom_complete() -> None:
    if not hasattr(device, "ioctl"):
        vfs.rom_ioctl(5, 0)


def _checked(status: "int | None") -> int:
    if status and status < 0:
        raise OSError(-status)
    return status or 0
