"""What the operators' functions ask of their tensors. Each refuses with a ValueError."""

from ml.planner.steps import MAX_ARENA_BYTES
from ml.tflite import INT8, MAX_RANK, TensorInfo
from ml.tflite.shapes import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn


def refuse(kind: str, cause: str) -> "NoReturn":
    """Refuse with a kind, which brings its remedy. `Lowering` adds the operator."""
    from ml.tflite.refusal import Refusal

    raise Refusal(kind, cause)


def checked_size(tensor: TensorInfo) -> int:
    nbytes = tensor.nbytes
    require(nbytes, "empty tensors are not supported")
    if nbytes > MAX_ARENA_BYTES:
        raise ValueError("a tensor has %d bytes, and the limit is 64 MiB" % nbytes)
    return nbytes


def typed(kind: int, *tensors: TensorInfo) -> None:
    for tensor in tensors:
        if tensor.type != kind:
            from ml.tflite.names import type_name

            names = type_name(tensor.type), type_name(kind)
            refuse("type", "it has %s where the mlcam engine needs %s" % names)
        checked_size(tensor)


def alike(*tensors: TensorInfo) -> None:
    """What an operator that only moves elements asks: all are of one type that the engine has."""
    typed(tensors[0].type if tensors[0].dtype in "fBiq" else INT8, *tensors)


def quantized(*tensors: TensorInfo) -> None:
    """Each is int8, with one scale and a zero point that it can hold."""
    typed(INT8, *tensors)
    for tensor in tensors:
        require(tensor.scale_count == 1 and tensor.scale_bits, "a tensor needs one scale above 0")
        require(-128 <= tensor.zero_point <= 127, "a zero point is out of range")


def shaped(tensor: TensorInfo, shape: "Sequence[int]") -> None:
    """The tensor must have this shape. One whose shape the file leaves open takes it."""
    shape = tuple(shape)
    if tensor.shape != shape:
        if not tensor.is_open or len(shape) > MAX_RANK or min(shape + (0,)) < 0:
            raise ValueError("it needs the shape %s, not %s" % (shape, tensor.shape))
        tensor.shape = shape
