"""The shapes that operators give. Our planner and the check for the firmware both ask here.

Each rule raises a ValueError for operands that make no sense.
"""

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Shape, Span
    from ml.tflite import Operator, TensorInfo

_SAME = const(0)  # Padding.SAME
_VALID = const(1)  # Padding.VALID
_BEGIN_MASK = const(0)  # StridedSliceOptions.begin_mask
_END_MASK = const(1)  # StridedSliceOptions.end_mask
_ELLIPSIS_MASK = const(2)  # StridedSliceOptions.ellipsis_mask
_NEW_AXIS_MASK = const(3)  # StridedSliceOptions.new_axis_mask
_SHRINK_MASK = const(4)  # StridedSliceOptions.shrink_axis_mask
_END_IS_OFFSET = const(5)  # StridedSliceOptions.offset
_TO_THE_END = const(-1)  # as a size in SLICE
# Two scales whose bits are this close give no byte a meaning that differs by half a step.
_UNNOTICED = const(1 << 14)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def axis_in(shape: "Shape", axis: int) -> int:
    """An axis that may count from the end, as one that counts from the start."""
    require(-len(shape) <= axis < len(shape), "an axis is out of range")
    return axis % len(shape)


def window_places(length: int, span: int, stride: int, padding: int) -> int:
    """How many places a window takes along one axis."""
    require(padding in (_SAME, _VALID), "its padding is neither SAME nor VALID")
    return (length - (span if padding == _VALID else 1)) // stride + 1


def aligned(a: "Shape", b: "Shape") -> "tuple[Shape, Shape]":
    """Two shapes at the same rank, as broadcasting sees them."""
    return (1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b


def broadcast(a: "Shape", b: "Shape") -> "list[int]":
    shape = []
    for m, n in zip(*aligned(a, b)):
        require(m == n or 1 in (m, n), "its inputs' shapes do not broadcast")
        shape.append(n if m == 1 else m)
    return shape


def padded(shape: "Shape", pads: "Sequence[int]") -> "list[int]":
    """`pads` has two numbers for each axis: before and after."""
    well_formed = len(pads) == 2 * len(shape) and all(pad >= 0 for pad in pads)
    require(well_formed, "its paddings are malformed")
    return [pads[2 * axis] + length + pads[2 * axis + 1] for axis, length in enumerate(shape)]


def permutation(shape: "Shape", order: "Sequence[int]") -> "list[int]":
    """The axes of a TRANSPOSE, counted from the start."""
    axes = [axis_in(shape, axis) for axis in order]
    require(sorted(axes) == list(range(len(shape))), "its axes are not a permutation")
    return axes


def check_part(part: "Shape", whole: "Shape", axis: int) -> None:
    """A part of a join or a split differs from the whole only along the axis."""
    others_match = part[:axis] == whole[:axis] and part[axis + 1 :] == whole[axis + 1 :]
    if len(part) != len(whole) or not others_match:
        raise ValueError("%s is no part of %s" % (part, whole))


def same_scale(a: "TensorInfo", b: "TensorInfo") -> bool:
    """Whether a byte that is copied from one to the other keeps its meaning."""
    return a.zero_point == b.zero_point and abs(a.scale_bits - b.scale_bits) < _UNNOTICED


def sliced(shape: "Shape", begins: "Sequence[int]", sizes: "Sequence[int]") -> "list[Span]":
    """What a SLICE takes of each axis."""
    require(len(begins) == len(sizes) == len(shape), "it needs a bound for each axis")
    spans = []
    for length, begin, size in zip(shape, begins, sizes):
        if size == _TO_THE_END:
            size = length - begin
        require(begin >= 0 and 0 <= size <= length - begin, "it reaches outside its input")
        spans.append((begin, size, 1))
    return spans


def strided(
    operator: "Operator",
    shape: "Shape",
    begins: "Sequence[int]",
    ends: "Sequence[int]",
    strides: "Sequence[int]",
) -> "tuple[list[Span], list[int]]":
    """What a STRIDED_SLICE takes of each axis, and its result's shape."""
    ellipsis, new_axes = operator.option(_ELLIPSIS_MASK, "i"), operator.option(_NEW_AXIS_MASK, "i")
    bits = [1 << position for position in range(len(strides))]
    skipped = len(shape) - len([bit for bit in bits if not (ellipsis | new_axes) & bit])
    fits = len(begins) == len(ends) == len(strides) and skipped >= 0
    require(fits, "it needs a bound for each axis")
    require(not ellipsis & (ellipsis - 1), "it has more than one ellipsis")
    spans: list[Span] = []
    result: list[int] = []
    for bit, begin, end, stride in zip(bits, begins, ends, strides):
        if ellipsis & bit:
            whole = shape[len(spans) : len(spans) + skipped]
            spans += [(0, length, 1) for length in whole]
            result += whole
            continue
        if new_axes & bit:
            result.append(1)
            continue
        require(stride, "a stride is 0")
        length = shape[len(spans)]
        start, stop = (0, length) if stride > 0 else (length - 1, -1)
        if not operator.option(_BEGIN_MASK, "i") & bit:
            start = _clamped(begin, length, stride)
        if operator.option(_SHRINK_MASK, "i") & bit:
            require(0 <= start < length, "it reaches outside its input")
            spans.append((start, 1, 1))
            continue
        if not operator.option(_END_MASK, "i") & bit:
            origin = start if operator.option(_END_IS_OFFSET, "B") else 0
            stop = _clamped(origin + end, length, stride)
        count = max(-((start - stop) // stride), 0)
        spans.append((start, count, stride))
        result.append(count)
    untouched = list(shape[len(spans) :])
    return spans + [(0, length, 1) for length in untouched], result + untouched


def _clamped(index: int, length: int, stride: int) -> int:
    """An index that may count from the end, kept to where a walk can start or stop."""
    low, high = (0, length) if stride > 0 else (-1, length - 1)
    return min(max(index + length if index < 0 else index, low), high)
