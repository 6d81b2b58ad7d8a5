"""Integers that are known at load, such as the shapes that Keras works out before a RESHAPE.

Their buffers hold the bytes, so whatever only moves elements works on them as it is.
"""

import struct

from ml.engine.format import PROGRAM
from ml.planner.checks import require, shaped
from ml.planner.kinds.engine import FILL, Axis
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Step
from ml.tensor import count
from ml.tflite import TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.planner.walk import Shape, View


def shape(lowering: Lowering) -> None:
    x, y = lowering.operands(1)
    require(y.dtype in "iq", "its output must be integers")
    shaped(y, (len(x.shape),))
    fold(lowering, y, x.shape)


def fold(lowering: Lowering, y: TensorInfo, values: "Sequence[int]") -> None:
    """Let `y` be these integers."""
    bound = 1 << (8 * struct.calcsize(y.dtype) - 1)
    require(all(-bound <= value < bound for value in values), "an integer is out of range")
    if values:
        lowering.write(y).known = bytearray(struct.pack("<%d%s" % (y.size, y.dtype), *values))


def offsets(shape: "Shape", strides: "Sequence[int]", first: int = 0) -> "list[int]":
    """Where each element of a view lies, in order."""
    found = [first]
    for length, stride in zip(shape, strides):
        found = [offset + index * stride for offset in found for index in range(length)]
    return found


def copy_now(lowering: Lowering, shape: "Shape", y: "View", x: "View") -> None:
    """Copy at load, into a buffer that is known."""
    (out, out_offset, out_strides), (source, offset, strides) = y, x
    target, size = out.known or bytearray(), source.itemsize
    require(count(shape) * size <= len(target), "it reaches outside a tensor")
    for to, at in zip(offsets(shape, out_strides, out_offset), offsets(shape, strides, offset)):
        if source.known:
            target[to : to + size] = source.known[at : at + size]
        else:
            target[to : to + size] = lowering.graph.source.read(source.file_at + at, size)


def store(lowering: Lowering, buffer: Buffer, data: bytearray) -> None:
    """Make a known buffer a table, for a step that reads it."""
    buffer.memory = PROGRAM
    lowering.tables.append(buffer)
    size = min(buffer.itemsize, 4)
    fields = {"itemsize": size, "rank": 1, "axes": [Axis(1, size, 0, 0)]}
    for at in range(0, len(data), size):
        value = int.from_bytes(data[at : at + size], "little")
        lowering.setup.append(Step(FILL, 1, y=(buffer, at, 0), value=value, **fields))
