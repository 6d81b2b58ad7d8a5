"""YOLOv2, and ST's small variant of it."""

import math

from ml.postprocessing import log_odds, logistic
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class YoloV2(Detector):
    """Per cell and anchor: tx, ty, tw, th, objectness, class logits. `anchors` are (w, h) rows."""

    WANTS = "a grid (1, H, W, anchors * (5 + classes))"
    _ANCHORS: tuple = (
        (0.98830, 3.36060),
        (2.11940, 5.37590),
        (3.05200, 9.13360),
        (5.55170, 9.30660),
        (9.72600, 11.1422),
    )

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Any" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        self.anchors = self._ANCHORS if anchors is None else anchors

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        anchors = len(self.anchors)
        for output in outputs:
            grid = found.grid(output)
            if grid and output.length % anchors == 0 and output.length > 5 * anchors:
                return output, grid
        return None

    def decode(self, selected: tuple, found: Found) -> None:
        cells, (rows, columns) = selected
        cell_w, cell_h = found.width / columns, found.height / rows
        length, limit = cells.length // len(self.anchors), log_odds(self.threshold)
        for cell in cells.above(limit, 4, len(self.anchors), length):
            for index, anchor in enumerate(self.anchors):
                first = index * length
                objectness = cells.value(cell, first + 4)
                if objectness > limit and found.wants(logistic(objectness)):
                    tx, ty, tw, th = cells.values(cell, first, 4)
                    found.add(
                        (cell % columns + logistic(tx)) * cell_w,
                        (cell // columns + logistic(ty)) * cell_h,
                        anchor[0] * math.exp(min(tw, 20)) * cell_w,
                        anchor[1] * math.exp(min(th, 20)) * cell_h,
                        logistic(objectness),
                        cells.best(cell, first + 5, length - 5),
                    )


class YoloLC(YoloV2):
    _ANCHORS = (
        (0.076023, 0.258508),
        (0.163031, 0.413531),
        (0.234769, 0.702585),
        (0.427054, 0.715892),
        (0.748154, 0.857092),
    )
