"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

from ml import exact
from ml._platform import const
from ml.planner.checks import require, shaped, typed
from ml.planner.kinds.int8 import RESIZE_BILINEAR, RESIZE_NEAREST, Side
from ml.planner.lowering import Lowering
from ml.planner.steps import Kind, Step
from ml.tflite import INT8, TensorInfo

_BILINEAR_OPTIONS = const(15)  # BuiltinOptions.ResizeBilinearOptions
_BILINEAR_CORNERS = const(2)  # ResizeBilinearOptions.align_corners
_BILINEAR_CENTRES = const(3)  # ResizeBilinearOptions.half_pixel_centers
_NEAREST_OPTIONS = const(74)  # BuiltinOptions.ResizeNearestNeighborOptions
_NEAREST_CORNERS = const(0)  # ResizeNearestNeighborOptions.align_corners
_NEAREST_CENTRES = const(1)  # ResizeNearestNeighborOptions.half_pixel_centers

_MAX_SIDE = const(32768)
_WEIGHT_BITS = const(10)


def resize_bilinear(lowering: Lowering) -> None:
    tensors = lowering.operands(2, options=_BILINEAR_OPTIONS)
    _resize(lowering, RESIZE_BILINEAR, tensors, _BILINEAR_CORNERS, _BILINEAR_CENTRES)


def resize_nearest_neighbor(lowering: Lowering) -> None:
    tensors = lowering.operands(2, options=_NEAREST_OPTIONS)
    _resize(lowering, RESIZE_NEAREST, tensors, _NEAREST_CORNERS, _NEAREST_CENTRES)


def _resize(
    lowering: Lowering,
    kind: Kind,
    tensors: "list[TensorInfo]",
    corners_field: int,
    centres_field: int,
) -> None:
    x, size, y = tensors
    typed(INT8, x, y)
    require(len(x.shape) == len(y.shape) == 4, "it needs tensors of four dimensions")
    batch, height, width, channels = x.shape
    shaped(y, (batch,) + lowering.integers(size) + (channels,))
    require(max(x.shape[1:3] + y.shape[1:3]) <= _MAX_SIDE, "a side passes the limit of 32768")
    corners = bool(lowering.option(corners_field, "B"))
    centres = bool(lowering.option(centres_field, "B"))

    source, out = lowering.read(x), lowering.write(y)
    _, rows, out_width, _ = y.shape
    pitch, in_pitch = out_width * channels, width * channels
    for image in range(batch):
        step = Step(
            kind,
            rows,
            y=(out, image * rows * pitch, pitch),
            x=(source, image * height * in_pitch, in_pitch),
            down=_side(kind, height, rows, centres, corners),
            across=_side(kind, width, out_width, centres, corners),
            out_width=out_width,
            channels=channels,
        )
        lowering.emit(step, rows * pitch)


def _side(kind: Kind, length: int, out_length: int, centres: bool, corners: bool) -> Side:
    ends = 1 if corners and out_length > 1 else 0
    spanned, steps = length - ends, out_length - ends
    if kind is RESIZE_BILINEAR:
        step, exponent = ((spanned << _WEIGHT_BITS) + steps // 2) // steps, -_WEIGHT_BITS
    else:
        step, exponent = exact.divide((spanned, 0), (steps, 0))
    return Side(length, step, -exponent, centres, corners)
