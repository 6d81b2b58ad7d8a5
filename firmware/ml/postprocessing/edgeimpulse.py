"""Edge Impulse's FOMO."""

from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Fomo(Detector):
    """Each cell offers its best class but the background, in a box `w_scale` by `h_scale` cells.

    Boxes of neighbouring cells overlap, so the tiny sigma leaves only the strongest.
    """

    WANTS = "a grid (1, H, W, classes), with the background as class 0"

    def __init__(
        self,
        threshold: float = 0.4,
        w_scale: float = 1.414214,
        h_scale: float = 1.414214,
        nms_threshold: float = 0.1,
        nms_sigma: float = 0.001,
    ) -> None:
        super().__init__(threshold, nms_threshold, nms_sigma)
        self.w_scale = w_scale
        self.h_scale = h_scale

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        for output in outputs:
            grid = found.grid(output)
            if grid and output.length > 1 and output.count > 1:
                return output, grid
        return None

    def decode(self, selected: tuple, found: Found) -> None:
        cells, (rows, columns) = selected
        cell_w, cell_h = found.width / columns, found.height / rows
        for cell in cells.above(self.threshold, 1, cells.length - 1):
            label = 1 + cells.best(cell, 1, cells.length - 1)
            score = cells.value(cell, label)
            if found.wants(score):
                x, y = (cell % columns + 0.5) * cell_w, (cell // columns + 0.5) * cell_h
                found.add(x, y, self.w_scale * cell_w, self.h_scale * cell_h, score, label)
