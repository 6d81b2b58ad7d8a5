"""Google's MediaPipe detectors, and by way of `landmarks` its landmark models and MoveNet."""

from array import array

from ml import _platform
from ml.postprocessing import log_odds, logistic
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.nms import PIXEL
from ml.postprocessing.outputs import Output
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_LANDMARKS = ("FaceLandmarks", "HandLandmarks", "MoveNet")
__all__ = ("BlazeFace", "BlazePalm", "mediapipe_detection_postprocess") + _LANDMARKS


class mediapipe_detection_postprocess(Detector):
    """Any detector of this family. A record is dx, dy, w, h, then x, y pairs, from its anchor.

    `anchor_grid` lists (cells to a side, anchors to a cell). `scores` and `cords` are the indices
    of the outputs with the scores and the records; by default their shapes tell.
    """

    WANTS = "scores (1, N, 1) and boxes (1, N, 4 + 2 * points), a row per anchor"
    PER_CLASS = False
    NOTHING = list
    _POINTS = 0  # any number

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Any" = None,
        anchor_grid: "Sequence[tuple[int, int]] | None" = None,
        scores: "Sequence[int]" = (),
        cords: "Sequence[int]" = (),
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        if anchors is None and not anchor_grid:
            raise ValueError("give the model's anchors, or its anchor_grid")
        self._anchors, self._grids = anchors, anchor_grid or ()
        self.scores, self.cords = scores, cords

    @property
    def anchors(self) -> "Any":
        """(N, 2) centres, as fractions. A grid's take heap only once they have been asked for."""
        if self._anchors is None:
            centres = array("f")
            for side, repeats in self._grids:
                for cell in range(side * side):
                    centre = (cell % side + 0.5) / side, (cell // side + 0.5) / side
                    centres.extend(array("f", centre * repeats))
            self._anchors = _platform.array(Tensor(centres, (len(centres) // 2, 2), "f"))
        return self._anchors

    @anchors.setter
    def anchors(self, anchors: "Any") -> None:
        self._anchors = anchors

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        length = 4 + 2 * self._POINTS if self._POINTS else max([each.length for each in outputs])
        scores, boxes = _parts(outputs, self.scores, 1), _parts(outputs, self.cords, length)
        counts = [part.count for part in scores]
        if self._anchors is None:
            anchors = sum([side * side * repeats for side, repeats in self._grids])
        else:
            anchors = len(self._anchors)
        if counts != [part.count for part in boxes] or sum(counts) != anchors:
            return None
        for part in boxes:
            if part.length <= 4 or part.length % 2:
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
        if self._anchors is not None:
            row[0] = int(self._anchors[anchor][0] * width)
            row[1] = int(self._anchors[anchor][1] * height)
            return
        for side, repeats in self._grids:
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


def _parts(outputs: "list[Output]", indices: "Sequence[int]", length: int) -> "list[Output]":
    """A model may give each grid outputs of its own. The finer grid's anchors come first."""
    if indices:
        return [outputs[index] for index in indices if index < len(outputs)]
    parts: list = []
    for output in outputs:
        if output.length == length:
            parts.insert(0 if parts and output.count > parts[0].count else len(parts), output)
    return parts


class _Blaze(mediapipe_detection_postprocess):
    scores = cords = ()

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Any" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        Detector.__init__(self, threshold, nms_threshold, nms_sigma)  # the class knows the rest
        self._anchors = anchors


class BlazeFace(_Blaze):
    """Faces, each with its right eye, left eye, nose, mouth, right ear and left ear."""

    WANTS = "boxes (1, 896, 16) and scores (1, 896, 1), whole or in two parts, a row per anchor"
    _POINTS = 6
    _grids = ((16, 2), (8, 6))


class BlazePalm(_Blaze):
    """Palms, each with its wrist, four knuckles from the index finger, and two thumb joints."""

    WANTS = "scores (1, 2016, 1) and boxes (1, 2016, 18), a row per anchor"
    _POINTS = 7
    _grids = ((24, 2), (12, 6))


def __getattr__(name: str) -> "Any":
    if name in _LANDMARKS:
        from ml.postprocessing import landmarks

        return getattr(landmarks, name)
    raise AttributeError("module 'ml.postprocessing.mediapipe' has no attribute '%s'" % name)
