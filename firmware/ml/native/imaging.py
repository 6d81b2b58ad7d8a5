"""The work per pixel and per element around an inference, done by two blobs.

The blocks packed here are the structs of imaging.h. On a PC that cannot run them,
host_sim.backend.numpy_imaging offers the same functions.
"""

from struct import calcsize, pack, pack_into, unpack_from

from ml import _platform, native
from ml._platform import allocate, const
from ml.native import addressof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Exact, Sampling
    from ml.frame import Frame
    from ml.tensor import Tensor

_SOURCE_AT = const(0)  # in a `Convert`
_DONE_AT = const(8)  # zeroed with either of its neighbours, since Ctrl-C may leave it midway
_TARGET_AT = const(12)
_RANK = const(4)  # of every array that C converts


def resample(frame: "Frame", sampling: "Sampling", target: "Tensor", tables: "Tensor") -> None:
    """Stretch a frame over `target`, (height, width, channels), through a table per channel."""
    frame.check()
    x_axis, y_axis, blend = sampling
    source = native.address(frame.buffer), frame.format_number, frame.stride
    into = (_writable(target), target.itemsize) + target.shape + target.strides
    through = _start(tables), tables.strides[0] if tables.shape[0] > 1 else 0
    fields = source + x_axis + y_axis + (blend,) + into + through
    block = bytearray(pack("<Q2i4i4iiQ7iQi2i", *fields + (0, 0)))
    call = _platform.bind(native, "imaging", block)
    while call():
        pass


class Converter:
    """Converts `like`, and then any array of that layout, into dense elements of `dtype`.

    A float target gets (source - zero_point) * scale, or a plain copy of a float source. An
    integer target gets source / scale + zero_point, rounded to nearest and saturated.

    An address in the block keeps its buffer alive, so only that of the model's own side stays.
    """

    def __init__(self, like: "Tensor", dtype: str, scale: "Exact", zero_point: int) -> None:
        # Nothing holds an empty tensor's other lengths and strides to its buffer.
        is_empty = 0 in like.shape
        shape, strides = ((0,), (0,)) if is_empty else (like.shape, like.strides)
        if len(shape) > _RANK:
            raise ValueError("flatten an array of %d axes first" % len(shape))
        outer = (1,) * (_RANK - len(shape))  # an axis of length 1 may have any stride
        fields = (ord(like.dtype), ord(dtype)) + scale + (zero_point,) + outer + shape
        fields += outer + strides + (0,) * _RANK
        self._block = bytearray(pack("<QiQ2i3i12i", 0, 0, 0, *fields))
        self._call = _platform.bind(native, "convert", self._block)
        self._offset, self._end = like.offset, 0 if is_empty else like.check()
        self._nbytes = like.size * calcsize(dtype)
        self._target: Any = None
        self.take(like.buffer)

    def take(self, source: "Any") -> None:
        """Name the buffer that holds the array."""
        unpack_from("", source, self._end)  # raises if it is too short
        at = native.address(source, self._offset) if self._offset else addressof(source)
        pack_into("<Qi", self._block, _SOURCE_AT, at, 0)
        self._source: Any = source

    def fill(self, target: "Any", shape: object = None, dtype: object = None) -> None:
        """Put the array into a model's input, and let go of it."""
        if target is not self._target:
            pack_into("", target, self._nbytes)  # raises if it is read-only or too short
            pack_into("<Q", self._block, _TARGET_AT, addressof(target))
            self._target = target
        if self._source is None:
            raise ValueError("an array fills an input only once")
        while self._call():
            pass
        self._source = None
        pack_into("<Q", self._block, _SOURCE_AT, 0)

    def copy(self) -> bytearray:
        """The elements of a model's output, in a new buffer."""
        target = allocate(self._nbytes)
        pack_into("<iQ", self._block, _DONE_AT, 0, addressof(target))
        while self._call():
            pass
        pack_into("<Q", self._block, _TARGET_AT, 0)
        return target


def _start(tensor: "Tensor") -> int:
    tensor.check()
    return native.address(tensor.buffer, tensor.offset)


def _writable(tensor: "Tensor") -> int:
    pack_into("", tensor.buffer, 0)  # raises for a read-only buffer, which C would not
    return _start(tensor)
