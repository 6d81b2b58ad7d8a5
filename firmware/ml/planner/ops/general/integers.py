"""Arithmetic on int32 and int64, and logic. What is known at load is worked out then."""

import builtins

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.elementwise import pairwise
from ml.planner.kinds.general import CALCULATE, COUNT, REDUCE
from ml.planner.lowering import MAX_KNOWN, Lowering
from ml.planner.ops.reducing import Reduction
from ml.planner.ops.shapes import fold, offsets
from ml.planner.steps import Step
from ml.tensor import count, dense_strides
from ml.tflite import BOOL, TensorInfo
from ml.tflite.shapes import aligned, broadcast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_ACTIVATION = const(0)  # AddOptions.fused_activation_function


def add(lowering: Lowering) -> None:
    _arithmetic(lowering, lambda a, b: a + b)


def sub(lowering: Lowering) -> None:
    _arithmetic(lowering, lambda a, b: a - b)


def mul(lowering: Lowering) -> None:
    _arithmetic(lowering, lambda a, b: a * b)


def div(lowering: Lowering) -> None:
    _arithmetic(lowering, lambda a, b: b and (a // b if a * b >= 0 else -(-a // b)))


def floor_div(lowering: Lowering) -> None:
    _calculate(lowering, 2, lambda a, b: b and a // b)


def floor_mod(lowering: Lowering) -> None:
    _calculate(lowering, 2, lambda a, b: b and a % b)


def maximum(lowering: Lowering) -> None:
    _calculate(lowering, 2, max)


def minimum(lowering: Lowering) -> None:
    _calculate(lowering, 2, min)


def abs(lowering: Lowering) -> None:
    _calculate(lowering, 1, lambda a, _: max(a, -a))


def neg(lowering: Lowering) -> None:
    _calculate(lowering, 1, lambda a, _: -a)


def sign(lowering: Lowering) -> None:
    _calculate(lowering, 1, lambda a, _: min(max(a, -1), 1))


def square(lowering: Lowering) -> None:
    _calculate(lowering, 1, lambda a, _: a * a)


def logical_and(lowering: Lowering) -> None:
    _calculate(lowering, 2, min)


def logical_or(lowering: Lowering) -> None:
    _calculate(lowering, 2, max)


def logical_not(lowering: Lowering) -> None:
    _calculate(lowering, 1, lambda a, _: 0 if a else 1)


def sum(lowering: Lowering) -> None:
    reduce(lowering, builtins.sum)


def reduce_prod(lowering: Lowering) -> None:
    reduce(lowering, count)


def rank(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    _give(lowering, y, (), [len(x.shape)])


def broadcast_args(lowering: Lowering) -> None:
    a, b, y = lowering.operands(2)
    shape = broadcast(lowering.integers(a), lowering.integers(b))
    _give(lowering, y, (len(shape),), shape)


def range(lowering: Lowering) -> None:
    *bounds, y = lowering.operands(3)
    start, stop, delta = [lowering.integer(each) for each in bounds]
    require(delta, "its step is 0")
    length = max(-((start - stop) // delta), 0)
    shaped(y, (length,))
    count_up(lowering, y, start, delta)


def count_up(lowering: Lowering, y: TensorInfo, start: int = 0, delta: int = 1) -> None:
    """Let `y` be start, start + delta, and so on."""
    _integers(y)
    if y.size <= MAX_KNOWN:
        fold(lowering, y, [start + index * delta for index in builtins.range(y.size)])
    else:
        fields = {"dtype": ord(y.dtype), "count": y.size, "start": start, "delta": delta}
        lowering.emit(Step(COUNT, 1, y=lowering.write(y), **fields), y.size)


def folds(lowering: Lowering, tensors: "list[TensorInfo]", function: "Callable[..., int]") -> bool:
    """Try to work out the last tensor now, as a function of the others, which broadcast."""
    *inputs, y = tensors
    shape: tuple[int, ...] = ()
    for x in inputs:
        shape = tuple(broadcast(shape, x.shape))
    shaped(y, shape)
    if y.dtype == "f" or y.size > MAX_KNOWN or not all(lowering.knows(x) for x in inputs):
        return False
    columns = []
    for x in inputs:
        values, lengths = lowering.integers(x), aligned(x.shape, shape)[0]
        strides = [step if n > 1 else 0 for n, step in zip(lengths, dense_strides(lengths, 1))]
        columns.append([values[at] for at in offsets(shape, strides)])
    fold(lowering, y, [int(function(*row)) for row in zip(*columns)])
    return True


def reduce(lowering: Lowering, function: "Callable[[Sequence[int]], int]") -> None:
    """A reduction that gives elements of its input's type. `function` does it to a list."""
    reduction = Reduction(lowering)
    x, y = reduction.x, reduction.y
    if lowering.knows(x) and y.size == 1 and x.type == y.type:
        return fold(lowering, y, [function(lowering.integers(x))])
    alike(x, y)
    reduce_by_step(lowering, reduction)


def reduce_by_step(lowering: Lowering, reduction: Reduction) -> None:
    x, y = reduction.x, reduction.y
    dtypes = {"dtype": ord(x.dtype), "out_dtype": ord(y.dtype)}
    reduction.emit(REDUCE, lowering.read(x), operation=lowering.operator.code, **dtypes)


def _arithmetic(lowering: Lowering, function: "Callable[[int, int], int]") -> None:
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    _calculate(lowering, 2, function)


def _calculate(lowering: Lowering, inputs: int, function: "Callable[[int, int], int]") -> None:
    """An operator with one input has it twice."""
    *given, y = lowering.operands(inputs)
    tensors = a, b, _ = [given[0], given[-1], y]
    require(a.type == b.type == y.type, "its tensors differ in type")
    if y.type != BOOL:
        _integers(y)
    if not folds(lowering, tensors, function):
        fields = {"operation": lowering.operator.code, "dtype": ord(y.dtype)}
        pairwise(lowering, CALCULATE, tensors, [lowering.read(a), lowering.read(b)], **fields)


def _give(
    lowering: Lowering, y: TensorInfo, shape: "tuple[int, ...]", values: "list[int]"
) -> None:
    _integers(y)
    shaped(y, shape)
    fold(lowering, y, values)


def _integers(y: TensorInfo) -> None:
    require(y.dtype in "iq", "its output must be integers")
