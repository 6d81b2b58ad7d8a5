"""One input of a model: its layout, and how pictures and arrays fit into it."""

from ml import _platform
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def infer_layout(shape: tuple) -> "str | None":
    """NHWC or NCHW; None if the shape is not that of a picture, or could be either."""
    if len(shape) != 4:
        return None
    last, first = shape[3] in (1, 3), shape[1] in (1, 3)
    if last == first and shape[1:] != (1, 1, 1):
        return None
    return "NHWC" if last else "NCHW"


class Input:
    """`quantization` is (scale as an exact pair, zero point), or None where it is not known."""

    def __init__(
        self, shape: tuple, dtype: str, quantization: "Any" = None, layout: "str | None" = None
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.quantization = quantization
        self.layout = (layout or infer_layout(shape)) if len(shape) == 4 else None
        self._cache: dict = {}

    def cached(self, function: "Any", *args: "Any") -> "Any":
        """`function(*args)`, computed again only when the arguments change."""
        last = self._cache.get(function)
        if not last or last[0] != args:
            last = self._cache[function] = args, function(*args)
        return last[1]

    def picture_size(self) -> "tuple[int, int]":
        """(width, height). A ValueError says why this input takes no picture."""
        shape = self.shape
        if len(shape) != 4:
            problem = "Expected input tensor with shape: (1, H, W, C) or (1, C, H, W)"
        elif shape[0] != 1:
            problem = "Expected batches to be 1"
        elif not self.layout and shape[3] in (1, 3):
            problem = "Pass layout='NHWC' or layout='NCHW' to ml.Model: it could be either"
        elif shape[1 if self.layout == "NCHW" else 3] not in (1, 3):
            problem = "Expected channels to be 1 or 3"
        elif 0 in shape:
            problem = "Expected a height and a width above 0"
        elif self.dtype in "hH":
            problem = "Unsupported dtype for an image, so pass an array"
        else:
            return (shape[3], shape[2]) if self.layout == "NCHW" else (shape[2], shape[1])
        raise ValueError("%s; the input is %s of '%s'" % (problem, shape, self.dtype))

    def as_picture(self, buffer: "Any", dtype: str) -> Tensor:
        """The input's memory seen as (height, width, channels), whatever its layout."""
        view = Tensor(buffer, self.shape[1:], dtype)
        return view.transpose(1, 2, 0) if self.layout == "NCHW" else view

    def array_fill(self, array: Tensor) -> "Any":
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

        def fill(buffer: "Any", shape: tuple, dtype: int) -> None:
            target = Tensor(buffer, self.shape, self.dtype)
            _platform.imaging().convert(array, target, *self.quantization)

        return fill
