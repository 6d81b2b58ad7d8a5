"""The work per pixel and per element around an inference, done by the imaging blob.

The blocks packed here are the structs of imaging.h. On a PC that cannot run the blob,
host_sim.backend.numpy_imaging offers the same functions.
"""

import struct

from ml import native
from ml._platform import const
from ml.frame import FORMATS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Exact
    from ml.frame import Frame
    from ml.tensor import Tensor

    Axis = tuple[int, int, int, int]  # C's `Sampling`: start, step, low and high

_RESAMPLE = const(0)
_CONVERT = const(1)
_RANK = const(4)  # of every array that C converts

_call = native.load("imaging")


def resample(
    frame: "Frame", sampling: "tuple[Axis, Axis, bool]", target: "Tensor", tables: "Tensor"
) -> None:
    """Stretch a frame over `target`, (height, width, channels), through a table per channel."""
    frame.check()
    x_axis, y_axis, blend = sampling
    source = native.address(frame.buffer), FORMATS.index(frame.format()), frame.stride
    into = (_writable(target), target.itemsize) + target.shape + target.strides
    through = _start(tables), tables.strides[0] if tables.shape[0] > 1 else 0
    fields = source + x_axis + y_axis + (blend,) + into + through
    _call(struct.pack("<iQ2i4i4iiQ7iQi", _RESAMPLE, *fields))


def convert(source: "Tensor", target: "Tensor", scale: "Exact", zero_point: int) -> None:
    """Fill a contiguous target of the same shape.

    A float target gets (source - zero_point) * scale, or a plain copy of a float source. An
    integer target gets source / scale + zero_point, rounded to nearest and saturated.
    """
    if 0 in source.shape:
        return  # nothing holds an empty tensor's other lengths and strides to its buffer
    if len(source.shape) > _RANK:
        source = source.reshape(-1)
    arrays = _start(source), _writable(target), ord(source.dtype), ord(target.dtype)
    outer = (1,) * (_RANK - len(source.shape))  # an axis of length 1 may have any stride
    fields = arrays + scale + (zero_point,) + outer + source.shape + outer + source.strides
    _call(struct.pack("<i2Q2i3i4i4i", _CONVERT, *fields))


def _start(tensor: "Tensor") -> int:
    tensor.check()
    address = native.address(tensor.buffer)
    return address + tensor.offset if tensor.offset else address  # even adding 0 may allocate


def _writable(tensor: "Tensor") -> int:
    struct.pack_into("", tensor.buffer, 0)  # raises for a read-only buffer, which C would not
    return _start(tensor)
