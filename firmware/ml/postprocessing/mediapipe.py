"""Google's MediaPipe detectors, and by way of `landmarks` its landmark models and MoveNet."""

from array import array

from ml import _platform
from ml.nms import PIXEL
from ml.postprocessing import log_odds, logistic
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Output
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ("BlazeFace", "BlazePalm", "FaceLandmarks", "HandLandmarks", "MoveNet")  # noqa: F822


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
        # This runs at every frame on dozens of records, so it keeps to integers where it can.
        found.nms.make_keypoints = _points
        limit, first = log_odds(self.threshold), 0
        for logits, boxes in selected:
            records = logits.above(limit)
            scores: list = []
            count, length = 0, boxes.length
            for record in records:
                score = logistic(logits.value(record))
                if found.wants(score):
                    records[count] = record
                    scores.append(score)
                    count += 1
            del records[count:]
            values = memoryview(boxes.fixed_point(records) if count else b"")
            for at in range(count):
                row = values[at * length : (at + 1) * length]
                x, y, w, h = row[0], row[1], row[2] // 2, row[3] // 2
                self._put_anchor(row, first + records[at], found)
                x, y = x + row[0], y + row[1]
                found.nms.add_fixed(x - w, y - h, x + w, y + h, scores[at], 0, row)
            first += logits.count

    def _put_anchor(self, row: "Any", anchor: int, found: Found) -> None:
        """Write an anchor's x and y at the head of its record, for the keypoints to start from."""
        width, height = found.width * PIXEL, found.height * PIXEL
        if self.anchors is not None:
            row[0] = int(self.anchors[anchor][0] * width)
            row[1] = int(self.anchors[anchor][1] * height)
            return
        for side, repeats in self._GRIDS:
            if anchor < side * side * repeats:
                break
            anchor -= side * side * repeats
        row[0] = (anchor // repeats % side * 2 + 1) * width // (2 * side)
        row[1] = (anchor // repeats // side * 2 + 1) * height // (2 * side)


def _points(row: "Any", mapping: tuple) -> "Any":
    count = len(row) - 4
    data = array("f", bytes(4 * count))
    for axis in (0, 1):
        scale = mapping[axis] / PIXEL
        origin = row[axis] + round(mapping[2 + axis] / scale)
        for at in range(axis, count, 2):
            data[at] = (origin + row[4 + at]) * scale
    return _platform.array(Tensor(data, (count // 2, 2), "f"))


def _parts(outputs: "list[Output]", length: int) -> "list[Output]":
    """A model may give each grid outputs of its own. The finer grid's anchors come first."""
    parts: list = []
    for output in outputs:
        if output.length == length:
            parts.insert(0 if parts and output.count > parts[0].count else len(parts), output)
    return parts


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
    if name in __all__:
        from ml.postprocessing import landmarks

        return getattr(landmarks, name)
    raise AttributeError("module 'ml.postprocessing.mediapipe' has no attribute '%s'" % name)
