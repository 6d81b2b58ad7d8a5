"""The work per pixel and per element around an inference, done by the imaging blob.

The blocks packed here are the structs of imaging.c. On a PC that cannot run the blob,
host_sim.imaging offers the same functions.
"""

import math
import struct

from ml import native
from ml._platform import const
from ml.frame import FORMATS, Frame
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RESAMPLE = const(0)
_CONVERT = const(1)
_SCAN = const(2)
_HITS = const(16)  # rows that one call of the scan can report
_INFINITY = const(0x7F800000)

_call = native.load("imaging")


def resample(frame: Frame, sampling: tuple, target: Tensor, tables: Tensor) -> None:
    """Stretch a frame over `target`, (height, width, channels), through a table per channel."""
    frame.check()
    x_axis, y_axis, blend = sampling
    table_stride = tables.strides[0] if len(tables) > 1 else 0
    format = FORMATS.index(frame.format())
    _run(
        (_RESAMPLE, native.address(frame.buffer), _writable(target), _start(tables)),
        (format, frame.stride, blend, target.itemsize, table_stride)
        + (x_axis + y_axis + target.shape + target.strides),
    )


def convert(source: Tensor, target: Tensor, scale: tuple, zero_point: int) -> None:
    """Fill a contiguous target of the same shape. `scale` is an exact pair.

    A float target gets (source - zero_point) * scale, or a plain copy of a float source. An
    integer target gets source / scale + zero_point, rounded to nearest and saturated.
    """
    if len(source.shape) > 4:
        source = source.reshape(-1)
    unused = 4 - len(source.shape)
    _run(
        (_CONVERT, _start(source), _writable(target), 0),
        (ord(source.dtype), ord(target.dtype), scale[0], scale[1], zero_point)
        + ((1,) * unused + source.shape + (0,) * unused + source.strides),
    )


def scan(matrix: Tensor, limit: float, sign: int = 1) -> "Any":
    """The rows that have an element above `limit`, or below it if `sign` is -1."""
    limit *= sign
    if matrix.dtype == "f":
        bits = struct.unpack("<i", struct.pack("<f", max(-3e38, min(limit, 3e38))))[0]
        key = bits if bits >= 0 else -(bits & 0x7FFFFFFF)
    else:
        key = math.floor(max(-1e6, min(limit, 1e6)))
    return _scan(matrix, key, sign, False)


def peak(matrix: Tensor, sign: int = 1) -> int:
    """The first row that has the largest element, or the smallest if `sign` is -1."""
    best = 0
    for row in _scan(matrix, -_INFINITY, sign, True):
        best = row
    return best


def _scan(matrix: Tensor, key: int, sign: int, rising: bool) -> "Any":
    hits = bytearray(4 * _HITS)
    block = _block(
        (_SCAN, _start(matrix), native.address(hits), 0),
        (ord(matrix.dtype), key, sign, rising, _HITS, 0) + matrix.shape + matrix.strides,
    )
    found = _HITS
    while found == _HITS:
        found = _call(block)  # goes on from where it stopped
        for index in range(found):
            yield struct.unpack_from("<i", hits, 4 * index)[0]


def _run(header: tuple, words: tuple) -> None:
    _call(_block(header, words))


def _block(header: tuple, words: tuple) -> bytearray:
    block = bytearray(32 + 4 * len(words))
    struct.pack_into("<4Q", block, 0, *header)
    struct.pack_into("<%di" % len(words), block, 32, *words)
    return block


def _start(tensor: Tensor) -> int:
    tensor.check()
    return native.address(tensor.buffer) + tensor.offset


def _writable(tensor: Tensor) -> int:
    struct.pack_into("", tensor.buffer, 0)  # raises for a read-only buffer, which C would not
    return _start(tensor)
