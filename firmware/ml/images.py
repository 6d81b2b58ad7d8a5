"""OpenMV's `image.Image` as a Frame. We read grey and RGB565; the firmware converts the rest."""

import image

from ml import resample
from ml.frame import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = {image.GRAYSCALE: "GRAYSCALE", image.RGB565: "RGB565"}


def whole(picture: "Any") -> Frame:
    """The picture's own pixels if we can read them, else a copy that we can."""
    if picture.format() in _NAMES:
        return _frame(picture)
    width, height, grey = picture.width(), picture.height(), picture.format() == image.BINARY
    return _converted(picture, (0, 0, width, height), width, height, grey)


def fitted(
    picture: "Any", region: tuple, sampling: tuple, width: int, height: int, grey: bool
) -> "tuple[Frame, tuple]":
    """A frame, and the sampling of it, that give what `sampling` asks of the picture's region."""
    x, y, w, h = region
    if x + w > picture.width() or y + h > picture.height():
        raise ValueError("the image was made smaller while it was being used as an input")
    if picture.format() in _NAMES:
        return _frame(picture), sampling
    return _converted(picture, region, width, height, grey), resample.copying(w, h, width, height)


def _converted(picture: "Any", region: tuple, width: int, height: int, grey: bool) -> Frame:
    """The firmware scales and converts in one step, so there is no copy at full size."""
    hint, repeats = image.CENTER | image.SCALE_ASPECT_IGNORE | image.BLACK_BACKGROUND, 1
    if region[2:] == (width, height) and picture.format() in (image.BAYER, image.YUV422):
        repeats = 2  # unscaled, these lock the CPU up. Rows drawn twice, unblended, are the same.
    else:
        hint |= image.BILINEAR
    target = image.Image(width, height * repeats, image.GRAYSCALE if grey else image.RGB565)
    target.draw_image(picture, 0, 0, roi=region, hint=hint)
    return _frame(target, repeats)


def _frame(picture: "Any", repeats: int = 1) -> Frame:
    """Over the first of every `repeats` rows."""
    pixels, rows = picture.bytearray(), picture.height() // repeats
    frame = Frame(pixels, picture.width(), rows, _NAMES[picture.format()])
    frame.stride *= repeats
    frame.owner = picture
    return frame
