"""Gets float operands, of which constants may be narrower in the file, and lie at any address.

A DEQUANTIZE of a constant is deferred. Layers and arithmetic then read the constant itself, and
widen it as they go. Only for another reader is it made, in the arena, just before that runs.
"""

from ml.engine.format import FILE
from ml.planner.checks import checked_size, require, shaped, typed
from ml.planner.elementwise import pairwise
from ml.planner.kinds.float32 import WIDEN, Encoding
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.planner.walk import copy_of, full_view, walk
from ml.tensor import count
from ml.tflite import FLOAT16, FLOAT32, INT8, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.planner.steps import Operand

_HALF = "H"  # a buffer of float16 is typed as its bits


def floats(*tensors: TensorInfo) -> None:
    typed(FLOAT32, *tensors)


def read(lowering: Lowering, x: TensorInfo) -> Buffer:
    """A float32 tensor's buffer, from which a kernel can load words."""
    floats(x)
    return aligned(lowering, lowering.read(x))


def aligned(lowering: Lowering, buffer: Buffer) -> Buffer:
    """The buffer, or for a constant in the file a copy in the arena."""
    return copy_of(lowering, buffer) if buffer.memory == FILE else buffer


def stored(lowering: Lowering, x: TensorInfo) -> Buffer:
    """A float32 tensor's buffer at any alignment, or that of the float16 constant behind it."""
    floats(x)
    constant = _behind(lowering, x)
    return _constant(lowering, constant) if constant.type == FLOAT16 else lowering.read(x)


def part_of(lowering: Lowering, buffer: Buffer, first: int, size: int) -> "Operand":
    """Some elements. Those of a constant become a buffer, so that they are streamed alone."""
    offset, nbytes = first * buffer.itemsize, size * buffer.itemsize
    if buffer.file_at:
        return lowering.constant(buffer.file_at + offset, nbytes, buffer.dtype), 0, 0
    return buffer, offset, 0


def unary(lowering: Lowering, kind: Kind, options: int = 0, alpha: int = 0) -> None:
    """Lower the operator as y = f(x). `alpha` is the bits of a float that f may use."""
    x, y = lowering.operands(1, options=options)
    shaped(y, x.shape)
    unary_step(lowering, kind, read(lowering, x), y, alpha)


def unary_step(
    lowering: Lowering, kind: Kind, source: Buffer, y: TensorInfo, alpha: int = 0
) -> None:
    floats(y)
    views = [full_view(lowering.write(y), y.shape), full_view(source, y.shape)]
    walk(lowering, kind, y.shape, views, alpha=alpha).in_place = 1


def binary(
    lowering: Lowering, kind: Kind, options: int = 0, activation_field: "int | None" = None
) -> None:
    """Lower the operator as y = f(a, b), with broadcasting."""
    tensors = a, b, y = lowering.operands(2, options=options)
    floats(y)
    limits: Sequence[int] = (0, 0)
    if activation_field is not None:
        limits = lowering.activation(y, activation_field)
    buffers = [stored(lowering, a), stored(lowering, b)]
    itemsizes = {"a_itemsize": buffers[0].itemsize, "b_itemsize": buffers[1].itemsize}
    pairwise(lowering, kind, tensors, buffers, limits=limits, **itemsizes)


class Weights:
    """Floats that a kernel widens as it reads: float32, or a constant of float16 or int8."""

    def __init__(self, lowering: Lowering, tensor: TensorInfo) -> None:
        self._lowering = lowering
        self._tensor = tensor = _behind(lowering, tensor)
        self._run = tensor.size  # of elements that share a scale
        if tensor.type == INT8 and tensor.scale_count > 1:
            axis = tensor.quantized_dimension
            suits = axis >= 0 and tensor.shape[axis : axis + 1] == (tensor.scale_count,)
            require(suits, "its weights need one scale, or one per channel")
            self._run = count(tensor.shape[axis + 1 :])
        if tensor.type in (INT8, FLOAT16):
            self._buffer = _constant(lowering, tensor)
        else:
            floats(tensor)
            self._buffer = lowering.read(tensor)
        self.nbytes = self._buffer.nbytes

    def fields(self, first: int, size: int) -> "dict[str, object]":
        """A step's `weights`, `scales` and `encoding`, for whole slices of the first axis."""
        lowering, tensor = self._lowering, self._tensor
        scales, scale_count, zero_point = None, 0, 0
        if tensor.type == INT8:
            skipped, scale_count = 0, tensor.scale_count
            if scale_count > 1 and not tensor.quantized_dimension:
                skipped, scale_count = first // self._run, size // self._run
            scales = lowering.constant(tensor.scales_at + 4 * skipped, 4 * scale_count, "f")
            zero_point = tensor.zero_point
        return {
            "weights": part_of(lowering, self._buffer, first, size),
            "scales": scales,
            "encoding": Encoding(self._buffer.itemsize, zero_point, scale_count, self._run),
        }


class Widened:
    """A deferred tensor: the floats that a constant of float16 or int8 stands for."""

    source = pads = zeros = None

    def __init__(self, lowering: Lowering, constant: TensorInfo) -> None:
        self.operator = lowering.index
        self.constant = constant
        Weights(lowering, constant)  # refuses now, so that no reader is blamed

    def make(self, lowering: Lowering, y: TensorInfo) -> None:
        fields = Weights(lowering, self.constant).fields(0, y.size)
        lowering.emit(Step(WIDEN, 1, y=lowering.write(y), count=y.size, **fields), y.size)


def _behind(lowering: Lowering, x: TensorInfo) -> TensorInfo:
    deferred = lowering.deferred.get(x)
    return deferred.constant if isinstance(deferred, Widened) else x


def _constant(lowering: Lowering, tensor: TensorInfo) -> Buffer:
    require(tensor.data_at and not tensor.sparse, "narrow weights must be dense constants")
    if tensor.type == FLOAT16:
        return lowering.constant(tensor.data_at, checked_size(tensor), _HALF)
    require(tensor.scale_count, "its weights need one scale, or one per channel")
    require(-128 <= tensor.zero_point <= 127, "a zero point is out of range")
    return lowering.constant(tensor.data_at, checked_size(tensor), tensor.dtype)
