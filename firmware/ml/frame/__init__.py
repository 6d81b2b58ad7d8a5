"""Camera pixels, for a board that has no `image` module."""

import struct

from ml import _platform
from ml._platform import const
from ml.tensor import byte_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# In the order in which the C code numbers them.
FORMATS = ("GRAYSCALE", "RGB565", "RGB565_BE", "RGB888", "BGR888", "YUV422")
_PIXEL_BYTES = b"\1\2\2\3\3\2"
_LONGEST_SIDE = const(32767)  # positions are 16.16 fixed point
_JPEG_START = const(0xFFD8)


class Frame:
    """Rows of pixels in a buffer, `stride` bytes apart. It goes wherever an image goes.

    On a PC, `Frame(picture)` also takes a Pillow image or a uint8 array of (h, w, 3) or (h, w).
    """

    # What `buffer` belongs to. An image's pixels begin inside a block, so pointing to them does
    # not keep the collector from freeing it.
    owner: "Any" = None

    def __init__(
        self,
        buffer: "Any",
        width: "Any" = None,
        height: "Any" = None,
        format: "Any" = None,
        stride: "int | None" = None,
    ) -> None:
        if width is None:
            whole = self.owner = _whole(buffer)
            buffer, stride = whole.buffer, whole.stride
            width, height, format = whole.width(), whole.height(), whole.format()
        if format not in FORMATS:
            _refuse_jpeg(buffer, format)
            raise ValueError("format must be one of %s, not %r" % (", ".join(FORMATS), format))
        for side in (width, height):
            if not (isinstance(side, int) and 0 < side <= _LONGEST_SIDE):
                raise ValueError("a side must be 1 to %d pixels, not %r" % (_LONGEST_SIDE, side))
        if format == "YUV422" and width % 2:
            raise ValueError("YUV422 pixels come in pairs, so the width cannot be %d" % width)
        self.buffer: Any = buffer
        self._width, self._height, self._format = width, height, format
        self.format_number = FORMATS.index(format)
        self.pixel_bytes = _PIXEL_BYTES[self.format_number]
        self.stride: int = width * self.pixel_bytes if stride is None else stride
        # Pixels too can begin as a JPEG does, so this is only a reason to look closer.
        if byte_length(buffer) > 1 and struct.unpack_from(">H", buffer)[0] == _JPEG_START:
            _refuse_jpeg(buffer, format, width * height * self.pixel_bytes)
        self.check()

    def check(self) -> None:
        """Prove that every pixel lies in the buffer. C relies on this."""
        row = self._width * self.pixel_bytes
        if not isinstance(self.stride, int) or self.stride * self._height >> 31 > 0:
            raise ValueError("the stride %r must be whole, for under 2 GiB in all" % self.stride)
        if self.stride < row:
            raise ValueError("the stride is %d bytes, and a row needs %d" % (self.stride, row))
        needed, nbytes = (self._height - 1) * self.stride + row, byte_length(self.buffer)
        if nbytes < needed:
            raise ValueError("%r needs %d bytes, and the buffer has %d" % (self, needed, nbytes))

    @staticmethod
    def load(path: "Any") -> "Frame":
        """Read a BMP, PPM or PGM file."""
        from ml.frame import files

        return files.load(str(path))

    def save(self, path: "Any") -> "Frame":
        """Write a BMP, PPM or PGM file, as the name's suffix says."""
        from ml.frame import saving

        saving.save(self, str(path))
        return self

    def width(self) -> int:
        return self._width

    def height(self) -> int:
        return self._height

    def format(self) -> str:
        return self._format

    def __getattr__(self, name: str) -> "Any":
        if name.startswith("draw_") or name == "set_pixel":
            from ml.frame import canvas

            return getattr(canvas.canvas_of(self), name)
        raise AttributeError("a Frame has no attribute '%s'" % name)

    def __repr__(self) -> str:
        return "<Frame %dx%d %s>" % (self._width, self._height, self._format)


def picture_of(value: "Any") -> "Any":
    """A Frame or an `image.Image` as it is, a PC's picture as a Frame, and None for the rest."""
    if isinstance(value, Frame) or hasattr(value, "to_rgb565"):
        return value
    pixels = _platform.pixels(value)
    return pixels and Frame(*pixels)


def _refuse_jpeg(*args: "Any") -> None:
    from ml.frame import jpeg

    jpeg.refuse(*args)


def _whole(value: "Any") -> Frame:
    picture = picture_of(value)
    if not picture:
        _refuse_jpeg(value)
        raise ValueError("a Frame needs a picture, or a buffer, width, height and format")
    if isinstance(picture, Frame):
        return picture
    from ml.frame import images

    return images.whole(picture)


def __getattr__(name: str) -> "Any":
    return _platform.submodule(__name__, name)
