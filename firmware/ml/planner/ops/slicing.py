"""SLICE, STRIDED_SLICE, SPLIT and TRANSPOSE: each is a copy from another view of its input."""

from ml._platform import const
from ml.planner.checks import axis_of, require, shaped, typed
from ml.planner.lowering import Lowering
from ml.planner.walk import copy, full_view
from ml.tflite import INT8, INT32, TensorInfo

_SPLIT_OPTIONS = const(35)  # BuiltinOptions.SplitOptions
_STRIDED_OPTIONS = const(32)  # BuiltinOptions.StridedSliceOptions
_BEGIN_MASK = const(0)  # StridedSliceOptions.begin_mask
_END_MASK = const(1)  # StridedSliceOptions.end_mask
_ELLIPSIS_MASK = const(2)  # StridedSliceOptions.ellipsis_mask
_NEW_AXIS_MASK = const(3)  # StridedSliceOptions.new_axis_mask
_SHRINK_MASK = const(4)  # StridedSliceOptions.shrink_axis_mask
_END_IS_LENGTH = const(5)  # StridedSliceOptions.offset


def slice(lowering: Lowering) -> None:
    x, begins, sizes, y = lowering.operands(3)
    ranges = []
    for length, begin, size in _per_axis(lowering, x, begins, sizes):
        size = length - begin if size == -1 else size
        require(begin >= 0 and 0 < size <= length - begin, "it reaches outside its input")
        ranges.append((begin, size, 1))
    shaped(y, [each[1] for each in ranges])
    _take(lowering, x, ranges, y)


def strided_slice(lowering: Lowering) -> None:
    x, begins, ends, strides, y = lowering.operands(4, options=_STRIDED_OPTIONS)
    no_begin, no_end = lowering.option(_BEGIN_MASK), lowering.option(_END_MASK)
    shrunk = lowering.option(_SHRINK_MASK)
    adds_axes = lowering.option(_ELLIPSIS_MASK) or lowering.option(_NEW_AXIS_MASK)
    require(not adds_axes, "an ellipsis or a new axis is not supported")
    ranges, shape = [], []
    for axis, each in enumerate(_per_axis(lowering, x, begins, ends, strides)):
        length, begin, end, stride = each
        require(stride, "a stride is 0")
        first, beyond = (0, length) if stride > 0 else (length - 1, -1)
        start = first if no_begin >> axis & 1 else _clamped(begin, length, stride)
        if shrunk >> axis & 1:
            require(0 <= start < length, "it reaches outside its input")
            ranges.append((start, 1, 1))
            continue
        if lowering.option(_END_IS_LENGTH, "B"):
            end += start
        stop = beyond if no_end >> axis & 1 else _clamped(end, length, stride)
        shape.append(max(-((start - stop) // stride), 0))
        ranges.append((start, shape[-1], stride))
    shaped(y, shape)
    _take(lowering, x, ranges, y)


def split(lowering: Lowering) -> None:
    pieces = len(lowering.operator.outputs)
    tensors = lowering.operands(2, options=_SPLIT_OPTIONS, outputs=pieces or 1)
    axes, x = lowering.integers(tensors[0]), tensors[1]
    require(len(axes) == 1, "it needs one axis")
    axis = axis_of(x, axes[0])
    size, rest = divmod(x.shape[axis], pieces)
    require(not rest, "its input does not split evenly")
    ranges = [(0, length, 1) for length in x.shape]
    for index, y in enumerate(tensors[2:]):
        ranges[axis] = index * size, size, 1
        shaped(y, [each[1] for each in ranges])
        _take(lowering, x, ranges, y)


def transpose(lowering: Lowering) -> None:
    x, order, y = lowering.operands(2)
    typed(INT8, x, y)
    axes = [axis_of(x, axis) for axis in lowering.integers(order)]
    require(sorted(axes) == list(range(len(x.shape))), "its axes are not a permutation")
    shaped(y, [x.shape[axis] for axis in axes])
    source, _, strides = full_view(lowering.read(x), x.shape)
    view = source, 0, [strides[axis] for axis in axes]
    copy(lowering, y.shape, full_view(lowering.write(y), y.shape), view)


def _per_axis(lowering: Lowering, x: TensorInfo, *tensors: TensorInfo) -> zip:
    lists = [lowering.integers(tensor) for tensor in tensors]
    for each in lists:
        require(len(each) == len(x.shape), "it needs a bound for each axis")
    return zip(x.shape, *lists)


def _clamped(index: int, length: int, stride: int) -> int:
    lowest = -1 if stride < 0 else 0
    return min(max(index + length if index < 0 else index, lowest), lowest + length)


def _take(lowering: Lowering, x: TensorInfo, ranges: list, y: TensorInfo) -> None:
    """`ranges` has (start, count, stride) for each axis of `x`."""
    shape = tuple([each[1] for each in ranges])
    if y.type == INT32 and y.size and len(ranges) == 1:
        values, (start, count, stride) = lowering.integers(x), ranges[0]
        lowering.folded[y] = tuple([values[start + i * stride] for i in range(count)])
        return
    typed(INT8, x, y)
    source, offset, dense = full_view(lowering.read(x), x.shape)
    strides = []
    for (start, _, stride), size in zip(ranges, dense):
        offset += start * size
        strides.append(stride * size)
    copy(lowering, shape, full_view(lowering.write(y), shape), (source, offset, strides))
