"""The activation functions. Each becomes a table, or narrower limits on the step before."""

from ml._platform import const
from ml.planner.checks import quantized, require, shaped
from ml.planner.elementwise import unary
from ml.planner.factors import ONE, RELU6, factor, limits
from ml.planner.kinds.int8 import HARD_SWISH, LOGISTIC, RESCALE, TANH
from ml.planner.lowering import Lowering
from ml.planner.steps import Kind
from ml.tflite import UINT8, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_LEAKY_RELU_OPTIONS = const(75)  # BuiltinOptions.LeakyReluOptions
_ALPHA = const(0)  # LeakyReluOptions.alpha

_THREE = 0x40400000  # the bits of 3.0
_INFINITY = 0x7F800000
_FRACTION_BITS = const(27)  # of a sigmoid's input, which leaves 4 before the point


def relu(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    _clamp(lowering, x, y, y, (y.zero_point, 127))


def relu6(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    # The reference never rescales here, so the output is taken to be like the input.
    _clamp(lowering, x, y, x, limits(RELU6, x.scale_bits, x.zero_point))


def leaky_relu(lowering: Lowering) -> None:
    x, y = _operands(lowering, _LEAKY_RELU_OPTIONS)
    alpha = lowering.option(_ALPHA, "I")
    require(alpha & _INFINITY != _INFINITY, "its alpha is not finite")
    rescale(lowering, x, y, y, (-128, 127), alpha)


def logistic(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    require(y.zero_point == -128, "its output needs the zero point -128")
    _sigmoid(lowering, LOGISTIC, x, y)


def tanh(lowering: Lowering) -> None:
    _sigmoid(lowering, TANH, *_operands(lowering))


def hard_swish(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    to_output = factor(x.scale_bits, ONE, y.scale_bits, -7)
    to_gate = factor(x.scale_bits, ONE, _THREE, 8)
    require(-16 < to_output[1] <= 0 and to_gate[1] > -16, "its scales are too far apart")
    unary(
        lowering,
        HARD_SWISH,
        x,
        y,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        to_output=_in_16_bits(*to_output),
        to_gate=_in_16_bits(*to_gate),
    )


def rescale(
    lowering: Lowering,
    x: TensorInfo,
    y: TensorInfo,
    like: TensorInfo,
    bounds: "Sequence[int]",
    slope: int = ONE,
) -> None:
    """y = x, in the scale of `like`. Below zero it is times `slope`, which is a float's bits."""
    unary(
        lowering,
        RESCALE,
        x,
        y,
        in_zero_point=x.zero_point,
        out_zero_point=like.zero_point,
        is_unsigned=x.type == UINT8,
        positive=factor(x.scale_bits, ONE, like.scale_bits),
        negative=factor(x.scale_bits, slope, like.scale_bits),
        limits=bounds,
    )


def _clamp(
    lowering: Lowering, x: TensorInfo, y: TensorInfo, like: TensorInfo, bounds: "Sequence[int]"
) -> None:
    is_alike = (x.scale_bits, x.zero_point) == (like.scale_bits, like.zero_point)
    if not (is_alike and lowering.narrow(x, y, *bounds)):
        rescale(lowering, x, y, like, bounds)


def _sigmoid(lowering: Lowering, kind: Kind, x: TensorInfo, y: TensorInfo) -> None:
    multiplier, shift = factor(x.scale_bits, ONE, ONE)
    shift += _FRACTION_BITS
    require(multiplier and shift >= 0, "its input's scale is too small")
    unary(
        lowering,
        kind,
        x,
        y,
        in_zero_point=x.zero_point,
        out_zero_point=0,
        factor=(multiplier, shift),
        radius=(15 << _FRACTION_BITS) >> shift,
    )


def _in_16_bits(multiplier: int, shift: int) -> "tuple[int, int]":
    return min((multiplier + 0x8000) >> 16, 0x7FFF), shift


def _operands(lowering: Lowering, options: int = 0) -> "tuple[TensorInfo, TensorInfo]":
    x, y = lowering.operands(1, options=options)
    quantized(x, y)
    shaped(y, x.shape)
    return x, y
