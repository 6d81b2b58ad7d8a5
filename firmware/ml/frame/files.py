"""Reads BMP, PPM and PGM files into a Frame, with no more memory than their pixels take."""

import struct

from ml._platform import const
from ml.frame import Frame
from ml.source import Source

MAX_PIXELS = const(100_000_000)

_HEADER_BYTES = const(2048)  # room for a BMP's palette, or a PPM's comments
_FILE_HEADER = const(14)  # a BMP's own header follows it
_OS2_HEADER = const(12)
_LONGEST_HEADER = const(124)
_PIXELS_START_AT = const(10)
_MASKS_AT = const(54)
_UNCOMPRESSED = const(0)
_BIT_FIELDS = const(3)  # in place of a compression: masks say where the colours lie
_MASKS_565 = (0xF800, 0x07E0, 0x001F)
_MASKS_888 = (0xFF0000, 0xFF00, 0xFF)

# Characters in a PPM's text.
_LINE_FEED = const(10)
_RETURN = const(13)
_SPACE = const(32)
_HASH = const(35)
_ZERO = const(48)
_MOST_DIGITS = const(9)


def load(path: str) -> Frame:
    source = Source(path)
    try:
        head = source.read(0, min(source.size, _HEADER_BYTES))
        if head.startswith(b"BM"):
            return _bmp(source, head)
        if head[:2] in (b"P2", b"P3", b"P5", b"P6"):
            return _pnm(source, head)
        problem = "it is not a BMP, PPM or PGM file" + _advice(head)
    except ValueError as error:
        problem = str(error)
    finally:
        source.close()
    raise ValueError("cannot read the picture %s: %s" % (path, problem))


def _advice(head: bytes) -> str:
    from ml.frame import jpeg

    return " but " + jpeg.ADVICE if head.startswith(jpeg.START) else "; save it as one"


def _check(source: Source, width: int, height: int, end: int) -> None:
    if width < 1 or height < 1:
        raise ValueError("it claims to be %dx%d pixels" % (width, height))
    if width * height > MAX_PIXELS:
        raise ValueError("it is %dx%d pixels, and the limit is 100 megapixels" % (width, height))
    if end > source.size:
        raise ValueError("it is truncated to %d of its %d bytes" % (source.size, end))


def _bmp(source: Source, head: bytes) -> Frame:
    if len(head) < _FILE_HEADER + _OS2_HEADER:
        raise ValueError("it is truncated to %d bytes" % len(head))
    start, header = struct.unpack_from("<II", head, _PIXELS_START_AT)
    if not _OS2_HEADER <= header <= _LONGEST_HEADER:
        raise ValueError("it is damaged: no kind of BMP has a header of %d bytes" % header)
    if len(head) < _FILE_HEADER + header:
        raise ValueError("it is truncated to %d bytes" % len(head))
    # The oldest kind has narrower fields. In any kind, those that the header leaves out are 0.
    fields, entry_bytes = ("<IHHHHI", 3) if header == _OS2_HEADER else ("<IiiHHI", 4)
    given = head[_FILE_HEADER : _FILE_HEADER + header] + bytes(struct.calcsize(fields))
    _, width, height, _, bits, compression = struct.unpack_from(fields, given)
    if compression == _BIT_FIELDS:
        masks = source.unpack("<III", _MASKS_AT)
        is_known = (bits, masks) in ((16, _MASKS_565), (32, _MASKS_888))
    else:
        is_known = compression == _UNCOMPRESSED and bits in (1, 4, 8, 24, 32)
    if not is_known:
        raise ValueError("this kind of %d-bit BMP is not supported; save it with 24 bits" % bits)
    rows, padded = abs(height), (width * bits + 31) // 32 * 4
    _check(source, width, rows, start + padded * (rows - 1) + (width * bits + 7) // 8)

    format, size = ("RGB565", 2) if bits == 16 else ("BGR888", 3)
    if bits <= 8:
        entries = head[_FILE_HEADER + header : start]
        starts = range(0, entry_bytes << bits, entry_bytes)
        palette = [(entries[at : at + 3] + b"\0\0\0")[:3] for at in starts]
        if all(entry[0] == entry[1] == entry[2] for entry in palette):
            format, size, palette = "GRAYSCALE", 1, [entry[:1] for entry in palette]
    frame = Frame(bytearray(width * rows * size), width, rows, format)
    for y in range(rows):
        stored = y if height < 0 else rows - 1 - y
        row = source.read(start + stored * padded, (width * bits + 7) // 8)
        if bits == 32:
            row = b"".join([row[at : at + 3] for at in range(0, len(row), 4)])
        elif bits <= 8:
            places = range(0, width * bits, bits)
            mask = (1 << bits) - 1
            row = b"".join([palette[row[at >> 3] >> 8 - bits - at % 8 & mask] for at in places])
        frame.buffer[y * frame.stride : (y + 1) * frame.stride] = row
    return frame


def _pnm(source: Source, head: bytes) -> Frame:
    width, at = _number(head, 2)
    height, at = _number(head, at)
    white, at = _number(head, at)
    if not 0 < white < 65536:
        raise ValueError("its largest value is %d" % white)
    channels, format = (1, "GRAYSCALE") if head[1:2] in b"25" else (3, "RGB888")
    count, text = width * height * channels, head[1:2] in b"23"
    size = 1 if white < 256 or text else 2
    _check(source, width, height, at + 1 + count * size)
    if head[at : at + 2] == b"\r\n" and source.size == at + 2 + count * size:
        at += 1  # a header written as text on Windows
    frame = Frame(bytearray(count), width, height, format)
    if white == 255 and not text:
        source.readinto(at + 1, frame.buffer)
        return frame
    body, at = source.read(at + 1, source.size - at - 1), 0
    for index in range(count):
        if text:
            value, at = _number(body, at)
        else:
            value = int.from_bytes(body[index * size : (index + 1) * size], "big")
        frame.buffer[index] = (min(value, white) * 255 + white // 2) // white
    return frame


def _number(data: bytes, at: int) -> "tuple[int, int]":
    """The next number of a PPM's text, and where it ends."""
    comment = False
    while at < len(data) and (comment or data[at] <= _SPACE or data[at] == _HASH):
        comment = data[at] == _HASH or (comment and data[at] not in (_LINE_FEED, _RETURN))
        at += 1
    end = at
    while end < len(data) and _ZERO <= data[end] <= _ZERO + 9:
        end += 1
    if not 0 < end - at <= _MOST_DIGITS:
        raise ValueError("it is truncated or damaged where a number should be")
    return int(data[at:end].decode()), end
