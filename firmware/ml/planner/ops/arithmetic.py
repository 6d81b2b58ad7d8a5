"""ADD and SUB."""

from ml.planner.factors import ONE, factor
from ml.planner.lowering import Lowering, quantized, require
from ml.planner.steps import ADD, ADD_ROWS, Step
from ml.planner.walk import rows_of
from ml.tflite import INT32, TensorInfo


def add(lowering: Lowering) -> None:
    subtract = lowering.operator.code == 41
    tensors = a, b, y = lowering.operands(2, 0, 28 if subtract else 11)
    if y.type == INT32:
        from ml.planner.ops.shapes import combine

        return combine(lowering, tensors, lambda a, b: a - b if subtract else a + b)
    quantized(a, b, y)
    if not subtract and _extra_channels(lowering, a):
        tensors[:2] = a, b = b, a

    # Both inputs go to a common scale, twice the larger of theirs, with 20 bits to spare.
    larger = max(a.scale_bits, b.scale_bits)
    parameters: tuple = ()
    for x in (a, b):
        parameters += (x.zero_point,) + factor(x.scale_bits, ONE, larger, -1)
    parameters += (y.zero_point,) + factor(larger, ONE, y.scale_bits, -19)
    require(parameters[-1] <= 0, "its scales are too far apart")
    parameters += (-128, 127, subtract)

    limits = lowering.activation(y, 0)
    tabled = lowering.origin(a) and lowering.origin(a) is lowering.origin(b)
    if a.shape == b.shape == y.shape and not tabled:
        step = _add_rows(lowering, tensors, parameters)
    else:
        from ml.planner.elementwise import binary

        step = binary(lowering, ADD, tensors, parameters)
    step.limits = limits


def _add_rows(lowering: Lowering, tensors: list, parameters: tuple) -> Step:
    """The fast kernel, for inputs of one shape. It needs no PAD of the second's channels."""
    a, b, y = tensors
    rows = rows_of(y.shape)
    pitch = y.size // rows
    extra = _extra_channels(lowering, b)
    channels = y.shape[-1] if extra else pitch
    width = pitch // channels
    second = lowering.deferred[b].source if extra else lowering.read(b)
    inputs = [(lowering.read(a), 0, pitch), (second, 0, width * (channels - extra))]
    operands = [(lowering.write(y), 0, pitch)] + inputs
    step = Step(ADD_ROWS, operands, (width, channels, channels - extra) + parameters, rows)
    step.in_place, step.row_wise = 2, rows > 1
    return lowering.emit(step, y.size)


def _extra_channels(lowering: Lowering, x: TensorInfo) -> int:
    """How many channels of zeros a deferred PAD puts after the others, if it does nothing else."""
    pads = lowering.zero_pads(x)
    return pads[-1] if pads and not any(pads[:-1]) else 0
