"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

from ml import exact
from ml._platform import const
from ml.planner.checks import typed
from ml.planner.kinds.int8 import RESIZE_BILINEAR, RESIZE_NEAREST, Side
from ml.planner.lowering import Lowering
from ml.planner.ops.resizing import Resizing, bilinear, nearest
from ml.planner.steps import Kind
from ml.tflite import INT8

_WEIGHT_BITS = const(10)


def resize_bilinear(lowering: Lowering) -> None:
    _resize(lowering, RESIZE_BILINEAR, bilinear(lowering))


def resize_nearest_neighbor(lowering: Lowering) -> None:
    _resize(lowering, RESIZE_NEAREST, nearest(lowering))


def _resize(lowering: Lowering, kind: Kind, resizing: Resizing) -> None:
    typed(INT8, resizing.x, resizing.y)
    down, across = _side(kind, resizing, 1), _side(kind, resizing, 2)
    resizing.emit(kind, lowering.read(resizing.x), down, across)


def _side(kind: Kind, resizing: Resizing, axis: int) -> Side:
    spanned, steps = resizing.ratio(axis)
    if kind is RESIZE_BILINEAR:
        step, exponent = ((spanned << _WEIGHT_BITS) + steps // 2) // steps, -_WEIGHT_BITS
    else:
        step, exponent = exact.divide((spanned, 0), (steps, 0))
    return Side(resizing.x.shape[axis], step, -exponent, resizing.centres, resizing.corners)
