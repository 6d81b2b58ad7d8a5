"""Picture files, through Pillow."""

import io
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from host_sim.builtin.image import formats
from host_sim.emulator.context import current

KINDS = {formats.JPEG: "JPEG", formats.PNG: "PNG"}
COMPRESSED = {"JPEG": formats.JPEG, "MPO": formats.JPEG, "PNG": formats.PNG}
_BY_SUFFIX = {
    ".bmp": "BMP",
    ".pgm": "PPM",
    ".ppm": "PPM",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
}


def read(path: str) -> tuple[np.ndarray, str, bytes]:
    """A file of the board's, decoded and as it is. One that is refused is not read whole."""
    session = current()
    with session.files.open(path, "rb") if session else open(path, "rb") as file:
        pixels, kind = decode(file, path)
        file.seek(0)
        return pixels, kind, file.read()


def write(path: str, data: bytes) -> None:
    """Replace a file of the board's."""
    if session := current():
        with session.files.open(path, "wb") as file:
            file.write(data)
    else:
        Path(path).write_bytes(data)


def decode(file: Any, name: str) -> tuple[np.ndarray, str]:
    """The pixels of a picture that a camera can read, and Pillow's name for its kind."""
    from PIL import Image

    from host_sim.media import stills

    try:
        picture = stills.open_within_limit(file, sorted(set(_BY_SUFFIX.values())))
        rgb = stills.as_rgb(picture)
    except Image.UnidentifiedImageError:
        raise OSError(f"Unsupported format! {name} is no BMP, PGM, PPM, JPEG or PNG") from None
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        raise OSError(f"{name} cannot be read: {error}") from None
    is_grey = Image.getmodebase(picture.mode) == "L" and picture.mode != "P"
    return rgb[..., 0].copy() if is_grey else formats.narrow(rgb), str(picture.format)


def encode(pixels: np.ndarray, kind: str, quality: int) -> bytes:
    """A picture file of the kind that Pillow calls so."""
    from PIL import Image

    if not 0 <= quality <= 100:
        raise OSError("Error: 0 <= quality <= 100!")
    rgb, file = formats.rgb(pixels), io.BytesIO()
    is_colour = formats.format_of(pixels) == formats.RGB565
    Image.fromarray(rgb if is_colour else rgb[..., 0]).save(file, kind, quality=quality)
    return file.getvalue()


def destination(path: str, pixformat: int) -> tuple[str, str]:
    """The name and kind of the file that `save` writes. A name with no known suffix gets one."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix not in _BY_SUFFIX:
        suffix = {formats.JPEG: ".jpg", formats.PNG: ".png"}.get(pixformat, ".bmp")
        path += suffix
    return path, _BY_SUFFIX[suffix]
