"""A Tensor's indexing and transposing. A script that needs neither spends no heap on them."""

import struct

from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def transposed(tensor: Tensor, axes: "Any") -> Tensor:
    rank = len(tensor.shape)
    if len(axes) == 1 and not isinstance(axes[0], int):
        axes = axes[0]
    order = [axis + rank if axis < 0 else axis for axis in axes or range(rank - 1, -1, -1)]
    if sorted(order) != list(range(rank)):
        raise ValueError("%s is not an order of the axes of %s" % (axes, tensor.shape))
    shape, strides = [tensor.shape[i] for i in order], [tensor.strides[i] for i in order]
    return Tensor(tensor.buffer, shape, tensor.dtype, strides, tensor.offset)


def array_interface(tensor: Tensor) -> "dict[str, object]":
    return {
        "version": 3,
        "data": tensor.buffer,
        "offset": tensor.offset,
        "shape": tensor.shape,
        "strides": tensor.strides,
        "typestr": "<%s%d" % ("iiiiuuf"["bhiqBHf".index(tensor.dtype)], tensor.itemsize),
    }


def nested(tensor: Tensor, axis: int, offset: int) -> "Any":
    if axis == len(tensor.shape):
        return struct.unpack_from(tensor.dtype, tensor.buffer, offset)[0]
    stride = tensor.strides[axis]
    return [nested(tensor, axis + 1, offset + i * stride) for i in range(tensor.shape[axis])]


def _select(tensor: Tensor, key: "Any") -> "tuple[list[int], list[int], int]":
    keys = key if isinstance(key, tuple) else (key,)
    if len(keys) > len(tensor.shape):
        raise IndexError("too many indices for the shape %s" % (tensor.shape,))
    shape, strides, offset = [], [], tensor.offset
    for axis in range(len(tensor.shape)):
        length, stride = tensor.shape[axis], tensor.strides[axis]
        if axis < len(keys):
            if isinstance(keys[axis], slice):
                chosen: Any = range(length)[keys[axis]]
                length = len(chosen)
                offset += chosen[0] * stride if length else 0
                stride *= chosen.step
            elif -length <= keys[axis] < length:
                offset += keys[axis] % length * stride
                continue
            else:
                raise IndexError("index %s is outside the shape %s" % (key, tensor.shape))
        shape.append(length)
        strides.append(stride)
    return shape, strides, offset


def item(tensor: Tensor, key: "Any") -> "Any":
    shape, strides, offset = _select(tensor, key)
    if shape:
        return Tensor(tensor.buffer, shape, tensor.dtype, strides, offset)
    return struct.unpack_from(tensor.dtype, tensor.buffer, offset)[0]


def set_item(tensor: Tensor, key: "Any", value: float) -> None:
    shape, _, offset = _select(tensor, key)
    if shape:
        raise IndexError("assign one element at a time, with an index for each axis")
    struct.pack_into(tensor.dtype, tensor.buffer, offset, value)
