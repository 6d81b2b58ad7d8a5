"""The less usual operators that add up many int8."""

from ml._platform import const
from ml.planner.checks import quantized, require
from ml.planner.factors import ONE, factor
from ml.planner.kinds.general import LOG_SOFTMAX, MATRIX_PRODUCT, NORMALIZE
from ml.planner.kinds.int8 import MEAN
from ml.planner.lowering import Lowering
from ml.planner.ops.general import geometry
from ml.planner.ops.int8.reductions import MOST_ADDED, exponent_fields
from ml.planner.ops.reducing import Reduction
from ml.tflite import TensorInfo

_FRACTION_BITS = const(23)  # of a float32
_MOST_PRODUCTS = const(32768)  # of two differences of bytes, in an int32


def sum(lowering: Lowering) -> None:
    """A mean that does not divide."""
    reduction = Reduction(lowering)
    x, y = reduction.x, reduction.y
    quantized(x, y)
    require(reduction.count < MOST_ADDED, "it adds too many elements")
    reduction.emit(
        MEAN,
        lowering.read(x),
        scratch=4 * reduction.inner,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        factor=factor(x.scale_bits, ONE, y.scale_bits),
    )


def log_softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    quantized(x, y)
    _standard(y, bits=4, zero_point=127)
    geometry.rowwise(lowering, LOG_SOFTMAX, x, y, **exponent_fields(x, ONE))


def l2_normalization(lowering: Lowering) -> None:
    x, y = geometry.norm_operands(lowering)
    quantized(x, y)
    _standard(y, bits=7, zero_point=0)
    require(max(x.shape[-1:] + (0,)) <= _MOST_PRODUCTS, "it adds too many elements")
    geometry.rowwise(lowering, NORMALIZE, x, y, in_zero_point=x.zero_point)


def batch_matmul(lowering: Lowering) -> None:
    tensors = a, b, y = geometry.product_operands(lowering)
    quantized(*tensors)
    require(min(max(x.shape[-2:]) for x in (a, b)) <= _MOST_PRODUCTS, "it adds too many elements")
    geometry.product(
        lowering,
        MATRIX_PRODUCT,
        tensors,
        a_zero_point=a.zero_point,
        b_zero_point=b.zero_point,
        out_zero_point=y.zero_point,
        factor=factor(a.scale_bits, b.scale_bits, y.scale_bits),
    )


def _standard(y: TensorInfo, bits: int, zero_point: int) -> None:
    if (y.scale_bits, y.zero_point) != (ONE - (bits << _FRACTION_BITS), zero_point):
        wanted = 1 << bits, zero_point
        raise ValueError("its output needs the scale 1/%d and the zero point %d" % wanted)
