"""Element-wise work: broadcasting, and tables for whatever depends on one byte alone.

Any number of such operators in a row become one table. The kernels that would have run over
the tensor fill it, by running over the 256 possible bytes while the model loads.
"""

from ml.engine.format import PROGRAM, SPARE
from ml.planner.checks import shaped
from ml.planner.kinds.engine import LOOK_UP
from ml.planner.lowering import TABLE_BYTES, Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.planner.walk import full_view, walk, walking_step
from ml.tensor import dense_strides
from ml.tflite import TensorInfo
from ml.tflite.shapes import aligned, broadcast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.planner.walk import View

_TABLE_SHAPE = (TABLE_BYTES,)


class LookedUp:
    """A deferred tensor: each byte of `source`, looked up in `table`."""

    pads = zeros = None

    def __init__(self, operator: int, source: Buffer, table: Buffer) -> None:
        self.operator = operator
        self.source = source
        self.table = table

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        self.table.memory = PROGRAM
        views = [full_view(lowering.write(y), y.shape), full_view(self.source, y.shape)]
        walk(lowering, LOOK_UP, y.shape, views, table=self.table).in_place = 1


def unary(lowering: Lowering, kind: Kind, x: TensorInfo, y: TensorInfo, **fields: object) -> None:
    """Make y = f(x) a table, which a step of this kind fills."""
    shaped(y, x.shape)
    source = lowering.origin(x) or lowering.read(x)
    earlier = _table(lowering, x)
    lowering.setup.append(Step(kind, 1, y=_defer(lowering, y, source), x=earlier, **fields))


def binary(lowering: Lowering, kind: Kind, tensors: "list[TensorInfo]", **fields: object) -> None:
    """The step for y = f(a, b), or for its table. `tensors` are a, b and y."""
    a, b, y = tensors
    varying = [x for x in (a, b) if not (x.data_at and x.size == 1)]
    sources = [lowering.origin(x) if x.size == y.size else None for x in varying]
    views: list[View]
    if sources and sources[0] and sources[0] is sources[-1]:
        shaped(y, broadcast(a.shape, b.shape))
        views = [
            full_view(_table(lowering, x), _TABLE_SHAPE)
            if x in varying
            else (lowering.table(x.nbytes, x.data_at, SPARE), 0, (0,))
            for x in (a, b)
        ]
        views.insert(0, full_view(_defer(lowering, y, sources[0]), _TABLE_SHAPE))
        lowering.setup.append(walking_step(kind, _TABLE_SHAPE, views, **fields))
        return

    pairwise(lowering, kind, tensors, [lowering.read(a), lowering.read(b)], **fields)


def pairwise(
    lowering: Lowering,
    kind: Kind,
    tensors: "list[TensorInfo]",
    buffers: "list[Buffer]",
    **fields: object,
) -> None:
    """The step for y = f(a, b) of any type, with broadcasting. `buffers` hold a and b."""
    a, b, y = tensors
    shaped(y, broadcast(a.shape, b.shape))
    out = lowering.write(y)
    views = [full_view(out, y.shape)]
    views += [spread_view(buffer, x.shape, y) for buffer, x in zip(buffers, (a, b))]
    step = walk(lowering, kind, y.shape, views, **fields)
    if buffers[0].itemsize <= out.itemsize:
        step.in_place = 2


def spread_view(buffer: Buffer, shape: "tuple[int, ...]", y: TensorInfo) -> "View":
    """A buffer of `shape`, as it broadcasts to `y`."""
    lengths = aligned(shape, y.shape)[0]
    dense = dense_strides(lengths, buffer.itemsize)
    return buffer, 0, [step if n > 1 else 0 for n, step in zip(lengths, dense)]


def _table(lowering: Lowering, x: TensorInfo) -> Buffer:
    return lowering.deferred[x].table if x in lowering.deferred else lowering.ramp()


def _defer(lowering: Lowering, y: TensorInfo, source: Buffer) -> Buffer:
    table = lowering.table(TABLE_BYTES, 0, SPARE)
    lowering.deferred[y] = LookedUp(lowering.index, source, table)
    return table
