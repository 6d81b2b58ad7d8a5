"""The less usual operators that add up many floats."""

from ml._platform import const
from ml.planner.checks import require, shaped, typed
from ml.planner.kinds import maths as kinds
from ml.planner.lowering import Lowering
from ml.planner.ops.general import geometry
from ml.planner.ops.reducing import Reduction
from ml.planner.steps import Step
from ml.tensor import count
from ml.tflite import FLOAT32, INT8, TensorInfo
from ml.tflite.shapes import axis_in, window_places

_SQRT = const(75)  # BuiltinOperator.SQRT
_SQUARE = const(92)  # BuiltinOperator.SQUARE
_CUMSUM_OPTIONS = const(102)  # BuiltinOptions.CumsumOptions
_IS_EXCLUSIVE = const(0)  # CumsumOptions.exclusive
_IS_REVERSED = const(1)  # CumsumOptions.reverse
_POOL_ACTIVATION = const(5)  # Pool2DOptions.fused_activation_function
_RELU = const(1)  # ActivationFunctionType.RELU
_RESPONSE_OPTIONS = const(13)  # BuiltinOptions.LocalResponseNormalizationOptions
_RADIUS = const(0)  # LocalResponseNormalizationOptions.radius
_BIAS = const(1)  # LocalResponseNormalizationOptions.bias
_ALPHA = const(2)  # LocalResponseNormalizationOptions.alpha
_BETA = const(3)  # LocalResponseNormalizationOptions.beta
_CONV_OPTIONS = const(106)  # BuiltinOptions.Conv3DOptions
_PADDING = const(0)  # Conv3DOptions.padding
_STRIDE_D = const(1)  # Conv3DOptions.stride_d
_STRIDE_W = const(2)  # Conv3DOptions.stride_w
_STRIDE_H = const(3)  # Conv3DOptions.stride_h
_CONV_ACTIVATION = const(4)  # Conv3DOptions.fused_activation_function
_DILATION_D = const(5)  # Conv3DOptions.dilation_d_factor
_DILATION_W = const(6)  # Conv3DOptions.dilation_w_factor
_DILATION_H = const(7)  # Conv3DOptions.dilation_h_factor

_MAX_SPAN = const(32768)
_MAX_RADIUS = const(64)


def sum(lowering: Lowering) -> None:
    reduction = Reduction(lowering)
    typed(FLOAT32, reduction.x, reduction.y)
    reduction.emit(kinds.TOTAL, lowering.read(reduction.x), operation=lowering.operator.code)


reduce_prod = sum


def cumsum(lowering: Lowering) -> None:
    x, along, y = lowering.operands(2, options=_CUMSUM_OPTIONS)
    typed(FLOAT32, x, y)
    shaped(y, x.shape)
    axis = axis_in(x.shape, lowering.integer(along))
    rows = count(x.shape[:axis])
    step = Step(
        kinds.RUNNING_SUM,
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
    geometry.rowwise(lowering, kinds.LOG_SOFTMAX, x, y)


def l2_normalization(lowering: Lowering) -> None:
    x, y = geometry.norm_operands(lowering)
    typed(FLOAT32, x, y)
    geometry.rowwise(lowering, kinds.NORMALIZE, x, y)


def batch_matmul(lowering: Lowering) -> None:
    a, b, y = geometry.product_operands(lowering)
    if b.type == INT8 and b.data_at:
        from ml.planner.ops.float32.operands import Widened

        widened = TensorInfo(b.shape, FLOAT32)
        lowering.deferred[widened], b = Widened(lowering, b), widened
    typed(FLOAT32, a, b, y)
    geometry.product(lowering, kinds.MATRIX_PRODUCT, [a, b, y])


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


def local_response_normalization(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_RESPONSE_OPTIONS)
    typed(FLOAT32, x, y)
    radius = lowering.option(_RADIUS)
    require(0 <= radius <= _MAX_RADIUS, "its radius is negative, or passes the limit of 64")
    bias, alpha, beta = [lowering.option(field, "I") for field in (_BIAS, _ALPHA, _BETA)]
    kind = kinds.LOCAL_RESPONSE
    geometry.rowwise(lowering, kind, x, y, radius=radius, bias=bias, alpha=alpha, beta=beta)


def conv_3d(lowering: Lowering) -> None:
    x, weights, bias, y = lowering.operands(2, 1, _CONV_OPTIONS)
    typed(FLOAT32, x, weights, y, bias or y)
    fits = len(x.shape) == len(weights.shape) == 5 and x.shape[4] == weights.shape[3]
    require(fits and (not bias or bias.size == weights.shape[4]), "its weights do not suit it")
    fields = (_STRIDE_D, _DILATION_D), (_STRIDE_H, _DILATION_H), (_STRIDE_W, _DILATION_W)
    deep, down, across = [
        _slide(lowering, length, size, *pair)
        for length, size, pair in zip(x.shape[1:], weights.shape, fields)
    ]
    channels = weights.shape[4]
    shaped(y, (x.shape[0], deep.out_length, down.out_length, across.out_length, channels))
    step = Step(
        kinds.CONV3D,
        y.size // channels,
        x=lowering.read(x),
        weights=lowering.read(weights),
        bias=bias and lowering.read(bias),
        y=(lowering.write(y), 0, 4 * channels),
        deep=deep,
        down=down,
        across=across,
        in_channels=x.shape[4],
        out_channels=channels,
        limits=lowering.activation(y, _CONV_ACTIVATION),
    )
    lowering.emit(step, y.size * weights.size // channels)


def _slide(
    lowering: Lowering, length: int, size: int, stride_field: int, dilation_field: int
) -> kinds.Slide:
    stride, dilation = lowering.option(stride_field), lowering.option(dilation_field, "i", 1)
    span = (size - 1) * dilation + 1
    require(min(stride, dilation) > 0, "its strides and dilations must be above 0")
    require(max(span, stride) <= _MAX_SPAN, "its window is too large")
    places = window_places(length, span, stride, lowering.option(_PADDING, "b"))
    padding = max((places - 1) * stride + span - length, 0) // 2
    return kinds.Slide(length, places, size, stride, dilation, padding)
