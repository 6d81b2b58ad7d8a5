"""MEAN and SOFTMAX."""

from ml._platform import const
from ml.planner.checks import shaped
from ml.planner.kinds.float32 import MEAN, SOFTMAX
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.operands import floats, read
from ml.planner.ops.reducing import Reduction
from ml.planner.steps import Step
from ml.tflite.shapes import axis_in

_SOFTMAX_OPTIONS = const(9)  # BuiltinOptions.SoftmaxOptions
_BETA = const(0)  # SoftmaxOptions.beta


def mean(lowering: Lowering) -> None:
    reduction = Reduction(lowering)
    floats(reduction.y)
    reduction.emit(MEAN, read(lowering, reduction.x))


def softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_SOFTMAX_OPTIONS)
    floats(x, y)
    shaped(y, x.shape)
    depth = x.shape[axis_in(x.shape, -1)]
    step = Step(
        SOFTMAX,
        x.size // depth,
        x=(read(lowering, x), 0, 4 * depth),
        y=(lowering.write(y), 0, 4 * depth),
        depth=depth,
        beta=lowering.option(_BETA, "I"),
    )
    step.in_place = 1
    lowering.emit(step, x.size)
