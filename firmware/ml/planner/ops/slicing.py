"""SLICE, STRIDED_SLICE, SPLIT and TRANSPOSE: each is a copy from another view of its input."""

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.walk import copy, full_view
from ml.tflite import TensorInfo, shapes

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
    begins, ends, strides = [lowering.integers(tensor) for tensor in bounds]
    spans, shape = shapes.strided(lowering.operator, x.shape, begins, ends, strides)
    shaped(y, shape)
    _take(lowering, x, spans, y)


def split(lowering: Lowering) -> None:
    pieces = len(lowering.operator.outputs)
    tensors = lowering.operands(2, options=_SPLIT_OPTIONS, outputs=pieces or 1)
    x = tensors[1]
    axis = shapes.axis_in(x.shape, lowering.integer(tensors[0]))
    size, rest = divmod(x.shape[axis], pieces)
    require(not rest, "its input does not split evenly")
    for index, y in enumerate(tensors[2:]):
        shaped(y, x.shape[:axis] + (size,) + x.shape[axis + 1 :])
        take_along(lowering, x, axis, (index * size, size, 1), y)


def transpose(lowering: Lowering) -> None:
    x, order, y = lowering.operands(2)
    alike(x, y)
    axes = shapes.permutation(x.shape, lowering.integers(order))
    shaped(y, [x.shape[axis] for axis in axes])
    source, _, strides = full_view(lowering.read(x), x.shape)
    view = source, 0, [strides[axis] for axis in axes]
    copy(lowering, y.shape, full_view(lowering.write(y, source), y.shape), view)


def take_along(lowering: Lowering, x: TensorInfo, axis: int, span: "Span", y: TensorInfo) -> None:
    spans = [(0, length, 1) for length in x.shape]
    spans[axis] = span
    _take(lowering, x, spans, y)


def _take(lowering: Lowering, x: TensorInfo, spans: "list[Span]", y: TensorInfo) -> None:
    if not y.size:
        return  # only a join or a list of axes can read it
    alike(x, y)
    shape = [count for _, count, _ in spans]
    source, offset, dense = full_view(lowering.read(x), x.shape)
    strides = []
    for (start, _, stride), size in zip(spans, dense):
        offset += start * size
        strides.append(stride * size)
    copy(lowering, shape, full_view(lowering.write(y, source), shape), (source, offset, strides))
