"""The shape that RESHAPE, SQUEEZE or EXPAND_DIMS gives, for where the file's own is wrong."""

from ml._platform import const
from ml.planner.lowering import Lowering
from ml.planner.ops.layout import with_axis
from ml.tensor import count
from ml.tflite import MAX_RANK, TensorInfo
from ml.tflite.shapes import axis_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_SQUEEZE = const(43)  # BuiltinOperator.SQUEEZE
_EXPAND_DIMS = const(70)  # BuiltinOperator.EXPAND_DIMS
_RESHAPE_OPTIONS = const(17)  # BuiltinOptions.ReshapeOptions
_NEW_SHAPE = const(0)  # ReshapeOptions.new_shape
_SQUEEZE_OPTIONS = const(30)  # BuiltinOptions.SqueezeOptions
_SQUEEZED = const(0)  # SqueezeOptions.squeeze_dims

_THE_REST = const(-1)  # as a length in a new shape


def shape_of(lowering: Lowering, x: TensorInfo, given: "TensorInfo | None") -> "Sequence[int]":
    """`given` is the operator's second input, or None."""
    code = lowering.operator.code
    if code == _EXPAND_DIMS:
        if not given:
            raise ValueError("it has the wrong number of inputs")
        return with_axis(x.shape, lowering.integer(given))
    if code == _SQUEEZE:
        listed = _listed(lowering, _SQUEEZE_OPTIONS, _SQUEEZED)
        gone = [axis_in(x.shape, axis) for axis in listed] or range(len(x.shape))
        return [n for axis, n in enumerate(x.shape) if n != 1 or axis not in gone]
    if given and len(given.shape) == 1:
        shape = lowering.integers(given)
    else:
        shape = _listed(lowering, _RESHAPE_OPTIONS, _NEW_SHAPE)
    rest = x.size // (abs(count(shape)) or 1)
    return [rest if length == _THE_REST else length for length in shape]


def _listed(lowering: Lowering, options: int, field: int) -> "tuple[int, ...]":
    table = lowering.operator.options
    if not table or lowering.operator.options_type != options:
        return ()
    return table.ints(field, MAX_RANK, "dimensions in one tensor")
