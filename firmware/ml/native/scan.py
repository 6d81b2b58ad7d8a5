"""Searches a matrix from `Output.columns` with the postprocess blob, while it is quantised."""

import struct

from ml import native
from ml._platform import const
from ml.native.postprocess import ROWS_AT, finish

_SCAN = const(5)
_MASK = const(6)
_PEAKS = const(7)


def rows_above(matrix: bytes, limit: float, most: int = -1) -> "list[int]":
    """The rows that have a real value above the limit, or the first `most` of them."""
    block, count = _search(_SCAN, matrix, limit), _rows(matrix)
    rows: list[int] = []
    while len(rows) != most and (row := finish(block)) < count:
        rows.append(row)
    return rows


def mask(matrix: bytes, limit: float) -> bytearray:
    """Each row's first largest column. Of a single column, whether it is above the limit."""
    target = bytearray(_rows(matrix))
    finish(_search(_MASK, matrix, limit, native.address(target)))
    return target


def peak_finder(
    maps: bytes, target: bytearray, columns: int, cell_size: "tuple[float, float]"
) -> bytearray:
    """A block for `finish`, which writes each heat map's peak to `target`: x, y and value."""
    return _search(_PEAKS, maps, 0, native.address(target), (columns,) + cell_size)


def _rows(matrix: bytes) -> int:
    return struct.unpack_from("<i", matrix, ROWS_AT)[0]


def _search(
    job: int, matrix: bytes, limit: float, target: int = 0, cells: "tuple[float, ...]" = (0, 0, 0)
) -> bytearray:
    limit = max(-3e38, min(limit, 3e38))  # CPython will not pack more
    return bytearray(struct.pack("<2i36sfQi2f", job, 0, matrix, limit, target, *cells))
