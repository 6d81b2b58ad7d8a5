"""RESHAPE and its kin, PAD and CONCATENATION. Like the reference, they never rescale."""

from ml._platform import const
from ml.planner.checks import axis_of, require, shaped, typed
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer
from ml.planner.walk import copy, fill, full_view
from ml.tflite import INT8, INT32, TensorInfo

_CONCATENATION_OPTIONS = const(10)  # BuiltinOptions.ConcatenationOptions
_AXIS = const(0)  # ConcatenationOptions.axis
_ACTIVATION = const(1)  # ConcatenationOptions.fused_activation_function

# Two scales whose bits are this close give no byte a meaning that differs by half a step.
_UNNOTICED = const(1 << 14)


def reshape(lowering: Lowering) -> None:
    """The output's own shape is the one that counts, so the two share their bytes."""
    x, _, y = lowering.operands(1, 1)
    require(x.type == y.type and x.size == y.size, "its output differs in type or size")
    if x in lowering.folded:
        lowering.folded[y] = lowering.folded[x]
    else:
        require(x.dtype != "?", "its type is not supported")
        lowering.alias(y, x)


squeeze = expand_dims = reshape


class Padded:
    """A deferred tensor: `source`, of `shape`, with `pads` before and after along each axis."""

    zeros = False  # whether `value` stands for 0

    def __init__(
        self,
        operator: int,
        source: Buffer,
        shape: "tuple[int, ...]",
        pads: "tuple[int, ...]",
        value: int,
    ) -> None:
        self.operator = operator
        self.source = source
        self.shape = shape
        self.pads = pads
        self.value = value

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        out, _, strides = view = full_view(lowering.write(y), y.shape)
        fill(lowering, y.shape, view, self.value)
        offset = sum([self.pads[2 * axis] * strides[axis] for axis in range(len(strides))])
        copy(lowering, self.shape, (out, offset, strides), full_view(self.source, self.shape))


def pad(lowering: Lowering) -> None:
    x, paddings, constant, y = lowering.operands(2, 1)
    typed(INT8, x, y)
    pads, rank = lowering.integers(paddings), len(x.shape)
    require(rank and len(pads) == 2 * rank and min(pads) >= 0, "its paddings are malformed")
    shaped(y, [pads[2 * axis] + x.shape[axis] + pads[2 * axis + 1] for axis in range(rank)])
    value = y.zero_point
    if constant:
        typed(INT8, constant)
        require(constant.size == 1, "it needs one value to pad with")
        value = lowering.graph.values(constant)[0]
    require(-128 <= value <= 127, "a zero point is out of range")
    padded = lowering.deferred[y] = Padded(lowering.index, lowering.read(x), x.shape, pads, value)
    padded.zeros = value == y.zero_point


padv2 = pad


def concatenation(lowering: Lowering) -> None:
    parts = lowering.operands(len(lowering.operator.inputs) or 1, options=_CONCATENATION_OPTIONS)
    y = parts.pop()
    if y.type == INT32:
        from ml.planner.ops.shapes import join

        return join(lowering, parts, y)
    typed(INT8, y, *parts)
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    axis = axis_of(y, lowering.option(_AXIS))
    for x in parts:
        require(len(x.shape) == len(y.shape), "its tensors differ in rank")
        shaped(x, y.shape[:axis] + (x.shape[axis],) + y.shape[axis + 1 :])
        alike = x.zero_point == y.zero_point and abs(x.scale_bits - y.scale_bits) < _UNNOTICED
        require(alike, "its inputs differ from its output in scale or zero point")
    require(sum([x.size for x in parts]) == y.size, "its inputs do not fill its output")
    sources = [lowering.read(x) for x in parts]
    out, offset, strides = full_view(lowering.write(y), y.shape)
    for x, source in zip(parts, sources):
        copy(lowering, x.shape, (out, offset, strides), full_view(source, x.shape))
        offset += x.shape[axis] * strides[axis]
