"""The firmware's `image` module. `from_rgb` and `to_rgb` are for the emulator, not for scripts."""

from host_sim.builtin.image.formats import BAYER, BINARY, GRAYSCALE, JPEG, PNG, RGB565, YUV422
from host_sim.builtin.image.picture import Image
from host_sim.builtin.image.picture import from_rgb as from_rgb
from host_sim.builtin.image.picture import to_rgb as to_rgb
from host_sim.builtin.image.scaling import (
    AREA,
    BICUBIC,
    BILINEAR,
    BLACK_BACKGROUND,
    CENTER,
    HMIRROR,
    ROTATE_90,
    ROTATE_180,
    ROTATE_270,
    SCALE_ASPECT_EXPAND,
    SCALE_ASPECT_IGNORE,
    SCALE_ASPECT_KEEP,
    TRANSPOSE,
    VFLIP,
)

__all__ = [
    "AREA",
    "BAYER",
    "BICUBIC",
    "BILINEAR",
    "BINARY",
    "BLACK_BACKGROUND",
    "CENTER",
    "GRAYSCALE",
    "HMIRROR",
    "JPEG",
    "PNG",
    "RGB565",
    "ROTATE_90",
    "ROTATE_180",
    "ROTATE_270",
    "SCALE_ASPECT_EXPAND",
    "SCALE_ASPECT_IGNORE",
    "SCALE_ASPECT_KEEP",
    "TRANSPOSE",
    "VFLIP",
    "YUV422",
    "Image",
]
