"""The activation functions."""

from ml._platform import const
from ml.planner.checks import shaped
from ml.planner.kinds import float32 as kinds
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.operands import floats, unary
from ml.planner.steps import Kind

_LEAKY_RELU_OPTIONS = const(75)  # BuiltinOptions.LeakyReluOptions
_ALPHA = const(0)  # LeakyReluOptions.alpha

_UNBOUNDED = const(127)


def relu(lowering: Lowering) -> None:
    _clamp(lowering, kinds.RELU, _UNBOUNDED)


def relu6(lowering: Lowering) -> None:
    _clamp(lowering, kinds.RELU6, 6)


def leaky_relu(lowering: Lowering) -> None:
    unary(lowering, kinds.LEAKY_RELU, _LEAKY_RELU_OPTIONS, lowering.option(_ALPHA, "I"))


def logistic(lowering: Lowering) -> None:
    unary(lowering, kinds.LOGISTIC)


def tanh(lowering: Lowering) -> None:
    unary(lowering, kinds.TANH)


def hard_swish(lowering: Lowering) -> None:
    unary(lowering, kinds.HARD_SWISH)


def _clamp(lowering: Lowering, kind: Kind, high: int) -> None:
    """It costs no step if the one before can take its limits."""
    x, y = lowering.operands(1)
    floats(x, y)
    shaped(y, x.shape)
    if not lowering.narrow(x, y, 0, high):
        unary(lowering, kind)
