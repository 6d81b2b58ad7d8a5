"""The operators that look for the largest or the least, in elements of any type."""

from ml._platform import const
from ml.planner.checks import alike, refuse, require, shaped, typed
from ml.planner.kinds.general import TOP_K
from ml.planner.lowering import Lowering
from ml.planner.ops.general.integers import reduce, reduce_by_step
from ml.planner.ops.reducing import Reduction
from ml.planner.steps import Step
from ml.tflite import INT32
from ml.tflite.shapes import axis_in, same_scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_ARG_MAX_OPTIONS = const(40)  # BuiltinOptions.ArgMaxOptions
_ARG_MIN_OPTIONS = const(57)  # BuiltinOptions.ArgMinOptions


def reduce_max(lowering: Lowering) -> None:
    _extreme(lowering, max)


def reduce_min(lowering: Lowering) -> None:
    _extreme(lowering, min)


reduce_any, reduce_all = reduce_max, reduce_min


def arg_max(lowering: Lowering) -> None:
    _position(lowering, _ARG_MAX_OPTIONS)


def arg_min(lowering: Lowering) -> None:
    _position(lowering, _ARG_MIN_OPTIONS)


def topk_v2(lowering: Lowering) -> None:
    from ml.planner.ops.moving.gathering import by_step

    x, wanted, values, indices = lowering.operands(2, outputs=2)
    depth, count = x.shape[axis_in(x.shape, -1)], lowering.integer(wanted)
    require(0 < count <= depth, "it wants more elements than there are, or none")
    for y in (values, indices):
        shaped(y, x.shape[:-1] + (count,))
    alike(x, values)
    typed(INT32, indices)
    source, rows = lowering.read(x), x.size // depth
    step = Step(
        TOP_K,
        rows,
        y=(lowering.write(indices), 0, 4 * count),
        x=(source, 0, depth * source.itemsize),
        depth=depth,
        count=count,
        dtype=ord(x.dtype),
    )
    lowering.emit(step, x.size * (count // 2 + 1))
    by_step(lowering, source, (rows, depth), 1, 1, indices, rows, lowering.write(values))


def _extreme(lowering: Lowering, function: "Callable[[Sequence[int]], int]") -> None:
    x, _, y = lowering.operands(2)
    require(x.size, "empty tensors are not supported")
    if y.dtype in "bB" and not same_scale(x, y):
        refuse("scale", "its input differs from its output in scale or zero point")
    reduce(lowering, function)


def _position(lowering: Lowering, options: int) -> None:
    reduction = Reduction(lowering, options)
    alike(reduction.x)
    require(reduction.y.dtype in "iq", "its output must be integers")
    reduce_by_step(lowering, reduction)
