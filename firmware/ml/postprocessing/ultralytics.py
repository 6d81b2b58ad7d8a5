"""Ultralytics' YOLO exports, whichever way round they are stored, in fractions or in pixels."""

from ml._platform import const
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_USUAL_RECORD = const(100)  # COCO's 80 classes and a box, with room to spare


class _Yolo(Detector):
    """A record is cx, cy, w, h, then scores."""

    _RECORD_AXIS = 0  # in the usual export
    _CLASSES_AT = 0
    _ANCHORS = 0  # to a cell

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        cells = sum([(found.width >> shift) * (found.height >> shift) for shift in (3, 4, 5)])
        expected = self._ANCHORS * cells
        tables = [each for each in outputs if len(each.shape) == 3 and each.shape[0] == 1]
        if len(tables) > 1:  # boxes and scores that come apart are another kind of detector's
            tables = [each for each in tables if expected in each.shape]
        if len(tables) != 1:
            return None
        records, axis = tables[0], self._RECORD_AXIS
        length, count = records.shape[axis], records.shape[3 - axis]
        too_long = length == expected or length > max(count, _LONGEST_USUAL_RECORD)
        if too_long and count != expected:
            if length in (cells, 3 * cells) and length != expected:
                return None  # as many records as the other version gives
            length, axis = count, 3 - axis
        if length <= self._CLASSES_AT:
            return None
        records.arrange(length, axis == 1)
        return records

    def _add(self, found: Found, records: Output, record: int, score: float, label: int) -> None:
        x, y, w, h = records.values(record, 0, 4)
        if max(x, y) <= 2:  # fractions of the input; a centre in pixels lies further out
            x, y, w, h = x * found.width, y * found.height, w * found.width, h * found.height
        found.add(x, y, w, h, score, label)


class YoloV5(_Yolo):
    """The score is the objectness alone."""

    WANTS = "records (1, N, 5 + classes) or their transpose"
    _RECORD_AXIS = 2
    _CLASSES_AT = 5
    _ANCHORS = 3

    def decode(self, records: Output, found: Found) -> None:
        for record in records.above(self.threshold, 4):
            score = records.value(record, 4)
            if found.wants(score):
                label = records.best(record, 5, records.length - 5)
                self._add(found, records, record, score, label)


class YoloV8(_Yolo):
    """The score is the best class's. YOLO11 has the same output."""

    WANTS = "records (1, 4 + classes, N) or their transpose"
    _RECORD_AXIS = 1
    _CLASSES_AT = 4
    _ANCHORS = 1

    def decode(self, records: Output, found: Found) -> None:
        for record in records.above(self.threshold, 4, records.length - 4):
            label = records.best(record, 4, records.length - 4)
            score = records.value(record, 4 + label)
            if found.wants(score):
                self._add(found, records, record, score, label)
