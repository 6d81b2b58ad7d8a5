"""ADD and SUB."""

from ml._platform import const
from ml.planner.kinds.float32 import ADD, SUB
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.operands import binary

_ADD_OPTIONS = const(11)  # BuiltinOptions.AddOptions
_SUB_OPTIONS = const(28)  # BuiltinOptions.SubOptions
_ACTIVATION = const(0)  # AddOptions.fused_activation_function


def add(lowering: Lowering) -> None:
    binary(lowering, ADD, _ADD_OPTIONS, _ACTIVATION)


def sub(lowering: Lowering) -> None:
    binary(lowering, SUB, _SUB_OPTIONS, _ACTIVATION)
