"""OpenMV's NMS: collects a script's boxes, and maps the kept ones to the picture."""

import struct

from ml._platform import collect, const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Array, Box, Detection, Region

    Candidate = tuple[int, int, int, int, float, int, Array]

_SCORE = const(4)  # in a box's tuple
_KEYPOINTS = const(6)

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
        from ml.native import postprocess  # a script that only draws needs no blob

        boxes, self.boxes = self.boxes, []
        found = postprocess.Candidates(self.window_w, self.window_h, threshold, sigma)
        found.roi = self.roi
        found.reserve(len(boxes))
        found.set_count(len(boxes))
        for row, (x, y, w, h, score, label, _) in enumerate(boxes):
            at = row * postprocess.CANDIDATE_BYTES
            x, y, w, h = int(x), int(y), int(w), int(h)
            struct.pack_into("<f7i", found.entries, at, score, x, y, w, h, label, 0, row)
        mapping = found.mapping()

        def describe(box: "Box", score: float, _: int, row: int) -> "Detection":
            return _detection(box, score, boxes[row], mapping)

        return found.results(None, describe)


def _detection(box: "Box", score: float, given: "Candidate", mapping: "Region") -> "Detection":
    if struct.pack("f", score) == struct.pack("f", given[_SCORE]):
        score = given[_SCORE]  # with all the digits that it has on a PC
    if given[_KEYPOINTS] is None:
        return box, score
    return box, score, _map_in_place(given[_KEYPOINTS], mapping)


def _map_in_place(keypoints: "Array", mapping: "Region") -> "Array":
    scale_x, scale_y, offset_x, offset_y = mapping
    for point in keypoints:
        point[0] = point[0] * scale_x + offset_x
        point[1] = point[1] * scale_y + offset_y
    return keypoints
