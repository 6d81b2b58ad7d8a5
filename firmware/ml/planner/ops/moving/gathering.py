"""GATHER, GATHER_ND and EMBEDDING_LOOKUP."""

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.kinds.engine import Axis
from ml.planner.lowering import Lowering
from ml.planner.ops.moving.views import Axes
from ml.planner.steps import Buffer, Step
from ml.planner.walk import copy
from ml.tensor import count, dense_strides
from ml.tflite import FLOAT32, INT8, TensorInfo
from ml.tflite.shapes import axis_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_GATHER_OPTIONS = const(23)  # BuiltinOptions.GatherOptions
_AXIS = const(0)  # GatherOptions.axis
_BATCH_AXES = const(1)  # GatherOptions.batch_dims

_MOST_SEARCHED = const(1024)  # constant indices, for a pattern


def gather(lowering: Lowering) -> None:
    x, indices, y = lowering.operands(2, options=_GATHER_OPTIONS)
    axis, shared = axis_in(x.shape, lowering.option(_AXIS)), lowering.option(_BATCH_AXES)
    shared += len(indices.shape) if shared < 0 else 0
    fits = 0 <= shared <= axis and indices.shape[:shared] == x.shape[:shared]
    require(fits, "its indices do not suit its input's batch")
    _gather(lowering, x, indices, y, axis, shared)


def embedding_lookup(lowering: Lowering) -> None:
    indices, x, y = lowering.operands(2)
    require(x.shape, "its table needs an axis")
    if (x.type, y.type) == (INT8, FLOAT32):
        _look_up_narrow(lowering, x, indices, y)
    else:
        _gather(lowering, x, indices, y, 0, 0)


def gather_nd(lowering: Lowering) -> None:
    x, indices, y = lowering.operands(2)
    rank = indices.shape[axis_in(indices.shape, -1)]
    require(0 < rank <= len(x.shape), "its indices do not suit its input")
    shaped(y, indices.shape[:-1] + x.shape[rank:])
    alike(x, y)
    by_step(lowering, lowering.read(x), x.shape, 0, rank, indices, 1, lowering.write(y))


def by_step(
    lowering: Lowering,
    source: Buffer,
    shape: "tuple[int, ...]",
    axis: int,
    rank: int,
    indices: TensorInfo,
    lists: int,
    out: Buffer,
) -> None:
    """Index `rank` axes of `source`, from `axis` on. The axes before share `lists` of indices."""
    from ml.planner.kinds.general import GATHER

    require(indices.dtype in "iq", "its indices must be int32 or int64")
    rows, strides = count(shape[:axis]), dense_strides(shape, source.itemsize)
    step = Step(
        GATHER,
        rows,
        y=(out, 0, out.nbytes // rows),
        x=(source, 0, source.nbytes // rows),
        indices=lowering.read(indices),
        dtype=ord(indices.dtype),
        count=indices.size // (lists * rank),
        run_bytes=strides[axis + rank - 1],
        sharing=rows // lists,
        rank=rank,
        axes=[Axis(shape[each], 0, strides[each], 0) for each in range(axis, axis + rank)],
    )
    lowering.emit(step, out.nbytes // out.itemsize)


def _gather(
    lowering: Lowering, x: TensorInfo, indices: TensorInfo, y: TensorInfo, axis: int, shared: int
) -> None:
    shaped(y, x.shape[:axis] + indices.shape[shared:] + x.shape[axis + 1 :])
    if not y.size:
        return  # only a join or a list of axes can read it
    alike(x, y)
    listed = () if shared else _listed(lowering, indices)
    require(all(0 <= index < x.shape[axis] for index in listed), "an index is out of range")
    if listed and _as_view(lowering, x, listed, y, axis):
        return
    if listed and lowering.knows(x):
        shape = count(x.shape[:axis]), count(x.shape[axis + 1 :])
        source = lowering.read(x)
        out, run = lowering.write(y, source), shape[1] * source.itemsize
        for position, index in enumerate(listed):
            to = out, position * run, (len(listed) * run, out.itemsize)
            copy(lowering, shape, to, (source, index * run, (x.shape[axis] * run, out.itemsize)))
        return
    lists = count(x.shape[:shared])
    constant = getattr(lowering.deferred.get(x), "constant", None)
    if constant and not (axis or shared):
        _look_up_narrow(lowering, constant, indices, y)
    else:
        by_step(lowering, lowering.read(x), x.shape, axis, 1, indices, lists, lowering.write(y))


def _listed(lowering: Lowering, indices: TensorInfo) -> "tuple[int, ...]":
    """The indices, if they are known and not too many."""
    require(indices.dtype in "iq", "its indices must be int32 or int64")
    if indices.data_at and indices.size <= _MOST_SEARCHED:
        return lowering.graph.values(indices)
    return lowering.integers(indices) if lowering.knows(indices) else ()


def _as_view(
    lowering: Lowering, x: TensorInfo, listed: "Sequence[int]", y: TensorInfo, axis: int
) -> bool:
    """Indices in even steps, of which each may be repeated, are a slice or an upsampling."""
    first, repeats = listed[0], listed.count(listed[0])
    step = listed[repeats % len(listed)] - first
    is_regular = all(index == first + at // repeats * step for at, index in enumerate(listed))
    if len(listed) % repeats or not is_regular or hasattr(lowering.deferred.get(x), "constant"):
        return False
    axes = Axes(lowering, x, x.shape)
    if len(axes.runs[axis]) > 1:
        lowering.read(x)
        axes = Axes(lowering, x, x.shape)
    stride = sum([stride for _, stride in axes.runs[axis]])
    axes.offset += first * stride
    axes.runs[axis] = [(len(listed) // repeats, step * stride), (repeats, 0)]
    axes.give(y)
    return True


def _look_up_narrow(
    lowering: Lowering, table: TensorInfo, indices: TensorInfo, y: TensorInfo
) -> None:
    """Floats from rows of a float16 or int8 constant. Only the rows that are taken are widened."""
    from ml.planner.kinds.float32 import WIDEN, Encoding
    from ml.planner.ops.float32.operands import Weights

    shaped(y, indices.shape + table.shape[1:])
    fields: dict[str, Any] = Weights(lowering, table).fields(0, table.size)
    out = lowering.write(y)
    source, scales, encoding = fields["weights"][0], fields["scales"], fields["encoding"]
    fields["weights"] = taken = Buffer(y.size * source.itemsize, source.dtype)
    by_step(lowering, source, table.shape, 0, 1, indices, 1, taken)
    if encoding.scale_count > 1 and not table.quantized_dimension:
        fields["scales"] = taken = Buffer(4 * indices.size, "f")
        by_step(lowering, scales, table.shape[:1], 0, 1, indices, 1, taken)
        fields["encoding"] = Encoding(1, encoding.zero_point, indices.size, encoding.run)
    lowering.emit(Step(WIDEN, 1, y=out, count=y.size, **fields), y.size)
