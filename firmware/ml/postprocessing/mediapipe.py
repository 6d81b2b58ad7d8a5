"""Google's MediaPipe detectors, and by way of `landmarks` its landmark models and MoveNet."""

from ml import _platform
from ml.native.postprocess import ANCHORED, LOGIT, Head
from ml.postprocessing import log_odds
from ml.postprocessing.detector import Detector
from ml.postprocessing.outputs import pairs
from ml.tensor import Tensor
from ml.tensor import count as count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Array
    from ml.postprocessing.detector import Found
    from ml.postprocessing.outputs import Output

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
        anchors: "Array" = None,
        anchor_grid: "Sequence[tuple[int, int]] | None" = None,
        scores: "Sequence[int]" = (),
        cords: "Sequence[int]" = (),
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        if anchors is None and not (anchor_grid and min(map(min, anchor_grid)) > 0):
            raise ValueError("give the model's anchors, or its anchor_grid")
        self._anchors, self._grids = anchors, anchor_grid or ()
        self.scores, self.cords = scores, cords

    @property
    def anchors(self) -> "Array":
        """(N, 2) centres, as fractions. A grid's take heap only once they have been asked for."""
        if self._anchors is None:
            from array import array

            centres = array("f")
            for side, repeats in self._grids:
                for cell in range(side * side):
                    centre = (cell % side + 0.5) / side, (cell // side + 0.5) / side
                    centres.extend(array("f", centre * repeats))
            self._anchors = _platform.array(Tensor(centres, (len(centres) // 2, 2), "f"))
        return self._anchors

    @anchors.setter
    def anchors(self, anchors: "Array") -> None:
        self._anchors = anchors

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        length = 4 + 2 * self._POINTS if self._POINTS else max([each.length for each in outputs])
        scores, boxes = _parts(outputs, self.scores, 1), _parts(outputs, self.cords, length)
        anchors = None if self._anchors is None else pairs(self._anchors)
        grids = [(side, side, repeats) for side, repeats in self._grids]
        heads, first = [], 0
        for logits, records in zip(scores, boxes):
            has_points = records.length > 4 and records.length % 2 == 0
            if not (has_points and logits.length and records.count == logits.count):
                return None
            head = Head(
                ANCHORED,
                logits.columns(0, 1),
                log_odds(self.threshold),
                records.columns(),
                points=records.columns(4),
                point_shape=(records.length // 2 - 2, 2),
                anchors=anchors.columns() if anchors else b"",
                grids=grids,
                scoring=LOGIT,
                first_anchor=first,
                source=anchors,
            )
            heads.append(head)
            first += logits.count
        count = anchors.count if anchors else sum([count_of(grid) for grid in grids])
        return heads if first == count and len(scores) == len(boxes) else None


def _parts(outputs: "list[Output]", indices: "Sequence[int]", length: int) -> "list[Output]":
    """A model may give each grid outputs of its own. The finer grid's anchors come first."""
    if indices:
        return [outputs[index] for index in indices if index < len(outputs)]
    parts: list[Output] = []
    for output in outputs:
        if output.length == length:
            parts.insert(0 if parts and output.count > parts[0].count else len(parts), output)
    return parts


class _Blaze(mediapipe_detection_postprocess):
    scores = cords = ()
    _anchors = None

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Array" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        Detector.__init__(self, threshold, nms_threshold, nms_sigma)  # the class knows the rest
        if anchors is not None:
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
