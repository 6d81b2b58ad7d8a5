"""Writes a Frame as a BMP, PPM or PGM file, with memory for one row.

The resampler converts the pixels, so a file has the colours that a model sees.
"""

import struct

from ml import _platform
from ml._platform import const
from ml.frame import Frame
from ml.tensor import Tensor

_FILE_HEADER = const(14)
_INFO_HEADER = const(40)
_ONE_PIXEL = const(0x10000)  # in 16.16 fixed point


def save(frame: Frame, path: str) -> None:
    suffix = path[-4:].lower()
    if suffix not in (".bmp", ".ppm", ".pgm"):
        raise ValueError("cannot save %s: end the name with .bmp, .ppm or .pgm" % path)
    frame.check()
    width, height = frame.width(), frame.height()
    channels = 1 if suffix == ".pgm" else 3
    row_bytes = (3 * width + 3) // 4 * 4 if suffix == ".bmp" else channels * width
    row = bytearray(row_bytes)
    pixels = Tensor(row, (1, width, channels), "B")
    if suffix == ".bmp":  # which runs from the bottom up, and from blue to red
        header, rows = _bmp_header(width, height, row_bytes * height), range(height - 1, -1, -1)
        pixels = pixels[:, :, ::-1]
    else:
        kind = "P5" if suffix == ".pgm" else "P6"
        header, rows = ("%s\n%d %d\n255\n" % (kind, width, height)).encode(), range(height)
    targets = [pixels]
    if frame.format() == "GRAYSCALE":  # as colour, it would lose its low bits to RGB565
        targets = [pixels[:, :, at : at + 1] for at in range(channels)]

    resample, unchanged = _platform.imaging().resample, Tensor(bytes(range(256)), (1, 256), "B")
    every_column = (0, _ONE_PIXEL, 0, width - 1)
    with open(path, "wb") as file:
        file.write(header)
        for y in rows:
            for target in targets:
                resample(frame, (every_column, (0, 0, y, y), False), target, unchanged)
            file.write(row)


def _bmp_header(width: int, height: int, pixel_bytes: int) -> bytes:
    start, planes, bits, compression = _FILE_HEADER + _INFO_HEADER, 1, 24, 0
    header = struct.pack("<2sIII", b"BM", start + pixel_bytes, 0, start)
    header += struct.pack(
        "<IiiHHII", _INFO_HEADER, width, height, planes, bits, compression, pixel_bytes
    )
    return header + bytes(start - len(header))  # no resolution, and no palette
