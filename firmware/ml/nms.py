"""Gaussian soft non-maximum suppression, and the way back from a model's input to the picture."""

import math

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# An edge that should be a whole number must not lose a pixel to one platform's rounding.
_NUDGE = 1 / 8192

# A candidate is a list, which costs a board a fraction of what an object does.
_SCORE = const(0)
_ORDER = const(1)
_X = const(2)
_Y = const(3)
_W = const(4)
_H = const(5)
_LABEL = const(6)
_KEYPOINTS = const(7)
_SEEN = const(8)  # how many of the kept boxes have decayed its score so far


class NMS:
    """Collects boxes in a window, usually the model's input, that shows `roi` of a picture."""

    def __init__(self, window_w: int, window_h: int, roi: "Any") -> None:
        if roi[2] < 1 or roi[3] < 1:
            raise ValueError("Invalid ROI dimensions! %s has no area" % (roi,))
        self.window_w, self.window_h = window_w, window_h
        self.roi = roi
        self.bounds = (0, 0, window_w, window_h)  # the (x, y, w, h) that boxes are clamped to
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

        `keypoints` has a row per point, and is mapped in place. Or it is a function of
        (scale x, scale y, offset x, offset y) that makes mapped rows, if the box is kept.
        """
        left, top, width, height = self.bounds
        xmin, xmax = max(xmin, left), min(xmax, left + width)
        ymin, ymax = max(ymin, top), min(ymax, top + height)
        w, h = xmax - xmin + _NUDGE, ymax - ymin + _NUDGE
        if not (w >= 1 and h >= 1 and 0 <= score <= 1):  # written so that NaN fails
            return False
        x, y, order = int(xmin + _NUDGE), int(ymin + _NUDGE), len(self._candidates)
        self._candidates.append([score, order, x, y, int(w), int(h), label_index, keypoints, 0])
        return True

    def get_bounding_boxes(self, threshold: float = 0.1, sigma: float = 0.1) -> list:
        """Per class, the kept ([x, y, w, h], score) or (box, score, keypoints), best first."""
        candidates, self._candidates = self._candidates, []
        classes: list = [[]]
        for kept in _suppress(candidates, threshold, sigma):
            label = int(kept[_LABEL])
            while len(classes) <= label:
                classes.append([])
            found: tuple = (self.map_box(*kept[_X:_LABEL]), kept[_SCORE])
            if kept[_KEYPOINTS] is not None:
                found += (self._map_keypoints(kept[_KEYPOINTS]),)
            classes[label].append(found)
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

    def _map_keypoints(self, keypoints: "Any") -> "Any":
        if callable(keypoints):
            return keypoints(*self.mapping())
        scale_x, scale_y, offset_x, offset_y = self.mapping()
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
    if not candidates:
        return []
    best = max(candidates, key=lambda candidate: candidate[_SCORE])
    if best[_SCORE] < threshold:
        return [best]
    queue: list = []
    for candidate in candidates:
        if candidate[_SCORE] >= threshold:
            _enqueue(queue, candidate)
    kept = _Kept(queue)
    while queue:
        candidate = queue.pop()
        decayed = sigma > 0 and kept.decay(candidate, threshold, sigma)
        if not decayed:
            kept.add(candidate)
        elif candidate[_SCORE] >= threshold:
            _enqueue(queue, candidate)
    return kept.boxes


def _enqueue(queue: list, candidate: list) -> None:
    """Best last, and the earlier of equals. MicroPython's sort is quadratic on equal scores."""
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

    def __init__(self, candidates: list) -> None:
        self.boxes: list = []
        self._cells: dict = {}
        self._cell_w, self._cell_h = [
            int(math.sqrt(sum(box[side] ** 2 for box in candidates) / len(candidates))) + 1
            for side in (_W, _H)
        ]

    def add(self, box: list) -> None:
        for cell in self._cells_under(box):
            self._cells.setdefault(cell, []).append(len(self.boxes))
        self.boxes.append(box)

    def decay(self, box: list, threshold: float, sigma: float) -> bool:
        """Apply the boxes kept since this one was last looked at. True if any overlaps it."""
        score, _, x, y, w, h, _, _, seen = box
        box[_SEEN] = len(self.boxes)
        for cell in self._cells_under(box):
            near = self._cells.get(cell, ())
            at = len(near)
            while at and near[at - 1] >= seen and score >= threshold and score:
                at -= 1
                other = self.boxes[near[at]]
                left, top = max(x, other[_X]), max(y, other[_Y])
                across = min(x + w, other[_X] + other[_W]) - left
                down = min(y + h, other[_Y] + other[_H]) - top
                # Two boxes may share several cells: count the one with the overlap's corner.
                if across > 0 and down > 0 and cell == self._cell(left, top):
                    shared = across * down
                    iou = shared / (w * h + other[_W] * other[_H] - shared)
                    score *= math.exp(-iou * iou / sigma)
        decayed = score < box[_SCORE]
        box[_SCORE] = score
        return decayed

    def _cell(self, x: int, y: int) -> int:
        return (y // self._cell_h << 15) + x // self._cell_w

    def _cells_under(self, box: list) -> list:
        first = self._cell(box[_X], box[_Y])
        span = self._cell(box[_X] + box[_W] - 1, box[_Y] + box[_H] - 1) - first
        cells = []
        for row in range((span >> 15) + 1):
            for column in range((span & 0x7FFF) + 1):
                cells.append(first + (row << 15) + column)
        return cells
