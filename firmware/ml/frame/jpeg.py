"""Tells a JPEG from pixels. Many cameras give one, and it must be decoded first."""

import struct

from ml.tensor import byte_length

ADVICE = (
    "a JPEG, which ml does not decode; ask the camera for RGB565, or decode it with"
    ' jpeg.Decoder(pixel_format="RGB565_BE").decode(data) and make a "RGB565_BE" Frame of that'
)
START = b"\xff\xd8"
_HEADER_NAMES = (b"JFIF", b"Exif")  # one ends the first ten bytes of a camera's JPEG


def refuse(value: object, format: object = None, pixel_bytes: "int | None" = None) -> None:
    """Raise if it is a JPEG, or is called one. As pixels, it would have at least `pixel_bytes`."""
    if str(format).upper() in ("JPEG", "JPG") or _is_jpeg(value, pixel_bytes):
        raise ValueError("the picture is " + ADVICE)


def _is_jpeg(value: object, pixel_bytes: "int | None") -> bool:
    try:
        nbytes = byte_length(value)
    except (TypeError, ValueError):
        return False
    head = struct.unpack_from("%ds" % min(nbytes, 10), value)[0]  # type: ignore[arg-type]
    could_be_pixels = pixel_bytes is not None and nbytes >= pixel_bytes
    return head.startswith(START) and (head[6:] in _HEADER_NAMES or not could_be_pixels)
