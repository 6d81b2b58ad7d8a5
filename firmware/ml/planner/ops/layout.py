"""RESHAPE and its kin, PAD, CONCATENATION and PACK. Like the reference, they never rescale."""

from ml._platform import const
from ml.planner.checks import alike, refuse, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer
from ml.planner.walk import copy, fill, full_view
from ml.tflite import TensorInfo, shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Shape

_CONCATENATION_OPTIONS = const(10)  # BuiltinOptions.ConcatenationOptions
_AXIS = const(0)  # ConcatenationOptions.axis
_ACTIVATION = const(1)  # ConcatenationOptions.fused_activation_function
_PACK_OPTIONS = const(59)  # BuiltinOptions.PackOptions
_PACK_AXIS = const(1)  # PackOptions.axis


def reshape(lowering: Lowering) -> None:
    """The two share their bytes."""
    x, given, y = lowering.operands(1, 1)
    # An open length is 1 in the file, so a shape that has the right size is right.
    if y.is_open and (x.size != y.size or not y.shape):
        from ml.planner.ops.moving.reshaping import shape_of

        shaped(y, shape_of(lowering, x, given))
    require(x.type == y.type and x.size == y.size, "its output differs in type or size")
    require(x.dtype != "?", "its type is not supported")
    if hasattr(lowering.deferred.get(x), "runs"):  # a view, which suits any shape
        lowering.deferred[y] = lowering.deferred[x]
    else:
        lowering.alias(y, x)


squeeze = expand_dims = reshape


def with_axis(shape: "Shape", axis: int) -> "Shape":
    axis = shapes.axis_in(shape + (1,), axis)
    return shape[:axis] + (1,) + shape[axis:]


class Padded:
    """A deferred tensor: `source`, of `shape`, with `pads` before and after along each axis."""

    zeros = False  # whether `value` stands for 0

    def __init__(
        self,
        operator: int,
        source: Buffer,
        shape: "tuple[int, ...]",
        pads: "tuple[int, ...]",
        value: "int | Buffer",
    ) -> None:
        self.operator = operator
        self.source = source
        self.shape = shape
        self.pads = pads
        self.value = value

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        out, _, strides = view = full_view(lowering.write(y), y.shape)
        if isinstance(self.value, Buffer):
            copy(lowering, y.shape, view, (self.value, 0, [0] * len(strides)))
        else:
            fill(lowering, y.shape, view, self.value)
        offset = sum([self.pads[2 * axis] * strides[axis] for axis in range(len(strides))])
        copy(lowering, self.shape, (out, offset, strides), full_view(self.source, self.shape))


def pad(lowering: Lowering) -> None:
    x, paddings, constant, y = lowering.operands(2, 1)
    alike(x, y)
    pads = lowering.integers(paddings)
    require(pads, "its paddings are malformed")
    shaped(y, shapes.padded(x.shape, pads))
    require(y.dtype != "q", "its type is not supported")
    zero = zero_of(y)
    value: int | Buffer = zero
    if constant:
        alike(x, constant)
        require(constant.size == 1, "it needs one value to pad with")
        if constant.data_at:  # a float goes as its bits, which a board's own floats may not keep
            layout = "<" + y.dtype.replace("f", "I")
            value = lowering.graph.source.unpack(layout, constant.data_at)[0]
        else:
            value = lowering.read(constant)
    padded = lowering.deferred[y] = Padded(lowering.index, lowering.read(x), x.shape, pads, value)
    padded.zeros = value == zero


padv2 = pad


def zero_of(y: TensorInfo) -> int:
    """The element that stands for 0."""
    low = -128 if y.dtype == "b" else 0
    zero = y.zero_point if y.dtype in "bB" else 0
    require(low <= zero < low + 256, "a zero point is out of range")
    return zero


def concatenation(lowering: Lowering) -> None:
    parts = lowering.operands(len(lowering.operator.inputs) or 1, options=_CONCATENATION_OPTIONS)
    y = parts.pop()
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    for x in parts:
        if y.dtype in "bB" and not shapes.same_scale(x, y):
            refuse("scale", "its inputs differ from its output in scale or zero point")
    parts = [x for x in parts if x.size] or parts
    _join(lowering, parts, [x.shape for x in parts], y, lowering.option(_AXIS))


def pack(lowering: Lowering) -> None:
    parts = lowering.operands(len(lowering.operator.inputs) or 1, options=_PACK_OPTIONS)
    y, axis = parts.pop(), lowering.option(_PACK_AXIS)
    _join(lowering, parts, [with_axis(x.shape, axis) for x in parts], y, axis)


def _join(
    lowering: Lowering, parts: "list[TensorInfo]", sizes: "list[Shape]", y: TensorInfo, axis: int
) -> None:
    """`sizes` are the shapes that the parts have within `y`."""
    first = sizes[0]
    axis = shapes.axis_in(first, axis)
    for shape in sizes:
        shapes.check_part(shape, first, axis)
    shaped(y, first[:axis] + (sum([shape[axis] for shape in sizes]),) + first[axis + 1 :])
    alike(y, *parts)
    # Some converters upsample by joining a tensor to itself along a new axis.
    is_repeated = len(parts) > 1 and parts.count(parts[0]) == len(parts)
    if is_repeated and first[axis] == 1 and not lowering.knows(parts[0]):
        from ml.planner.ops.moving.views import spread

        return spread(lowering, parts[0], first, y)
    sources = [lowering.read(x) for x in parts]
    out, offset, strides = full_view(lowering.write(y, *sources), y.shape)
    for shape, source in zip(sizes, sources):
        copy(lowering, shape, (out, offset, strides), full_view(source, shape))
        offset += shape[axis] * strides[axis]
