"""The less usual functions of one int8 or two. Those of one are tables, as activations are."""

from ml import exact
from ml._platform import const
from ml.planner.checks import quantized, require
from ml.planner.elementwise import binary, unary
from ml.planner.factors import ONE, factor, fixed, limits
from ml.planner.kinds.int8 import RESCALE
from ml.planner.lowering import Lowering
from ml.tflite import TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Exact

_GELU_OPTIONS = const(116)  # BuiltinOptions.GeluOptions
_APPROXIMATES = const(0)  # GeluOptions.approximate
_DIV_OPTIONS = const(29)  # BuiltinOptions.DivOptions
_ACTIVATION = const(0)  # DivOptions.fused_activation_function
_RELU_N1_TO_1 = const(2)  # ActivationFunctionType.RELU_N1_TO_1

_DOUBLE_BITS = const(53)
_SPARE_BITS = const(7)
_ROOT_BITS = const(32)  # more than enough to round a float by
_EVERY_BYTE = -128, 127


def _by_table(lowering: Lowering) -> None:
    x, y = _operands(lowering)
    _tabulate(lowering, x, y)


exp = square = sqrt = log = sin = cos = floor = ceil = round = sign = elu = _by_table


def gelu(lowering: Lowering) -> None:
    x, y = _operands(lowering, _GELU_OPTIONS)
    _tabulate(lowering, x, y, lowering.option(_APPROXIMATES, "B"))


def abs(lowering: Lowering) -> None:
    _rescale(lowering, 1, -1, _EVERY_BYTE)


def neg(lowering: Lowering) -> None:
    _rescale(lowering, -1, -1, _EVERY_BYTE)


def relu_n1_to_1(lowering: Lowering) -> None:
    _, y = _operands(lowering)
    _rescale(lowering, 1, 1, limits(_RELU_N1_TO_1, y.scale_bits, y.zero_point))


def relu_0_to_1(lowering: Lowering) -> None:
    _, y = _operands(lowering)
    _rescale(lowering, 1, 1, (y.zero_point, limits(_RELU_N1_TO_1, y.scale_bits, y.zero_point)[1]))


def rsqrt(lowering: Lowering) -> None:
    from ml.planner.kinds.general import INVERSE_ROOTS

    x, y = _operands(lowering)
    divisor = exact.to_bits(exact.multiply(_square_root(_scale(x)), _scale(y)))
    require(divisor, "its scales are too far apart")
    zero_points = {"in_zero_point": x.zero_point, "out_zero_point": y.zero_point}
    unary(lowering, INVERSE_ROOTS, x, y, factor=factor(ONE, ONE, divisor), **zero_points)


def div(lowering: Lowering) -> None:
    from ml.planner.kinds.general import DIVIDE

    tensors = a, b, y = lowering.operands(2, options=_DIV_OPTIONS)
    quantized(*tensors)
    divisor = exact.multiply(_scale(b), _scale(y), _DOUBLE_BITS)
    ratio = exact.divide(_scale(a), divisor, _DOUBLE_BITS)
    binary(
        lowering,
        DIVIDE,
        tensors,
        a_zero_point=a.zero_point,
        b_zero_point=b.zero_point,
        out_zero_point=y.zero_point,
        factor=fixed(ratio),
        limits=lowering.activation(y, _ACTIVATION),
    )


def squared_difference(lowering: Lowering) -> None:
    """Both inputs go to a common scale, twice the larger of theirs, with bits to spare."""
    from ml.planner.kinds.general import SQUARED_DIFFERENCE

    tensors = a, b, y = lowering.operands(2)
    quantized(*tensors)
    larger = max(a.scale_bits, b.scale_bits)
    binary(
        lowering,
        SQUARED_DIFFERENCE,
        tensors,
        a_zero_point=a.zero_point,
        b_zero_point=b.zero_point,
        a_factor=factor(a.scale_bits, ONE, larger, -1),
        b_factor=factor(b.scale_bits, ONE, larger, -1),
        out_zero_point=y.zero_point,
        factor=factor(larger, larger, y.scale_bits, 2 * (1 - _SPARE_BITS)),
    )


def _tabulate(lowering: Lowering, x: TensorInfo, y: TensorInfo, approximates: int = 0) -> None:
    from ml.planner.kinds.maths import TABULATE

    unary(
        lowering,
        TABULATE,
        x,
        y,
        operation=lowering.operator.code,
        approximates=approximates,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        in_scale=x.scale_bits,
        out_scale=y.scale_bits,
    )


def _rescale(lowering: Lowering, above: int, below: int, bounds: "Sequence[int]") -> None:
    """`above` and `below` are the signs of the slopes on the two sides of zero."""
    x, y = _operands(lowering)
    multiplier, shift = fixed(exact.divide(_scale(x), _scale(y)))
    unary(
        lowering,
        RESCALE,
        x,
        y,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        is_unsigned=False,
        positive=(above * multiplier, shift),
        negative=(below * multiplier, shift),
        limits=bounds,
    )


def _operands(lowering: Lowering, options: int = 0) -> "list[TensorInfo]":
    tensors = lowering.operands(1, options=options)
    quantized(*tensors)
    return tensors


def _scale(tensor: TensorInfo) -> "Exact":
    return exact.from_bits(tensor.scale_bits)


def _square_root(x: "Exact") -> "Exact":
    """The nearest float32, by Newton's method on integers."""
    mantissa, exponent = x
    root = number = mantissa << (2 * _ROOT_BITS + exponent % 2)
    while root * root > number:
        root = (root + number // root) // 2
    return exact.from_bits(exact.to_bits((root, exponent // 2 - _ROOT_BITS)))
