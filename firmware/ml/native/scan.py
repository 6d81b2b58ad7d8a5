"""Searches a matrix from `Output.columns` with the postprocess blob, while it is quantised."""

import struct

from ml import native
from ml._platform import const
from ml.native.postprocess import ROWS_AT, finish

_SCAN = const(5)
_PEAKS = const(6)


def rows_above(matrix: bytes, limit: float, most: int = -1) -> "list[int]":
    """The rows that have a real value above the limit, or the first `most` of them."""
    block, count = _search(_SCAN, matrix, limit, 0, 0), _rows(matrix)
    rows: list[int] = []
    while len(rows) != most and (row := finish(block)) < count:
        rows.append(row)
    return rows


def peaks(matrix: bytes, itemsize: int, limit: float = 0) -> bytearray:
    """Each row's first largest column, in 1 or 4 bytes; or if it has one, 1 above `limit`."""
    target = bytearray(_rows(matrix) * itemsize)
    finish(_search(_PEAKS, matrix, limit, native.address(target), itemsize))
    return target


def _rows(matrix: bytes) -> int:
    return struct.unpack_from("<i", matrix, ROWS_AT)[0]


def _search(job: int, matrix: bytes, limit: float, target: int, itemsize: int) -> bytearray:
    limit = max(-3e38, min(limit, 3e38))  # CPython will not pack more
    return bytearray(struct.pack("<2i36sfQi", job, 0, matrix, limit, target, itemsize))
