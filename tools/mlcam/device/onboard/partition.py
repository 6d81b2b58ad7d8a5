"""The first ROMFS partition. Some ports give it as a block device, and some as plain memory."""

import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mlcam.device.onboard.files import digest, pack, unpack

# The operations of `vfs.rom_ioctl`, and those of a block device's `ioctl`.
_SEGMENT, _PREPARE, _WRITE, _COMPLETE, _ERASE_SIZE = 2, 3, 4, 5, 6
_BLOCK_COUNT, _BLOCK_SIZE, _ERASE_BLOCK = 4, 5, 6
_AT_ONCE = 4096  # bytes

try:
    import vfs

    device: "Any" = vfs.rom_ioctl(_SEGMENT, 0)
except (ImportError, AttributeError):
    device = -1


def rom_geometry() -> "tuple[int, int, bool] | None":
    """Its size, the size of one erase, and whether it can be erased a part at a time."""
    if isinstance(device, int):
        return None
    if hasattr(device, "ioctl"):
        block = device.ioctl(_BLOCK_SIZE, 0)
        return device.ioctl(_BLOCK_COUNT, 0) * block, block, True
    block = vfs.rom_ioctl(_ERASE_SIZE, 0)
    in_parts = 0 < block < len(device)
    return len(device), block if in_parts else len(device), in_parts


def rom_read(offset: int, size: int) -> str:
    return pack(_window(offset, size))


def rom_digest(size: int) -> str:
    return digest(_window(at, min(_AT_ONCE, size - at)) for at in range(0, size, _AT_ONCE))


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
        span = (offset, size) if in_parts else (size,)
        return _checked(vfs.rom_ioctl(_PREPARE, 0, *span))
    block = device.ioctl(_BLOCK_SIZE, 0)
    for number in range(offset // block, (offset + size) // block):
        if device.ioctl(_ERASE_BLOCK, number):  # the i.MX RT fails with 1, and not an errno
            raise OSError(errno.EIO)
    return min(block, _AT_ONCE)


def rom_write(offset: int, text: bytes, size: int) -> None:
    data = memoryview(unpack(text, size))
    if not hasattr(device, "ioctl"):
        _checked(vfs.rom_ioctl(_WRITE, 0, offset, data))
        return
    block = device.ioctl(_BLOCK_SIZE, 0)
    step = min(block, _AT_ONCE)
    for start in range(0, size, step):
        number, within = divmod(offset + start, block)
        _checked(device.writeblocks(number, data[start : start + step], within))


def rom_complete() -> None:
    if not hasattr(device, "ioctl"):
        vfs.rom_ioctl(_COMPLETE, 0)


def _checked(status: "int | None") -> int:
    if status and status < 0:
        raise OSError(-status)
    return status or 0
