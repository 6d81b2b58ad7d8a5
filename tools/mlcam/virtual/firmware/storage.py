"""A disk and a ROMFS partition, each kept in a file of the PC's that is already open."""

from errno import EINVAL, EIO

from . import libc

_COUNT_BLOCKS, _BLOCK_SIZE = 4, 5
_COUNT, _SEGMENT, _PREPARE, _WRITE, _COMPLETE, _ERASE_SIZE = 1, 2, 3, 4, 5, 6
_MIN_WRITE = 4
_PAGE = 256


class Disk:
    def __init__(self, descriptor: int, size: int, block: int) -> None:
        self.file = open(descriptor, "r+b")
        self.count = size // block
        self.block = block

    def readblocks(self, number: int, buffer: bytearray, offset: int = 0) -> None:
        self.file.seek(number * self.block + offset)
        self.file.readinto(buffer)

    def writeblocks(self, number: int, buffer: bytearray, offset: int = 0) -> None:
        self.file.seek(number * self.block + offset)
        self.file.write(buffer)

    def ioctl(self, operation: int, argument: int) -> int:
        return {_COUNT_BLOCKS: self.count, _BLOCK_SIZE: self.block}.get(operation, 0)


class Rom:
    """Flash memory: erased a block at a time, and writable only where it is erased."""

    def __init__(self, descriptor: int, size: int, block: int) -> None:
        self.file = open(descriptor, "r+b")
        self.memory = libc.map_file(descriptor, size)
        self.block = block

    def ioctl(self, operation: int, partition: int = 0, *args):  # type: ignore[no-untyped-def]
        if operation == _COUNT:
            return 1
        if partition != 0:
            return -EINVAL
        if operation == _PREPARE:
            return self._erase(*args) if len(args) == 2 else self._erase(0, *args)
        if operation == _WRITE:
            return self._write(*args)
        answers = {_SEGMENT: self.memory, _COMPLETE: 0, _ERASE_SIZE: self.block}
        return answers.get(operation, -EINVAL)

    def _erase(self, offset: int, length: int) -> int:
        length += -length % self.block
        if offset % self.block or offset + length > len(self.memory):
            return -EINVAL
        self.file.seek(offset)
        page = b"\xff" * min(_PAGE, self.block)
        for _ in range(length // len(page)):
            self.file.write(page)
        return _MIN_WRITE

    def _write(self, offset: int, data: bytes) -> int:
        if offset % _MIN_WRITE or len(data) % _MIN_WRITE or offset + len(data) > len(self.memory):
            return -EINVAL
        if b"\xff" * len(data) != self.memory[offset : offset + len(data)]:
            return -EIO
        self.file.seek(offset)
        self.file.write(data)
        return 0
