"""MUL, PRELU, MAXIMUM and MINIMUM."""

from ml.planner.elementwise import binary
from ml.planner.factors import ONE, factor
from ml.planner.lowering import Lowering, quantized, typed
from ml.planner.steps import MAXIMUM, MINIMUM, MUL, PRELU
from ml.tflite import INT8, INT32, TensorInfo


def mul(lowering: Lowering) -> None:
    tensors = _, _, y = lowering.operands(2, 0, 21)
    if y.type == INT32:
        from ml.planner.ops.shapes import combine

        return combine(lowering, tensors, lambda a, b: a * b)
    step = binary(lowering, MUL, tensors, _product(*tensors) + (0, 0, 0, 0))
    step.limits = lowering.activation(y, 0)


def prelu(lowering: Lowering) -> None:
    tensors = x, _, y = lowering.operands(2)
    binary(lowering, PRELU, tensors, _product(*tensors) + _gain(x.scale_bits, ONE, y))


def extreme(lowering: Lowering) -> None:
    """The reference compares the bytes, whatever their scales."""
    tensors = lowering.operands(2)
    typed(INT8, *tensors)
    binary(lowering, MAXIMUM if lowering.operator.code == 55 else MINIMUM, tensors)


def _product(a: TensorInfo, b: TensorInfo, y: TensorInfo) -> tuple:
    quantized(a, b, y)
    return (a.zero_point, b.zero_point) + _gain(a.scale_bits, b.scale_bits, y)


def _gain(a: int, b: int, y: TensorInfo) -> tuple:
    """C's Gain. Beyond these shifts, a product of two bytes always vanishes or saturates."""
    multiplier, shift = factor(a, b, y.scale_bits)
    left, right = min(max(shift, 0), 10), min(max(-shift, 0), 20)
    return left + 1, multiplier, (2 * y.zero_point + 1) << right, right + 1
