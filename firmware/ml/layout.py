"""Reshaping keeps the order of the elements, and transposing changes it."""

import struct

from ml import _platform
from ml._platform import const
from ml.tensor import Tensor, count, dense_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ml.contracts import Shape

_MOST_ELEMENTS = const(0x7FFFFFFF)


class ReshapePlan:
    """What a reshape will do.

    `core_from` and `core_to` are the shapes without their common outer and inner axes, and `kind`
    is "same", "split", "merge" or "regroup". `strides` are the view's, or None for a copy.
    """

    def __init__(
        self, old: "Shape", shape: "Shape", strides: "tuple[int, ...] | None", nbytes: int
    ) -> None:
        self.shape = shape
        self.strides = strides
        self.is_view = strides is not None
        self.bytes_moved = 0 if self.is_view else nbytes
        while old and shape and old[0] == shape[0]:
            old, shape = old[1:], shape[1:]
        while old and shape and old[-1] == shape[-1]:
            old, shape = old[:-1], shape[:-1]
        self.core_from, self.core_to = old, shape
        before, after = _boundaries(old), _boundaries(shape)
        if before <= after:
            self.kind = "same" if before == after else "split"
        else:
            self.kind = "merge" if after <= before else "regroup"

    def __repr__(self) -> str:
        return "<%s %s to %s: %d bytes moved>" % (
            self.kind,
            self.core_from,
            self.core_to,
            self.bytes_moved,
        )


def plan_reshape(tensor: "Any", shape: "Any", copy: "bool | None" = None) -> ReshapePlan:
    """Plan `tensor.reshape(shape, copy)`. A bare shape stands for a contiguous tensor of bytes."""
    if isinstance(tensor, (tuple, list)):
        old, itemsize = tuple(tensor), 1
        strides = dense_strides(old, 1)
    else:
        old, itemsize, strides = tensor.shape, tensor.itemsize, tensor.strides
    asked = (shape,) if isinstance(shape, int) else tuple(shape)
    asked = tuple([n.__index__() if hasattr(n, "__index__") else n for n in asked])  # NumPy's ints
    try:
        shape = _resolve(old, asked)
        view = None if copy else _view_strides(old, strides, shape, itemsize)
        if view is None and copy is not None and not copy:
            raise ValueError("the strides %s cannot express it as a view" % (strides,))
    except ValueError as error:
        problem = str(error)
    else:
        return ReshapePlan(old, shape, view, count(old) * itemsize)
    raise ValueError("cannot reshape %s to %s: %s" % (old, asked, problem))


def to_nchw(array: "Any") -> "Any":
    """(N, H, W, C) as (N, C, H, W), in the same kind of array: a view, except in ulab."""
    return _transpose(array, (0, 3, 1, 2))


def to_nhwc(array: "Any") -> "Any":
    """(N, C, H, W) as (N, H, W, C), in the same kind of array: a view, except in ulab."""
    return _transpose(array, (0, 2, 3, 1))


def gather(tensor: Tensor) -> bytearray:
    """A copy of a tensor's elements, in order and with no gaps."""
    shape, strides = list(tensor.shape), list(tensor.strides)
    run = tensor.itemsize
    while shape and (shape[-1] == 1 or strides[-1] == run):
        run *= shape.pop()
        strides.pop()
    data = bytearray(tensor.size * tensor.itemsize)
    if data:
        layout = "%ds" % run  # struct counts in bytes, whatever the buffer's own type
        for index, offset in enumerate(_offsets(shape, strides, tensor.offset)):
            piece = struct.unpack_from(layout, tensor.buffer, offset)[0]
            data[index * run : (index + 1) * run] = piece
    return data


def _offsets(shape: "list[int]", strides: "list[int]", offset: int) -> "Iterator[int]":
    if not shape:
        yield offset
        return
    for outer in _offsets(shape[:-1], strides[:-1], offset):
        for index in range(shape[-1]):
            yield outer + index * strides[-1]


def _transpose(array: "Any", axes: "tuple[int, ...]") -> "Any":
    if len(array.shape) != 4:
        raise ValueError("a layout has four axes, and the shape is %s" % (array.shape,))
    if isinstance(array, Tensor) or hasattr(array, "swapaxes"):
        return array.transpose(axes)
    # Older ulab can only reverse all the axes.
    view: Any = _platform.tensor(array)
    return _platform.array(view.transpose(axes).copy())


def _resolve(old: "Shape", shape: "Shape") -> "Shape":
    """The new shape with its -1 worked out."""
    if shape.count(-1) > 1:
        raise ValueError("only one dimension may be -1")
    known = _checked_count([length for length in shape if length != -1])
    total = _checked_count(old)
    if -1 in shape and total % known == 0:
        return tuple([total // known if length == -1 else length for length in shape])
    if known != total:
        wanted = "a multiple of %d" % known if -1 in shape else known
        raise ValueError("the element counts differ, %d against %s" % (total, wanted))
    return shape


def _checked_count(shape: "Any") -> int:
    product = 1
    for length in shape:
        if not isinstance(length, int) or length < 1:
            raise ValueError("%r is an invalid dimension" % (length,))
        if length > _MOST_ELEMENTS // product:
            raise ValueError("the element count overflows 31 bits")
        product *= length
    return product


def _view_strides(
    old: "Shape", strides: "tuple[int, ...]", shape: "Shape", itemsize: int
) -> "tuple[int, ...] | None":
    """From the inside out, each new axis must fit in a run of evenly spaced elements."""
    axes = [(length, stride) for length, stride in zip(old, strides) if length > 1]
    view = []
    left, stride = 1, itemsize
    for length in reversed(shape):
        if left == 1 and length > 1:
            left, stride = axes.pop()
        while left % length:
            outer, outer_stride = axes.pop()
            if outer_stride != left * stride:
                return None
            left *= outer
        view.append(stride)
        left, stride = left // length, stride * length
    return tuple(reversed(view))


def _boundaries(shape: "Shape") -> "set[int]":
    """Where the axes cut the run of elements. An axis of one cuts nothing."""
    return {count(shape[:axis]) for axis in range(len(shape) + 1)}
