"""SLICE, STRIDED_SLICE, SPLIT and TRANSPOSE: each is a copy from another view of its input."""

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.walk import copy, full_view
from ml.tflite import INT32, TensorInfo, shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Span

_SPLIT_OPTIONS = const(35)  # BuiltinOptions.SplitOptions
_STRIDED_OPTIONS = const(32)  # BuiltinOptions.StridedSliceOptions


def slice(lowering: Lowering) -> None:
    x, begins, sizes, y = lowering.operands(3)
    spans = shapes.sliced(x.shape, lowering.integers(begins), lowering.integers(sizes))
    shaped(y, [count for _, count, _ in spans])
    _take(lowering, x, spans, y)


def strided_slice(lowering: Lowering) -> None:
    x, *bounds, y = lowering.operands(4, options=_STRIDED_OPTIONS)
    require(not shapes.moves_axes(lowering.operator), "an ellipsis or a new axis is not supported")
    begins, ends, strides = [lowering.integers(tensor) for tensor in bounds]
    require(len(begins) == len(x.shape), "it needs a bound for each axis")
    spans, shape = shapes.strided(lowering.operator, x.shape, begins, ends, strides)
    shaped(y, shape)
    _take(lowering, x, spans, y)


def split(lowering: Lowering) -> None:
    pieces = len(lowering.operator.outputs)
    tensors = lowering.operands(2, options=_SPLIT_OPTIONS, outputs=pieces or 1)
    axes, x = lowering.integers(tensors[0]), tensors[1]
    require(len(axes) == 1, "it needs one axis")
    axis = shapes.axis_in(x.shape, axes[0])
    size, rest = divmod(x.shape[axis], pieces)
    require(not rest, "its input does not split evenly")
    spans = [(0, length, 1) for length in x.shape]
    for index, y in enumerate(tensors[2:]):
        spans[axis] = index * size, size, 1
        shaped(y, [count for _, count, _ in spans])
        _take(lowering, x, spans, y)


def transpose(lowering: Lowering) -> None:
    x, order, y = lowering.operands(2)
    alike(x, y)
    axes = shapes.permutation(x.shape, lowering.integers(order))
    shaped(y, [x.shape[axis] for axis in axes])
    source, _, strides = full_view(lowering.read(x), x.shape)
    view = source, 0, [strides[axis] for axis in axes]
    copy(lowering, y.shape, full_view(lowering.write(y), y.shape), view)


def _take(lowering: Lowering, x: TensorInfo, spans: "list[Span]", y: TensorInfo) -> None:
    shape = tuple([count for _, count, _ in spans])
    if y.type == INT32 and y.size and len(spans) == 1:
        values, (start, count, stride) = lowering.integers(x), spans[0]
        lowering.folded[y] = tuple([values[start + i * stride] for i in range(count)])
        return
    alike(x, y)
    source, offset, dense = full_view(lowering.read(x), x.shape)
    strides = []
    for (start, _, stride), size in zip(spans, dense):
        offset += start * size
        strides.append(stride * size)
    copy(lowering, shape, full_view(lowering.write(y), shape), (source, offset, strides))
