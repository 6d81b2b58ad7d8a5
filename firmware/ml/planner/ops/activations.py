"""The activation functions. Each becomes a table, or narrower limits on the step before."""

from ml.planner.elementwise import unary
from ml.planner.factors import ONE, factor, limits
from ml.planner.lowering import Lowering, quantized, require, shaped
from ml.planner.steps import HARD_SWISH, LOGISTIC, RESCALE, TANH
from ml.tflite import TensorInfo

_THREE = 0x40400000


def relu(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    if lowering.operator.code == 21:
        y_like, (low, high) = x, limits(3, x.scale_bits, x.zero_point)  # RELU6 never rescales
    else:
        y_like, low, high = y, y.zero_point, 127
    earlier = lowering.limits.get(x)
    same = (x.scale_bits, x.zero_point) == (y_like.scale_bits, y_like.zero_point)
    if earlier and same and lowering.readers[lowering.operator.inputs[0]] == 1:
        earlier[:] = [min(max(limit, low), high) for limit in earlier]
        lowering.buffers[y], lowering.limits[y] = lowering.read(x), earlier
    else:
        ratio = factor(x.scale_bits, ONE, y_like.scale_bits)
        parameters = (0, x.zero_point, y_like.zero_point) + ratio + ratio
        unary(lowering, RESCALE, x, y, parameters).limits = low, high


def leaky_relu(lowering: Lowering) -> None:
    x, y = _operands(lowering, 75)
    alpha = lowering.option(0, "I")
    require(alpha >> 23 & 0xFF != 0xFF, "its alpha is not finite")
    ratios = factor(x.scale_bits, ONE, y.scale_bits) + factor(x.scale_bits, alpha, y.scale_bits)
    unary(lowering, RESCALE, x, y, (0, x.zero_point, y.zero_point) + ratios)


def sigmoid(lowering: Lowering) -> None:
    """LOGISTIC and TANH. The kernel's input has 4 bits before the point."""
    x, y = _operands(lowering)
    kind = TANH if lowering.operator.code == 28 else LOGISTIC
    require(kind == TANH or y.zero_point == -128, "its output needs the zero point -128")
    multiplier, shift = factor(x.scale_bits, ONE, ONE)
    shift += 27
    require(multiplier and shift >= 0, "its input's scale is too small")
    unary(lowering, kind, x, y, (0, x.zero_point, 0, multiplier, shift, 0, 0, 15 << 27 >> shift))


def hard_swish(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    parameters = [0, x.zero_point, y.zero_point]
    to_output = factor(x.scale_bits, ONE, y.scale_bits, -7)
    to_gate = factor(x.scale_bits, ONE, _THREE, 8)
    require(-16 < to_output[1] <= 0 and to_gate[1] > -16, "its scales are too far apart")
    for multiplier, shift in (to_output, to_gate):
        parameters += [min((multiplier + 0x8000) >> 16, 0x7FFF), shift]
    unary(lowering, HARD_SWISH, x, y, tuple(parameters))


def _operands(lowering: Lowering, options: int = 0) -> "tuple[TensorInfo, TensorInfo]":
    x, y = lowering.operands(1, 0, options)
    quantized(x, y)
    shaped(y, x.shape)
    return x, y
