"""A model's inputs and outputs: their layout, and how arrays get in and out.

A call or an allocation costs a board about a thousand instructions. So a conversion is worked out
once, and repeated for as long as the arrays are laid out alike.
"""

import ml
from ml import _platform
from ml._platform import const
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.contracts import Array, Fill, Quantization, Shape

_MOST_AXES = const(4)  # that C converts


def infer_layout(shape: "Shape") -> "str | None":
    """NHWC or NCHW; None if the shape is not that of a picture, or could be either."""
    if len(shape) != 4:
        return None
    last, first = shape[3] in (1, 3), shape[1] in (1, 3)
    if last == first and shape[1:] != (1, 1, 1):
        return None
    return "NHWC" if last else "NCHW"


def _arrays() -> "Any":
    return _platform.submodule("ml.model", "arrays")


def _converter(source: Tensor, dtype: str, quantization: "Quantization") -> "Any":
    if source.dtype in "iq" or dtype in "iq":
        return _platform.submodule("ml.model", "integers").Converter(source, dtype, quantization)
    return _platform.imaging().Converter(source, dtype, *quantization)


class Input:
    """`quantization` is (scale as an exact pair, zero point), or None where it is not known."""

    caution = ""  # the warning for a picture that comes with no scale, mean or stdev
    cache: "dict[object, Any] | None" = None  # what was worked out for the last picture
    # The layout of the last array, if that was read where it lay.
    _kind: "Any" = None
    _shape: "Shape"
    _strides: "Shape"
    _dtype: object
    _offset: "int | None"  # None but for a Tensor: any other array is its own buffer
    _take: "Callable[[Any], None]"
    _fill: "Fill"

    def __init__(
        self,
        shape: "Shape",
        dtype: str,
        quantization: "Quantization | None" = None,
        layout: "str | None" = None,
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.quantization: Any = quantization
        self.layout = (layout or infer_layout(shape)) if len(shape) == 4 else None

    def fill_for(self, value: "Any") -> "Fill":
        """The callable that puts in a picture, an array, a list, or what a function writes."""
        if not (
            type(value) is self._kind
            and self._shape == value.shape
            and self._strides == value.strides
            and self._dtype == value.dtype
            and (self._offset is None or self._offset == value.offset)
        ):
            return self._first_fill(value)
        self._take(value if self._offset is None else value.buffer)
        return self._fill

    def _first_fill(self, value: "Any") -> "Fill":
        shape = getattr(value, "shape", None)
        # A PC's array of bytes is a picture only if it could not be meant as it stands.
        may_be_pixels = shape != self.shape and (len(self.shape) == 4 or not shape)
        is_picture = hasattr(value, "to_rgb565") or hasattr(value, "pixel_bytes")
        if is_picture or (may_be_pixels and _platform.pixels(value)):
            value = ml.preprocessing.PLAIN(value)
        if hasattr(value, "aimed_at"):
            return value.aimed_at(self)
        if hasattr(value, "quantized"):  # like a picture, it needs no buffer of floats
            return value
        if callable(value):
            return lambda *args: _platform.fill_as_bytearray(value, *args)
        array = _platform.tensor(value)
        if array is None:
            return self.array_fill(_arrays().tensor_of(value, self))
        if shape != self.shape or len(shape) > _MOST_AXES:
            return self.array_fill(array)
        converter = _converter(array, self.dtype, self.quantization)
        self._kind, self._take, self._fill = None, converter.take, converter.fill
        if array.buffer is _platform.buffer_of(value):  # it is read where it lies
            self._kind, self._shape, self._strides = type(value), value.shape, value.strides
            self._dtype, self._offset = value.dtype, getattr(value, "offset", None)
        return self._fill

    def array_fill(self, array: Tensor) -> "Fill":
        """The callable that puts an array of real values into this input, once."""
        if array.shape != self.shape or len(array.shape) > _MOST_AXES:
            array = _arrays().fitted(array, self.shape, self.layout)
        return _converter(array, self.dtype, self.quantization).fill


class Output:
    """Makes real values of one raw output, which has the same layout in every run."""

    def __init__(self, quantization: "Quantization") -> None:
        self._quantization = quantization
        self._raw: Any = None
        self._converter: Any = None

    def dequantized(self, raw: "Array") -> "Array":
        if raw is not self._raw:
            self._take(raw)
        return self._new(self._converter.copy())

    def _take(self, raw: "Array") -> None:
        buffer = _platform.buffer_of(raw)
        if self._converter and buffer is not None:
            self._converter.take(buffer)
        else:
            tensor: Any = _platform.tensor(raw)
            self._new = _platform.float_arrays(tensor.shape)
            if len(tensor.shape) > _MOST_AXES:
                tensor = tensor.reshape(-1)
            self._converter = _converter(tensor, "f", self._quantization)
        self._raw = raw if isinstance(raw, Tensor) else None  # any other kind may have been copied
