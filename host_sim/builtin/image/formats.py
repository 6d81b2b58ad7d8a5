"""Pixel formats, and the camera's conversions between them.

An array of pixels is (height, width), and its dtype tells its format: uint16 words for RGB565,
uint8 for GRAYSCALE and bool for BINARY.
"""

import functools

import numpy as np

from host_sim.backend import numpy_imaging

BINARY = 0x08010000
GRAYSCALE = 0x08020001
RGB565 = 0x0C030002
BAYER = 0x05040001
YUV422 = 0x14050002
JPEG = 0x06060000
PNG = 0x06070000
_PIXEL_BYTES = 0xFF  # the part of a format's number that gives them

NAMES = {
    BINARY: "binary",
    GRAYSCALE: "grayscale",
    RGB565: "rgb565",
    BAYER: "bayer",
    YUV422: "yuv422",
    JPEG: "jpeg",
    PNG: "png",
}
DTYPES = {BINARY: np.dtype(bool), GRAYSCALE: np.dtype(np.uint8), RGB565: np.dtype("<u2")}


def format_of(pixels: np.ndarray) -> int:
    """The format that an array of pixels is in."""
    return {"b1": BINARY, "u1": GRAYSCALE, "u2": RGB565}[pixels.dtype.str[1:]]


def row_bytes(width: int, pixformat: int) -> int:
    """The bytes in a row. Binary rows are whole 32-bit words."""
    return -(-width // 32) * 4 if pixformat == BINARY else width * (pixformat & _PIXEL_BYTES)


def pack(pixels: np.ndarray) -> bytes:
    """Pixels as they lie in the camera's memory."""
    if pixels.dtype == bool:
        padded = np.pad(pixels, ((0, 0), (0, -pixels.shape[1] % 32)))
        pixels = np.packbits(padded, axis=1, bitorder="little")
    return pixels.tobytes()


def narrow(rgb: np.ndarray) -> np.ndarray:
    """8-bit (..., 3) colours as RGB565 words, by dropping the low bits."""
    red, green, blue = (rgb[..., channel].astype(np.uint16) for channel in range(3))
    return red >> 3 << 11 | green >> 2 << 5 | blue >> 3


def fields(pixels: np.ndarray) -> np.ndarray:
    """Pixels as (..., channels) numbers that can be blended: 5, 6 and 5 bits, or grey."""
    if format_of(pixels) == RGB565:
        return numpy_imaging.split565(pixels).astype(np.int32)
    return convert(pixels, GRAYSCALE)[..., None].astype(np.int32)


def from_fields(values: np.ndarray, pixformat: int) -> np.ndarray:
    """The reverse of `fields`."""
    if pixformat == RGB565:
        return (values[..., 0] << 11 | values[..., 1] << 5 | values[..., 2]).astype(np.uint16)
    return convert(values[..., 0].astype(np.uint8), pixformat)


def white_fields(pixels: np.ndarray) -> np.ndarray:
    """The greatest `fields` of the format that the pixels are in."""
    return fields(~np.zeros(1, pixels.dtype))[0]


def like(pixels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Any numbers as the `fields` of pixels in the same format, rounded down and saturated."""
    return from_fields(values.clip(0, white_fields(pixels)).astype(np.int32), format_of(pixels))


def convert(pixels: np.ndarray, pixformat: int) -> np.ndarray:
    """Pixels in another format, or the same array if they are in it already."""
    source = format_of(pixels)
    if source == pixformat:
        return pixels
    if source == RGB565:
        grey = _grey_table().take(pixels)
    else:
        grey = pixels * np.uint8(255) if source == BINARY else pixels
    if pixformat == RGB565:
        return narrow(np.broadcast_to(grey[..., None], (*grey.shape, 3)))
    return grey > 127 if pixformat == BINARY else grey


def rgb(pixels: np.ndarray) -> np.ndarray:
    """Pixels as 8-bit (..., 3) colours. Grey keeps all its bits."""
    if format_of(pixels) == RGB565:
        return _rgb_table().take(pixels, axis=0)
    return convert(pixels, GRAYSCALE)[..., None].repeat(3, axis=-1)


def lab(words: np.ndarray) -> np.ndarray:
    """RGB565 words as (..., 3) whole numbers: L from 0 to 100, A and B from -128 to 127."""
    return _lab_table().take(words, axis=0)


@functools.cache
def _rgb_table() -> np.ndarray:
    return numpy_imaging.widen(numpy_imaging.split565(np.arange(65536))).astype(np.uint8)


@functools.cache
def _grey_table() -> np.ndarray:
    return numpy_imaging.grey(_rgb_table()).astype(np.uint8)


@functools.cache
def _lab_table() -> np.ndarray:
    """CIE L*a*b* of sRGB, under the D65 white."""
    encoded = _rgb_table() / 255
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = linear @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787037 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1).round().astype(np.int8)
