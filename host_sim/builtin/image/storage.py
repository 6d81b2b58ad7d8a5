"""The memory behind an image."""

import io
from typing import Any

import numpy as np

from host_sim.builtin.image import codecs, formats, raw
from host_sim.emulator.context import current
from host_sim.emulator.loans import Watchable


class Storage:
    """Pixels, raw samples or a file, charged to the board's heap unless in the frame buffer.

    The Image that an in-place operation returns shares this with the one that it was called on.
    """

    def __init__(
        self, width: int, height: int, pixformat: int, buffer: Any, *, charged: bool = False
    ) -> None:
        self.width, self.height, self.format, self.buffer = width, height, pixformat, buffer
        self.in_frame_buffer = False
        if charged and (session := current()):
            self._lease = session.heap.lease(len(buffer))
            session.loans.lend(self, buffer, "an image's bytearray()")

    @classmethod
    def of(
        cls,
        pixels: np.ndarray,
        pixformat: int | None = None,
        *,
        encoded: bytes = b"",
        in_frame_buffer: bool,
    ) -> "Storage":
        """A copy of pixels; or, in a `pixformat` that has none, the bytes that encode them."""
        pixformat = pixformat or formats.format_of(pixels)
        buffer = Watchable(formats.pack(pixels) if pixformat in formats.DTYPES else encoded)
        height, width = pixels.shape
        storage = cls(width, height, pixformat, buffer, charged=not in_frame_buffer)
        storage.in_frame_buffer = in_frame_buffer
        return storage

    @property
    def is_encoded(self) -> bool:
        """Whether the buffer holds a file or a sensor's samples, and not pixels."""
        return self.format not in formats.DTYPES

    def pixels(self, grey: bool = False) -> np.ndarray:
        """The live pixels of a grey or colour image, and a copy of any other's.

        With `grey`, an encoded image is decoded straight to GRAYSCALE.
        """
        if self.format in raw.DTYPES:
            samples = np.ndarray((self.height, self.width), raw.DTYPES[self.format], self.buffer)
            return raw.develop(samples, self.format, grey)
        if self.is_encoded:
            pixels = codecs.decode(io.BytesIO(self.buffer), "the image")[0]
            return formats.convert(pixels, formats.GRAYSCALE) if grey else pixels
        if self.format == formats.BINARY:
            rows = np.frombuffer(self.buffer, np.uint8).reshape(self.height, -1)
            return np.unpackbits(rows, axis=1, count=self.width, bitorder="little").view(bool)
        return np.ndarray((self.height, self.width), formats.DTYPES[self.format], self.buffer)

    def __enter__(self) -> np.ndarray:
        """The pixels, to draw on."""
        if self.is_encoded:
            raise ValueError("Expected a mutable image: convert it to RGB565 or GRAYSCALE")
        self._canvas = self.pixels()
        return self._canvas

    def __exit__(self, *_: object) -> None:
        if self.format == formats.BINARY:
            self.buffer[:] = formats.pack(self._canvas)

    def replace(self, other: "Storage") -> None:
        """Take on another's contents, in place. Only the frame buffer has room to grow."""
        size = len(other.buffer)
        if size > len(self.buffer) and not self.in_frame_buffer:
            raise OSError("The image doesn't fit in its buffer; pass copy=True")
        if size <= len(self.buffer):
            self.buffer[:size] = other.buffer
        if size != len(self.buffer):
            self.buffer = other.buffer
        self.width, self.height, self.format = other.width, other.height, other.format
