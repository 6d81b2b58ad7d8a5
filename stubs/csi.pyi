# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from collections.abc import Callable
from image import Image
from typing import Any

BAYER: int
BINARY: int
BOSON: int
CIF: int
class CSI:
    """The camera. An accessor reads when it is given no argument. Tuning changes no pixel."""
    def auto_blc(self, enable: object, regs: list[int] | None = None) -> None:
        """Accepted. `blc_regs()` gives the values back."""
    def auto_exposure(self, enable: object, exposure_us: int = -1) -> None:
        """Accepted. `exposure_us()` gives the value back."""
    def auto_gain(self, enable: object, gain_db: float | None = None, gain_db_ceiling: float | None = None) -> None:
        """Accepted. `gain_db()` gives the value back."""
    def auto_rotation(self: Any, enable: object = None) -> bool | None:
        """Turn it on or off, or with no argument tell which it is."""
    def auto_whitebal(self, enable: object, rgb_gain_db: tuple[float, ...] | None = None) -> None:
        """Accepted. `rgb_gain_db()` gives the values back."""
    def blc_regs(self) -> list[int]:
        """What `auto_blc` was last given."""
    def brightness(self, level: int) -> bool:
        """Accepted."""
    def cid(self) -> int:
        """The sensor's id, which is OV5640 on every board."""
    def color_palette(self, palette: int | None = None) -> int | None:
        """The colours of a thermal sensor."""
    def colorbar(self, enable: object) -> bool:
        """Accepted."""
    def contrast(self, level: int) -> bool:
        """Accepted."""
    def exposure_us(self) -> int:
        """What `auto_exposure` was last given."""
    def flush(self) -> None:
        """On a camera, show the frame in the IDE now. Here each is shown when it is finished."""
    def frame_callback(self, callback: Callable[[], object] | None = None) -> None:
        """Have a function called as each snapshot arrives."""
    def framebuffers(self, count: int | None = None, *, expand: bool = False) -> int | None:
        """The number is kept, but there is always one buffer."""
    def framerate(self, rate: int | None = None) -> int | None:
        """Frames per second of virtual time."""
    def framesize(self, framesize: Any = None) -> Any:
        """A constant such as QVGA, or (w, h)."""
    def gain_db(self) -> float:
        """What `auto_gain` was last given."""
    def gainceiling(self, level: int) -> bool:
        """Accepted."""
    def height(self) -> int:
        """The frame's height, whatever the window."""
    def hmirror(self: Any, enable: object = None) -> bool | None:
        """Turn it on or off, or with no argument tell which it is."""
    def ioctl(self, request: int, *values: object) -> Any:
        """Accepted. A GET gives what its SET was last given."""
    def lens_correction(self, enable: object, radi: int, coef: int) -> bool:
        """Accepted."""
    def pixformat(self, pixformat: int | None = None) -> int | None:
        """RGB565, GRAYSCALE, BINARY, BAYER, YUV422 or JPEG."""
    def quality(self, level: int) -> bool:
        """Accepted."""
    def readable(self) -> bool:
        """Whether a frame is ready, which it always is."""
    def reset(self, *, hard: bool = True) -> None:
        """Forget every setting."""
    def rgb_gain_db(self) -> tuple[float, ...]:
        """What `auto_whitebal` was last given."""
    def saturation(self, level: int) -> bool:
        """Accepted."""
    def shutdown(self, enable: object) -> bool:
        """Accepted."""
    def sleep(self, enable: object) -> bool:
        """Accepted."""
    def snapshot(self, *, time: int = -1, frames: int = -1, update: bool = True, blocking: bool = True, image: Image | None = None) -> Image | Any:
        """The next frame. With `time` (ms) or `frames`, it only waits, and uses up no input."""
    def special_effect(self, level: int) -> bool:
        """Accepted."""
    def transpose(self: Any, enable: object = None) -> bool | None:
        """Turn it on or off, or with no argument tell which it is."""
    def vflip(self: Any, enable: object = None) -> bool | None:
        """Turn it on or off, or with no argument tell which it is."""
    def vsync_callback(self, callback: Callable[[int], object] | None = None) -> None:
        """Have a function called with 1 and then 0 as each snapshot arrives."""
    def width(self) -> int:
        """The frame's width, whatever the window."""
    def window(self, window: Any = None) -> Any:
        """The part of the frame that a snapshot holds: (w, h) or (x, y, w, h)."""
    def __init__(self, *, cid: int = -1, delays: bool = True, fflush: bool = True, stream: Any = None) -> None:
        ...
DOUBLE_BUFFER: int
FHD: int
FROGEYE2020: int
GC2145: int
GENX320: int
GRAYSCALE: int
HD: int
HM01B0: int
HM0360: int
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
QQQVGA: int
QQVGA: int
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
def devices() -> list[int]:
    """The ids of the image sensors. There is one, and it calls itself an OV5640."""
