"""Between the PC's colours and the formats of an `ml.Frame`."""

from typing import TYPE_CHECKING

import numpy as np

from host_sim.backend import numpy_imaging
from host_sim.builtin import image
from host_sim.builtin.image import formats, raw

if TYPE_CHECKING:
    from ml import Frame

_ONE_PIXEL = 0x10000  # in 16.16 fixed point
_PACKERS = {
    "GRAYSCALE": lambda rgb: numpy_imaging.grey(rgb).astype(np.uint8),
    "RGB565": lambda rgb: formats.narrow(rgb).astype("<u2"),
    "RGB565_BE": lambda rgb: formats.narrow(rgb).astype(">u2"),
    "RGB888": lambda rgb: rgb,
    "BGR888": lambda rgb: rgb[..., ::-1],
    "YUV422": lambda rgb: raw.capture(rgb, formats.YUV422),
}


def pack(rgb: np.ndarray, format: str) -> bytes:
    """(height, width, 3) colours as a frame's bytes, with no padding."""
    if format not in _PACKERS:
        raise ValueError(f"format must be one of {', '.join(_PACKERS)}, not {format!r}")
    return _PACKERS[format](rgb).tobytes()


def read_only(data: bytes | bytearray) -> memoryview:
    """A driver's view of its own memory, whose bytes are signed."""
    return memoryview(data).toreadonly().cast("b")


def to_rgb(picture: "image.Image | Frame") -> np.ndarray:
    """A copy of either kind of picture, as (height, width, 3) uint8 colours."""
    if isinstance(picture, image.Image):
        return image.to_rgb(picture)
    width, height = picture.width(), picture.height()
    unscaled = (0, _ONE_PIXEL, 0, width - 1), (0, _ONE_PIXEL, 0, height - 1), False
    colours = numpy_imaging.colours(picture, unscaled, width, height, channels=3)
    return np.broadcast_to(colours, (height, width, 3)).astype(np.uint8)
