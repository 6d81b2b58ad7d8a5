"""The postprocess blob in NumPy, for a PC that cannot run it. It takes the very same blocks.

The structs and their fields are those of firmware/kernels/postprocess/postprocess.h.
"""

import ctypes
from collections.abc import Callable
from enum import IntEnum

import numpy as np

Job = IntEnum("Job", "DECODE PLACE RANK PICK POINTS SCAN MASK PEAKS", start=0)
Form = IntEnum("Form", "CENTRED CORNERS CORNERS_YX DARKNET ANCHORED MESH", start=0)
Scoring = IntEnum("Scoring", "AS_GIVEN CAPPED LOGIT LOGIT_TIMES_CLASS", start=0)
FULL, NO_SCORE = -2, -3

_NUDGE = np.float32(2**-13)
_MOST_SORTED = 512
_ROWS_AT_ONCE = 512
_MOST_LABEL = 0xFFFF


def _ints(names: str) -> list[tuple[str, str]]:
    return [(name, "<i4") for name in names.split()]


def _floats(names: str, *shape: int) -> list[tuple[str, str, tuple[int, ...]]]:
    return [(name, "<f4", shape) for name in names.split()]


_MATRIX = np.dtype(
    [("past_first", "<u8"), *_ints("dtype rows columns row_stride column_stride zero_point")]
    + _floats("scale")
)
_HEAD = np.dtype(
    [(name, _MATRIX) for name in "scores classes boxes points anchors".split()]
    + [*_ints("form scoring"), *_floats("limit most_fraction")]
    + _ints("first_label first_anchor point_length record_length")
)
_GRID = np.dtype(_ints("rows columns repeats"))
_CANDIDATE = np.dtype(
    [*_floats("score"), *_floats("edges", 4), *_ints("label part row rank link")]
)
_CANDIDATES = np.dtype(
    [*_ints("job"), ("head", "<u8"), *_ints("part row"), *_floats("scale offset", 2)]
    + [("points", "<u8"), ("list", "<u8"), *_ints("capacity count")]
    + [*_floats("best floor most_score"), *_floats("size", 2), *_floats("threshold sigma")]
    + _floats("bounds", 2, 2)
)
_SEARCH = np.dtype(
    [*_ints("job row"), ("matrix", _MATRIX), *_floats("limit"), ("target", "<u8")]
    + [*_ints("map_columns"), *_floats("cell_size", 2)]
)


def run(block: bytearray) -> int:
    """Do a block's job, all at once."""
    job = Job(block[0])
    jobs: dict[Job, Callable[[np.void], int]] = {
        Job.DECODE: _decode,
        Job.POINTS: _map_points,
        Job.SCAN: _scan,
        Job.MASK: _fill_mask,
        Job.PEAKS: _find_peaks,
    }
    fields = np.frombuffer(block, _SEARCH if job >= Job.SCAN else _CANDIDATES, 1)[0]
    with np.errstate(all="ignore"):
        return int(jobs.get(job, _suppress)(fields))


def _memory(address: int, dtype: np.dtype | str, count: int = 1) -> np.ndarray:
    nbytes = int(count) * np.dtype(dtype).itemsize
    return np.frombuffer(memoryview((ctypes.c_char * nbytes).from_address(int(address))), dtype)


def _raw(matrix: np.void) -> np.ndarray:
    first = _memory(int(matrix["past_first"]) - 1, chr(matrix["dtype"]))
    shape, strides = matrix[["rows", "columns"]], matrix[["row_stride", "column_stride"]]
    return np.lib.stride_tricks.as_strided(first, shape.item(), strides.item())


def _real(matrix: np.void, rows: np.ndarray | int) -> np.ndarray:
    return (_raw(matrix)[rows].astype("f") - np.float32(matrix["zero_point"])) * matrix["scale"]


def _keys(matrix: np.void, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The elements, turned so that they sort as their real values do. NaN is the least."""
    return np.fmax(_raw(matrix)[rows] * np.sign(matrix["scale"]).reshape(1), -np.inf)


def _above(matrix: np.void, limit: np.float32, rows: slice = slice(None)) -> np.ndarray:
    zero_point = np.float32(matrix["zero_point"]) * np.sign(matrix["scale"])
    return _keys(matrix, rows) > limit / abs(matrix["scale"]) + zero_point


def _scan(search: np.void) -> int:
    matrix = search["matrix"]
    for first in range(search["row"], matrix["rows"], _ROWS_AT_ONCE):
        hits = _above(matrix, search["limit"], slice(first, first + _ROWS_AT_ONCE)).any(axis=1)
        if hits.any():
            search["row"] = first + hits.argmax() + 1
            return search["row"] - 1
    return matrix["rows"]


def _fill_mask(search: np.void) -> int:
    matrix = search["matrix"]
    is_single = matrix["columns"] == 1
    best = _above(matrix, search["limit"])[:, 0] if is_single else _keys(matrix).argmax(axis=1)
    _memory(search["target"], "B", len(best))[:] = best
    return len(best)


def _find_peaks(search: np.void) -> int:
    cells = _keys(search["matrix"]).argmax(axis=1)
    maps = np.arange(len(cells))
    peaks = _memory(search["target"], "f", 3 * len(maps)).reshape(-1, 3)
    places = np.array(np.divmod(cells, search["map_columns"])[::-1], "f").T
    peaks[:, :2] = (places + 0.5) * search["cell_size"]
    peaks[:, 2] = _real(search["matrix"], maps)[maps, cells]
    return len(maps)


def _exponential(x: np.ndarray) -> np.ndarray:
    """The blob's own series, since a last digit can settle which of two boxes is kept."""

    def multiply(a: np.ndarray, b: np.ndarray | int) -> np.ndarray:
        return a * b + 2**30 >> 31

    fixed = (np.fmin(np.fmax(x, -87), 80) * 2**24).astype(np.int64)
    power = multiply(fixed, round(2**30 / np.log(2)))
    rest, total = multiply(power % 2**23 << 8, round(2**31 * np.log(2))), 2**30
    for term in range(9, 0, -1):
        total = 2**30 + multiply(rest, total) // term
    return np.ldexp(total + 64 >> 7, (power >> 23).astype("i") - 23).astype("f")


def _logistic(x: np.ndarray) -> np.ndarray:
    odds = _exponential(x)
    return odds / (np.float32(1) + odds)


def _decode(found: np.void) -> int:
    head = _memory(found["head"], _HEAD)[0]
    scoring, length, passes = (
        head["scoring"],
        head["record_length"],
        _above(head["scores"], head["limit"]),
    )
    if length:
        rows, anchors = passes.nonzero()
        columns, labels = anchors, 0 * rows
    else:
        rows = np.flatnonzero(passes.any(axis=1))
        columns = labels = _keys(head["scores"], rows).argmax(axis=1)
        anchors = 0 * rows
    each, firsts = np.arange(len(rows)), (anchors * length)[:, None]
    scores = _real(head["scores"], rows)[each, columns]
    tested = highest = scores = _logistic(scores) if scoring >= Scoring.LOGIT else scores
    if head["form"] in (Form.CORNERS, Form.CORNERS_YX):
        labels = np.fmin(np.fmax(_real(head["classes"], rows)[:, 0] + 0.5, 0), _MOST_LABEL)
    elif head["classes"]["columns"]:
        fields = firsts + np.arange(head["classes"]["columns"] - (passes.shape[1] - 1) * length)
        labels = _keys(head["classes"], rows)[each[:, None], fields].argmax(axis=1)
        of_class = _real(head["classes"], rows)[each, fields[each, labels]]
        if scoring < Scoring.LOGIT:
            highest = np.fmax(scores, of_class)
        if scoring == Scoring.LOGIT_TIMES_CLASS:
            scores = scores * _logistic(of_class)
            scores[~(scores > _logistic(head["limit"]))] = -np.inf
    best = np.fmax.accumulate([found["best"], *scores])
    wanted = ((tested >= found["floor"]) | (tested > best[:-1])) & (scores > -np.inf)
    if (excess := highest[wanted & (highest > found["most_score"])]).size:
        found["best"] = excess[0]
        return NO_SCORE
    count = found["count"] + wanted.sum()
    if count > found["capacity"]:
        return FULL
    new = _memory(found["list"], _CANDIDATE, count)[found["count"] :]
    new["score"] = (np.fmin(scores, 1) if scoring == Scoring.CAPPED else scores)[wanted]
    new["edges"] = _corners(found, head, rows[wanted], anchors[wanted])
    new["label"] = head["first_label"] + labels[wanted].astype("i")
    new["part"], new["row"] = found["part"], rows[wanted]
    found["best"], found["count"] = best[-1], count
    return count


def _in_cell(
    found: np.void, head: np.void, rows: np.ndarray, within: np.ndarray | float
) -> np.ndarray:
    """The places, in pixels, that lie `within` the cells which these rows stand for."""
    anchors, address = rows + head["first_anchor"], int(found["head"]) + _HEAD.itemsize
    cells, sides = np.zeros((2, len(rows), 2), "f")
    while (left := anchors >= 0).any():
        height, width, repeats = _memory(address, _GRID)[0].item()
        cells[left] = np.transpose(np.divmod(anchors[left] // repeats, width)[::-1])
        sides[left] = width, height
        anchors, address = anchors - height * width * repeats, address + _GRID.itemsize
    return (cells + within) / sides * found["size"]


def _anchors_of(found: np.void, head: np.void, rows: np.ndarray) -> np.ndarray:
    if not head["anchors"]["rows"]:
        return _in_cell(found, head, rows, 0.5)
    return _real(head["anchors"], rows + head["first_anchor"])[:, :2] * found["size"]


def _corners(found: np.void, head: np.void, rows: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    form, numbers = head["form"], np.zeros((len(rows), 4), "f")
    if form == Form.MESH:
        points = _real(head["points"], rows).reshape(len(rows), head["points"]["columns"] // 3, 3)
        return np.hstack([np.fmin.reduce(points, 1)[:, :2], np.fmax.reduce(points, 1)[:, :2]])
    if head["boxes"]["rows"]:
        fields = (anchors * head["record_length"])[:, None] + (
            np.arange(4) ^ (form == Form.CORNERS_YX)
        )
        numbers = np.take_along_axis(_real(head["boxes"], rows), fields, 1)
    first, second = np.hsplit(numbers, 2)
    if form == Form.DARKNET:
        first = _in_cell(found, head, rows, _logistic(first))
        second = _exponential(second) * _real(head["anchors"], anchors)
    elif form == Form.ANCHORED:
        first = first + _anchors_of(found, head, rows)
    else:
        in_pixels = ((first if form == Form.CENTRED else second) > head["most_fraction"]).any(1)
        unit = np.where(in_pixels[:, None], np.float32(1), found["size"])
        first, second = first * unit, second * unit
    if form in (Form.CORNERS, Form.CORNERS_YX):
        return np.hstack([first, second])
    return np.hstack([first - second / 2, first + second / 2])


def _map_points(found: np.void) -> int:
    head, scale, offset = _memory(found["head"], _HEAD)[0], found["scale"], found["offset"]
    points = _real(head["points"], found["row"]).reshape(-1, head["point_length"])
    if head["form"] == Form.ANCHORED:
        offset = offset + _anchors_of(found, head, np.array([found["row"]])) * scale
    if head["form"] == Form.CENTRED and not (points[:, :2] > head["most_fraction"]).any():
        scale = scale * found["size"]
    points[:, :2] = points[:, :2] * scale + offset
    _memory(found["points"], "f", points.size)[:] = points.ravel()
    return points.size


def _place(boxes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    low, high = np.hsplit(boxes["edges"].clip(*np.tile(bounds, 2)), 2)
    sizes = high - low + _NUDGE
    is_valid = (sizes >= 1).all(axis=1) & (boxes["score"] >= 0) & (boxes["score"] <= 1)
    boxes["edges"] = np.hstack([low + _NUDGE, sizes]).astype("i").view("f")
    return boxes[is_valid]


def _openmv_order(scores: list[float]) -> list[int]:
    """Best first, with equal scores where MicroPython's unstable quicksort leaves them."""
    order, spans = list(range(len(scores))), [(0, len(scores) - 1)]
    while spans:
        first, last = spans.pop()
        if first < last:
            pivot, low, high = scores[order[last]], first - 1, last
            while True:
                low, high = low + 1, high - 1
                while low <= high and scores[order[low]] >= pivot:
                    low += 1
                while low < high and scores[order[high]] <= pivot:
                    high -= 1
                if low >= high:
                    break
                order[low], order[high] = order[high], order[low]
            order[low], order[last] = order[last], order[low]
            spans += [(first, high), (low + 1, last)]
    return order


def _suppress(found: np.void) -> int:
    listed = _memory(found["list"], _CANDIDATE, found["count"])
    waiting = _place(listed, found["bounds"]) if found["job"] == Job.PLACE else listed.copy()
    if len(waiting) <= _MOST_SORTED:
        waiting = waiting[_openmv_order(waiting["score"].tolist())]
    kept = 0
    while len(waiting):
        best, kept = waiting["score"].argmax(), kept + 1
        listed[-kept] = waiting[best]
        if found["sigma"] > 0:
            corners, sizes = np.hsplit(waiting["edges"].view("i"), 2)
            ends = np.minimum(corners + sizes, corners[best] + sizes[best])
            shared = (ends - np.maximum(corners, corners[best])).clip(0).astype("f").prod(axis=1)
            areas, (near,) = sizes.astype("f").prod(axis=1), shared.nonzero()
            overlap = shared[near] / (areas[near] + areas[best] - shared[near])
            waiting["score"][near] *= _exponential(overlap * overlap / -found["sigma"])
        stays = waiting["score"] >= found["threshold"]
        stays[best] = False
        waiting = waiting[stays]
    return kept
