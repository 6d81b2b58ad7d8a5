"""Decodes and suppresses boxes with the postprocess blob. Its blocks are those of postprocess.h.

An allocation costs a board thousands of instructions, and so does a call of a function with many
variables. So what is the same in every frame is packed once, and a frame's own steps are short.
"""

import struct

from ml import _platform, native
from ml._platform import const
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ml.contracts import Array, Box, Detection, Region
    from ml.postprocessing.outputs import Output

# The forms of a box, and the ways of scoring.
CENTRED = const(0)
CORNERS = const(1)
CORNERS_YX = const(2)
DARKNET = const(3)
ANCHORED = const(4)
MESH = const(5)
AS_GIVEN = const(0)
CAPPED = const(1)
LOGIT = const(2)
LOGIT_TIMES_CLASS = const(3)

_DECODE = const(0)
_PLACE = const(1)
_RANK = const(2)
_POINTS = const(4)

_UNFINISHED = const(-1)
_FULL = const(-2)

# Where the groups of fields lie in a `Candidates` block.
_LIST_AT = const(20)
_BEST_AT = const(36)
_FLOOR_AT = const(40)
_BOUNDS_AT = const(64)
_SCALE_AT = const(80)
_BLOCK_BYTES = const(116)

ROWS_AT = const(12)  # in a matrix, and so in a head, which begins with that of its scores
_MATRIX_BYTES = const(36)
_CANDIDATE_BYTES = const(40)
_FIRST_CAPACITY = const(8)
_NO_ENTRIES = bytearray()

_call = native.load("postprocess")


def finish(block: bytearray) -> int:
    """Do a job. The blob returns now and then, so that USB, timers and Ctrl-C have their turn."""
    status = _UNFINISHED
    while status == _UNFINISHED:
        status = _call(block)
    return status


class Head:
    """Tells C where one kind of record has its scores, class, box and points.

    Each is a matrix from `Output.columns`, and all have the same rows. `grids` lists the
    (rows, columns, records to a cell) that the rows stand for, from `first_anchor` on.
    `source` is any output that must outlive this.
    """

    def __init__(
        self,
        form: int,
        scores: bytes,
        limit: float,
        boxes: bytes = b"",
        *,
        classes: bytes = b"",
        points: bytes = b"",
        point_shape: "tuple[int, int]" = (0, 0),
        anchors: bytes = b"",
        grids: "Sequence[tuple[int, int, int]]" = (),
        scoring: int = AS_GIVEN,
        most_fraction: float = 2,
        first_label: int = 0,
        first_anchor: int = 0,
        record_length: int = 0,
        source: "Any" = None,
    ) -> None:
        block = bytearray()
        for matrix in (scores, classes, boxes, points, anchors):
            block += matrix or bytes(_MATRIX_BYTES)
        block += struct.pack("<2i2f", form, scoring, limit, most_fraction)
        block += struct.pack("<4i", first_label, first_anchor, point_shape[1], record_length)
        for grid in grids:
            block += struct.pack("<3i", *grid)
        self.block, self.point_shape = block, point_shape
        self.source: Output = source
        self.address = native.address(block)


class Candidates:
    """Boxes in a window of `width` by `height`, usually a model's input, that shows `roi`."""

    roi: "Region"

    def __init__(
        self,
        width: float,
        height: float,
        threshold: float,
        sigma: float,
        floor: float = 0,
        most_score: float = 0,
    ) -> None:
        self.width, self.height = width, height
        self.block = block = bytearray(_BLOCK_BYTES)
        struct.pack_into(
            "<6f", block, _FLOOR_AT, floor, most_score, width, height, threshold, sigma
        )
        self.clear()

    def clear(self) -> None:
        self.count, self.entries = 0, _NO_ENTRIES
        struct.pack_into("<Q2if", self.block, _LIST_AT, 0, 0, 0, -1)

    def reserve(self, capacity: int) -> None:
        longer = bytearray(capacity * _CANDIDATE_BYTES)
        longer[: len(self.entries)] = self.entries
        self.entries = longer
        struct.pack_into("<Qi", self.block, _LIST_AT, native.address(longer), capacity)

    def _grow(self) -> None:
        self.reserve(2 * len(self.entries) // _CANDIDATE_BYTES or _FIRST_CAPACITY)

    def append(self, format: str, *fields: float) -> None:
        """Add a candidate: its score, its four edges, and its label, part and row."""
        if len(self.entries) == self.count * _CANDIDATE_BYTES:
            self._grow()
        struct.pack_into(format, self.entries, self.count * _CANDIDATE_BYTES, *fields)
        self.count += 1
        struct.pack_into("<i", self.block, _LIST_AT + 12, self.count)

    def fields(self, index: int, format: str = "<f7i") -> tuple:
        """What `append` was given. Suppression makes the edges a whole x, y, w and h."""
        return struct.unpack_from(format, self.entries, index * _CANDIDATE_BYTES)

    def decode(self, head: Head, part: int = 0) -> float:
        """Add the head's records that pass. Returns 0, or a number too high to be a score."""
        struct.pack_into("<iQ2i", self.block, 0, _DECODE, head.address, part, 0)
        while (status := finish(self.block)) == _FULL:
            self._grow()
        if status < 0:
            return struct.unpack_from("<f", self.block, _BEST_AT)[0]
        self.count = status
        return 0

    def suppress(self, bounds: "Region | None") -> int:
        """Hook: keep the best boxes, at the end of the list, and return their count.

        With `bounds`, the edges are first clamped to those and made whole.
        """
        struct.pack_into("<i", self.block, 0, _PLACE if bounds else _RANK)
        if bounds:
            x, y, w, h = bounds
            struct.pack_into("<4f", self.block, _BOUNDS_AT, x, y, x + w, y + h)
        return finish(self.block)

    def results(
        self, bounds: "Region | None", describe: "Callable[[Box, float, int, int], Detection]"
    ) -> "list[list[Detection]]":
        """Per class and best first, `describe(box, score, part, row)` of those that are kept."""
        classes: list[list[Detection]] = [[]]
        for rank in range(self.suppress(bounds)):
            score, x, y, w, h, label, part, row = self.fields(self.count - 1 - rank)
            while len(classes) <= label:
                classes.append([])
            classes[label].append(describe(self.map_box(x, y, w, h), score, part, row))
        return classes

    def map_box(self, x: int, y: int, w: int, h: int) -> "Box":
        """Hook: a box of the window in the picture. Dividing last keeps whole numbers whole."""
        roi = self.roi
        return [
            _truncate(x * roi[2] + roi[0] * self.width, self.width),
            _truncate(y * roi[3] + roi[1] * self.height, self.height),
            _truncate(w * roi[2], self.width),
            _truncate(h * roi[3], self.height),
        ]

    def mapping(self) -> "tuple[float, float, float, float]":
        """Hook: (scale x, scale y, offset x, offset y) from the window to the picture."""
        roi = self.roi
        return roi[2] / self.width, roi[3] / self.height, roi[0], roi[1]

    def points(self, head: Head, row: int) -> "Array":
        """A record's points, in the picture."""
        count, length = head.point_shape
        points = bytearray(4 * count * length)
        struct.pack_into("<iQ2i", self.block, 0, _POINTS, head.address, 0, row)
        struct.pack_into("<4fQ", self.block, _SCALE_AT, *self.mapping(), native.address(points))
        _call(self.block)
        return _platform.array(Tensor(points, head.point_shape, "f"))


def _truncate(numerator: float, denominator: float) -> int:
    return int(numerator // denominator if numerator >= 0 else -(-numerator // denominator))
