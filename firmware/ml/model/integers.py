"""int32 and int64 at a model's edges, as in the classes from ARG_MAX or the words of a text."""

import struct
from array import array

from ml import _platform
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Buffer, Quantization, Shape


class Converter:
    """Stands in for the one in C, where either side is such an integer."""

    def __init__(self, source: Tensor, dtype: str, quantization: "Quantization") -> None:
        self._source, self._dtype, self._quantization = source, dtype, quantization

    def take(self, buffer: "Buffer") -> None:
        old = self._source
        self._source = Tensor(buffer, old.shape, old.dtype, old.strides, old.offset)

    def copy(self) -> bytearray:
        """The source as floats."""
        return as_floats(self._source).buffer

    def fill(self, buffer: "Buffer", shape: "Shape", dtype: int) -> None:
        source, letter = self._source, self._dtype
        if letter not in "iq":
            converter = _platform.imaging().Converter(
                as_floats(source), letter, *self._quantization
            )
            return converter.fill(buffer, shape, dtype)
        size = struct.calcsize(letter)
        bound = 1 << (8 * size - 1)
        for index, number in enumerate(array(source.dtype, source.tobytes())):
            if not -bound <= number < bound:
                raise ValueError(
                    "the input takes integers of %d bits, not %s" % (8 * size, number)
                )
            struct.pack_into(letter, buffer, index * size, round(number))


def as_floats(integers: Tensor) -> Tensor:
    """The same numbers. Those up to 2**24 are exact."""
    floats = array("f", array(integers.dtype, integers.tobytes()))
    return Tensor(bytearray(floats), integers.shape, "f")
