"""The work per pixel and per element around an inference, done by the imaging blob.

The blocks packed here are the structs of imaging.c. On a PC that cannot run the blob,
host_sim.backend.numpy_imaging offers the same functions.
"""

import math
import struct
from array import array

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
_JOB_AT = const(32)  # after the job's number and three addresses
_HITS = const(16)  # rows that one call of the scan can report

_NO_HITS = bytes(4 * _HITS)
_call = native.load("imaging")


def resample(frame: Frame, sampling: tuple, target: Tensor, tables: Tensor) -> None:
    """Stretch a frame over `target`, (height, width, channels), through a table per channel."""
    frame.check()
    x_axis, y_axis, blend = sampling
    block = _block(_RESAMPLE, 19, native.address(frame.buffer), _writable(target), _start(tables))
    table_stride = tables.strides[0] if tables.shape[0] > 1 else 0
    format, itemsize = FORMATS.index(frame.format()), target.itemsize
    struct.pack_into("<5i", block, _JOB_AT, format, frame.stride, blend, itemsize, table_stride)
    _put(block, _put(block, 5, x_axis), y_axis)
    _put(block, _put(block, 13, target.shape), target.strides)
    _call(block)


def convert(source: Tensor, target: Tensor, scale: tuple, zero_point: int) -> None:
    """Fill a contiguous target of the same shape. `scale` is an exact pair.

    A float target gets (source - zero_point) * scale, or a plain copy of a float source. An
    integer target gets source / scale + zero_point, rounded to nearest and saturated.
    """
    if 0 in source.shape:
        return  # nothing holds an empty tensor's other lengths and strides to its buffer
    if len(source.shape) > 4:
        source = source.reshape(-1)
    block = _block(_CONVERT, 13, _start(source), _writable(target), 0)
    _convert(block, source, source.shape, target.dtype, scale, zero_point)


def fixed_point(matrix: Tensor, rows: list, scale: tuple, zero_point: int) -> "Any":
    """The real values of some rows, one row after another, in 65536ths. They saturate at 4096."""
    if not 0 <= min(rows) <= max(rows) < matrix.shape[0]:
        raise IndexError("no such row")
    shape = (len(rows), matrix.shape[1])
    chosen, values = array("i", rows), array("i")
    for _ in range(shape[1]):
        values.extend(chosen)  # the quickest way to an array of this length
    block = _block(_CONVERT, 13, _start(matrix), native.address(values), native.address(chosen))
    _convert(block, matrix, shape, "i", scale, zero_point)
    return values


def scan(matrix: Tensor, limit: float, sign: int = 1) -> list:
    """The rows that have an element above `limit`, or below it if `sign` is -1."""
    limit = max(-3e38, min(limit if sign > 0 else -limit, 3e38))
    if matrix.dtype != "f":
        return _scan(matrix, math.floor(max(-1e6, min(limit, 1e6))), sign, False)
    size = struct.unpack("<i", struct.pack("<f", abs(limit)))[0]
    return _scan(matrix, -size if limit < 0 else size, sign, False)


def peak(matrix: Tensor, sign: int = 1) -> int:
    """The first row that has the largest element, or the smallest if `sign` is -1."""
    records = _scan(matrix, -0x7F800000, sign, True)
    return records[-1] if records else 0


def _convert(
    block: bytearray, source: Tensor, shape: tuple, dtype: str, scale: tuple, zero_point: int
) -> None:
    kind, to = ord(source.dtype), ord(dtype)
    struct.pack_into("<9i", block, _JOB_AT, kind, to, scale[0], scale[1], zero_point, 1, 1, 1, 1)
    _put(block, 9 - len(shape), shape)
    _put(block, 13 - len(shape), source.strides)
    _call(block)


def _scan(matrix: Tensor, key: int, sign: int, rising: bool) -> list:
    (count, columns), (down, across) = matrix.shape, matrix.strides
    hits, kind = array("i", _NO_HITS), ord(matrix.dtype)
    block = _block(_SCAN, 10, _start(matrix), native.address(hits), 0)
    struct.pack_into(
        "<10i", block, _JOB_AT, kind, key, sign, rising, _HITS, 0, count, columns, down, across
    )
    rows: list = []
    found = _HITS if count and columns else 0
    while found == _HITS:
        found = _call(block)  # goes on from where it stopped
        rows.extend(hits[:found])
    return rows


def _block(job: int, words: int, source: int, target: int, tables: int) -> bytearray:
    block = bytearray(_JOB_AT + 4 * words)
    struct.pack_into("<4Q", block, 0, job, source, target, tables)
    return block


def _put(block: bytearray, first: int, words: tuple) -> int:
    """Write some words of the job, and return the number of the next one."""
    for word in words:
        struct.pack_into("<i", block, _JOB_AT + 4 * first, word)
        first += 1
    return first


def _start(tensor: Tensor) -> int:
    tensor.check()
    address = native.address(tensor.buffer)
    return address + tensor.offset if tensor.offset else address  # even adding 0 may allocate


def _writable(tensor: Tensor) -> int:
    struct.pack_into("", tensor.buffer, 0)  # raises for a read-only buffer, which C would not
    return _start(tensor)
