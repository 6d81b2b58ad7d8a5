"""One input of a model: its layout, and how pictures and arrays fit into it."""

from ml import _platform
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.contracts import Buffer, Fill, Quantization, Shape


def infer_layout(shape: "Shape") -> "str | None":
    """NHWC or NCHW; None if the shape is not that of a picture, or could be either."""
    if len(shape) != 4:
        return None
    last, first = shape[3] in (1, 3), shape[1] in (1, 3)
    if last == first and shape[1:] != (1, 1, 1):
        return None
    return "NHWC" if last else "NCHW"


class Input:
    """`quantization` is (scale as an exact pair, zero point), or None where it is not known."""

    caution = ""  # the warning for a picture that comes with no scale, mean or stdev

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
        self._cache: dict[object, Any] = {}

    def cached(self, function: "Callable[..., Any]", *args: "Any") -> "Any":
        """`function(*args)`, computed again only when the arguments change."""
        last = self._cache.get(function)
        if not last or last[0] != args:
            last = self._cache[function] = args, function(*args)
        return last[1]

    def picture_size(self) -> "tuple[int, int]":
        """(width, height). A ValueError says why this input takes no picture."""
        from ml.preprocessing import pictures

        return pictures.size_for(self)

    def as_picture(self, buffer: "Buffer", dtype: str) -> Tensor:
        """The input's memory seen as (height, width, channels), whatever its layout."""
        view = Tensor(buffer, self.shape[1:], dtype)
        return view.transpose(1, 2, 0) if self.layout == "NCHW" else view

    def array_fill(self, array: Tensor) -> "Fill":
        """The callable that puts an array of real values into this input."""
        given = array.shape
        if len(given) == len(self.shape) - 1:  # it lacks the batch axis
            strides = (0,) + array.strides
            array = Tensor(array.buffer, (1,) + given, array.dtype, strides, array.offset)
        if array.shape != self.shape and self.layout and array.ndim == 4:
            array = array.transpose((0, 3, 1, 2) if self.layout == "NCHW" else (0, 2, 3, 1))
        if array.shape != self.shape:
            raise ValueError(
                "Input shape does not match the model input shape: expected %s, got %s"
                % (self.shape, given)
            )

        def fill(buffer: "Buffer", shape: "Shape", dtype: int) -> None:
            target = Tensor(buffer, self.shape, self.dtype)
            _platform.imaging().convert(array, target, *self.quantization)

        return fill
