"""Models that give a class to every pixel. Public as `Segment`."""

from ml import _platform
from ml._platform import const
from ml.native import scan
from ml.postprocessing import log_odds
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Decoder, WrongHead
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Array, Described, Region
    from ml.postprocessing.outputs import Output

_MOST_CLASSES = const(256)
_SLACK = 0.01  # by which a quantised probability may pass 0 or 1


class Segment(Decoder):
    """A uint8 array (H, W) of each cell's best class. `roi` is where the last one lies.

    With a single channel, of probabilities or logits, the class is 1 above `threshold`, else 0.
    """

    WANTS = "a grid (1, H, W, classes), of at most 256 classes"

    roi: "Region | None" = None

    def __init__(self, threshold: float = 0.5) -> None:
        self.threshold = threshold

    def run(self, model: "Described", inputs: "list[Any]", outputs: "list[Array]") -> "Array":
        found = Found(Detector(), model, outputs)
        for cells in found.outputs:
            grid = found.grid(cells)
            if grid and cells.count > 1 and cells.length <= _MOST_CLASSES:
                self.roi = getattr(inputs[0], "roi", None)
                are_logits = cells.length == 1 and not _are_probabilities(cells)
                limit = log_odds(self.threshold) if are_logits else self.threshold
                return _platform.array(Tensor(scan.peaks(cells.columns(), 1, limit), grid, "B"))
        raise WrongHead


def _are_probabilities(cells: "Output") -> bool:
    below = scan.rows_above(cells.columns(factor=-1), _SLACK, 1)
    return not (below or scan.rows_above(cells.columns(), 1 + _SLACK, 1))
