"""OpenMV's `gif`, on Pillow."""

import io

import PIL.Image

from host_sim.builtin import Emulated
from host_sim.builtin.image import Image, codecs, to_rgb

__all__ = ["Gif"]

_DELAY_MS = 10  # the unit of a frame's delay


class Gif(Emulated):
    """An animation, which reaches its file when it is closed."""

    def __init__(
        self,
        path: str,
        width: int | None = None,
        height: int | None = None,
        color: bool | None = None,
        loop: bool = True,
    ) -> None:
        codecs.write(path, b"")  # so that a wrong path fails now
        self._path, self._loop = path, loop
        self._frames: list[PIL.Image.Image] = []
        self._durations: list[int] = []

    def add_frame(self, image: Image, delay: int = 10) -> None:
        """Add a frame, which shows for `delay` hundredths of a second."""
        self._frames.append(PIL.Image.fromarray(to_rgb(image)).quantize())
        self._durations.append(delay * _DELAY_MS)

    def close(self) -> None:
        """Write the file."""
        if self._frames:
            file, (first, *rest) = io.BytesIO(), self._frames
            looping = {"loop": 0} if self._loop else {}
            first.save(
                file, "GIF", append_images=rest, save_all=True, duration=self._durations, **looping
            )
            codecs.write(self._path, file.getvalue())
