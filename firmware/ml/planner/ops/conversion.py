"""QUANTIZE and DEQUANTIZE, between float32, uint8 and int8."""

from ml.planner.checks import checked_size, quantized, require, shaped, typed
from ml.planner.kinds.int8 import DEQUANTIZE, QUANTIZE
from ml.planner.lowering import Lowering
from ml.planner.steps import Kind, Step
from ml.planner.walk import rows_of
from ml.tflite import FLOAT32, INT8, UINT8, TensorInfo


def quantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    if x.type == FLOAT32:
        step = _convert(lowering, QUANTIZE, x, y, y)
        if y.type == INT8:
            step.quantization = y.scale_bits, y.zero_point
        return
    _limits(x)
    limits = _limits(y)
    if (x.type, x.scale_bits, x.zero_point) == (y.type, y.scale_bits, y.zero_point):
        shaped(y, x.shape)
        return lowering.alias(y, x)
    from ml.planner.ops.activations import rescale

    rescale(lowering, x, y, y, limits)


def dequantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    _limits(x)
    typed(FLOAT32, y)
    _convert(lowering, DEQUANTIZE, x, y, x)


def _convert(
    lowering: Lowering, kind: Kind, x: TensorInfo, y: TensorInfo, integer: TensorInfo
) -> Step:
    """`integer` is whichever of the two holds integers."""
    limits = _limits(integer)
    shaped(y, x.shape)
    require(abs((integer.scale_bits >> 23) - 127) < 100, "its scale is beyond 2**-100 to 2**100")
    source = lowering.read(x)
    # C loads floats as words, and a constant in a file may lie anywhere.
    require(kind is DEQUANTIZE or not source.file_at, "its input is a float32 constant")
    rows = rows_of(x.shape)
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
    return lowering.emit(step, x.size)


def _limits(tensor: TensorInfo) -> "tuple[int, int]":
    if tensor.type != UINT8:
        quantized(tensor)
        return -128, 127
    checked_size(tensor)
    require(tensor.scale_count == 1 and tensor.scale_bits, "a tensor needs one scale above 0")
    require(0 <= tensor.zero_point <= 255, "a zero point is out of range")
    return 0, 255
