"""OpenMV's NMS: collects a script's boxes, and maps the kept ones to the picture."""

import struct

from ml._platform import collect, const, tidily

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Array, Box, Detection, Region

    Candidate = tuple[int, int, int, int, float, int, Array]

# An edge that should be a whole number must not lose a pixel to rounding. C has the same.
_NUDGE = 1 / 8192

# Unless garbage is collected early, more boxes than this end up all over a board's heap, and leave
# the list that holds them no room to grow.
_MANY = const(512)


class NMS:
    """Collects boxes in a window, usually the model's input, that shows `roi` of a picture."""

    def __init__(self, window_w: float, window_h: float, roi: "Region") -> None:
        if roi[2] < 1 or roi[3] < 1:
            raise ValueError("Invalid ROI dimensions! %s has no area" % (roi,))
        self.window_w, self.window_h = window_w, window_h
        self.roi = roi
        self.boxes: list[Candidate] = []  # of (x, y, w, h, score, label, keypoints)

    def add_bounding_box(
        self,
        xmin: float,
        ymin: float,
        xmax: float,
        ymax: float,
        score: float,
        label_index: int,
        keypoints: "Array" = None,
    ) -> bool:
        """Hook: returns False, and drops the box, if it has no area or its score is not in 0..1.

        `keypoints` has a row per point, whose first two columns are mapped in place.
        """
        x, w = self.span(xmin, xmax, self.window_w)
        y, h = self.span(ymin, ymax, self.window_h)
        if not (w > 0 and h > 0 and 0 <= score <= 1):
            return False
        if len(self.boxes) % _MANY == _MANY - 1:
            collect()
        self.boxes.append((x, y, w, h, score, int(label_index), keypoints))
        return True

    @staticmethod
    def span(low: float, high: float, side: float) -> "tuple[int, int]":
        """Hook: the whole start and length of what lies between two edges, and in the window."""
        low, high = max(low, 0), min(high, int(side))
        if not low < high:  # written so that NaN fails
            return 0, 0
        return int(low + _NUDGE), int(high - low + _NUDGE)

    def get_bounding_boxes(
        self, threshold: float = 0.1, sigma: float = 0.1
    ) -> "list[list[Detection]]":
        """Per class, the kept ([x, y, w, h], score) or (box, score, keypoints), best first."""
        boxes, self.boxes = self.boxes, []
        if len(boxes) > _MANY:
            return tidily(self._suppress, boxes, threshold, sigma)
        return self._suppress(boxes, threshold, sigma)

    def _suppress(
        self, boxes: "list[Candidate]", threshold: float, sigma: float
    ) -> "list[list[Detection]]":
        from ml.native.postprocess import Candidates  # a script that only draws needs no blob

        found = Candidates(self.window_w, self.window_h, threshold, sigma)
        found.roi = self.roi
        found.reserve(len(boxes))
        for row, (x, y, w, h, score, label, _) in enumerate(boxes):
            found.append("<f7i", score, int(x), int(y), int(w), int(h), label, 0, row)
        scale_x, scale_y, offset_x, offset_y = found.mapping()

        def describe(box: "Box", score: float, _: int, row: int) -> "Detection":
            given, _, keypoints = boxes[row][4:]
            if struct.pack("f", given) == struct.pack("f", score):
                score = given  # with all the digits that it has on a PC
            if keypoints is None:
                return box, score
            for point in keypoints:
                point[0] = point[0] * scale_x + offset_x
                point[1] = point[1] * scale_y + offset_y
            return box, score, keypoints

        return found.results(None, describe)
