"""From a picture to a model's input."""

from ml import _platform
from ml.frame import Frame, picture_of
from ml.preprocessing.inputs import Input
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Told apart from a caller's equal values by identity: integer inputs heed only what is given.
_SCALE = (0.0, 1.0)
_MEAN = (0.0, 0.0, 0.0)
_STDEV = (1.0, 1.0, 1.0)


class Normalization:
    """How a picture becomes a tensor. `norm(picture)` gives an input for `Model.predict`.

    Pixels are spread over the range `scale`, less `mean`, over `stdev`. `roi` is the part of the
    picture to use, and `fit` how it meets the input's shape: "stretch", "crop" or "letterbox".
    A postprocessor finds in `roi` the part of the picture that the whole input stands for.
    """

    _picture: "Any" = None  # a Frame or an image.Image
    _input: "Any" = None

    def __init__(
        self,
        scale: "Any" = _SCALE,
        mean: "Any" = _MEAN,
        stdev: "Any" = _STDEV,
        roi: "Any" = None,
        fit: str = "stretch",
    ) -> None:
        if fit not in ("stretch", "crop", "letterbox"):
            raise ValueError("fit must be 'stretch', 'crop' or 'letterbox', not %r" % (fit,))
        self.scale = scale
        self.mean = mean
        self.stdev = stdev
        self.roi = roi
        self.fit = fit

    def __call__(self, target: "Any", shape: "Any" = None, dtype: "Any" = None) -> "Any":
        """With a picture, bind a copy to it. With (buffer, shape, dtype), fill that tensor."""
        if shape is None:
            picture = picture_of(target)
            if not picture:
                raise ValueError("Expected an image input, not %s" % type(target).__name__)
            return self._bind(picture)
        dtype = dtype if isinstance(dtype, str) else chr(dtype)
        if self._input:
            return self._fill(target, dtype, self._input.quantization)
        shape = tuple(shape)
        layout = "NHWC" if shape[3:] in ((1,), (3,)) else None
        return self.aimed_at(Input(shape, dtype, layout=layout))(target, shape, dtype)

    def quantized(self, buffer: "Any", shape: tuple, scale_bits: int, zero_point: int) -> None:
        """Fill `buffer` with the int8 that a float input would be quantised to."""
        from ml.exact import from_bits

        self._fill(buffer, "b", (from_bits(scale_bits), zero_point))

    def aimed_at(self, input: Input) -> "Normalization":
        """A copy for one input of a model, with the picture placed in it."""
        if not self._picture:
            raise TypeError("give the Normalization its picture: predict([norm(picture)])")
        return self._bind(self._picture, input)

    def _bind(self, picture: "Any", input: "Input | None" = None) -> "Normalization":
        bound = Normalization(
            self.scale, self.mean, self.stdev, _clip(self.roi, picture), self.fit
        )
        bound._picture = picture
        if input:
            bound._input = input
            width, height = input.picture_size()
            bound._place(width, height)
        return bound

    def _place(self, width: int, height: int) -> None:
        """Set `_region` of the picture, the `content` of the input that shows it, and `roi`."""
        self._region = x, y, w, h = self.roi
        self.content = (0, 0, width, height)
        if self.fit == "crop":
            left, top, w, h = _largest_inside(w, h, width, height)
            self._region = self.roi = (x + left, y + top, w, h)
        elif self.fit == "letterbox":
            self.content = left, top, shown_w, shown_h = _largest_inside(width, height, w, h)
            self.roi = (
                x - _ratio(left * w, shown_w),
                y - _ratio(top * h, shown_h),
                _ratio(width * w, shown_w),
                _ratio(height * h, shown_h),
            )

    def _fill(self, buffer: "Any", dtype: str, quantization: "Any") -> None:
        from ml.preprocessing import sampling

        input = self._input
        target = input.as_picture(buffer, dtype)
        height, width, channels = target.shape
        tables = self._tables(channels, dtype, quantization)
        stretch = _platform.imaging().resample
        left, top, w, h = self.content
        if (w, h) != (width, height):
            black = Frame(b"\0", 1, 1, "GRAYSCALE")
            stretch(black, ((0, 0, 0, 0), (0, 0, 0, 0), False), target, tables)
            target = target[top : top + h, left : left + w]
        picture, samples = self._picture, input.cached(sampling.sampling, self._region, w, h)
        if isinstance(picture, Frame):
            stretch(picture, samples, target, tables)
        else:
            from ml.frame import images

            images.stretch(picture, self._region, samples, target, tables)

    def _tables(self, channels: int, dtype: str, quantization: "Any") -> Tensor:
        from ml.preprocessing import pixel_tables

        given = not (self.scale is _SCALE and self.mean is _MEAN and self.stdev is _STDEV)
        if self._input.dtype == "f" or (given and quantization):
            settings = (tuple(self.scale), tuple(self.mean), tuple(self.stdev))
            return self._input.cached(
                pixel_tables.normalised, settings, channels, dtype, quantization
            )
        return self._input.cached(pixel_tables.plain, dtype)


def _clip(roi: "Any", picture: "Any") -> tuple:
    width, height = picture.width(), picture.height()
    if roi is None:
        return 0, 0, width, height
    if len(roi) != 4:
        raise ValueError("roi must be (x, y, w, h), not %s" % (roi,))
    for number in roi:
        if isinstance(number, float):
            raise TypeError("roi must be whole numbers, not %s" % (roi,))
    x, y, w, h = int(roi[0]), int(roi[1]), int(roi[2]), int(roi[3])
    if w < 1 or h < 1:
        raise OSError("Invalid ROI dimensions! %s has no area" % (roi,))
    right, bottom = min(x + w, width), min(y + h, height)
    x, y = max(x, 0), max(y, 0)
    if right <= x or bottom <= y:
        raise OSError("ROI does not overlap on the image! %s misses %r" % (roi, picture))
    return x, y, right - x, bottom - y


def _largest_inside(width: int, height: int, aspect_w: int, aspect_h: int) -> tuple:
    """The largest centred (x, y, w, h) of the given aspect."""
    w = max(1, min(width, _ratio(height * aspect_w, aspect_h)))
    h = max(1, min(height, _ratio(width * aspect_h, aspect_w)))
    return (width - w) // 2, (height - h) // 2, w, h


def _ratio(numerator: int, denominator: int) -> int:
    return (numerator + denominator // 2) // denominator
