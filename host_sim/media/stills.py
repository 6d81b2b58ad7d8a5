"""Pictures as people save them, read as 8-bit RGB."""

import os
import warnings
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MOST_PIXELS = 100_000_000
_TOO_LARGE = f"over the limit of {MOST_PIXELS // 1_000_000} megapixels; scale it down"
NO_DECODER = "is a HEIC or HEIF picture, which cannot be read; export it as JPEG or PNG"
_HEIF_BRANDS = b"heic heix heim heis hevc hevx mif1 msf1".split()
_WHITES = (1, 255, 65535, 2**31 - 1)


def open_picture(path: str | os.PathLike[str], least_side: int | None = None) -> np.ndarray:
    """A picture file as a (height, width, 3) uint8 array, upright and on white where it is clear.

    With `least_side`, a large one may come out smaller, but no side shrinks below that.
    Raises ValueError, naming the file, if it is damaged, too large or no picture.
    """
    if lacks_decoder(path):
        raise ValueError(f"{path} {NO_DECODER}")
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
    upright = ImageOps.exif_transpose(picture)
    upright.format = picture.format
    return np.array(_flattened(upright))


def eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion would turn 16-bit grey white, and floats of 0 to 1 black."""
    if not picture.mode.startswith(("I", "F")):
        return picture
    values = np.nan_to_num(np.asarray(picture), posinf=0)
    if picture.mode.startswith("I;16") or (picture.mode, picture.format) == ("I", "PPM"):
        white = 65535
    else:  # 32 bits do not say what white is. Filters overshoot it, so there is room to spare.
        whites = _WHITES if picture.mode == "F" else _WHITES[1:]
        white = next((each for each in whites if values.max() / 2 < each), whites[-1])
    levels = values * 255 if white == 1 else values / ((white + 1) // 256)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def lacks_decoder(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a phone's HEIC or its like, under any name, which Pillow cannot read."""
    with open(path, "rb") as file:
        start = file.read(12)
        if start[4:8] != b"ftyp" or start[8:] not in _HEIF_BRANDS:
            return False
        with suppress(Exception):  # a plugin may have brought a decoder
            open_within_limit(file)
            return False
    return True


def _flattened(picture: Image.Image) -> Image.Image:
    if picture.format == "BMP" and picture.mode == "RGBA" and not picture.getbbox():
        return picture.convert("RGB")  # many programs declare an alpha channel, and leave it 0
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
