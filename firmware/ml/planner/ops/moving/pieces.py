"""SPLIT_V and UNPACK."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.lowering import Lowering
from ml.planner.ops.slicing import take_along
from ml.tflite.shapes import axis_in

_UNPACK_OPTIONS = const(64)  # BuiltinOptions.UnpackOptions
_AXIS = const(1)  # UnpackOptions.axis

_THE_REST = const(-1)  # as a size


def split_v(lowering: Lowering) -> None:
    x, listed, along, *outputs = lowering.operands(3, outputs=len(lowering.operator.outputs) or 1)
    axis, given = axis_in(x.shape, lowering.integer(along)), lowering.integers(listed)
    rest = x.shape[axis] - sum([size for size in given if size != _THE_REST])
    sizes = [rest if size == _THE_REST else size for size in given]
    fits = len(sizes) == len(outputs) and min(sizes) >= 0 and sum(sizes) == x.shape[axis]
    require(fits, "its sizes do not add up to its input")
    start = 0
    for size, y in zip(sizes, outputs):
        shaped(y, x.shape[:axis] + (size,) + x.shape[axis + 1 :])
        take_along(lowering, x, axis, (start, size, 1), y)
        start += size


def unpack(lowering: Lowering) -> None:
    count = len(lowering.operator.outputs)
    x, *outputs = lowering.operands(1, options=_UNPACK_OPTIONS, outputs=count or 1)
    axis = axis_in(x.shape, lowering.option(_AXIS))
    require(x.shape[axis] == count, "it has the wrong number of outputs")
    for index, y in enumerate(outputs):
        shaped(y, x.shape[:axis] + x.shape[axis + 1 :])
        take_along(lowering, x, axis, (index, 1, 1), y)
