"""The less usual operators that add up many floats."""

from ml._platform import const
from ml.planner.checks import require, shaped, typed
from ml.planner.kinds.maths import LOG_SOFTMAX, MATRIX_PRODUCT, NORMALIZE, RUNNING_SUM, TOTAL
from ml.planner.lowering import Lowering
from ml.planner.ops.general import geometry
from ml.planner.ops.reducing import Reduction
from ml.planner.steps import Step
from ml.tensor import count
from ml.tflite import FLOAT32, INT8, TensorInfo
from ml.tflite.shapes import axis_in

_SQRT = const(75)  # BuiltinOperator.SQRT
_SQUARE = const(92)  # BuiltinOperator.SQUARE
_CUMSUM_OPTIONS = const(102)  # BuiltinOptions.CumsumOptions
_IS_EXCLUSIVE = const(0)  # CumsumOptions.exclusive
_IS_REVERSED = const(1)  # CumsumOptions.reverse
_POOL_ACTIVATION = const(5)  # Pool2DOptions.fused_activation_function
_RELU = const(1)  # ActivationFunctionType.RELU


def sum(lowering: Lowering) -> None:
    reduction = Reduction(lowering)
    typed(FLOAT32, reduction.x, reduction.y)
    reduction.emit(TOTAL, lowering.read(reduction.x), operation=lowering.operator.code)


reduce_prod = sum


def cumsum(lowering: Lowering) -> None:
    x, along, y = lowering.operands(2, options=_CUMSUM_OPTIONS)
    typed(FLOAT32, x, y)
    shaped(y, x.shape)
    axis = axis_in(x.shape, lowering.integer(along))
    rows = count(x.shape[:axis])
    step = Step(
        RUNNING_SUM,
        rows,
        x=(lowering.read(x), 0, x.nbytes // rows),
        y=(lowering.write(y), 0, x.nbytes // rows),
        count=x.shape[axis],
        inner=count(x.shape[axis + 1 :]),
        is_exclusive=lowering.option(_IS_EXCLUSIVE, "B"),
        is_reversed=lowering.option(_IS_REVERSED, "B"),
    )
    lowering.emit(step, x.size)


def log_softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    typed(FLOAT32, x, y)
    geometry.rowwise(lowering, LOG_SOFTMAX, x, y)


def l2_normalization(lowering: Lowering) -> None:
    x, y = geometry.norm_operands(lowering)
    typed(FLOAT32, x, y)
    geometry.rowwise(lowering, NORMALIZE, x, y)


def batch_matmul(lowering: Lowering) -> None:
    a, b, y = geometry.product_operands(lowering)
    if b.type == INT8 and b.data_at:
        from ml.planner.ops.float32.operands import Widened

        widened = TensorInfo(b.shape, FLOAT32)
        lowering.deferred[widened], b = Widened(lowering, b), widened
    typed(FLOAT32, a, b, y)
    geometry.product(lowering, MATRIX_PRODUCT, [a, b, y])


def l2_pool_2d(lowering: Lowering) -> None:
    """The root of the average of the squares."""
    from ml.planner.kinds.float32 import AVERAGE_POOL
    from ml.planner.ops import pools
    from ml.planner.ops.float32.functions import unary

    x, y = pools.operands(lowering)
    is_harmless = lowering.option(_POOL_ACTIVATION, "b") <= _RELU
    require(is_harmless, "its fused activation is not supported")
    squares, averages = TensorInfo(x.shape, FLOAT32), TensorInfo(y.shape, FLOAT32)
    averages.is_open = True
    unary(lowering, _SQUARE, x, squares)
    pools.pool(lowering, AVERAGE_POOL, lowering.read(squares), squares, averages)
    unary(lowering, _SQRT, averages, y)
