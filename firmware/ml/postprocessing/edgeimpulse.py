"""Edge Impulse's FOMO."""

from ml.native.postprocess import DARKNET, Head
from ml.postprocessing.detector import Detector
from ml.postprocessing.outputs import pairs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.postprocessing.detector import Found
    from ml.postprocessing.outputs import Output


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

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        for cells in outputs:
            grid = found.grid(cells)
            if grid and cells.length > 1 and cells.count > 1:
                rows, columns = grid
                w, h = self.w_scale * found.width / columns, self.h_scale * found.height / rows
                size = pairs([(w, h)])
                # With no numbers of its own, a Darknet box is its anchor, centred in its cell.
                head = Head(
                    DARKNET,
                    cells.columns(1),
                    self.threshold,
                    anchors=size.columns(),
                    grids=[(rows, columns, 1)],
                    first_label=1,
                    source=size,
                )
                return [head]
        return None
