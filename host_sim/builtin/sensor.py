"""OpenMV's older camera module: what `csi.CSI` does, as functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from host_sim.builtin.csi import CONSTANTS, CSI
from host_sim.builtin.image import Image
from host_sim.builtin.image.creation import blank
from host_sim.emulator.context import running
from host_sim.emulator.image_sensor import SENSOR_ONLY_SIZES, constant
from host_sim.emulator.release import heeded

_PLAIN = "reset snapshot width height sleep shutdown flush ioctl __write_reg __read_reg".split()
_SETTINGS = """
    pixformat framesize hmirror vflip transpose framerate framebuffers auto_rotation color_palette
""".split()
_ONLY_SET = """
    auto_gain auto_exposure auto_whitebal auto_blc contrast brightness saturation gainceiling
    quality colorbar special_effect lens_correction frame_callback vsync_callback
""".split()
_ONLY_GOT = "gain_db exposure_us rgb_gain_db blc_regs".split()
_SETTLING_MS = 300


def _function(name: str) -> Callable[..., Any]:
    method = getattr(CSI, name)

    @functools.wraps(method)
    def function(*args: Any, **keywords: Any) -> Any:
        return method(CSI(), *args, **heeded(method, keywords))

    signature = inspect.signature(method)
    without_self = list(signature.parameters.values())[1:]
    vars(function)["__signature__"] = signature.replace(parameters=without_self)
    return function


_NAMES: dict[str, Any] = {
    **CONSTANTS,
    **{name: constant(name) for name in SENSOR_ONLY_SIZES},
    **{name: _function(name) for name in _PLAIN},
    **{f"set_{name}": _function(name) for name in _SETTINGS + _ONLY_SET},
    **{f"get_{name}": _function(name) for name in _SETTINGS + _ONLY_GOT},
    "get_windowing": _function("window"),
    "get_id": _function("cid"),
    "get_frame_available": _function("readable"),
}
globals().update(_NAMES)
__all__ = [
    "alloc_extra_fb",
    "dealloc_extra_fb",
    "disable_delays",
    "disable_full_flush",
    "get_fb",
    "set_windowing",
    "skip_frames",
]
__all__ += _NAMES


def set_windowing(*window: Any) -> None:
    """Take (w, h) or (x, y, w, h), as a tuple or loose."""
    CSI().window(window[0] if len(window) == 1 else window)


def skip_frames(n: int = -1, *, time: int = -1) -> None:
    """Wait for `n` frames or `time` ms, and use up no input."""
    running().imager.skip(n, _SETTLING_MS if n < 0 and time < 0 else time)


def get_fb() -> Image | None:
    """The image in the frame buffer, or None."""
    return running().imager.frame_buffer


def alloc_extra_fb(width: int, height: int, pixformat: int) -> Image:
    """A black image that takes none of the heap."""
    return Image(blank(width, height, pixformat, None, in_frame_buffer=True))


def dealloc_extra_fb() -> None:
    """Accepted."""


def disable_delays(disable: object = None) -> bool:
    """Accepted."""
    return False


disable_full_flush = disable_delays
