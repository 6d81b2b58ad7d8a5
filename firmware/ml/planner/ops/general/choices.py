"""The comparisons, SELECT, CAST and ONE_HOT."""

from ml._platform import const
from ml.planner.checks import alike, quantized, require, shaped, typed
from ml.planner.elementwise import pairwise, spread_view
from ml.planner.factors import ONE, factor
from ml.planner.kinds.general import CAST, COMPARE, COPY_WHERE
from ml.planner.lowering import Lowering
from ml.planner.ops.general.integers import count_up, folds
from ml.planner.walk import copy, full_view, walk
from ml.tflite import BOOL, INT8, TensorInfo
from ml.tflite.shapes import axis_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_EQUAL = const(71)  # BuiltinOperator.EQUAL
_ONE_HOT_OPTIONS = const(61)  # BuiltinOptions.OneHotOptions
_AXIS = const(0)  # OneHotOptions.axis


def less(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a < b)


def less_equal(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a <= b)


def greater(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a > b)


def greater_equal(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a >= b)


def equal(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a == b)


def not_equal(lowering: Lowering) -> None:
    _comparison(lowering, lambda a, b: a != b)


def select(lowering: Lowering) -> None:
    """In this older form, a list of conditions goes along the first axis."""
    condition, a, b, y = lowering.operands(3)
    if len(condition.shape) == 1 and len(a.shape) > 1:
        condition = _reshaped(lowering, condition, condition.shape + (1,) * (len(a.shape) - 1))
    _select(lowering, [condition, a, b, y])


def select_v2(lowering: Lowering) -> None:
    _select(lowering, lowering.operands(3))


def cast(lowering: Lowering) -> None:
    tensors = x, y = lowering.operands(1)
    shaped(y, x.shape)
    if y.dtype in "iq" and folds(lowering, tensors, int):
        return
    alike(x)
    alike(y)
    views = [full_view(lowering.write(y), y.shape), full_view(lowering.read(x), y.shape)]
    dtypes = {"dtype": ord(x.dtype), "out_dtype": ord(y.dtype)}
    walk(lowering, CAST, y.shape, views, gives_bools=y.type == BOOL, **dtypes)


def one_hot(lowering: Lowering) -> None:
    indices, depth, on, off, y = lowering.operands(4, options=_ONE_HOT_OPTIONS)
    require(on.size == off.size == 1 and lowering.integer(depth) > 0, "its operands are malformed")
    axis = axis_in(indices.shape + (1,), lowering.option(_AXIS))
    before, after = indices.shape[:axis], indices.shape[axis:]
    places = TensorInfo((lowering.integer(depth),) + (1,) * len(after), indices.type)
    count_up(lowering, places)
    is_hot = TensorInfo(before + places.shape[:1] + after, BOOL)
    _compare(
        lowering, _EQUAL, [_reshaped(lowering, indices, before + (1,) + after), places, is_hot]
    )
    _select(lowering, [is_hot, on, off, y])


def _comparison(lowering: Lowering, function: "Callable[[int, int], bool]") -> None:
    tensors = lowering.operands(2)
    typed(BOOL, tensors[-1])
    if not folds(lowering, tensors, function):
        _compare(lowering, lowering.operator.code, tensors)


def _compare(lowering: Lowering, operation: int, tensors: "list[TensorInfo]") -> None:
    a, b, _ = tensors
    alike(a, b)
    factors = [(0, 0), (0, 0)]
    if a.scale_bits and a.dtype in "bB":
        quantized(a, b)
        factors = [factor(x.scale_bits, ONE, ONE) for x in (a, b)]
    pairwise(
        lowering,
        COMPARE,
        tensors,
        [lowering.read(a), lowering.read(b)],
        operation=operation,
        dtype=ord(a.dtype),
        a_zero_point=a.zero_point if a.type == INT8 else 0,
        b_zero_point=b.zero_point if b.type == INT8 else 0,
        a_factor=factors[0],
        b_factor=factors[1],
    )


def _select(lowering: Lowering, tensors: "list[TensorInfo]") -> None:
    """Like the reference, it never rescales."""
    condition, a, b, y = tensors
    typed(BOOL, condition)
    alike(y, a, b)
    if not folds(lowering, tensors, lambda holds, a, b: a if holds else b):
        holds, first, second = [spread_view(lowering.read(x), x.shape, y) for x in tensors[:3]]
        out = full_view(lowering.write(y), y.shape)
        copy(lowering, y.shape, out, second)
        walk(lowering, COPY_WHERE, y.shape, [out, first, holds], itemsize=out[0].itemsize)


def _reshaped(lowering: Lowering, x: TensorInfo, shape: "tuple[int, ...]") -> TensorInfo:
    y = TensorInfo(shape, x.type)
    lowering.alias(y, x)
    return y
