"""Pictures as people save them, read as 8-bit RGB."""

import os
import warnings
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MOST_PIXELS = 100_000_000
_TOO_LARGE = f"over the limit of {MOST_PIXELS // 1_000_000} megapixels; scale it down"


def open_picture(path: str | os.PathLike[str], least_side: int | None = None) -> np.ndarray:
    """A picture file as a (height, width, 3) uint8 array, upright and on white where it is clear.

    With `least_side`, a large one may come out smaller, but no side shrinks below that.
    Raises ValueError, naming the file, if it is damaged, too large or no picture.
    """
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of odd metadata
        try:
            picture = open_within_limit(file)
            if least_side:
                picture.draft(None, (least_side, least_side))
            ImageOps.exif_transpose(picture, in_place=True)
            flat = _flattened(picture)
            factor = min(flat.size) // least_side if least_side else 1
            return np.array(flat.reduce(factor) if factor > 1 else flat)
        except Image.DecompressionBombError as error:
            raise ValueError(f"{path} is {error}") from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{path} is damaged, or not a kind of picture that can be read; "
                "save it as JPEG or PNG"
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise a dozen kinds
            raise ValueError(f"{path} is damaged ({error}); replace or remove it") from None


def open_within_limit(file: IO[bytes], formats: list[str] | None = None) -> Image.Image:
    """As `Image.open`, but its DecompressionBombError is for our limit, and names that."""
    with suppress(Image.DecompressionBombError), warnings.catch_warnings(action="ignore"):
        picture = Image.open(file, formats=formats)
        if picture.width * picture.height <= MOST_PIXELS:
            return picture
    raise Image.DecompressionBombError(_TOO_LARGE)


def as_rgb(picture: Image.Image) -> np.ndarray:
    """A Pillow image of any mode as a (height, width, 3) uint8 array."""
    return np.array(_flattened(ImageOps.exif_transpose(picture)))


def eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion would turn 16-bit grey white, and floats of 0 to 1 black."""
    if picture.mode.startswith("I"):
        return Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.mode == "F" and np.asarray(picture).max() <= 1:
        return Image.fromarray(np.asarray(picture) * 255).convert("L")
    return picture


def _flattened(picture: Image.Image) -> Image.Image:
    picture = eight_bits(picture)
    if picture.has_transparency_data:
        ink = picture if picture.mode == "RGBA" else picture.convert("RGBA")
        picture = Image.new("RGB", ink.size, "white")
        picture.paste(ink, mask=ink)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def check_size(name: object, width: int, height: int) -> None:
    """Refuse a frame that is over the limit."""
    if width * height > MOST_PIXELS:
        raise ValueError(f"{name} is {_TOO_LARGE}")


def fill(frame: np.ndarray, width: int, height: int) -> np.ndarray:
    """A frame scaled to cover that size and cropped about its centre, as a lens would."""
    rows, columns = frame.shape[:2]
    scale = min(columns / width, rows / height)
    left, top = max(columns - width * scale, 0) / 2, max(rows - height * scale, 0) / 2
    if scale == 1:
        return frame[int(top) : int(top) + height, int(left) : int(left) + width]
    box = (left, top, columns - left, rows - top)
    return np.asarray(
        Image.fromarray(frame).resize((width, height), Image.Resampling.BILINEAR, box)
    )
