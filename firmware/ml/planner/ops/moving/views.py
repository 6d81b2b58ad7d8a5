"""TILE, BROADCAST_TO and their kin, whose result is a view of their input until it is read.

A view is a list of runs, each a (length, stride), with the outermost first. It gives the elements
in order and has no shape, so it passes through a RESHAPE. A view of a view is again one. Keras
upsamples with two TILEs and four reshapes, and all of those become a single copy.
"""

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.kinds.engine import FILL, Axis
from ml.planner.lowering import Lowering
from ml.planner.ops.layout import zero_of
from ml.planner.steps import Buffer, Step
from ml.planner.walk import copy, full_view
from ml.tensor import dense_strides
from ml.tflite import TensorInfo
from ml.tflite.shapes import aligned, axis_in, broadcast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Runs = list[tuple[int, int]]

_MOST_RUNS = const(5)  # of a view that waits, since each later one adds to them


class Viewed:
    """A deferred tensor: the elements that `runs` go over in `buffer`, from `offset` on."""

    source = pads = zeros = None

    def __init__(self, operator: int, buffer: Buffer, offset: int, runs: "Runs") -> None:
        self.operator = operator
        self.buffer = buffer
        self.offset = offset
        self.runs = runs

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        shape = [length for length, _ in self.runs]
        view = self.buffer, self.offset, [stride for _, stride in self.runs]
        copy(lowering, shape, full_view(lowering.write(y, self.buffer), shape), view)


class Axes:
    """A tensor as `shape`, with the runs of each axis, for an operator to rearrange."""

    def __init__(self, lowering: Lowering, x: TensorInfo, shape: "Sequence[int]") -> None:
        alike(x)
        self._lowering, self._x = lowering, x
        viewed = lowering.deferred.get(x)
        runs = _grouped(viewed.runs, shape) if isinstance(viewed, Viewed) else None
        if viewed and runs:
            self.buffer, self.offset, self.runs = viewed.buffer, viewed.offset, runs
        else:
            self.buffer, self.offset = lowering.read(x), 0
            strides = dense_strides(shape, self.buffer.itemsize)
            self.runs = [[run] for run in zip(shape, strides)]

    def give(self, y: TensorInfo, order: "Sequence[int] | None" = None) -> None:
        """Let `y`, whose shape is settled, be these axes in this order."""
        lowering = self._lowering
        alike(self._x, y)
        axes = [self.runs[axis] for axis in order] if order else self.runs
        runs = [run for axis in axes for run in axis if run[0] > 1]
        viewed = Viewed(lowering.index, self.buffer, self.offset, runs)
        # Known integers may be wanted as a shape, so they cannot wait.
        if lowering.knows(self._x) or len(runs) > _MOST_RUNS:
            viewed.make(lowering, y)
        else:
            lowering.deferred[y] = viewed


def tile(lowering: Lowering) -> None:
    x, multiples, y = lowering.operands(2)
    times = lowering.integers(multiples)
    require(len(times) == len(x.shape), "it needs a multiple for each axis")
    shaped(y, [count * length for count, length in zip(times, x.shape)])
    _repeat(lowering, x, x.shape, times, y)


def broadcast_to(lowering: Lowering) -> None:
    x, lengths, y = lowering.operands(2)
    shaped(y, lowering.integers(lengths))
    spread(lowering, x, x.shape, y)


def fill(lowering: Lowering) -> None:
    lengths, value, y = lowering.operands(2)
    shaped(y, lowering.integers(lengths))
    require(value.size == 1, "it needs one value to fill with")
    spread(lowering, value, (), y)


def zeros_like(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    shaped(y, x.shape)
    alike(x, y)
    # Only a byte can have a zero point, so bytes serve for every type.
    fields = {"value": zero_of(y) & 0xFF, "itemsize": 1, "axes": [Axis(y.nbytes, 1, 0, 0)]}
    lowering.emit(Step(FILL, 1, y=lowering.write(y), rank=1, **fields), y.size)


def reverse_v2(lowering: Lowering) -> None:
    x, listed, y = lowering.operands(2)
    shaped(y, x.shape)
    axes = Axes(lowering, x, x.shape)
    for axis in {axis_in(x.shape, each) for each in lowering.integers(listed)}:
        axes.offset += sum([(length - 1) * stride for length, stride in axes.runs[axis]])
        axes.runs[axis] = [(length, -stride) for length, stride in axes.runs[axis]]
    axes.give(y)


def spread(lowering: Lowering, x: TensorInfo, shape: "tuple[int, ...]", y: TensorInfo) -> None:
    """Broadcast `x`, taken to be of `shape`, to the shape of `y`."""
    require(tuple(broadcast(shape, y.shape)) == y.shape, "its input does not fit its output")
    shape = aligned(shape, y.shape)[0]
    _repeat(lowering, x, shape, [m if n == 1 else 1 for n, m in zip(shape, y.shape)], y)


def _repeat(
    lowering: Lowering,
    x: TensorInfo,
    shape: "Sequence[int]",
    times: "Sequence[int]",
    y: TensorInfo,
) -> None:
    axes = Axes(lowering, x, shape)
    for runs, count in zip(axes.runs, times):
        runs.insert(0, (count, 0))
    axes.give(y)


def _grouped(runs: "Runs", shape: "Sequence[int]") -> "list[Runs] | None":
    """The runs of each axis of a shape, or None if a run cannot be cut where an axis ends."""
    waiting, axes = list(runs), []
    for length in shape:
        axis = []
        while length > 1:
            count, stride = waiting.pop(0)
            if count > length and not count % length:
                waiting.insert(0, (count // length, stride))
                count, stride = length, stride * (count // length)
            if length % count:
                return None
            axis.append((count, stride))
            length //= count
        axes.append(axis)
    return axes
