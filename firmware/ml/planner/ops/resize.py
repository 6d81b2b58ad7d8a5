"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

from ml import exact
from ml._platform import const
from ml.planner.lowering import Lowering, require, shaped, typed
from ml.planner.steps import RESIZE_BILINEAR, RESIZE_NEAREST, Step
from ml.tflite import INT8

_MAX_SIDE = const(32768)


def resize(lowering: Lowering) -> None:
    bilinear = lowering.operator.code == 23
    x, size, y = lowering.operands(2, 0, 15 if bilinear else 74)
    typed(INT8, x, y)
    require(len(x.shape) == len(y.shape) == 4, "it needs tensors of four dimensions")
    batch, height, width, channels = x.shape
    shaped(y, (batch,) + lowering.integers(size) + (channels,))
    require(max(x.shape[1:3] + y.shape[1:3]) <= _MAX_SIDE, "a side passes the limit of 32768")
    corners = lowering.option(2 if bilinear else 0, "B")
    centres = lowering.option(3 if bilinear else 1, "B")

    parameters: tuple = ()
    for length, out_length in zip(x.shape[1:3], y.shape[1:3]):
        ends = 1 if corners and out_length > 1 else 0
        spanned, steps = length - ends, out_length - ends
        if bilinear:
            step, exponent = (1024 * spanned + steps // 2) // steps, -10
        else:
            step, exponent = exact.divide((spanned, 0), (steps, 0))
        parameters += (length, step, -exponent, bool(centres), bool(corners))
    parameters += (y.shape[2], channels)

    source, out = lowering.read(x), lowering.write(y)
    rows, pitch, in_pitch = y.shape[1], y.shape[2] * channels, width * channels
    kind = RESIZE_BILINEAR if bilinear else RESIZE_NEAREST
    for image in range(batch):
        operands = [
            (out, image * rows * pitch, pitch),
            (source, image * height * in_pitch, in_pitch),
        ]
        lowering.emit(Step(kind, operands, parameters, rows), rows * pitch)
