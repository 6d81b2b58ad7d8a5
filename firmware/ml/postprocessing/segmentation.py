"""Models that give a class to every pixel. Public as `Segment`."""

from ml import _platform
from ml._platform import const
from ml.native import scan
from ml.postprocessing import log_odds
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Decoder
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Array, Described, Region
    from ml.postprocessing.outputs import Output

_MOST_CLASSES = const(256)
_SAMPLES = const(8)
_SLACK = 0.01  # by which a quantised probability may pass 0 or 1


class Segment(Decoder):
    """A uint8 array (H, W) of each cell's best class. `roi` is where the last one lies.

    With a single channel, of probabilities or logits, the class is 1 above `threshold`, else 0.
    A model that ends in ARG_MAX gives the classes itself.
    """

    WANTS = "a grid (1, H, W, classes) of at most 256 classes, or (1, H, W)"

    roi: "Region | None" = None

    def __init__(self, threshold: float = 0.5) -> None:
        self.threshold = threshold

    def run(self, model: "Described", inputs: "list[Any]", outputs: "list[Array]") -> "Array":
        if len(model.input_shape[0]) != 4:
            return ""
        found = Found(Detector(), model, outputs)
        for cells in found.outputs:
            grid, shape = found.grid(cells), cells.shape
            if (
                len(shape) == 3
                and shape[0] == 1
                and shape[1] * found.width == shape[2] * found.height
            ):
                grid = shape[1:]
                cells.arrange(1)
            if grid and cells.count > 1 and cells.length <= _MOST_CLASSES:
                self.roi = getattr(inputs[0], "roi", None)
                return _platform.array(Tensor(self._mask(cells), grid, "B"))
        return ""

    def _mask(self, cells: "Output") -> bytearray:
        if cells.length > 1:
            return scan.mask(cells.columns(), 0)
        if _are_classes(cells):
            numbers = Tensor(cells.buffer, (cells.count,), cells.dtype, None, cells.offset)
            return _platform.imaging().Converter(numbers, "B", (1, 0), 0).copy()
        limit = self.threshold if _are_probabilities(cells) else log_odds(self.threshold)
        return scan.mask(cells.columns(), limit)


def _are_classes(cells: "Output") -> bool:
    """Whether they are whole numbers, as from ARG_MAX. A few are tried, and one above 0."""
    if cells.scale != 1 or cells.zero_point:
        return False
    samples = list(range(0, cells.count, cells.count // _SAMPLES + 1))
    samples += scan.rows_above(cells.columns(), 0, 1)
    return all(cells.value(at) >= 0 and cells.value(at) % 1 == 0 for at in samples)


def _are_probabilities(cells: "Output") -> bool:
    below = scan.rows_above(cells.columns(factor=-1), _SLACK, 1)
    return not (below or scan.rows_above(cells.columns(), 1 + _SLACK, 1))
