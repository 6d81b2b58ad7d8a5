"""MEAN and SOFTMAX."""

from ml._platform import const
from ml.planner.checks import quantized, require, shaped
from ml.planner.factors import ONE, factor
from ml.planner.kinds.int8 import MEAN, SOFTMAX
from ml.planner.lowering import TABLE_BYTES, Lowering
from ml.planner.ops.reducing import Reduction
from ml.planner.steps import Step
from ml.tflite import TensorInfo
from ml.tflite.shapes import axis_in

_SOFTMAX_OPTIONS = const(9)  # BuiltinOptions.SoftmaxOptions
_BETA = const(0)  # SoftmaxOptions.beta

_HUGE = 0x49800000  # the bits of 2.0**20
_OUTPUT_SCALE = 0x3B800000  # of 1/256
_INFINITY = 0x7F800000  # and of infinity, beyond which lie NaN and the negative floats
MOST_ADDED = const(1 << 23)  # differences of bytes, in an int32
_FRACTION_BITS = const(26)  # of a softmax's input, which leaves 5 before the point


def mean(lowering: Lowering) -> None:
    reduction = Reduction(lowering)
    x, y, length = reduction.x, reduction.y, reduction.count
    quantized(x, y)
    require(length < MOST_ADDED, "it averages too many elements")
    multiplier, shift = factor(x.scale_bits, ONE, y.scale_bits)
    log2 = len(bin(length)) - len("0b1")
    headroom = min(log2, 31 + shift)
    reduction.emit(
        MEAN,
        lowering.read(x),
        scratch=4 * reduction.inner,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        factor=((multiplier << headroom) // length, shift - headroom),
    )


def softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_SOFTMAX_OPTIONS)
    quantized(x, y)
    shaped(y, x.shape)
    standard = y.zero_point == -128 and y.scale_bits == _OUTPUT_SCALE
    require(standard, "its output needs the scale 1/256 and the zero point -128")
    beta, depth = lowering.option(_BETA, "I"), x.shape[axis_in(x.shape, -1)]
    require(beta < _INFINITY, "its beta is negative or not finite")
    step = Step(
        SOFTMAX,
        x.size // depth,
        x=(lowering.read(x), 0, depth),
        y=(lowering.write(y), 0, depth),
        scratch=4 * TABLE_BYTES,
        depth=depth,
        **exponent_fields(x, beta),
    )
    lowering.emit(step, x.size)


def exponent_fields(x: TensorInfo, beta: int) -> "dict[str, object]":
    """The `factor` and the `radius` with which a softmax takes exponentials."""
    # From a shift of 31, only the largest counts. An attention mask gives a scale far beyond that.
    multiplier, shift = factor(min(x.scale_bits, _HUGE), beta, ONE)
    shift += _FRACTION_BITS
    require(multiplier and shift >= 0, "its beta or its input's scale is too small")
    return {"radius": (31 << _FRACTION_BITS) >> shift, "factor": (multiplier, shift)}
