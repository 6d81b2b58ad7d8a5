"""OpenMV's `image.Image` as a Frame. We read grey and RGB565; the firmware converts the rest."""

import image

from ml import _platform
from ml.frame import Frame
from ml.preprocessing import sampling
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Picture, Rectangle, Sampling

_NAMES = {image.GRAYSCALE: "GRAYSCALE", image.RGB565: "RGB565"}


def whole(picture: "Picture") -> Frame:
    """The picture's own pixels if we can read them, else a copy that we can."""
    if picture.format() in _NAMES:
        return _frame(picture)
    width, height = picture.width(), picture.height()
    region, grey = (0, 0, width, height), picture.format() == image.BINARY
    repeats = _repeats(picture, region, width, height)
    return _draw(_canvas(width, height * repeats, grey), picture, region, repeats)


def stretch(
    picture: "Picture", region: "Rectangle", samples: "Sampling", target: Tensor, tables: Tensor
) -> None:
    """What `imaging.resample` does for a frame, given the region that `samples` cover."""
    x, y, w, h = region
    if x + w > picture.width() or y + h > picture.height():
        raise ValueError("the image was made smaller while it was being used as an input")
    copy = _platform.imaging().resample
    if picture.format() in _NAMES:
        copy(_frame(picture), samples, target, tables)
        return
    # Rows that are drawn twice go in two halves, so the canvas is never larger than the input.
    height, width, channels = target.shape
    repeats = _repeats(picture, region, width, height)
    rows, h = -(-height // repeats), -(-h // repeats)
    canvas = _canvas(width, rows * repeats, channels == 1)
    copying = sampling.copying(w, h, width, rows)
    for top in (0, height - rows)[:repeats]:
        frame = _draw(canvas, picture, (x, y + top, w, h), repeats)
        copy(frame, copying, target[top : top + rows], tables)


def _repeats(picture: "Picture", region: "Rectangle", width: int, height: int) -> int:
    """How often to draw each row. Converting Bayer or YUV422 unscaled locks the CPU up."""
    is_unscaled = region[2:] == (width, height)
    return 2 if is_unscaled and picture.format() in (image.BAYER, image.YUV422) else 1


def _canvas(width: int, height: int, grey: bool) -> "Picture":
    return image.Image(width, height, image.GRAYSCALE if grey else image.RGB565)


def _draw(canvas: "Picture", picture: "Picture", region: "Rectangle", repeats: int) -> Frame:
    """The firmware scales and converts in one step. Repeated rows must not be blended."""
    hint = image.CENTER | image.SCALE_ASPECT_IGNORE | image.BLACK_BACKGROUND
    if repeats == 1:
        hint |= image.BILINEAR
    canvas.draw_image(picture, 0, 0, roi=region, hint=hint)
    return _frame(canvas, repeats)


def _frame(picture: "Picture", repeats: int = 1) -> Frame:
    """Over the first of every `repeats` rows."""
    pixels, rows = picture.bytearray(), picture.height() // repeats
    frame = Frame(pixels, picture.width(), rows, _NAMES[picture.format()])
    frame.stride *= repeats
    frame.owner = picture
    return frame
