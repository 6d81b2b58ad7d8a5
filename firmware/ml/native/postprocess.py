"""Decodes and suppresses boxes with the postprocess blob. Its blocks are those of postprocess.h.

An allocation of over 16 bytes costs a board thousands of instructions, and MicroPython makes one
for each call of a function that holds over 11 variables and operands at once. So what is the same
in every frame is packed once, and the functions that run for every frame or box are short.
"""

from struct import pack, pack_into, unpack_from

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
_NO_SCORE = const(-3)

# Where the groups of fields lie in a `Candidates` block.
_SCALE_AT = const(20)
_POINTS_AT = const(36)
_LIST_AT = const(44)
_COUNT_AT = const(56)
_BEST_AT = const(60)
_FLOOR_AT = const(64)
_BOUNDS_AT = const(88)
_BLOCK_BYTES = const(116)

ROWS_AT = const(12)  # in a matrix, and so in a head, which begins with that of its scores
_MATRIX_BYTES = const(36)
CANDIDATE_BYTES = const(40)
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
        block += pack("<2i2f", form, scoring, limit, most_fraction)
        block += pack("<4i", first_label, first_anchor, point_shape[1], record_length)
        for grid in grids:
            block += pack("<3i", *grid)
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
        pack_into("<6f", block, _FLOOR_AT, floor, most_score, width, height, threshold, sigma)
        self.clear()

    def clear(self) -> None:
        self.count, self.entries = 0, _NO_ENTRIES
        pack_into("<2Q2if", self.block, _POINTS_AT, 0, 0, 0, 0, -1)

    def reserve(self, capacity: int) -> None:
        longer = bytearray(capacity * CANDIDATE_BYTES)
        longer[: len(self.entries)] = self.entries
        self.entries = longer
        pack_into("<Qi", self.block, _LIST_AT, native.address(longer), capacity)

    def _grow(self) -> None:
        self.reserve(2 * len(self.entries) // CANDIDATE_BYTES or _FIRST_CAPACITY)

    def append(self, format: str, *fields: float) -> None:
        """Add a candidate: its score, its four edges, and its label, part and row."""
        if len(self.entries) == self.count * CANDIDATE_BYTES:
            self._grow()
        pack_into(format, self.entries, self.count * CANDIDATE_BYTES, *fields)
        self.set_count(self.count + 1)

    def set_count(self, count: int) -> None:
        self.count = count
        pack_into("<i", self.block, _COUNT_AT, count)

    def fields(self, index: int, format: str = "<f7i") -> "tuple[Any, ...]":
        """What `append` was given. Suppression makes the edges a whole x, y, w and h."""
        return unpack_from(format, self.entries, index * CANDIDATE_BYTES)

    def decode(self, head: Head, part: int = 0) -> float:
        """Add the head's records that pass. Returns 0, or a number too high to be a score."""
        pack_into("<iQ2i", self.block, 0, _DECODE, head.address, part, 0)
        self.count = _UNFINISHED  # C answers with a status until it has the count
        while self.count < 0:
            self.count = _call(self.block)
            if self.count == _FULL:
                self._grow()
            elif self.count == _NO_SCORE:
                return unpack_from("<f", self.block, _BEST_AT)[0]
        return 0

    def suppress(self, bounds: "Region | None") -> int:
        """Hook: keep the best boxes, at the end of the list, and return their count.

        With `bounds`, the edges are first clamped to those and made whole.
        """
        pack_into("<i", self.block, 0, _PLACE if bounds else _RANK)
        if bounds:
            x, y, w, h = bounds
            pack_into("<4f", self.block, _BOUNDS_AT, x, y, x + w, y + h)
        return finish(self.block)

    def results(
        self, bounds: "Region | None", describe: "Callable[[Box, float, int, int], Detection]"
    ) -> "list[list[Detection]]":
        """Per class and best first, `describe(box, score, part, row)` of those that are kept."""
        classes: list[list[Detection]] = [[]]
        kept = self.suppress(bounds)
        entries, end = self.entries, self.count * CANDIDATE_BYTES
        for _ in range(kept):
            # Two at a time, since MicroPython may search its whole heap for anything larger.
            end -= CANDIDATE_BYTES
            score, x = unpack_from("<fi", entries, end)
            y, w = unpack_from("<2i", entries, end + 8)
            h, label = unpack_from("<2i", entries, end + 16)
            part, row = unpack_from("<2i", entries, end + 24)
            while len(classes) <= label:
                classes.append([])
            box = [x, y, w, h]
            self.map_box(box)
            classes[label].append(describe(box, score, part, row))
        return classes

    def map_box(self, box: "Box") -> None:
        """Hook: move a box from the window to the picture."""
        _map_axis(box, 0, self.roi, self.width)
        _map_axis(box, 1, self.roi, self.height)

    def mapping(self) -> "tuple[float, float, float, float]":
        """Hook: (scale x, scale y, offset x, offset y) from the window to the picture."""
        roi = self.roi
        return roi[2] / self.width, roi[3] / self.height, roi[0], roi[1]

    def points(self, head: Head, row: int) -> "Array":
        """A record's points, in the picture."""
        count, length = head.point_shape
        points = bytearray(4 * count * length)
        pack_into("<iQ2i", self.block, 0, _POINTS, head.address, 0, row)
        pack_into("<4fQ", self.block, _SCALE_AT, *self.mapping(), native.address(points))
        _call(self.block)
        return _platform.array(Tensor(points, head.point_shape, "f"))


def _map_axis(box: "Box", axis: int, roi: "Region", side: float) -> None:
    """Dividing last keeps whole numbers whole. The corner is cut toward zero."""
    start = box[axis] * roi[axis + 2] + roi[axis] * side
    box[axis] = int(start // side if start >= 0 else -(-start // side))
    box[axis + 2] = int(box[axis + 2] * roi[axis + 2] // side)
