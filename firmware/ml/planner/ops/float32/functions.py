"""The less usual functions of one float or two. A step names its operator to the kernel."""

from ml._platform import const
from ml.planner.checks import shaped, typed
from ml.planner.elementwise import pairwise
from ml.planner.kinds.maths import BINARY, UNARY
from ml.planner.lowering import Lowering
from ml.planner.walk import full_view, walk
from ml.tflite import FLOAT32, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_ADD = const(0)  # BuiltinOperator.ADD
_GELU_OPTIONS = const(116)  # BuiltinOptions.GeluOptions
_APPROXIMATES = const(0)  # GeluOptions.approximate
_DIV_OPTIONS = const(29)  # BuiltinOptions.DivOptions
_ACTIVATION = const(0)  # DivOptions.fused_activation_function

_UNLIMITED = 0, 0


def _of_one(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    unary(lowering, lowering.operator.code, x, y)


abs = neg = square = sqrt = rsqrt = exp = log = sin = cos = floor = ceil = round = sign = _of_one
elu = relu_0_to_1 = relu_n1_to_1 = _of_one


def gelu(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_GELU_OPTIONS)
    unary(lowering, lowering.operator.code, x, y, lowering.option(_APPROXIMATES, "B"))


def _of_two(lowering: Lowering) -> None:
    _binary(lowering, lowering.operator.code, lowering.operands(2))


pow = squared_difference = floor_div = floor_mod = _of_two


def div(lowering: Lowering) -> None:
    tensors = lowering.operands(2, options=_DIV_OPTIONS)
    typed(FLOAT32, *tensors)
    limits = lowering.activation(tensors[-1], _ACTIVATION)
    _binary(lowering, lowering.operator.code, tensors, limits)


def add_n(lowering: Lowering) -> None:
    total, *others, last, y = lowering.operands(max(len(lowering.operator.inputs), 2))
    for x in others:
        so_far = TensorInfo(total.shape, FLOAT32)
        _binary(lowering, _ADD, [total, x, so_far])
        total = so_far
    _binary(lowering, _ADD, [total, last, y])


def unary(
    lowering: Lowering, operation: int, x: TensorInfo, y: TensorInfo, approximates: int = 0
) -> None:
    typed(FLOAT32, x, y)
    shaped(y, x.shape)
    views = [full_view(buffer, y.shape) for buffer in (lowering.write(y), lowering.read(x))]
    step = walk(lowering, UNARY, y.shape, views, operation=operation, approximates=approximates)
    step.in_place = 1


def _binary(
    lowering: Lowering,
    operation: int,
    tensors: "list[TensorInfo]",
    limits: "Sequence[int]" = _UNLIMITED,
) -> None:
    typed(FLOAT32, *tensors)
    buffers = [lowering.read(x) for x in tensors[:2]]
    pairwise(lowering, BINARY, tensors, buffers, operation=operation, limits=limits)
