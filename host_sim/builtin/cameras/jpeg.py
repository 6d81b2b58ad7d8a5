"""The decoder that comes with the ESP32's camera driver. Its rounding is Pillow's here."""

import io

import numpy as np

from host_sim.builtin import Emulated, not_emulated, stream_bytes
from host_sim.builtin.cameras import pixels
from host_sim.media import stills

__all__ = ["Decoder"]

_FRAME_FORMATS = {"RGB565_BE": "RGB565_BE", "RGB565_LE": "RGB565", "RGB888": "RGB888"}


class Decoder(Emulated):
    """Decodes whole pictures, at their own size."""

    def __init__(
        self, pixel_format: str = "RGB888", return_bytes: bool = False, **options: int
    ) -> None:
        if pixel_format not in _FRAME_FORMATS:
            raise ValueError(f"pixel_format must be one of {', '.join(_FRAME_FORMATS)}")
        if wanted := [name for name, value in options.items() if value]:
            raise NotImplementedError(not_emulated("Decoder", wanted[0]))
        self._format, self._returns_bytes = _FRAME_FORMATS[pixel_format], return_bytes

    def decode(self, data: bytes | memoryview) -> bytes | memoryview:
        """The pixels, which cannot be written."""
        packed = pixels.pack(_colours(data), self._format)
        return packed if self._returns_bytes else pixels.read_only(packed)

    def get_img_info(self, data: bytes | memoryview) -> list[int]:
        """The width and the height."""
        height, width, _ = _colours(data).shape
        return [width, height]


def _colours(data: bytes | memoryview) -> np.ndarray:
    try:
        return stills.as_rgb(stills.open_within_limit(io.BytesIO(stream_bytes(data)), ["JPEG"]))
    except OSError:
        raise ValueError("the data is not a whole JPEG") from None
