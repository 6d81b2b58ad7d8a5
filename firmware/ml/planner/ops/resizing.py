"""The geometry of the two ways to resize an image, whatever its type."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step

_BILINEAR_OPTIONS = const(15)  # BuiltinOptions.ResizeBilinearOptions
_BILINEAR_CORNERS = const(2)  # ResizeBilinearOptions.align_corners
_BILINEAR_CENTRES = const(3)  # ResizeBilinearOptions.half_pixel_centers
_NEAREST_OPTIONS = const(74)  # BuiltinOptions.ResizeNearestNeighborOptions
_NEAREST_CORNERS = const(0)  # ResizeNearestNeighborOptions.align_corners
_NEAREST_CENTRES = const(1)  # ResizeNearestNeighborOptions.half_pixel_centers

_MAX_SIDE = const(32768)


class Resizing:
    """The operator's tensors and flags."""

    def __init__(self, lowering: Lowering, options: int, corners: int, centres: int) -> None:
        """The numbers are those of its options in the schema, and of their two fields."""
        self._lowering = lowering
        x, size, y = lowering.operands(2, options=options)
        self.x, self.y = x, y
        require(
            len(x.shape) == 4 and size.size == 2,
            "it needs four dimensions and two sizes",
        )
        shaped(y, x.shape[:1] + lowering.integers(size) + x.shape[3:])
        require(max(x.shape[1:3] + y.shape[1:3]) <= _MAX_SIDE, "a side passes the limit of 32768")
        self.corners = bool(lowering.option(corners, "B"))
        self.centres = bool(lowering.option(centres, "B"))

    def ratio(self, axis: int) -> "tuple[int, int]":
        """So many pixels of the input are spanned by so many of the output."""
        length, out_length = self.x.shape[axis], self.y.shape[axis]
        ends = 1 if self.corners and out_length > 1 else 0
        return length - ends, out_length - ends

    def emit(self, kind: Kind, source: Buffer, down: object, across: object) -> None:
        """A step for each image of the batch. `source` holds `x`."""
        out = self._lowering.write(self.y)
        batch, height, width, channels = self.x.shape
        _, rows, out_width, _ = self.y.shape
        pitch, in_pitch = out_width * channels * out.itemsize, width * channels * out.itemsize
        for image in range(batch):
            step = Step(
                kind,
                rows,
                y=(out, image * rows * pitch, pitch),
                x=(source, image * height * in_pitch, in_pitch),
                down=down,
                across=across,
                out_width=out_width,
                channels=channels,
            )
            self._lowering.emit(step, rows * out_width * channels)


def bilinear(lowering: Lowering) -> Resizing:
    return Resizing(lowering, _BILINEAR_OPTIONS, _BILINEAR_CORNERS, _BILINEAR_CENTRES)


def nearest(lowering: Lowering) -> Resizing:
    return Resizing(lowering, _NEAREST_OPTIONS, _NEAREST_CORNERS, _NEAREST_CENTRES)
