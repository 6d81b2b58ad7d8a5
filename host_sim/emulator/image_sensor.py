"""The image sensor and its frame buffer, which every camera module drives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from host_sim.emulator.timeline import MILLISECOND, SECOND
from host_sim.media import USUAL_RATE
from host_sim.media.stills import fill

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

# Each has the firmware's code for it, a width and a height.
FRAME_SIZES = {
    "QQQVGA": (9, 80, 60),
    "QQVGA": (10, 160, 120),
    "HQVGA": (16, 240, 160),
    "QVGA": (11, 320, 240),
    "HVGA": (17, 480, 320),
    "VGA": (12, 640, 480),
    "SVGA": (28, 800, 600),
    "XGA": (29, 1024, 768),
    "HD": (34, 1280, 720),
    "FHD": (35, 1920, 1080),
    "QCIF": (3, 176, 144),
    "CIF": (4, 352, 288),
    "QSIF": (6, 176, 120),
    "SIF": (7, 352, 240),
    "WVGA": (26, 720, 480),
    "WVGA2": (27, 752, 480),
    "WXGA": (30, 1280, 768),
    "SXGA": (31, 1280, 1024),
    "SXGAM": (32, 1280, 960),
    "UXGA": (33, 1600, 1200),
    "QHD": (36, 2560, 1440),
    "QXGA": (37, 2048, 1536),
    "WQXGA": (38, 2560, 1600),
    "WQXGA2": (39, 2592, 1944),
}
SENSOR_ONLY_SIZES = {
    "QQQQVGA": (8, 40, 30),
    "QQCIF": (2, 88, 72),
    "QQSIF": (5, 88, 60),
    "HQQQQVGA": (13, 30, 20),
    "HQQQVGA": (14, 60, 40),
    "HQQVGA": (15, 120, 80),
    "LCD": (24, 128, 160),
    "QQVGA2": (25, 128, 160),
    "B64X32": (18, 64, 32),
    "B64X64": (19, 64, 64),
    "B128X64": (20, 128, 64),
    "B128X128": (21, 128, 128),
    "B160X160": (22, 160, 160),
    "B320X320": (23, 320, 320),
}
ALL_SIZES = FRAME_SIZES | SENSOR_ONLY_SIZES
FORMATS = ("BINARY", "GRAYSCALE", "RGB565", "BAYER", "YUV422", "JPEG")


@dataclass
class Settings:
    """What a script can set. A reset forgets it all."""

    pixformat: int | None = None
    framesize: Any = None  # as the script gave it: a code, or a pair
    size: tuple[int, int] | None = None
    window: tuple[int, int, int, int] | None = None
    framerate: float | None = None
    hmirror: bool = False
    vflip: bool = False
    transpose: bool = False
    framebuffers: int = 1
    auto_rotation: bool = False
    color_palette: int = 0
    gain_db: float = 0.0
    exposure_us: int = 10_000
    rgb_gain_db: tuple[float, ...] = (0.0, 0.0, 0.0)
    blc_regs: tuple[int, ...] = ()
    frame_callback: Callable[[], object] | None = None
    vsync_callback: Callable[[int], object] | None = None
    registers: dict[int, int] = field(default_factory=dict)
    controls: dict[str, tuple[object, ...]] = field(default_factory=dict)  # set through `ioctl`


class Imager:
    """Turns the footage into snapshots, and hands each to the sinks once it is drawn on."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self.settings = Settings()
        self.frame_buffer: Any = None  # the Image that the IDE would show, or an ml.Frame
        self._undelivered = False
        self._scaled: tuple[Any, Any, Any] = (None, None, None)  # a source, a size, the result

    @property
    def rate(self) -> float:
        """Frames per second."""
        return self.settings.framerate or self._session.footage.rate or USUAL_RATE

    def set_pixformat(self, pixformat: int) -> None:
        """Choose among the formats of the `image` module."""
        if pixformat not in map(constant, FORMATS):
            raise RuntimeError("The requested pixel format is not supported")
        self.settings.pixformat = pixformat

    def set_framesize(self, framesize: Any) -> None:
        """Take a size's code or (w, h), and drop the window."""
        if isinstance(framesize, int):
            own = self._session.board.framesizes
            sizes = {code: own.get(name, (w, h)) for name, (code, w, h) in ALL_SIZES.items()}
            size = sizes.get(framesize, (0, 0))
        else:
            size = _whole_numbers(framesize)
        if len(size) != 2 or min(size) < 1 or max(size) > 8192:
            raise RuntimeError("The requested frame size is not supported")
        self.settings.framesize, self.settings.size = framesize, size
        self.settings.window = (0, 0, *size)

    def set_window(self, window: Any) -> None:
        """Take (w, h) about the centre or (x, y, w, h), and clip it to the frame."""
        width, height = self.size()
        window = _whole_numbers(window)
        if len(window) == 2:
            window = (width // 2 - window[0] // 2, height // 2 - window[1] // 2, *window)
        if len(window) != 4:
            raise ValueError("The tuple/list must either be (x, y, w, h) or (w, h)")
        x, y, w, h = window
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
        if left >= right or top >= bottom:
            raise ValueError("Invalid ROI dimensions!")
        self.settings.window = (left, top, right - left, bottom - top)

    def size(self) -> tuple[int, int]:
        """The frame's size, whatever the window."""
        if self.settings.size is None:
            raise RuntimeError("Frame size is not supported or is not set")
        return self.settings.size

    def skip(self, frames: int, milliseconds: int) -> None:
        """Wait for the sooner of the two, where -1 is no limit. No input is used up."""
        waits = (round(frames * SECOND / self.rate), milliseconds * MILLISECOND)
        self._session.timeline.advance(min(wait for wait in waits if wait >= 0))

    def snapshot(self) -> Any:
        """Wait for the next frame, and capture it into the frame buffer."""
        from host_sim.builtin import image

        if self.settings.pixformat is None:
            raise RuntimeError("Pixel format is not supported or is not set")
        self._check_room()
        frame = image.from_rgb(self.expose(), self.settings.pixformat, frame_buffer=True)
        if isinstance(self.frame_buffer, image.Image) and (
            _layout(self.frame_buffer) == _layout(frame)
        ):
            # A script that kept the last snapshot sees it overwritten, as on a camera.
            self.frame_buffer.bytearray()[:] = frame.bytearray()
            frame = self.frame_buffer
        return self.show(frame)

    def expose(self) -> np.ndarray:
        """Hand on the last frame, and wait for the next: (height, width, 3) colours, as set up."""
        self.deliver()
        source = self._next_frame()
        timeline, rate = self._session.timeline, self.rate
        due = (timeline.now * rate // SECOND + 1) * SECOND
        timeline.advance(int(-(-due // rate)) - timeline.now)
        if self.settings.vsync_callback:
            self.settings.vsync_callback(1)
            self.settings.vsync_callback(0)
        if self.settings.frame_callback:
            self.settings.frame_callback()
        return self._framed(source)

    def show(self, image: Any) -> Any:
        """Make an image the one in the frame buffer."""
        self.frame_buffer, self._undelivered = image, True
        return image

    def deliver(self) -> None:
        """Give the sinks the frame buffer, as the script has left it."""
        pending, self._undelivered = self._undelivered, False
        if not (pending and self._session.sinks):
            return
        from host_sim.builtin.cameras import pixels

        frame = pixels.to_rgb(self.frame_buffer)
        try:
            for sink in self._session.sinks:
                sink.write(frame, self.rate)
        except (OSError, ValueError) as error:
            self._session.timeline.stop(error)

    def _next_frame(self) -> np.ndarray:
        timeline = self._session.timeline
        try:
            frame = None if timeline.over else self._session.footage.next()
        except Exception as error:  # not the script's fault, so not the script's to catch
            timeline.end(error)
        timeline.note_input()
        return timeline.end() if frame is None else frame

    def _framed(self, source: np.ndarray) -> np.ndarray:
        settings = self.settings
        if self._scaled[0] is not source or self._scaled[1] != self.size():
            self._scaled = (source, self.size(), fill(source, *self.size()))
        frame = self._scaled[2][:: -1 if settings.vflip else 1, :: -1 if settings.hmirror else 1]
        x, y, w, h = settings.window or (0, 0, *self.size())
        frame = frame[y : y + h, x : x + w]
        return frame.swapaxes(0, 1) if settings.transpose else frame

    def _check_room(self) -> None:
        from host_sim.builtin import image

        board = self._session.board
        *_, w, h = self.settings.window or self.size()
        depths: dict[Any, int] = {
            image.GRAYSCALE: 1,
            image.BAYER: 1,
            image.RGB565: 2,
            image.YUV422: 2,
        }
        needed = w * h * depths.get(self.settings.pixformat, 0)
        if needed > (room := max(board.memory.pools, default=needed)):
            raise RuntimeError(
                f"Frame buffer overflow: a frame takes {needed} bytes, and {board.name} has "
                f"{room}; try reducing the frame size"
            )


def constant(name: str) -> int:
    """The value of a pixel format or a frame size."""
    from host_sim.builtin import image

    return ALL_SIZES[name][0] if name in ALL_SIZES else getattr(image, name)


def _layout(image: Any) -> tuple[int, ...]:
    return image.width(), image.height(), image.format(), image.size()


def _whole_numbers(values: Any) -> Any:
    if not isinstance(values, tuple | list):
        raise TypeError(f"object '{type(values).__name__}' isn't a tuple or list")
    for value in values:
        if not isinstance(value, int):
            raise TypeError(f"can't convert {type(value).__name__} to int")
    return tuple(values)
