"""OpenMV's `mjpeg`. The file is a bare series of JPEG pictures, where a camera's is an AVI."""

from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.image import Image, codecs, formats, to_rgb
from host_sim.emulator.context import running

__all__ = ["Mjpeg"]


class Mjpeg(Emulated):
    """A video file that is being written. Each frame keeps its own size."""

    def __init__(self, path: str, width: int | None = None, height: int | None = None) -> None:
        self._file = running().files.open(path, "wb")
        self._count = self._nbytes = 0
        self._is_closed = False

    def write(self, image: Image, quality: int = 90, **placing: Any) -> "Mjpeg":
        """Add a frame."""
        if self._is_closed:
            raise OSError("File closed")
        pixels = formats.narrow(to_rgb(image))
        self._nbytes += self._file.write(codecs.encode(pixels, "JPEG", quality))
        self._count += 1
        return self

    add_frame = write

    def count(self) -> int:
        """The frames so far."""
        return self._count

    def size(self) -> int:
        """The bytes so far."""
        return self._nbytes

    def is_closed(self) -> bool:
        """Whether `close` has been called."""
        return self._is_closed

    def sync(self, fps: float | None = None) -> None:
        """Put what has been written on the disk."""
        self._file.flush()

    def close(self, fps: float | None = None) -> None:
        """Finish the file."""
        self._is_closed = True
        self._file.close()
