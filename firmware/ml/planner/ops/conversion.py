"""QUANTIZE and DEQUANTIZE, between float32, uint8 and int8."""

from ml.planner.factors import ONE, factor
from ml.planner.lowering import Lowering, checked_size, quantized, require, shaped, typed
from ml.planner.steps import DEQUANTIZE, QUANTIZE, RESCALE, Step
from ml.tflite import FLOAT32, UINT8, TensorInfo


def quantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    if x.type == FLOAT32:
        return _convert(lowering, QUANTIZE, x, y, y)
    unsigned, limits = _limits(x)[0] == 0, _limits(y)
    if (x.type, x.scale_bits, x.zero_point) == (y.type, y.scale_bits, y.zero_point):
        shaped(y, x.shape)
        lowering.buffers[y] = lowering.read(x)
        return
    from ml.planner.elementwise import unary

    ratio = factor(x.scale_bits, ONE, y.scale_bits)
    parameters = (unsigned, x.zero_point, y.zero_point) + ratio + ratio
    unary(lowering, RESCALE, x, y, parameters).limits = limits


def dequantize(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    _limits(x)
    typed(FLOAT32, y)
    _convert(lowering, DEQUANTIZE, x, y, x)


def _convert(
    lowering: Lowering, kind: int, x: TensorInfo, y: TensorInfo, whole: TensorInfo
) -> None:
    """`whole` is whichever of the two holds integers."""
    limits = _limits(whole)
    shaped(y, x.shape)
    require(abs((whole.scale_bits >> 23) - 127) < 100, "its scale is beyond 2**-100 to 2**100")
    source = lowering.read(x)
    # C loads floats as words, and a constant in a file may lie anywhere.
    require(kind == DEQUANTIZE or not source.file_at, "its input is a float32 constant")
    operands = [(lowering.write(y), 0, 0), (source, 0, 0)]
    step = Step(kind, operands, (x.size, whole.scale_bits, whole.zero_point))
    lowering.emit(step, x.size).limits = limits


def _limits(tensor: TensorInfo) -> tuple:
    if tensor.type != UINT8:
        quantized(tensor)
        return -128, 127
    checked_size(tensor)
    require(tensor.scale_count == 1 and tensor.scale_bits, "a tensor needs one scale above 0")
    require(0 <= tensor.zero_point <= 255, "a zero point is out of range")
    return 0, 255
