"""Gaussian soft non-maximum suppression, and the way back from a model's input to the picture."""

import math

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Edges are kept in 65536ths of a pixel: most boards take 16 bytes of heap for every float.
PIXEL = const(65536)
# An edge that should be a whole number must not lose a pixel to one platform's rounding.
_NUDGE = const(8)

_MOST_SORTED = const(512)  # OpenMV's sort is quadratic on equal scores, so more go another way

# A candidate is a list, which costs less than an object: these, then its label and keypoints.
_SCORE = const(0)
_ORDER = const(1)
_X = const(2)
_Y = const(3)
_W = const(4)
_H = const(5)


class NMS:
    """Collects boxes in a window, usually the model's input, that shows `roi` of a picture."""

    def __init__(self, window_w: int, window_h: int, roi: "Any") -> None:
        if roi[2] < 1 or roi[3] < 1:
            raise ValueError("Invalid ROI dimensions! %s has no area" % (roi,))
        self.window_w, self.window_h = window_w, window_h
        self.roi = roi
        self.bounds = (0, 0, window_w, window_h)  # the (x, y, w, h) that boxes are clamped to
        self.make_keypoints: Any = _map_in_place  # called only for the boxes that are kept
        self._candidates: list = []

    def add_bounding_box(
        self,
        xmin: float,
        ymin: float,
        xmax: float,
        ymax: float,
        score: float,
        label_index: int,
        keypoints: "Any" = None,
    ) -> bool:
        """Returns False, and drops the box, if it has no area or its score is not in 0..1.

        `keypoints` has a row per point, whose first two columns are mapped in place.
        """
        if not (xmin < xmax and ymin < ymax):  # written so that NaN fails
            return False
        edges = [int(max(-1, min(edge, 1 << 20)) * PIXEL) for edge in (xmin, ymin, xmax, ymax)]
        return self.add_fixed(
            edges[0], edges[1], edges[2], edges[3], score, int(label_index), keypoints
        )

    def add_fixed(
        self,
        xmin: int,
        ymin: int,
        xmax: int,
        ymax: int,
        score: float,
        label: int,
        keypoints: "Any",
    ) -> bool:
        """The same, for edges in units of 1 / PIXEL."""
        left, top, width, height = self.bounds
        right, bottom = (left + width) * PIXEL, (top + height) * PIXEL
        xmin = xmin if xmin > left * PIXEL else left * PIXEL
        ymin = ymin if ymin > top * PIXEL else top * PIXEL
        w = int((xmax if xmax < right else right) - xmin + _NUDGE) // PIXEL
        h = int((ymax if ymax < bottom else bottom) - ymin + _NUDGE) // PIXEL
        if not (w > 0 and h > 0 and 0 <= score <= 1):
            return False
        x, y = (xmin + _NUDGE) // PIXEL, (ymin + _NUDGE) // PIXEL
        self._candidates.append([score, len(self._candidates), x, y, w, h, label, keypoints])
        return True

    def get_bounding_boxes(self, threshold: float = 0.1, sigma: float = 0.1) -> list:
        """Per class, the kept ([x, y, w, h], score) or (box, score, keypoints), best first."""
        candidates, self._candidates = self._candidates, []
        classes: list = [[]]
        mapping = self.mapping()
        for score, _, x, y, w, h, label, keypoints in _suppress(candidates, threshold, sigma):
            while len(classes) <= label:
                classes.append([])
            box = self.map_box(x, y, w, h)
            if keypoints is None:
                classes[label].append((box, score))
            else:
                classes[label].append((box, score, self.make_keypoints(keypoints, mapping)))
        return classes

    def map_box(self, x: int, y: int, w: int, h: int) -> list:
        """A box of the window in the picture. Dividing last keeps whole numbers whole."""
        roi_x, roi_y, roi_w, roi_h = self.roi
        across, down = self.window_w, self.window_h
        return [
            _truncate(x * roi_w + roi_x * across, across),
            _truncate(y * roi_h + roi_y * down, down),
            _truncate(w * roi_w, across),
            _truncate(h * roi_h, down),
        ]

    def mapping(self) -> tuple:
        """(scale x, scale y, offset x, offset y) from the window to the picture."""
        roi_x, roi_y, roi_w, roi_h = self.roi
        return roi_w / self.window_w, roi_h / self.window_h, roi_x, roi_y


def _map_in_place(keypoints: "Any", mapping: tuple) -> "Any":
    scale_x, scale_y, offset_x, offset_y = mapping
    for point in keypoints:
        point[0] = point[0] * scale_x + offset_x
        point[1] = point[1] * scale_y + offset_y
    return keypoints


def _truncate(numerator: float, denominator: float) -> int:
    return int(numerator // denominator if numerator >= 0 else -(-numerator // denominator))


def _suppress(candidates: list, threshold: float, sigma: float) -> list:
    """The kept candidates, best first, with their decayed scores.

    Scores only fall, so a candidate need not be decayed until it reaches the front of the queue,
    and then only by the kept boxes near it. That keeps thousands of candidates affordable.
    """
    queue: list = []
    if len(candidates) <= _MOST_SORTED:
        _sort_as_openmv(candidates, 0, len(candidates) - 1)
        for rank in range(len(candidates) - 1, -1, -1):
            candidates[rank][_ORDER] = rank
            if candidates[rank][_SCORE] >= threshold:
                queue.append(candidates[rank])
    else:
        for candidate in candidates:
            if candidate[_SCORE] >= threshold:
                _enqueue(queue, candidate)
    if not queue:  # the first pick is kept whatever its score
        return candidates and [max(candidates, key=lambda candidate: candidate[_SCORE])]
    kept = _Kept(queue, len(candidates), threshold, sigma)
    while queue:
        candidate = queue.pop()
        score = kept.decayed(candidate) if sigma > 0 else candidate[_SCORE]
        if score == candidate[_SCORE]:
            kept.add(candidate)
        elif score >= threshold:
            candidate[_SCORE] = score
            _enqueue(queue, candidate)
    return kept.boxes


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


def _enqueue(queue: list, candidate: list) -> None:
    """Best last, and the earlier of equals."""
    score, low, high = candidate[_SCORE], 0, len(queue)
    while low < high:
        middle = (low + high) >> 1
        other = queue[middle]
        if other[_SCORE] < score or (other[_SCORE] == score and other[_ORDER] > candidate[_ORDER]):
            low = middle + 1
        else:
            high = middle
    queue.insert(low, candidate)


class _Kept:
    """The kept boxes, filed in a grid whose cells are about the size of a box."""

    def __init__(self, queue: list, count: int, threshold: float, sigma: float) -> None:
        self.boxes: list = []
        self._threshold, self._sigma = threshold, sigma
        # The IoU, in 1024ths, past which even a score of 1 falls below the threshold.
        self._fatal = 1024
        if sigma > 0 and threshold > 0:
            self._fatal = int(1024 * min(math.sqrt(-sigma * math.log(threshold)), 1)) + 1
        self._seen = [0] * count  # per candidate, how many kept boxes have decayed it so far
        self._cells: dict = {}
        widths = heights = 0
        for box in queue:
            widths += box[_W] * box[_W]
            heights += box[_H] * box[_H]
        self._cell_w = int(math.sqrt(widths // len(queue))) + 1
        self._cell_h = int(math.sqrt(heights // len(queue))) + 1

    def add(self, box: list) -> None:
        _, _, x, y, w, h, _, _ = box
        for row in range(y // self._cell_h, (y + h - 1) // self._cell_h + 1):
            for column in range(x // self._cell_w, (x + w - 1) // self._cell_w + 1):
                cell = row << 15 | column
                self._cells[cell] = self._cells.get(cell, ()) + (len(self.boxes),)
        self.boxes.append(box)

    def decayed(self, box: list) -> float:
        """A box's score after the boxes kept since it was last looked at; -1 if it is dropped."""
        score, order, x, y, w, h, _, _ = box
        boxes, cell_w, cell_h, seen = self.boxes, self._cell_w, self._cell_h, self._seen[order]
        self._seen[order] = len(boxes)
        for row in range(y // cell_h, (y + h - 1) // cell_h + 1):
            for column in range(x // cell_w, (x + w - 1) // cell_w + 1):
                near = self._cells.get(row << 15 | column, ())
                at = len(near)
                while at and near[at - 1] >= seen:
                    at -= 1
                    other = boxes[near[at]]
                    left, top = max(x, other[_X]), max(y, other[_Y])
                    # Two boxes may share several cells: count the one with the overlap's corner.
                    if left // cell_w != column or top // cell_h != row:
                        continue
                    across = min(x + w, other[_X] + other[_W]) - left
                    down = min(y + h, other[_Y] + other[_H]) - top
                    if across > 0 and down > 0:
                        shared = across * down
                        union = w * h + other[_W] * other[_H] - shared
                        if shared * 1024 > union * self._fatal:
                            return -1
                        score *= math.exp((shared / union) ** 2 / -self._sigma)
                        if score < self._threshold or not score:
                            return score
        return score
