"""Arithmetic on shapes, as Keras leaves it before a RESHAPE. All of it is done at load."""

from ml._platform import const
from ml.planner.checks import require
from ml.planner.lowering import Lowering
from ml.tflite import TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ACTIVATION = const(0)  # AddOptions.fused_activation_function

_ONLY_SHAPES = "it is supported only for working out a shape"


def shape(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    _fold(lowering, y, x.shape)


def pack(lowering: Lowering) -> None:
    parts = lowering.operands(len(lowering.operator.inputs) or 1)
    require(parts[-1].dtype in "iq", _ONLY_SHAPES)
    join(lowering, parts[:-1], parts[-1])


def join(lowering: Lowering, parts: "list[TensorInfo]", y: TensorInfo) -> None:
    _fold(lowering, y, [value for x in parts for value in lowering.integers(x)])


def combine(lowering: Lowering, tensors: "list[TensorInfo]", operation: "Any") -> None:
    a, b = [lowering.integers(x) for x in tensors[:2]]
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    require(len(a) == len(b) or min(len(a), len(b)) == 1, "its inputs' shapes do not broadcast")
    values = [operation(a[i % len(a)], b[i % len(b)]) for i in range(max(len(a), len(b)))]
    _fold(lowering, tensors[2], values)


def _fold(lowering: Lowering, y: TensorInfo, values: "Any") -> None:
    is_shape = y.dtype in "iq" and len(y.shape) < 2 and 0 < y.size == len(values) <= 16
    require(is_shape, _ONLY_SHAPES)
    require(not any(abs(value) >> 31 for value in values), "a shape is out of range")
    lowering.folded[y] = tuple(values)
