# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from collections.abc import Callable
from image import Image
from typing import Any

B128X128: int
B128X64: int
B160X160: int
B320X320: int
B64X32: int
B64X64: int
BAYER: int
BINARY: int
BOSON: int
CIF: int
DOUBLE_BUFFER: int
FHD: int
FROGEYE2020: int
GC2145: int
GENX320: int
GRAYSCALE: int
HD: int
HM01B0: int
HM0360: int
HQQQQVGA: int
HQQQVGA: int
HQQVGA: int
HQVGA: int
HVGA: int
IOCTL_GET_FOV_WIDE: int
IOCTL_GET_NIGHT_MODE: int
IOCTL_GET_READOUT_WINDOW: int
IOCTL_GET_TRIGGERED_MODE: int
IOCTL_HIMAX_MD_CLEAR: int
IOCTL_HIMAX_MD_ENABLE: int
IOCTL_HIMAX_MD_THRESHOLD: int
IOCTL_HIMAX_MD_WINDOW: int
IOCTL_HIMAX_OSC_ENABLE: int
IOCTL_LEPTON_SET_MEASUREMENT_MODE: int
IOCTL_LEPTON_SET_MEASUREMENT_RANGE: int
IOCTL_LEPTON_SET_MODE: int
IOCTL_LEPTON_SET_RANGE: int
IOCTL_PAUSE_AUTO_FOCUS: int
IOCTL_RESET_AUTO_FOCUS: int
IOCTL_SET_FOV_WIDE: int
IOCTL_SET_NIGHT_MODE: int
IOCTL_SET_READOUT_WINDOW: int
IOCTL_SET_TRIGGERED_MODE: int
IOCTL_TRIGGER_AUTO_FOCUS: int
IOCTL_WAIT_ON_AUTO_FOCUS: int
JPEG: int
LCD: int
LEPTON: int
MT9M114: int
MT9V022: int
MT9V024: int
MT9V032: int
MT9V034: int
NEGATIVE: int
NORMAL: int
OV2640: int
OV5640: int
OV7670: int
OV7690: int
OV7725: int
OV9650: int
PAG7920: int
PAG7936: int
PAJ6100: int
PALETTE_IRONBOW: int
PALETTE_RAINBOW: int
QCIF: int
QHD: int
QQCIF: int
QQQQVGA: int
QQQVGA: int
QQSIF: int
QQVGA: int
QQVGA2: int
QSIF: int
QVGA: int
QXGA: int
RGB565: int
SIF: int
SINGLE_BUFFER: int
SVGA: int
SXGA: int
SXGAM: int
TRIPLE_BUFFER: int
UXGA: int
VGA: int
VIDEO_FIFO: int
WQXGA: int
WQXGA2: int
WVGA: int
WVGA2: int
WXGA: int
XGA: int
YUV422: int
def __read_reg(address: int) -> int:
    """What was last written to a register of the sensor, or 0."""
def __write_reg(address: int, value: int) -> None:
    """Accepted. `__read_reg` gives the value back."""
def alloc_extra_fb(width: int, height: int, pixformat: int) -> Image:
    """A black image that takes none of the heap."""
def dealloc_extra_fb() -> None:
    """Accepted."""
def disable_delays(disable: object = None) -> bool:
    """Accepted."""
def disable_full_flush(disable: object = None) -> bool:
    """Accepted."""
def flush() -> None:
    """On a camera, show the frame in the IDE now. Here each is shown when it is finished."""
def get_auto_rotation(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def get_blc_regs() -> list[int]:
    """What `auto_blc` was last given."""
def get_color_palette(palette: int | None = None) -> int | None:
    """The colours of a thermal sensor."""
def get_exposure_us() -> int:
    """What `auto_exposure` was last given."""
def get_fb() -> Image | None:
    """The image in the frame buffer, or None."""
def get_frame_available() -> bool:
    """Whether a frame is ready, which it always is."""
def get_framebuffers(count: int | None = None, *, expand: bool = False) -> int | None:
    """The number is kept, but there is always one buffer."""
def get_framerate(rate: int | None = None) -> int | None:
    """Frames per second of virtual time."""
def get_framesize(framesize: Any = None) -> Any:
    """A constant such as QVGA, or (w, h)."""
def get_gain_db() -> float:
    """What `auto_gain` was last given."""
def get_hmirror(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def get_id() -> int:
    """The sensor's id, which is OV5640 on every board."""
def get_pixformat(pixformat: int | None = None) -> int | None:
    """RGB565, GRAYSCALE, BINARY, BAYER, YUV422 or JPEG."""
def get_rgb_gain_db() -> tuple[float, ...]:
    """What `auto_whitebal` was last given."""
def get_transpose(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def get_vflip(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def get_windowing(window: Any = None) -> Any:
    """The part of the frame that a snapshot holds: (w, h) or (x, y, w, h)."""
def height() -> int:
    """The frame's height, whatever the window."""
def ioctl(request: int, *values: object) -> Any:
    """Accepted. A GET gives what its SET was last given."""
def reset(*, hard: bool = True) -> None:
    """Forget every setting."""
def set_auto_blc(enable: object, regs: list[int] | None = None) -> None:
    """Accepted. `blc_regs()` gives the values back."""
def set_auto_exposure(enable: object, exposure_us: int = -1) -> None:
    """Accepted. `exposure_us()` gives the value back."""
def set_auto_gain(enable: object, gain_db: float | None = None, gain_db_ceiling: float | None = None) -> None:
    """Accepted. `gain_db()` gives the value back."""
def set_auto_rotation(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def set_auto_whitebal(enable: object, rgb_gain_db: tuple[float, ...] | None = None) -> None:
    """Accepted. `rgb_gain_db()` gives the values back."""
def set_brightness(level: int) -> bool:
    """Accepted."""
def set_color_palette(palette: int | None = None) -> int | None:
    """The colours of a thermal sensor."""
def set_colorbar(enable: object) -> bool:
    """Accepted."""
def set_contrast(level: int) -> bool:
    """Accepted."""
def set_frame_callback(callback: Callable[[], object] | None = None) -> None:
    """Have a function called as each snapshot arrives."""
def set_framebuffers(count: int | None = None, *, expand: bool = False) -> int | None:
    """The number is kept, but there is always one buffer."""
def set_framerate(rate: int | None = None) -> int | None:
    """Frames per second of virtual time."""
def set_framesize(framesize: Any = None) -> Any:
    """A constant such as QVGA, or (w, h)."""
def set_gainceiling(level: int) -> bool:
    """Accepted."""
def set_hmirror(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def set_lens_correction(enable: object, radi: int, coef: int) -> bool:
    """Accepted."""
def set_pixformat(pixformat: int | None = None) -> int | None:
    """RGB565, GRAYSCALE, BINARY, BAYER, YUV422 or JPEG."""
def set_quality(level: int) -> bool:
    """Accepted."""
def set_saturation(level: int) -> bool:
    """Accepted."""
def set_special_effect(level: int) -> bool:
    """Accepted."""
def set_transpose(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def set_vflip(enable: object = None) -> bool | None:
    """Turn it on or off, or with no argument tell which it is."""
def set_vsync_callback(callback: Callable[[int], object] | None = None) -> None:
    """Have a function called with 1 and then 0 as each snapshot arrives."""
def set_windowing(*window: Any) -> None:
    """Take (w, h) or (x, y, w, h), as a tuple or loose."""
def shutdown(enable: object) -> bool:
    """Accepted."""
def skip_frames(n: int = -1, *, time: int = -1) -> None:
    """Wait for `n` frames or `time` ms, and use up no input."""
def sleep(enable: object) -> bool:
    """Accepted."""
def snapshot(*, time: int = -1, frames: int = -1, update: bool = True, blocking: bool = True, image: Image | None = None) -> Image | Any:
    """The next frame. With `time` (ms) or `frames`, it only waits, and uses up no input."""
def width() -> int:
    """The frame's width, whatever the window."""
