"""Ultralytics' YOLO exports, whichever way round they are stored, in fractions or in pixels."""

from ml._platform import const
from ml.native.postprocess import AS_GIVEN, CAPPED, CENTRED, CORNERS, Head
from ml.postprocessing.detector import Detector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.postprocessing.detector import Found
    from ml.postprocessing.outputs import Output

_BOX = const(4)  # a record's first fields
_END_TO_END_LENGTH = const(6)
_END_TO_END_COUNT = const(300)  # unless the export set another `max_det`
_FEWEST_END_TO_END = const(10)
_JOINTS = const(17)
_LONGEST_USUAL_RECORD = const(100)  # COCO's 80 classes and a box, with room to spare
_END_TO_END = "corners, a score and a class in its first record"
COARSEST_STEP = 0.1  # of a score that is still of use
_LEAST_BEST_SCORE = 0.25  # that an end-to-end model's first record has, if it found anything

# Nearly all the scores of a record's classes are near 0, and few of its keypoints' x and y are.
_NEAR_ZERO = 0.05
_LEAST_OF_A_POSE = 1 / 3
_MOST_OF_SCORES = 1 / 8


class Yolo(Detector):
    """What the versions share. A record is cx, cy, w, h, then scores."""

    RECORD_AXIS = 1  # in the usual export
    CLASSES_AT = _BOX
    MOST_FRACTION = 2.0  # Hook: a centre in pixels lies further out
    _ANCHORS = 1  # to a cell

    def records(self, outputs: "list[Output]", found: "Found") -> "Output | None":
        """Hook: the output that has the records, arranged by them."""
        expected = self._ANCHORS * _cells(found)
        tables = _tables(outputs)
        if len(tables) > 1:  # boxes and scores that come apart are another kind of detector's
            tables = [each for each in tables if expected in each.shape]
        if len(tables) != 1:
            return None
        records, axis = tables[0], self.RECORD_AXIS
        length, count = records.shape[axis], records.shape[3 - axis]
        is_long = _is_usual(length, found) or length > max(count, _LONGEST_USUAL_RECORD)
        if is_long and count != expected:
            length, count, axis = count, length, 3 - axis
        is_other = _is_usual(count, found) and length - self.CLASSES_AT != found.label_count
        is_end_to_end = records.shape[1:] == (_END_TO_END_COUNT, _END_TO_END_LENGTH)
        if count != expected and (is_other or is_end_to_end):
            return None  # it has as many records as another version gives
        records.arrange(length, axis == 1)
        return records if length > self.CLASSES_AT else None

    def inspect(self, records: "Output", found: "Found") -> None:
        """Hook: object to records that only their values show to be wrong."""
        _warn_if_coarse(records)
        if not found.objection and _is_end_to_end(records, found):
            found.objection = _END_TO_END


class YoloV5(Yolo):
    """The score is the objectness alone. Scores of 0..100 are reported as 0..1."""

    WANTS = "records (1, N, 5 + classes) or their transpose"
    RECORD_AXIS = 2
    CLASSES_AT = _BOX + 1
    _ANCHORS = 3

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        records = self.records(outputs, found)
        if not records:
            return None
        return [self._head(records, 1, AS_GIVEN), self._head(records, 0.01, CAPPED)]

    def _head(self, records: "Output", factor: float, scoring: int) -> Head:
        return Head(
            CENTRED,
            records.columns(_BOX, 1, 1, factor),
            self.threshold,
            records.columns(),
            classes=records.columns(self.CLASSES_AT, 0, 1, factor),
            scoring=scoring,
            most_fraction=self.MOST_FRACTION,
            source=records,
        )

    def decode(self, heads: "list[Head]", found: "Found") -> None:
        in_fractions, in_percent = heads
        found.heads = heads
        if not found.decode(in_fractions):
            if found.count:
                self.inspect(in_fractions.source, found)
        elif _is_end_to_end(in_percent.source, found):
            found.objection = _END_TO_END
        else:
            found.clear()
            super().decode([in_percent], found)


class YoloV8(Yolo):
    """The score is the best class's. YOLO11 has the same output."""

    WANTS = "records (1, 4 + classes, N) or their transpose, or boxes and scores apart"

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        boxes, scores = _apart(outputs, found) or (self.records(outputs, found),) * 2
        if not (boxes and scores):
            return None
        head = Head(
            CENTRED,
            scores.columns(_BOX if scores is boxes else 0),
            self.threshold,
            boxes.columns(),
            most_fraction=self.MOST_FRACTION,
            source=scores,
        )
        return [head]

    def decode(self, heads: "list[Head]", found: "Found") -> None:
        super().decode(heads, found)
        self.inspect(heads[0].source, found)

    def inspect(self, records: "Output", found: "Found") -> None:
        super().inspect(records, found)
        # With a line per class, the labels tell how many fields are left. Without, there is one.
        extra = records.length - _BOX - (found.label_count or 1)
        could_be_pose = extra > 0 and extra % 3 == 0 if found.label_count else extra == 3 * _JOINTS
        if could_be_pose and found.count > 0:
            if _share_placed(records, extra // 3, found) > _LEAST_OF_A_POSE:
                found.objection = "keypoints where the scores of classes should be"


class YoloPose(Yolo):
    """YoloV8's records, followed by x, y and a score for each of the `keypoints`."""

    WANTS = "records (1, 4 + classes + 3 * keypoints, N) or their transpose"

    def __init__(
        self,
        threshold: float = 0.6,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
        keypoints: int = _JOINTS,
    ) -> None:
        if keypoints < 1:
            raise ValueError("keypoints must be at least 1, not %r" % keypoints)
        super().__init__(threshold, nms_threshold, nms_sigma)
        self.keypoints = keypoints

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        records = self.records(outputs, found)
        if not records or records.length - _BOX == found.label_count:
            return None
        classes = records.length - _BOX - 3 * self.keypoints
        points, rest = divmod(records.length - _BOX - (found.label_count or 1), 3)
        if (
            points > 0
            and not rest
            and points != self.keypoints
            and (found.label_count or classes < 1)
        ):
            found.objection = "room for keypoints=%d" % points
        if classes < 1 or found.objection:
            return None
        head = Head(
            CENTRED,
            records.columns(_BOX, classes),
            self.threshold,
            records.columns(),
            points=records.columns(_BOX + classes),
            point_shape=(self.keypoints, 3),
            scoring=CAPPED,
            source=records,
        )
        return [head]

    def decode(self, heads: "list[Head]", found: "Found") -> None:
        super().decode(heads, found)
        records = heads[0].source
        self.inspect(records, found)
        is_in_doubt = records.length - _BOX - 3 * self.keypoints != (found.label_count or 1)
        if is_in_doubt and found.count > 0:
            if _share_placed(records, self.keypoints, found) < _MOST_OF_SCORES:
                found.objection = "the scores of classes where keypoints should be"


class YoloEndToEnd(Yolo):
    """YOLOv10, YOLO26 and `nms=True` exports. They have suppressed, so by default this won't."""

    WANTS = "records (1, N, 6) of corners, a score and a class"

    def __init__(
        self, threshold: float = 0.6, nms_threshold: float = 0.0, nms_sigma: float = 0.0
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        tables = _tables(outputs)
        if len(tables) != 1 or tables[0].length != _END_TO_END_LENGTH:
            return None
        (records,) = tables
        if _is_usual(records.count, found) and records.count != _END_TO_END_COUNT:
            return None
        head = Head(
            CORNERS,
            records.columns(_BOX, 1),
            self.threshold,
            records.columns(),
            classes=records.columns(_BOX + 1),
            scoring=CAPPED,
            source=records,
        )
        return [head]

    def decode(self, heads: "list[Head]", found: "Found") -> None:
        super().decode(heads, found)
        _warn_if_coarse(heads[0].source)


def _cells(found: "Found") -> int:
    return sum([(found.width >> shift) * (found.height >> shift) for shift in (3, 4, 5)])


def _is_usual(count: int, found: "Found") -> bool:
    """Whether grids give this many records, with one anchor to a cell or three."""
    return count in (_cells(found), 3 * _cells(found))


def _tables(outputs: "list[Output]") -> "list[Output]":
    return [each for each in outputs if len(each.shape) == 3 and each.shape[0] == 1]


def _apart(outputs: "list[Output]", found: "Found") -> "tuple[Output, Output] | None":
    """YoloV8's boxes and scores, arranged by record, if they are two outputs."""
    tables = _tables(outputs)
    pairs = [(a, b) for a in tables for b in tables if a is not b and _BOX in a.shape[1:]]
    chosen: list[tuple[Output, Output]] = []
    for boxes, scores in pairs if len(outputs) == 2 else ():
        count = boxes.size // _BOX
        # An SSD that stops before its postprocessing has (1, N, 4) too, but another N.
        is_yolo = count == _cells(found) or boxes.shape[1] == _BOX
        if is_yolo and count and scores.size and count in scores.shape[1:]:
            for table in (boxes, scores):
                table.arrange(table.size // count, table.shape[2] == count)
            chosen.append((boxes, scores))
    if len(chosen) == 2:  # four classes. The last record's centre is far out, and its scores low
        sums = [sum(boxes.values(boxes.count - 1, 0, _BOX)) for boxes, _ in chosen]
        return chosen[1] if sums[1] > sums[0] else chosen[0]
    return chosen[0] if chosen else None


def _warn_if_coarse(scores: "Output") -> None:
    if scores.dtype != "f" and scores.scale > COARSEST_STEP:
        from ml import warning

        warning.warn(
            "this model's scores go in steps of %.2f, since they share a scale with boxes in"
            " pixels; export it with boxes in fractions, or in an output of their own"
            % scores.scale
        )


def _is_end_to_end(records: "Output", found: "Found") -> bool:
    """Whether the first record is an end-to-end model's best, and not a corner cell's."""
    _, count, length = records.shape
    if length != _END_TO_END_LENGTH or count < _FEWEST_END_TO_END or _is_usual(count, found):
        return False
    left, top, right, bottom, score, label = [
        records.value(at, 0) if records.transposed else records.value(0, at)
        for at in range(length)
    ]
    slack = 0 if records.dtype == "f" else records.scale / 2
    is_class = abs(label % 1 - 0.5) >= 0.5 - slack and abs(label - 1) > 0.5
    return is_class and left < right and top < bottom and _LEAST_BEST_SCORE < score <= 1


def _share_placed(records: "Output", points: int, found: "Found") -> float:
    """Of the x and y that would end the first candidate's record, the share not near 0."""
    row, first = found.fields(0)[-1], records.length - 3 * points
    places = [records.value(row, first + at) for at in range(3 * points) if at % 3 != 2]
    return len([place for place in places if place > _NEAR_ZERO]) / len(places)
