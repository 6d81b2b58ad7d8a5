"""Collects boxes for suppression, and maps the kept ones from a model's input to the picture."""

from ml._platform import collect, const, tidily
from ml.postprocessing.suppression import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# Edges are kept in 65536ths of a pixel: most boards take 16 bytes of heap for every float.
PIXEL = const(65536)
# An edge that should be a whole number must not lose a pixel to one platform's rounding.
_NUDGE = const(8)

# Unless garbage is collected early, more candidates than this end up all over a board's heap, and
# leave the lists that hold them no room to grow.
_MANY = const(512)


class NMS:
    """Collects boxes in a window, usually the model's input, that shows `roi` of a picture."""

    _boxes: "Sequence[tuple]" = ()  # the candidates that a script has looked at

    def __init__(self, window_w: int, window_h: int, roi: "Any") -> None:
        if roi[2] < 1 or roi[3] < 1:
            raise ValueError("Invalid ROI dimensions! %s has no area" % (roi,))
        self.window_w, self.window_h = window_w, window_h
        self.roi = roi
        # The (x, y, w, h) that boxes are clamped to. Suppression needs whole numbers.
        self.bounds = (0, 0, int(window_w), int(window_h))
        self.make_keypoints: Any = _map_in_place  # called only for the boxes that are kept
        self._candidates: list = []

    @property
    def boxes(self) -> "Sequence[tuple]":
        """The list of (x, y, w, h, score, label, keypoints) to suppress. It is made on demand."""
        self._boxes = boxes = self._boxes if isinstance(self._boxes, list) else list(self._boxes)
        for score, _, x, y, w, h, label, keypoints in self._candidates:
            boxes.append((x, y, w, h, score, label, keypoints))
        self._candidates = []
        return boxes

    @boxes.setter
    def boxes(self, boxes: "Sequence[tuple]") -> None:
        self._boxes, self._candidates = boxes, []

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
        w = ((xmax if xmax < right else right) - xmin + _NUDGE) // PIXEL
        h = ((ymax if ymax < bottom else bottom) - ymin + _NUDGE) // PIXEL
        if not (w > 0 and h > 0 and 0 <= score <= 1):
            return False
        x, y = (xmin + _NUDGE) // PIXEL, (ymin + _NUDGE) // PIXEL
        order = len(self._candidates)
        if order % _MANY == _MANY - 1:
            collect()
        self._candidates.append([score, -order, x, y, w, h, label, keypoints])
        return True

    def get_bounding_boxes(self, threshold: float = 0.1, sigma: float = 0.1) -> list:
        """Per class, the kept ([x, y, w, h], score) or (box, score, keypoints), best first."""
        if self._boxes:
            for order, (x, y, w, h, score, label, keypoints) in enumerate(self.boxes):
                self._candidates.append([score, -order, x, y, w, h, label, keypoints])
            self._boxes = ()
        candidates, self._candidates = self._candidates, []
        classes: list = [[]]
        mapping = self.mapping()
        if len(candidates) > _MANY:
            kept = tidily(suppress, candidates, threshold, sigma)
        else:
            kept = suppress(candidates, threshold, sigma)
        for score, _, x, y, w, h, label, keypoints in kept:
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
