"""An image's size and memory, on which the other methods build."""

from typing import Any, Self

import numpy as np

from host_sim.builtin import Emulated
from host_sim.builtin.image import formats
from host_sim.builtin.image.arguments import Rect, colour, region
from host_sim.builtin.image.storage import Storage

Colour = int | tuple[int, int, int] | None  # None is white


class Pixels(Emulated):
    """What every image has."""

    _storage: Storage

    def width(self) -> int:
        """In pixels."""
        return self._storage.width

    def height(self) -> int:
        """In pixels."""
        return self._storage.height

    def format(self) -> int:
        """One of the module's formats, such as RGB565."""
        return self._storage.format

    def size(self) -> int:
        """In bytes."""
        return len(self._storage.buffer)

    def bytearray(self) -> Any:
        """The image's own memory."""
        return self._storage.buffer

    @property
    def _size(self) -> tuple[int, int]:
        return self.width(), self.height()

    def _region(self, roi: Any) -> Rect:
        return region(roi, *self._size)

    def _colour(self, color: Colour) -> np.ndarray:
        return colour(color, self.format())

    def _mutable(self) -> np.ndarray:
        """The pixels, to read before a change. A compressed or raw image is refused."""
        with self._storage as pixels:
            return pixels

    def _assign(self, result: np.ndarray, mask: "Pixels | None" = None) -> Self:
        """Take on pixels of any format: all of them, or those where the mask is set."""
        with self._storage as pixels:
            where = True if mask is None else self._like(mask, formats.BINARY)
            np.copyto(pixels, formats.convert(result, self.format()), where=where)
        return self

    def _like(self, other: "Pixels", pixformat: int) -> np.ndarray:
        """Another image's pixels in a format, laid over black at this one's top left corner."""
        if not isinstance(other, Pixels):
            raise TypeError(f"Can't convert {type(other).__name__} to Image")
        width, height = self._size
        pixels = formats.convert(other._storage.pixels(), pixformat)[:height, :width]
        return np.pad(pixels, ((0, height - pixels.shape[0]), (0, width - pixels.shape[1])))
