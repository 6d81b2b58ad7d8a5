"""MUL, PRELU, MAXIMUM and MINIMUM."""

from ml._platform import const
from ml.planner.checks import quantized, typed
from ml.planner.elementwise import binary
from ml.planner.factors import ONE, factor
from ml.planner.kinds.int8 import MAXIMUM, MINIMUM, MUL, PRELU, Gain
from ml.planner.lowering import Lowering
from ml.planner.steps import Kind
from ml.tflite import INT8, TensorInfo

_MUL_OPTIONS = const(21)  # BuiltinOptions.MulOptions
_ACTIVATION = const(0)  # MulOptions.fused_activation_function


def mul(lowering: Lowering) -> None:
    tensors = _, _, y = lowering.operands(2, options=_MUL_OPTIONS)
    product = _product(*tensors)
    binary(lowering, MUL, tensors, limits=lowering.activation(y, _ACTIVATION), **product)


def prelu(lowering: Lowering) -> None:
    tensors = x, _, y = lowering.operands(2)
    product = _product(*tensors)
    binary(lowering, PRELU, tensors, positive=_gain(x.scale_bits, ONE, y), **product)


def maximum(lowering: Lowering) -> None:
    _extreme(lowering, MAXIMUM)


def minimum(lowering: Lowering) -> None:
    _extreme(lowering, MINIMUM)


def _extreme(lowering: Lowering, kind: Kind) -> None:
    """The reference compares the bytes, whatever their scales."""
    tensors = lowering.operands(2)
    typed(INT8, *tensors)
    binary(lowering, kind, tensors)


def _product(a: TensorInfo, b: TensorInfo, y: TensorInfo) -> "dict[str, object]":
    quantized(a, b, y)
    gain = _gain(a.scale_bits, b.scale_bits, y)
    return {"a_zero_point": a.zero_point, "b_zero_point": b.zero_point, "product": gain}


def _gain(a: int, b: int, y: TensorInfo) -> Gain:
    """Beyond these shifts, a product of two bytes always vanishes or saturates."""
    multiplier, shift = factor(a, b, y.scale_bits)
    left, right = min(max(shift, 0), 10), min(max(-shift, 0), 20)
    return Gain(left + 1, multiplier, (2 * y.zero_point + 1) << right, right + 1)
