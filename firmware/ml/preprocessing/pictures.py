"""Puts a region of a picture into a model's input. A model that takes none never imports this."""

from ml import _platform
from ml.frame import Frame
from ml.preprocessing import pixel_tables, sampling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Picture, Quantization, Rectangle, Settings
    from ml.preprocessing.inputs import Input
    from ml.tensor import Tensor


def clip(roi: "Sequence[int] | None", picture: "Picture") -> "Rectangle":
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


def size_for(input: "Input") -> "tuple[int, int]":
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
    elif input.dtype in "hH":
        problem = "Unsupported dtype for an image, so pass an array"
    else:
        return (shape[3], shape[2]) if input.layout == "NCHW" else (shape[2], shape[1])
    raise ValueError("%s; the input is %s of '%s'" % (problem, shape, input.dtype))


def place(roi: "Rectangle", fit: str, input: "Input") -> "tuple[Rectangle, Rectangle, Rectangle]":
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


def tables_for(
    input: "Input",
    target: "Tensor",
    settings: "Settings | None",
    quantization: "Quantization | None",
) -> "Tensor":
    """What each pixel value becomes in `target`. With no settings, it stays a pixel."""
    if not settings:
        return input.cached(pixel_tables.plain, target.dtype)
    _, _, channels = target.shape
    return input.cached(pixel_tables.normalised, settings, channels, target.dtype, quantization)


def draw(
    picture: "Picture",
    region: "Rectangle",
    input: "Input",
    target: "Tensor",
    content: "Rectangle",
    tables: "Tensor",
) -> None:
    """Stretch a region of the picture over the `content` of `target`, and make the rest black."""
    stretch = _platform.imaging().resample
    height, width, _ = target.shape
    left, top, w, h = content
    if (w, h) != (width, height):
        stretch(Frame(b"\0", 1, 1, "GRAYSCALE"), sampling.FIRST_PIXEL, target, tables)
        target = target[top : top + h, left : left + w]
    samples = input.cached(sampling.sampling, region, w, h)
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
