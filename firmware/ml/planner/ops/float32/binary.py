"""MUL, PRELU, MAXIMUM and MINIMUM."""

from ml._platform import const
from ml.planner.kinds import float32 as kinds
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.operands import binary

_MUL_OPTIONS = const(21)  # BuiltinOptions.MulOptions
_ACTIVATION = const(0)  # MulOptions.fused_activation_function


def mul(lowering: Lowering) -> None:
    binary(lowering, kinds.MUL, _MUL_OPTIONS, _ACTIVATION)


def prelu(lowering: Lowering) -> None:
    binary(lowering, kinds.PRELU)


def maximum(lowering: Lowering) -> None:
    binary(lowering, kinds.MAXIMUM)


def minimum(lowering: Lowering) -> None:
    binary(lowering, kinds.MINIMUM)
