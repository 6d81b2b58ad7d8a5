"""Steps that walk over their operands by strides: copies, and work element by element."""

from ml.planner.lowering import Lowering, require
from ml.planner.steps import Buffer, Step
from ml.tensor import count, dense_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def whole(buffer: Buffer, shape: tuple) -> tuple:
    """The view of all of a buffer. A view is (buffer, offset, strides)."""
    return buffer, 0, dense_strides(shape, 1)


def rows_of(shape: "Any") -> int:
    """An image has rows. Any other tensor is one row."""
    return shape[1] if len(shape) == 4 and shape[0] == 1 else 1


def walk(lowering: Lowering, kind: int, shape: "Any", views: list, parameters: tuple = ()) -> Step:
    """Emit a step over every position of `shape`. The first view is the output."""
    return lowering.emit(walking_step(kind, shape, views, parameters), count(shape))


def walking_step(kind: int, shape: "Any", views: list, parameters: tuple) -> Step:
    rows = rows_of(shape)
    for buffer, offset, strides in views:
        require(_inside(shape, strides, offset, buffer.nbytes), "it reaches outside a tensor")
        pitch = rows > 1 and strides[1]
        if pitch and not (
            pitch * rows == buffer.nbytes and _inside(shape[2:], strides[2:], offset, pitch)
        ):
            rows = 1

    # An axis that carries on where the next one ends joins it, which makes for longer runs.
    axes: list = []
    for axis in range(len(shape) - 1, 1 if rows > 1 else -1, -1):
        if shape[axis] > 1:
            strides = [view[2][axis] for view in views] + [0] * (3 - len(views))
            if axes and strides == [stride * axes[-4] for stride in axes[-3:]]:
                axes[-4] *= shape[axis]
            else:
                axes += [shape[axis]] + strides
    axes = axes or [1, 1, 0, 0]

    operands = [(view[0], view[1], view[2][1] if rows > 1 else 0) for view in views]
    step = Step(kind, operands, (len(axes) // 4,) + tuple(axes) + parameters, rows)
    step.row_wise = rows > 1
    return step


def _inside(shape: "Any", strides: "Any", offset: int, nbytes: int) -> bool:
    low = high = offset
    for length, stride in zip(shape, strides):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return 0 <= low and high < nbytes
