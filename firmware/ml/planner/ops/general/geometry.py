"""The geometry of a matrix product and of work along the last axis, whatever the type."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.kinds.engine import Axis
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.tensor import dense_strides
from ml.tflite import TensorInfo
from ml.tflite.shapes import aligned, axis_in, broadcast

_PRODUCT_OPTIONS = const(101)  # BuiltinOptions.BatchMatMulOptions
_TURNS_A = const(0)  # BatchMatMulOptions.adj_x
_TURNS_B = const(1)  # BatchMatMulOptions.adj_y
_NORM_OPTIONS = const(12)  # BuiltinOptions.L2NormOptions
_ACTIVATION = const(0)  # L2NormOptions.fused_activation_function


def product_operands(lowering: Lowering) -> "list[TensorInfo]":
    tensors = a, b, _ = lowering.operands(2, options=_PRODUCT_OPTIONS)
    require(min(len(a.shape), len(b.shape)) >= 2, "its inputs need two dimensions or more")
    return tensors


def product(lowering: Lowering, kind: Kind, tensors: "list[TensorInfo]", **fields: object) -> None:
    a, b, y = tensors
    a_shape, b_shape = aligned(a.shape, b.shape)
    first, second = lowering.read(a), lowering.read(b)
    rows, inner, a_batch = _matrix(first, a_shape, lowering.option(_TURNS_A, "B"))
    depth, columns, b_batch = _matrix(second, b_shape, lowering.option(_TURNS_B, "B"))
    require(inner[0] == depth[0], "its matrices do not suit each other")
    batch = broadcast(a_shape[:-2], b_shape[:-2])
    shaped(y, batch + [rows[0], columns[0]])
    axes = [Axis(length, 0, *strides) for length, *strides in zip(batch, a_batch, b_batch)]
    axes.append(Axis(rows[0], 0, rows[1], 0))
    axes.reverse()
    out = lowering.write(y)
    step = Step(
        kind,
        y.size // columns[0],
        y=(out, 0, columns[0] * out.itemsize),
        a=first,
        b=second,
        width=columns[0],
        depth=depth[0],
        a_step=inner[1],
        b_step=depth[1],
        b_column_step=columns[1],
        rank=len(axes),
        axes=axes,
        **fields,
    )
    lowering.emit(step, y.size * depth[0])


def norm_operands(lowering: Lowering) -> "list[TensorInfo]":
    tensors = lowering.operands(1, options=_NORM_OPTIONS)
    require(not lowering.option(_ACTIVATION, "b"), "a fused activation is not supported")
    return tensors


def rowwise(
    lowering: Lowering, kind: Kind, x: TensorInfo, y: TensorInfo, **fields: object
) -> None:
    shaped(y, x.shape)
    depth, source = x.shape[axis_in(x.shape, -1)], lowering.read(x)
    pitch = depth * source.itemsize
    fields["y"], fields["x"] = (lowering.write(y), 0, pitch), (source, 0, pitch)
    lowering.emit(Step(kind, x.size // depth, depth=depth, **fields), x.size)


def _matrix(
    buffer: Buffer, shape: "tuple[int, ...]", is_turned: int
) -> "tuple[tuple[int, int], tuple[int, int], list[int]]":
    """The (length, stride) down and across, and the strides of the batch as it broadcasts."""
    *batch, down, across = zip(shape, dense_strides(shape, buffer.itemsize))
    if is_turned:
        down, across = across, down
    return down, across, [stride if length > 1 else 0 for length, stride in batch]
