"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

from ml import exact
from ml.planner.kinds.float32 import RESIZE_BILINEAR, RESIZE_NEAREST, Side
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.operands import floats, read
from ml.planner.ops.resizing import Resizing, bilinear, nearest
from ml.planner.steps import Kind


def resize_bilinear(lowering: Lowering) -> None:
    _resize(lowering, RESIZE_BILINEAR, bilinear(lowering))


def resize_nearest_neighbor(lowering: Lowering) -> None:
    _resize(lowering, RESIZE_NEAREST, nearest(lowering))


def _resize(lowering: Lowering, kind: Kind, resizing: Resizing) -> None:
    floats(resizing.y)
    resizing.emit(kind, read(lowering, resizing.x), _side(resizing, 1), _side(resizing, 2))


def _side(resizing: Resizing, axis: int) -> Side:
    spanned, steps = resizing.ratio(axis)
    step = exact.to_bits(exact.divide((spanned, 0), (steps, 0)))
    return Side(resizing.x.shape[axis], step, resizing.centres, resizing.corners)
