"""ADD and SUB."""

from ml._platform import const
from ml.planner.checks import quantized, require
from ml.planner.factors import ONE, factor
from ml.planner.kinds.int8 import ADD, ADD_ROWS, Sum
from ml.planner.lowering import Lowering
from ml.planner.steps import Step
from ml.planner.walk import pieces, rows_of
from ml.tflite import TensorInfo

_ADD_OPTIONS = const(11)  # BuiltinOptions.AddOptions
_SUB_OPTIONS = const(28)  # BuiltinOptions.SubOptions
_ACTIVATION = const(0)  # AddOptions.fused_activation_function
_SPARE_BITS = const(20)


def add(lowering: Lowering) -> None:
    _sum(lowering, lowering.operands(2, options=_ADD_OPTIONS), subtracts=False)


def sub(lowering: Lowering) -> None:
    _sum(lowering, lowering.operands(2, options=_SUB_OPTIONS), subtracts=True)


def _sum(lowering: Lowering, tensors: "list[TensorInfo]", subtracts: bool) -> None:
    a, b, y = tensors
    quantized(a, b, y)
    if not subtracts and _extra_channels(lowering, a):
        tensors[:2] = a, b = b, a

    # Both inputs go to a common scale, twice the larger of theirs, with bits to spare.
    larger = max(a.scale_bits, b.scale_bits)
    multiplier, shift = factor(larger, ONE, y.scale_bits, 1 - _SPARE_BITS)
    require(shift <= 0, "its scales are too far apart")
    parameters = Sum(
        a_zero_point=a.zero_point,
        a_factor=factor(a.scale_bits, ONE, larger, -1),
        b_zero_point=b.zero_point,
        b_factor=factor(b.scale_bits, ONE, larger, -1),
        out_zero_point=y.zero_point,
        out_factor=(multiplier, shift),
        subtracts=subtracts,
    )
    limits = lowering.activation(y, _ACTIVATION)
    tabled = lowering.origin(a) and lowering.origin(a) is lowering.origin(b)
    if a.shape == b.shape == y.shape and not tabled:
        _add_rows(lowering, tensors, parameters, limits)
    else:
        from ml.planner.elementwise import binary

        binary(lowering, ADD, tensors, sum=parameters, limits=limits)


def _add_rows(
    lowering: Lowering, tensors: "list[TensorInfo]", parameters: Sum, limits: "list[int]"
) -> None:
    """The fast kernel, for inputs of one shape. It needs no PAD of the second's channels."""
    a, b, y = tensors
    extra, is_image = _extra_channels(lowering, b), rows_of(y.shape) > 1
    rows = y.shape[1] if is_image else pieces(y.size, y.size // y.shape[-1] if extra else y.size)
    pitch = y.size // rows
    channels = y.shape[-1] if extra else pitch
    width = pitch // channels
    second = lowering.deferred[b].source if extra else lowering.read(b)
    step = Step(
        ADD_ROWS,
        rows,
        a=(lowering.read(a), 0, pitch),
        b=(second, 0, width * (channels - extra)),
        y=(lowering.write(y), 0, pitch),
        width=width,
        channels=channels,
        b_channels=channels - extra,
        sum=parameters,
        limits=limits,
    )
    step.in_place, step.row_wise = 2, is_image
    lowering.emit(step, y.size)


def _extra_channels(lowering: Lowering, x: TensorInfo) -> int:
    """How many channels of zeros a deferred PAD puts after the others, if it does nothing else."""
    pads = lowering.zero_pads(x)
    return pads[-1] if pads and not any(pads[:-1]) else 0
