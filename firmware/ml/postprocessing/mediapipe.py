"""Google's MediaPipe detectors, and by way of `landmarks` its landmark models and MoveNet."""

from ml.postprocessing import log_odds, logistic
from ml.postprocessing.detector import Detector, Found, keypoints
from ml.postprocessing.outputs import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Blaze(Detector):
    """A record is dx, dy, w, h, then x, y pairs, in input pixels from its anchor."""

    PER_CLASS = False
    NOTHING = list
    _POINTS = 0
    _GRIDS: tuple = ()  # (cells to a side, anchors to a cell)

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Any" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        self.anchors = anchors  # (N, 2) centres as fractions; None works them out as needed

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        scores, boxes = _parts(outputs, 1), _parts(outputs, 4 + 2 * self._POINTS)
        counts = [part.count for part in scores]
        if self.anchors is None:
            anchors = sum([side * side * repeats for side, repeats in self._GRIDS])
        else:
            anchors = len(self.anchors)
        if counts != [part.count for part in boxes] or sum(counts) != anchors:
            return None
        return list(zip(scores, boxes))

    def decode(self, selected: list, found: Found) -> None:
        first = 0
        for scores, boxes in selected:
            for record in scores.above(log_odds(self.threshold)):
                score = logistic(scores.value(record))
                if found.wants(score):
                    self._add(found, boxes, record, first + record, score)
            first += scores.count

    def _add(self, found: Found, boxes: Output, record: int, anchor: int, score: float) -> None:
        x, y = self._centre(anchor, found.width, found.height)

        def points(scale_x: float, scale_y: float, offset_x: float, offset_y: float) -> "Any":
            mapping = (scale_x, scale_y, offset_x + x * scale_x, offset_y + y * scale_y)
            return keypoints(boxes.values(record, 4, 2 * self._POINTS), 2, mapping)

        dx, dy, w, h = boxes.values(record, 0, 4)
        found.add(x + dx, y + dy, w, h, score, 0, points)

    def _centre(self, anchor: int, width: int, height: int) -> tuple:
        if self.anchors is not None:
            return self.anchors[anchor][0] * width, self.anchors[anchor][1] * height
        for side, repeats in self._GRIDS:
            if anchor < side * side * repeats:
                break
            anchor -= side * side * repeats
        row, column = divmod(anchor // repeats, side)
        return (2 * column + 1) * width / (2 * side), (2 * row + 1) * height / (2 * side)


def _parts(outputs: "list[Output]", length: int) -> "list[Output]":
    """A model may give each grid outputs of its own. The finer grid's anchors come first."""
    parts = [output for output in outputs if output.length == length]
    return sorted(parts, key=lambda part: (-part.count, outputs.index(part)))


class BlazeFace(_Blaze):
    """Faces, each with its right eye, left eye, nose, mouth, right ear and left ear."""

    WANTS = "boxes (1, 896, 16) and scores (1, 896, 1), whole or in two parts, a row per anchor"
    _POINTS = 6
    _GRIDS = ((16, 2), (8, 6))


class BlazePalm(_Blaze):
    """Palms, each with its wrist, four knuckles from the index finger, and two thumb joints."""

    WANTS = "scores (1, 2016, 1) and boxes (1, 2016, 18), a row per anchor"
    _POINTS = 7
    _GRIDS = ((24, 2), (12, 6))


def __getattr__(name: str) -> "Any":
    if name in ("FaceLandmarks", "HandLandmarks", "MoveNet"):
        from ml.postprocessing import landmarks

        return getattr(landmarks, name)
    raise AttributeError("module 'ml.postprocessing.mediapipe' has no attribute '%s'" % name)
