"""OpenMV's older camera module: what `csi.CSI` does, as functions."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin.csi import CSI
from host_sim.emulator.context import running
from host_sim.emulator.image_sensor import ALL_SIZES, FORMATS, constant

_SETTINGS = "pixformat framesize hmirror vflip transpose framerate framebuffers".split()
_TUNING = "auto_gain auto_exposure auto_whitebal contrast brightness saturation".split()
_SETTLING_MS = 300


def _function(method: str) -> Callable[..., Any]:
    return lambda *args, **keywords: getattr(CSI(), method)(*args, **keywords)


_NAMES: dict[str, Any] = {
    **{name: constant(name) for name in (*FORMATS, *ALL_SIZES)},
    **{name: _function(name) for name in ("reset", "snapshot", "width", "height")},
    **{f"set_{name}": _function(name) for name in _SETTINGS + _TUNING},
    **{f"get_{name}": _function(name) for name in _SETTINGS},
    "get_windowing": _function("window"),
}
globals().update(_NAMES)
__all__ = ["get_fb", "set_windowing", "skip_frames"]
__all__ += _NAMES


def set_windowing(*window: Any) -> None:
    """Take (w, h) or (x, y, w, h), as a tuple or loose."""
    CSI().window(window[0] if len(window) == 1 else window)


def skip_frames(n: int = -1, *, time: int = -1) -> None:
    """Wait for `n` frames or `time` ms, and use up no input."""
    running().imager.skip(n, _SETTLING_MS if n < 0 and time < 0 else time)


def get_fb() -> Any:
    """The image in the frame buffer, or None."""
    return running().imager.frame_buffer
