"""OpenMV's `display`. Whatever a screen is made to show is recorded as a "display" event."""

from typing import Any

import numpy as np

from host_sim.builtin import Emulated
from host_sim.builtin.image import RGB565, Image, from_rgb, to_rgb
from host_sim.builtin.image.arguments import loosely
from host_sim.builtin.ulab.dtypes import integer
from host_sim.emulator.context import running

# Scripts only pass these back, so a number need not be the firmware's.
SIZES = {
    "QVGA": (320, 240),
    "TQVGA": (240, 320),
    "FHVGA": (480, 272),
    "FHVGA2": (480, 128),
    "VGA": (640, 480),
    "THVGA": (320, 480),
    "FWVGA": (800, 480),
    "FWVGA2": (800, 320),
    "TFWVGA": (480, 800),
    "TFWVGA2": (480, 480),
    "SVGA": (800, 600),
    "WSVGA": (1024, 600),
    "XGA": (1024, 768),
    "SXGA": (1280, 1024),
    "SXGA2": (1280, 400),
    "UXGA": (1600, 1200),
    "HD": (1280, 720),
    "FHD": (1920, 1080),
}
CODES = {name: code for code, name in enumerate(SIZES)}
_LONGEST_SIDE = 4096
_TV_SIZE = (352, 240)

globals().update(CODES)
__all__ = ["DSIDisplay", "RGBDisplay", "SPIDisplay", "TVDisplay"]
__all__ += ["SSD1351", "ST7701", "DACBacklight", "PWMBacklight"]
__all__ += CODES


class Screen(Emulated):
    """What all displays do. Options for the wiring and the timing are accepted."""

    def __init__(self, name: str, width: int, height: int, **options: Any) -> None:
        if not all(0 < integer(side) <= _LONGEST_SIDE for side in (width, height)):
            raise ValueError(f"Invalid Width or Height! Each must be from 1 to {_LONGEST_SIDE}")
        self._name, self._width, self._height, self._options = name, width, height, options
        self._backlight = 100

    def width(self) -> int:
        """In pixels."""
        return self._width

    def height(self) -> int:
        """In pixels."""
        return self._height

    def refresh(self) -> int:
        """In hertz."""
        return self._options.get("refresh", 60)

    def bgr(self) -> bool:
        """Whether red and blue are swapped on the wire."""
        return self._options.get("bgr", False)

    def triple_buffer(self) -> bool:
        """Whether `write` returns before the screen has the frame."""
        return self._options.get("triple_buffer", False)

    def backlight(self, value: int | None = None) -> int | None:
        """The brightness, from 0 to 100."""
        if value is None:
            return self._backlight
        self._backlight = value
        running().peripherals.record("backlight", self._name, value)
        return None

    @loosely("x_scale", "y_scale", "roi", after=3)
    def write(self, image: Image | str, x: int = 0, y: int = 0, **placing: Any) -> None:
        """Show an image on black. It is placed by the keywords of `Image.draw_image`."""
        self._show(self._black().draw_image(image, x, y, **placing))

    def clear(self, display_off: bool = False) -> None:
        """Show black."""
        self._show(self._black())

    def deinit(self) -> None:
        """Accepted."""

    def bus_write(self, *command: object, **options: object) -> None:
        """Accepted."""

    ioctl = bus_write

    def _black(self) -> Image:
        black = np.zeros((self._height, self._width, 3), np.uint8)
        return from_rgb(black, RGB565, frame_buffer=True)

    def _show(self, picture: Image) -> None:
        running().peripherals.record("display", self._name, to_rgb(picture))


class SPIDisplay(Screen):
    """The LCD shield, or another screen on SPI."""

    def __init__(
        self, width: int = 128, height: int = 160, refresh: int = 60, **options: Any
    ) -> None:
        super().__init__("SPIDisplay", width, height, refresh=refresh, **options)


class RGBDisplay(Screen):
    """A screen on a parallel bus."""

    def __init__(self, framesize: int = CODES["FWVGA"], **options: Any) -> None:
        width, height = size_of(framesize)[:: -1 if options.get("portrait") else 1]
        super().__init__(type(self).__name__, width, height, **options)


class DSIDisplay(RGBDisplay):
    """A screen on MIPI DSI."""


class TVDisplay(Screen):
    """The TV shield."""

    def __init__(self, **options: Any) -> None:
        super().__init__("TVDisplay", *_TV_SIZE, **options)


class _Part(Emulated):
    """A controller or a backlight, which a script makes only to give it to a display."""

    def __init__(self, *wiring: object, **options: object) -> None:
        pass


SSD1351 = ST7701 = DACBacklight = PWMBacklight = _Part


def size_of(framesize: int) -> tuple[int, int]:
    """The (width, height) of a constant such as FWVGA."""
    if framesize not in CODES.values():
        raise ValueError("Invalid Frame Size! Use one of the display module's, such as FWVGA")
    return list(SIZES.values())[framesize]
