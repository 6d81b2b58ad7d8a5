"""Element-wise work: broadcasting, and tables for whatever depends on one byte alone.

Any number of such operators in a row become one table. The kernels that would have run over
the tensor fill it, by running over the 256 possible bytes while the model loads.
"""

from ml.engine import PROGRAM, SPARE
from ml.planner.lowering import Lowering, require, shaped
from ml.planner.steps import LOOKUP, Buffer, Step
from ml.planner.walk import walk, walking_step, whole
from ml.tensor import dense_strides
from ml.tflite import TensorInfo


class LookedUp:
    """A deferred tensor: each byte of `source`, looked up in `table`."""

    pads = zeros = None

    def __init__(self, operator: int, source: Buffer, table: Buffer) -> None:
        self.operator = operator
        self.source = source
        self.table = table

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        self.table.memory = PROGRAM
        table = self.table, 0, (0,) * len(y.shape)
        views = [whole(lowering.write(y), y.shape), whole(self.source, y.shape), table]
        walk(lowering, LOOKUP, y.shape, views).in_place = 1


def unary(lowering: Lowering, kind: int, x: TensorInfo, y: TensorInfo, parameters: tuple) -> Step:
    """The step that fills the table for y = f(x)."""
    shaped(y, x.shape)
    source = lowering.origin(x) or lowering.read(x)
    operands = [(_defer(lowering, y, source), 0, 0), (_table(lowering, x), 0, 0)]
    lowering.setup.append(Step(kind, operands, parameters))
    return lowering.setup[-1]


def binary(lowering: Lowering, kind: int, tensors: list, parameters: tuple = ()) -> Step:
    """The step for y = f(a, b), or for its table. `tensors` are a, b and y."""
    a, b, y = tensors
    shape = y.shape
    rank = max(len(a.shape), len(b.shape))
    shapes = [(1,) * (rank - len(x.shape)) + x.shape for x in (a, b)]
    for pair in zip(*shapes):
        require(min(pair) in (1, max(pair)), "its inputs' shapes do not broadcast")
    shaped(y, [max(pair) for pair in zip(*shapes)])

    varying = [x for x in (a, b) if not (x.data_at and x.size == 1)]
    sources = [x.size == y.size and lowering.origin(x) for x in varying]
    if sources and sources[0] and sources[0] is sources[-1]:
        views: list = [
            whole(_table(lowering, x), (256,))
            if x in varying
            else (lowering.table(1, x.data_at, SPARE), 0, (0,))
            for x in (a, b)
        ]
        views.insert(0, whole(_defer(lowering, y, sources[0]), (256,)))
        lowering.setup.append(walking_step(kind, (256,), views, parameters))
        return lowering.setup[-1]

    views = [whole(lowering.write(y), shape)]
    for x, lengths in zip((a, b), shapes):
        strides = [s if n > 1 else 0 for n, s in zip(lengths, dense_strides(lengths, 1))]
        views.append((lowering.read(x), 0, strides))
    step = walk(lowering, kind, shape, views, parameters)
    step.in_place = 2
    return step


def _table(lowering: Lowering, x: TensorInfo) -> Buffer:
    if x in lowering.deferred:
        return lowering.deferred[x].table
    lowering.ramp = lowering.ramp or lowering.table(256, 0, SPARE)
    return lowering.ramp


def _defer(lowering: Lowering, y: TensorInfo, source: Buffer) -> Buffer:
    table = lowering.table(256, 0, SPARE)
    lowering.deferred[y] = LookedUp(lowering.index, source, table)
    return table
