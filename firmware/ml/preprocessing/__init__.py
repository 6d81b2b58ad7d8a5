"""From a picture to a model's input. A model that is given none never imports this."""

from ml import _platform
from ml.exact import from_bits
from ml.frame import Frame, picture_of
from ml.model.edges import Input
from ml.preprocessing import sampling
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ml.contracts import Buffer, Picture, Quantization, Rectangle, Settings, Shape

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

    content: "Rectangle"  # the part of the input that shows the picture
    _region: "Rectangle"  # the part of the picture that it shows
    _picture: "Picture" = None
    _input: "Any" = None

    def __init__(
        self,
        scale: "Sequence[float]" = _SCALE,
        mean: "Sequence[float]" = _MEAN,
        stdev: "Sequence[float]" = _STDEV,
        roi: "Sequence[int] | None" = None,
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

    def quantized(
        self, buffer: "Buffer", shape: "Shape", scale_bits: int, zero_point: int
    ) -> None:
        """Fill `buffer` with the int8 that a float input would be quantised to."""
        self._fill(buffer, "b", (from_bits(scale_bits), zero_point))

    def aimed_at(self, input: Input) -> "Normalization":
        """A copy for one input of a model, with the picture placed in it."""
        if not self._picture:
            raise TypeError("give the Normalization its picture: predict([norm(picture)])")
        return self._bind(self._picture, input)

    def _bind(self, picture: "Picture", input: "Input | None" = None) -> "Normalization":
        roi = _clip(self.roi, picture)
        bound = Normalization(self.scale, self.mean, self.stdev, roi, self.fit)
        bound._picture = picture
        if input:
            bound._input = input
            bound._region, bound.content, bound.roi = _place(roi, self.fit, input)
        return bound

    def _fill(self, buffer: "Buffer", dtype: str, quantization: "Quantization | None") -> None:
        given = not (self.scale is _SCALE and self.mean is _MEAN and self.stdev is _STDEV)
        if self._input.caution and not given:
            from ml import warning

            warning.warn(self._input.caution)
        settings = None
        if self._input.dtype == "f" or (given and quantization):
            settings = tuple(self.scale), tuple(self.mean), tuple(self.stdev)
        target = Tensor(buffer, self._input.shape[1:], dtype)
        if self._input.layout == "NCHW":
            target = target.transpose(1, 2, 0)
        _, _, channels = target.shape
        tables = _cached(self._input, _tables, settings, channels, dtype, quantization)
        _draw(self._picture, self._region, self._input, target, self.content, tables)


PLAIN = Normalization()


def _clip(roi: "Sequence[int] | None", picture: "Picture") -> "Rectangle":
    """The part of a region that lies on the picture. None stands for all of it."""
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


def size_for(input: Input) -> "tuple[int, int]":
    """The width and height of an input. A ValueError says why it takes no picture."""
    shape = input.shape
    if len(shape) != 4:
        problem = "Expected input tensor with shape: (1, H, W, C) or (1, C, H, W)"
    elif shape[0] != 1:
        problem = "Expected batches to be 1"
    elif not input.layout and shape[3] in (1, 3):
        problem = "Pass layout='NHWC' or layout='NCHW' to ml.Model: it could be either"
    elif shape[1 if input.layout == "NCHW" else 3] not in (1, 3):
        problem = "Expected channels to be 1 or 3"
    elif 0 in shape:
        problem = "Expected a height and a width above 0"
    elif input.dtype in "hHiq":
        problem = "Unsupported dtype for an image, so pass an array"
    else:
        return (shape[3], shape[2]) if input.layout == "NCHW" else (shape[2], shape[1])
    raise ValueError("%s; the input is %s of '%s'" % (problem, shape, input.dtype))


def _place(roi: "Rectangle", fit: str, input: Input) -> "tuple[Rectangle, Rectangle, Rectangle]":
    """The part of the picture that is shown, the part of the input that shows it, and the part
    of the picture that the whole input stands for."""
    x, y, w, h = roi
    width, height = size_for(input)
    whole_input = 0, 0, width, height
    if fit == "crop":
        left, top, w, h = _largest_inside(w, h, width, height)
        roi = x + left, y + top, w, h
    if fit != "letterbox":
        return roi, whole_input, roi
    content = left, top, shown_w, shown_h = _largest_inside(width, height, w, h)
    with_bars = (
        x - _ratio(left * w, shown_w),
        y - _ratio(top * h, shown_h),
        _ratio(width * w, shown_w),
        _ratio(height * h, shown_h),
    )
    return roi, content, with_bars


def _cached(input: Input, function: "Callable[..., Any]", *args: "Any") -> "Any":
    """`function(*args)`, computed again only when the arguments change."""
    cache = input.cache = input.cache or {}
    last = cache.get(function)
    if not last or last[0] != args:
        last = cache[function] = args, function(*args)
    return last[1]


def _tables(
    settings: "Settings | None", channels: int, dtype: str, quantization: "Quantization | None"
) -> Tensor:
    """What each pixel value becomes. With no settings, p for uint8 and p - 128 for int8."""
    if not settings:
        flip = 128 if dtype == "b" else 0
        return Tensor(bytes([value ^ flip for value in range(256)]), (1, 256), dtype)
    normalised = _platform.submodule(__name__, "pixel_tables").normalised
    _platform.alone(_platform.unload, "ml.preprocessing.pixel_tables", "ml.exact")
    return normalised(settings, channels, dtype, quantization)


def _draw(
    picture: "Picture",
    region: "Rectangle",
    input: Input,
    target: Tensor,
    content: "Rectangle",
    tables: Tensor,
) -> None:
    """Stretch a region of the picture over the `content` of `target`, and make the rest black."""
    stretch = _platform.imaging().resample
    height, width, _ = target.shape
    left, top, w, h = content
    if (w, h) != (width, height):
        stretch(Frame(b"\0", 1, 1, "GRAYSCALE"), sampling.FIRST_PIXEL, target, tables)
        target = target[top : top + h, left : left + w]
    samples = _cached(input, sampling.sampling, region, w, h)
    if isinstance(picture, Frame):
        stretch(picture, samples, target, tables)
    else:
        from ml.frame import images

        images.stretch(picture, region, samples, target, tables)


def _largest_inside(width: int, height: int, aspect_w: int, aspect_h: int) -> "Rectangle":
    """The largest centred (x, y, w, h) of the given aspect."""
    w = max(1, min(width, _ratio(height * aspect_w, aspect_h)))
    h = max(1, min(height, _ratio(width * aspect_h, aspect_w)))
    return (width - w) // 2, (height - h) // 2, w, h


def _ratio(numerator: int, denominator: int) -> int:
    return (numerator + denominator // 2) // denominator
