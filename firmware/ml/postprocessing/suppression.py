"""Gaussian soft non-maximum suppression, quick enough for thousands of candidates on a board.

A candidate is a list, which costs less than an object: [score, order, x, y, w, h, label,
keypoints]. No two have the same order, and the better one compares as the greater.
"""

import math

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCORE = const(0)
_ORDER = const(1)  # minus its place among the candidates; once kept, its place among the kept
_X = const(2)
_Y = const(3)
_W = const(4)
_H = const(5)

_MOST_SORTED = const(512)  # OpenMV's sort is quadratic on equal scores, so more go another way
_FEW = const(16)  # trying this many boxes is quicker than finding the near ones


def suppress(candidates: list, threshold: float, sigma: float) -> list:
    """The kept candidates, best first, with their decayed scores.

    Scores only fall, so a candidate need not be decayed until it reaches the front of the queue,
    and then only by the kept boxes near it. That keeps thousands of candidates affordable.
    """
    queue = _queue(candidates, threshold)
    if not queue:  # the first pick is kept whatever its score
        return candidates and [max(candidates)]
    if not sigma > 0:
        return queue[::-1]
    # The IoU, in 1024ths, past which even a score of 1 falls below the threshold.
    fatal = 1024
    if threshold > 0:
        fatal = int(1024 * min(math.sqrt(-sigma * math.log(threshold)), 1)) + 1
    kept: list = []
    all_kept, count, grids = (kept,), 0, None
    seen = [0] * len(candidates)  # how many kept boxes have decayed each so far
    while queue:
        box = queue.pop()
        score, order, x, y, w, h, _, _ = box
        since, seen[order] = seen[order], count
        groups: Any = all_kept
        if count - since > _FEW:
            grids = grids or _Grids(kept)
            groups = grids.near(x, y, w, h)
        for group in groups:
            at = len(group)
            while at and score >= threshold:
                at -= 1
                _, rank, left, top, width, height, _, _ = group[at]
                if rank < since:
                    break
                left, top = left - x, top - y
                if -width < left < w and -height < top < h:
                    across = (w if w < left + width else left + width) - (left if left > 0 else 0)
                    down = (h if h < top + height else top + height) - (top if top > 0 else 0)
                    shared = across * down
                    union = w * h + width * height - shared
                    if shared * 1024 > union * fatal:
                        score = -1
                    else:
                        score *= math.exp((shared / union) ** 2 / -sigma)
            if score < threshold:
                break
        if score == box[_SCORE]:
            box[_ORDER] = count
            kept.append(box)
            count += 1
        elif score >= threshold:
            box[_SCORE] = score
            _enqueue(queue, box)
    return kept


def _queue(candidates: list, threshold: float) -> list:
    """Those that reach the threshold, best last."""
    is_short = len(candidates) <= _MOST_SORTED
    if is_short:
        _sort_as_openmv(candidates, 0, len(candidates) - 1)
        for rank in range(len(candidates)):
            candidates[rank][_ORDER] = -rank
    queue = [box for box in candidates if box[_SCORE] >= threshold]
    if is_short:
        queue.reverse()
        return queue
    noise = 1
    for at in range(len(queue)):  # MicroPython's sort is quadratic on what is sorted already
        noise = noise * 75 % 65537
        other = noise % (at + 1)
        queue[at], queue[other] = queue[other], queue[at]
    queue.sort()
    return queue


def _sort_as_openmv(boxes: list, first: int, last: int) -> None:
    """Best first, with equal scores where MicroPython's unstable quicksort leaves them.

    Quantised scores often tie, and the order of the ties decides which box survives.
    """
    while first < last:
        pivot, low, high = boxes[last][_SCORE], first - 1, last
        while True:
            low, high = low + 1, high - 1
            while low <= high and boxes[low][_SCORE] >= pivot:
                low += 1
            while low < high and boxes[high][_SCORE] <= pivot:
                high -= 1
            if low >= high:
                break
            boxes[low], boxes[high] = boxes[high], boxes[low]
        boxes[low], boxes[last] = boxes[last], boxes[low]
        # Recursing into the shorter side keeps the stack shallow.
        if high - first < last - low:
            _sort_as_openmv(boxes, first, high)
            first = low + 1
        else:
            _sort_as_openmv(boxes, low + 1, last)
            last = high


def _enqueue(queue: list, box: list) -> None:
    low, high = 0, len(queue)
    while low < high:
        middle = (low + high) >> 1
        if queue[middle] < box:
            low = middle + 1
        else:
            high = middle
    queue.insert(low, box)


class _Grids:
    """Finds boxes in a growing list. Each is filed by its corner, in cells that could hold it."""

    def __init__(self, boxes: list) -> None:
        self._boxes = boxes
        self._filed = 0
        self._grids: dict = {}  # by the log of a cell's side: (all its boxes, those of each cell)

    def near(self, x: int, y: int, w: int, h: int) -> "Any":
        """Lists that hold all that overlap a box. The likeliest to suppress it come first."""
        grids = self._grids
        while self._filed < len(self._boxes):
            self._file(self._boxes[self._filed])
        own = _shift(w, h)
        for shift in sorted(grids, key=lambda shift: abs(shift - own)):
            boxes, cells = grids[shift]
            left, right = (x >> shift) - 1, (x + w >> shift) + 1
            top, bottom = (y >> shift) - 1, (y + h >> shift) + 1
            if (right - left) * (bottom - top) > len(boxes):
                yield boxes
                continue
            for row in range(top, bottom):
                for column in range(left, right):
                    cell = cells.get((row << 15) + column)
                    if cell:
                        yield cell

    def _file(self, box: list) -> None:
        shift = _shift(box[_W], box[_H])
        boxes, cells = self._grids.setdefault(shift, ([], {}))
        boxes.append(box)
        cells.setdefault((box[_Y] >> shift << 15) + (box[_X] >> shift), []).append(box)
        self._filed += 1


def _shift(w: int, h: int) -> int:
    shift = 3
    while (w | h) >> shift:
        shift += 2
    return shift
