"""Steps that walk over their operands by strides: copies, and work element by element."""

from ml._platform import const
from ml.engine.format import MAX_AXES
from ml.planner.checks import require
from ml.planner.kinds.engine import COPY, FILL, Axis
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.tensor import count, dense_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Shape = Sequence[int]
    View = tuple[Buffer, int, Sequence[int]]  # with an offset and strides, in bytes

_OPERANDS = ("y", "a", "b")
_LONGEST_ROW = const(2048)  # elements
_RUN_COST = const(100)  # of starting on the innermost axis, in int8 products


def full_view(buffer: Buffer, shape: "Shape") -> "View":
    return buffer, 0, dense_strides(tuple(shape), buffer.itemsize)


def rows_of(shape: "Shape") -> int:
    """An image has rows. Any other tensor is one row."""
    return shape[1] if len(shape) == 4 and shape[0] == 1 else 1


def pieces(size: int, length: int) -> int:
    """The rows into which to cut `size` elements that have none, so that their step can pause.

    It divides `length`, that of their outermost axis.
    """
    fewest = min((size - 1) // _LONGEST_ROW + 1, length)
    for rows in range(max(fewest, 1), min(4 * fewest, length) + 1):
        if length % rows == 0:
            return rows
    return 1


def copy(lowering: Lowering, shape: "Shape", y: "View", x: "View") -> None:
    if y[0].known:
        from ml.planner.ops.shapes import copy_now

        copy_now(lowering, shape, y, x)
    else:
        walk(lowering, COPY, shape, [y, x], itemsize=y[0].itemsize)


def copy_of(lowering: Lowering, buffer: Buffer) -> Buffer:
    """The same elements, in the arena."""
    made, shape = Buffer(buffer.nbytes, buffer.dtype), (buffer.nbytes // buffer.itemsize,)
    copy(lowering, shape, full_view(made, shape), full_view(buffer, shape))
    return made


def fill(lowering: Lowering, shape: "Shape", y: "View", bits: int) -> None:
    walk(lowering, FILL, shape, [y], value=bits & 0xFFFFFFFF, itemsize=y[0].itemsize)


def walk(
    lowering: Lowering, kind: Kind, shape: "Shape", views: "list[View]", **fields: object
) -> Step:
    """Emit a step over every position of `shape`. The first view is the output."""
    step = walking_step(kind, shape, views, **fields)
    return lowering.emit(step, step.work)


def walking_step(kind: Kind, shape: "Shape", views: "list[View]", **fields: object) -> Step:
    for buffer, offset, strides in views:
        room = buffer.nbytes - buffer.itemsize
        require(_inside(shape, strides, offset, room), "it reaches outside a tensor")
    rows = rows_of(shape)
    if rows > 1 and not all(_keeps_to_rows(shape, view) for view in views):
        rows = 1
    axes = _axes(shape, views, 2 if rows > 1 else 0)
    require(len(axes) <= MAX_AXES, "it has too many axes")
    is_image = rows > 1
    if is_image:
        pitches = [strides[1] for _, _, strides in views]
    else:
        rows, pitches = _cut(axes, views, count(shape))
    for name, (buffer, offset, _), pitch in zip(_OPERANDS, views, pitches):
        fields[name] = buffer, offset, pitch
    step = Step(kind, rows, rank=len(axes), axes=axes, **fields)
    step.row_wise = is_image
    step.work = count(shape) + count(shape) // max(axes[0].length, 1) * _RUN_COST // kind.effort
    return step


def _cut(axes: "list[Axis]", views: "list[View]", size: int) -> "tuple[int, list[int]]":
    """Make rows of the outermost axis, if it can be done. Returns their count and pitches."""
    outer = axes[-1]
    rows = pieces(size, outer.length)
    length = outer.length // rows
    pitches = [length * stride for stride in (outer.y, outer.a, outer.b)]
    # A buffer with too few bytes for all its rows would be taken for a ring.
    if rows == 1 or not all(0 <= rows * p <= view[0].nbytes for p, view in zip(pitches, views)):
        return 1, [0] * len(views)
    axes[-1] = Axis(length, outer.y, outer.a, outer.b)
    return rows, pitches


def _axes(shape: "Shape", views: "list[View]", outermost: int) -> "list[Axis]":
    """Innermost first. One that carries on where the last ends joins it, for longer runs."""
    axes: list[Axis] = []
    unused = [0] * (len(_OPERANDS) - len(views))
    for axis in range(len(shape) - 1, outermost - 1, -1):
        length, strides = shape[axis], [view[2][axis] for view in views] + unused
        if length == 1:
            continue
        inner = axes[-1] if axes else None
        if inner and strides == [inner.length * each for each in (inner.y, inner.a, inner.b)]:
            axes[-1] = Axis(inner.length * length, inner.y, inner.a, inner.b)
        else:
            axes.append(Axis(length, *strides))
    return axes or [Axis(1, views[0][0].itemsize, 0, 0)]


def _keeps_to_rows(shape: "Shape", view: "View") -> bool:
    """Whether each row of the walk stays in that row of the buffer, or all share the same."""
    buffer, offset, strides = view
    pitch = strides[1]
    return not pitch or (
        pitch * shape[1] == buffer.nbytes
        and _inside(shape[2:], strides[2:], offset, pitch - buffer.itemsize)
    )


def _inside(shape: "Shape", strides: "Sequence[int]", offset: int, last: int) -> bool:
    low = high = offset
    for length, stride in zip(shape, strides):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return 0 <= low and high <= last
