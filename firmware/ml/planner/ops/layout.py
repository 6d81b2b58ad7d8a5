"""RESHAPE and its kin, PAD and CONCATENATION. Like the reference, they never rescale."""

from ml._platform import const
from ml.planner.checks import alike, refuse, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer
from ml.planner.walk import copy, fill, full_view
from ml.tflite import FLOAT32, INT32, TensorInfo, shapes

_CONCATENATION_OPTIONS = const(10)  # BuiltinOptions.ConcatenationOptions
_AXIS = const(0)  # ConcatenationOptions.axis
_ACTIVATION = const(1)  # ConcatenationOptions.fused_activation_function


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
    alike(x, y)
    pads = lowering.integers(paddings)
    require(pads, "its paddings are malformed")
    shaped(y, shapes.padded(x.shape, pads))
    zero = value = 0 if y.type == FLOAT32 else y.zero_point
    require(-128 <= zero <= 127, "a zero point is out of range")
    if constant:
        alike(x, constant)
        require(constant.size == 1, "it needs one value to pad with")
        value = lowering.graph.values(constant)[0]
        if y.type == FLOAT32:  # as its bits, which a board's own floats may not keep
            value = lowering.graph.source.unpack("<I", constant.data_at)[0]
    padded = lowering.deferred[y] = Padded(lowering.index, lowering.read(x), x.shape, pads, value)
    padded.zeros = value == zero


padv2 = pad


def concatenation(lowering: Lowering) -> None:
    parts = lowering.operands(len(lowering.operator.inputs) or 1, options=_CONCATENATION_OPTIONS)
    y = parts.pop()
    if y.type == INT32:
        from ml.planner.ops.shapes import join

        return join(lowering, parts, y)
    alike(y, *parts)
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    axis = shapes.axis_in(y.shape, lowering.option(_AXIS))
    for x in parts:
        shapes.check_part(x.shape, y.shape, axis)
        if y.type != FLOAT32 and not shapes.same_scale(x, y):
            refuse("scale", "its inputs differ from its output in scale or zero point")
    require(sum([x.size for x in parts]) == y.size, "its inputs do not fill its output")
    sources = [lowering.read(x) for x in parts]
    out, offset, strides = full_view(lowering.write(y), y.shape)
    for x, source in zip(parts, sources):
        copy(lowering, x.shape, (out, offset, strides), full_view(source, x.shape))
        offset += x.shape[axis] * strides[axis]
