"""OpenMV's camera module, from firmware 4.8."""

from typing import Any

from host_sim.builtin import Emulated
from host_sim.emulator.context import running
from host_sim.emulator.image_sensor import FORMATS, FRAME_SIZES, Settings, constant

_CONSTANTS = {name: constant(name) for name in (*FORMATS, *FRAME_SIZES)}
globals().update(_CONSTANTS)
__all__ = ["CSI"]
__all__ += _CONSTANTS


def _switch(name: str) -> Any:
    def accessor(self: "CSI", enable: object = None) -> bool | None:
        if enable is None:
            return getattr(self._imager.settings, name)
        setattr(self._imager.settings, name, bool(enable))
        return None

    return accessor


class CSI(Emulated):
    """The camera. An accessor reads when it is given no argument. Tuning changes no pixel."""

    def __init__(
        self, *, cid: int = -1, delays: bool = True, fflush: bool = True, stream: Any = None
    ) -> None:
        self._imager = running().imager

    hmirror = _switch("hmirror")
    vflip = _switch("vflip")
    transpose = _switch("transpose")

    def reset(self, *, hard: bool = True) -> None:
        """Forget every setting."""
        self._imager.settings = Settings()

    def snapshot(
        self, *, time: int = -1, frames: int = -1, blocking: bool = True, image: Any = None
    ) -> Any:
        """The next frame. With `time` (ms) or `frames`, it only waits, and uses up no input."""
        if time >= 0 or frames >= 0:
            return self._imager.skip(frames, time)
        frame = self._imager.snapshot()
        if image is None:
            return frame
        across, down = image.width() / frame.width(), image.height() / frame.height()
        return image.draw_image(frame, 0, 0, x_scale=across, y_scale=down)

    def width(self) -> int:
        """The frame's width, whatever the window."""
        return self._imager.size()[0]

    def height(self) -> int:
        """The frame's height, whatever the window."""
        return self._imager.size()[1]

    def pixformat(self, pixformat: int | None = None) -> int | None:
        """RGB565, GRAYSCALE, BAYER, YUV422 or JPEG."""
        if pixformat is None:
            return self._imager.settings.pixformat
        self._imager.set_pixformat(pixformat)
        return None

    def framesize(self, framesize: Any = None) -> Any:
        """A constant such as QVGA, or (w, h)."""
        if framesize is None:
            return self._imager.settings.framesize
        return self._imager.set_framesize(framesize)

    def window(self, window: Any = None) -> Any:
        """The part of the frame that a snapshot holds: (w, h) or (x, y, w, h)."""
        if window is None:
            return self._imager.settings.window or (0, 0, *self._imager.size())
        return self._imager.set_window(window)

    def framerate(self, rate: int | None = None) -> int | None:
        """Frames per second of virtual time."""
        if rate is None:
            return round(self._imager.rate)
        if rate < 0:
            raise RuntimeError("The requested frame rate is not supported")
        self._imager.settings.framerate = rate
        return None

    def framebuffers(self, count: int | None = None) -> int | None:
        """The number is kept, but there is always one buffer."""
        if count is None:
            return self._imager.settings.framebuffers
        self._imager.settings.framebuffers = count
        return None

    def auto_gain(
        self, enable: object, *, gain_db: Any = None, gain_db_ceiling: Any = None
    ) -> None:
        """Accepted."""

    def auto_exposure(self, enable: object, *, exposure_us: int = -1) -> None:
        """Accepted."""

    def auto_whitebal(self, enable: object, *, rgb_gain_db: Any = None) -> None:
        """Accepted."""

    def contrast(self, level: int) -> bool:
        """Accepted."""
        return True

    brightness = saturation = contrast
