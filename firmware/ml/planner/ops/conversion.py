"""QUANTIZE and DEQUANTIZE, between float32, uint8 and int8, and from float16 constants."""

from ml._platform import const
from ml.planner.checks import checked_size, quantized, require, shaped, typed
from ml.planner.lowering import Lowering
from ml.planner.steps import Step
from ml.planner.walk import pieces, rows_of
from ml.tflite import FLOAT16, FLOAT32, INT8, UINT8, TensorInfo

_FRACTION_BITS = const(23)  # of a float32
_EXPONENT_BIAS = const(127)


def quantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    if x.type == FLOAT32:
        step = _convert(lowering, x, y)
        if y.type == INT8:
            step.quantization = y.scale_bits, y.zero_point
        return
    _limits(x)
    limits = _limits(y)
    if (x.type, x.scale_bits, x.zero_point) == (y.type, y.scale_bits, y.zero_point):
        shaped(y, x.shape)
        return lowering.alias(y, x)
    from ml.planner.ops.int8.activations import rescale

    rescale(lowering, x, y, y, limits)


def dequantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    typed(FLOAT32, y)
    if x.data_at and y.variable:  # how a float16 model says that a state begins as zeros
        is_zero = not x.zero_point and not any(lowering.graph.source.read(x.data_at, x.nbytes))
        require(is_zero, "a state must begin as zeros")
    elif x.data_at and x.type in (FLOAT16, INT8):
        from ml.planner.ops.float32.operands import Widened

        shaped(y, x.shape)
        lowering.deferred[y] = Widened(lowering, x)
    else:
        _convert(lowering, x, y)


def _convert(lowering: Lowering, x: TensorInfo, y: TensorInfo) -> Step:
    """One of the two is float32."""
    from ml.planner.kinds.int8 import DEQUANTIZE, QUANTIZE

    kind, integer = (QUANTIZE, y) if x.type == FLOAT32 else (DEQUANTIZE, x)
    limits = _limits(integer)
    shaped(y, x.shape)
    power = (integer.scale_bits >> _FRACTION_BITS) - _EXPONENT_BIAS
    require(abs(power) < 100, "its scale is beyond 2**-100 to 2**100")
    source = lowering.read(x)
    if kind is QUANTIZE and source.file_at:
        from ml.planner.ops.float32.operands import aligned

        source = aligned(lowering, source)
    is_image = rows_of(x.shape) > 1
    rows = x.shape[1] if is_image else pieces(x.size, x.size)
    step = Step(
        kind,
        rows,
        y=(lowering.write(y), 0, y.nbytes // rows),
        x=(source, 0, x.nbytes // rows),
        count=x.size // rows,
        scale=integer.scale_bits,
        zero_point=integer.zero_point,
        limits=limits,
    )
    step.row_wise = is_image
    return lowering.emit(step, x.size)


def _limits(tensor: TensorInfo) -> "tuple[int, int]":
    if tensor.type != UINT8:
        quantized(tensor)
        return -128, 127
    checked_size(tensor)
    require(tensor.scale_count == 1 and tensor.scale_bits, "a tensor needs one scale above 0")
    require(0 <= tensor.zero_point <= 255, "a zero point is out of range")
    return 0, 255
