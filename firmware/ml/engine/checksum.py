"""The executor's checksum of a whole file."""

import struct

from ml import _platform
from ml._platform import const
from ml.engine.format import BLOCK_BYTES, CHECKSUM_AT, MEMORIES_AT, READ_AT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.source import Source

_READ_BYTES = const(2048)
_MAPPED_BYTES = const(512 * 1024)  # as much as one call into C may take


def checksum(source: "Source", first: int = 0) -> bytes:
    """The four bytes that stand for those from `first` on."""
    kernels, block = _platform.kernels(), bytearray(BLOCK_BYTES)
    execute = kernels.load("engine")
    is_mapped = source.buffer is not None
    memory = source.buffer if is_mapped else bytearray(min(_READ_BYTES, source.size))
    piece = _MAPPED_BYTES if is_mapped else _READ_BYTES
    # With no steps to run, the executor only sums what `read` names in its first memory.
    struct.pack_into("<Q", block, MEMORIES_AT, kernels.address(memory))
    for at in range(first, source.size, piece):
        nbytes = min(piece, source.size - at)
        if not is_mapped:
            source.readinto(at, memory if nbytes == piece else memoryview(memory)[:nbytes])
        struct.pack_into("<3i", block, READ_AT, 0, 4 * at if is_mapped else 0, nbytes)
        execute(block)
    return bytes(block[CHECKSUM_AT : CHECKSUM_AT + 4])
