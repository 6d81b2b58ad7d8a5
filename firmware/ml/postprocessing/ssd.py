"""TensorFlow's detectors that end in TFLite_Detection_PostProcess. Public as `SSD`."""

import struct

from ml.native.postprocess import CAPPED, CORNERS_YX, ROWS_AT, Head
from ml.postprocessing.detector import Detector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.postprocessing.detector import Found
    from ml.postprocessing.outputs import Output

_ALWAYS_FRACTIONS = 1e30


class SSD(Detector):
    """The model has suppressed already, so by default this does not."""

    WANTS = "boxes (1, N, 4), classes (1, N), scores (1, N) and their count (1,)"

    def __init__(
        self, threshold: float = 0.6, nms_threshold: float = 0.0, nms_sigma: float = 0.0
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)

    def select(
        self, outputs: "list[Output]", found: "Found"
    ) -> "tuple[Output, Head, Head] | None":
        boxes = [each for each in outputs if len(each.shape) == 3 and each.length == 4]
        counts = [each for each in outputs if each.shape in ((), (1,))]
        lists = [each for each in outputs if boxes and each.shape == (1, boxes[0].count)]
        if (len(outputs), len(boxes), len(counts), len(lists)) != (4, 1, 1, 2):
            return None
        for each in lists:
            each.arrange(1)
        # TensorFlow 1 puts the boxes first and the classes next, and 2 the scores first.
        classes, scores = lists if outputs[0] is boxes[0] else (lists[1], lists[0])
        usual, swapped = (
            self._head(boxes[0], classes, scores),
            self._head(boxes[0], scores, classes),
        )
        found.heads = [usual]
        return counts[0], usual, swapped

    def _head(self, boxes: "Output", classes: "Output", scores: "Output") -> Head:
        return Head(
            CORNERS_YX,
            scores.columns(),
            self.threshold,
            boxes.columns(),
            classes=classes.columns(),
            scoring=CAPPED,
            most_fraction=_ALWAYS_FRACTIONS,
            source=classes,
        )

    def decode(self, selected: "tuple[Output, Head, Head]", found: "Found") -> None:
        count, usual, swapped = selected
        classes = usual.source
        filled = min(count.value(0), classes.count)  # the rest may hold anything
        if filled >= 1:
            # Whatever the order, a class is a whole number.
            head = swapped if classes.dtype == "f" and classes.value(0) % 1 else usual
            struct.pack_into("<i", head.block, ROWS_AT, round(filled))
            super().decode([head], found)
