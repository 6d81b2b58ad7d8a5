"""Darknet's YOLOv2 and YOLOv3, and ST's small variant of the first."""

from ml._platform import const
from ml.native.postprocess import DARKNET, LOGIT, LOGIT_TIMES_CLASS, Head
from ml.postprocessing import log_odds
from ml.postprocessing.detector import Detector
from ml.postprocessing.outputs import pairs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Array
    from ml.postprocessing.detector import Found
    from ml.postprocessing.outputs import Output

    Sizes = Sequence[tuple[float, float]]
    Grid = tuple[Output, int, int]  # with its rows and columns

# A record is tx, ty, tw, th, then these logits.
_OBJECTNESS_AT = const(4)
_CLASSES_AT = const(5)


class YoloV2(Detector):
    """One grid, with a record per cell and anchor. `anchors` are (w, h) rows, in cells."""

    WANTS = "a grid (1, H, W, anchors * (5 + classes))"
    _SCORING = LOGIT
    _ANCHORS: "Sizes" = (
        (0.98830, 3.36060),
        (2.11940, 5.37590),
        (3.05200, 9.13360),
        (5.55170, 9.30660),
        (9.72600, 11.1422),
    )

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Array" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        self.anchors = self._ANCHORS if anchors is None else anchors

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        grids = [grid for grid in _grids(outputs, found) if _holds(grid[0], len(self.anchors))]
        if len(grids) != 1:
            return None
        _, rows, columns = grids[0]
        sizes = [(w * found.width / columns, h * found.height / rows) for w, h in self.anchors]
        return [self._head(grids[0], sizes)]

    def _head(self, grid: "Grid", sizes: "Sizes") -> Head:
        cells, rows, columns = grid
        length, anchors = cells.length // len(sizes), pairs(sizes)
        return Head(
            DARKNET,
            cells.columns(_OBJECTNESS_AT, len(sizes), length),
            log_odds(self.threshold),
            cells.columns(),
            classes=cells.columns(_CLASSES_AT),
            anchors=anchors.columns(),
            grids=[(rows, columns, 1)],
            scoring=self._SCORING,
            record_length=length,
            source=anchors,
        )


class YoloLC(YoloV2):
    _ANCHORS = (
        (0.076023, 0.258508),
        (0.163031, 0.413531),
        (0.234769, 0.702585),
        (0.427054, 0.715892),
        (0.748154, 0.857092),
    )


class YoloV3(YoloV2):
    """A grid per output. The score is the objectness times the class's, as in Darknet.

    `anchors` are widths and heights in the input's pixels, flat as in a .cfg file or nested in any
    way. Each grid has an equal run of them, and the finest grid has the run of smallest boxes.
    """

    WANTS = "grids (1, H, W, anchors * (5 + classes)), with an equal share of the anchors each"
    _SCORING = LOGIT_TIMES_CLASS

    def __init__(
        self,
        threshold: float = 0.6,
        anchors: "Array" = None,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.1,
    ) -> None:
        if anchors is None or not _flat(anchors) or len(_flat(anchors)) % 2:
            raise ValueError("give YoloV3 the anchors of the model's .cfg: (w, h) pairs in pixels")
        super().__init__(threshold, anchors, nms_threshold, nms_sigma)

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        grids, numbers = _grids(outputs, found), _flat(self.anchors)
        sizes = list(zip(numbers[::2], numbers[1::2]))
        if len(grids) != len(outputs) or len(sizes) % len(grids):
            return None
        share = len(sizes) // len(grids)
        for cells, _, _ in grids:
            if cells.length != grids[0][0].length or not _holds(cells, share):
                return None
        runs = [sizes[at : at + share] for at in range(0, len(sizes), share)]
        runs.sort(key=lambda run: sum([w * h for w, h in run]))
        grids.sort(key=lambda grid: -grid[0].count)
        return [self._head(grid, run) for grid, run in zip(grids, runs)]


def _grids(outputs: "list[Output]", found: "Found") -> "list[Grid]":
    sides = [found.grid(output) for output in outputs]
    return [(output, side[0], side[1]) for output, side in zip(outputs, sides) if side]


def _holds(cells: "Output", anchors: int) -> bool:
    return cells.length % anchors == 0 and cells.length > _CLASSES_AT * anchors


def _flat(numbers: "Array") -> "list[float]":
    numbers = numbers.tolist() if hasattr(numbers, "tolist") else numbers
    if isinstance(numbers, (list, tuple)):
        return [number for item in numbers for number in _flat(item)]
    return [float(numbers)]
