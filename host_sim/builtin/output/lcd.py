"""The `lcd` module of old firmware: one screen of `display`, driven by functions."""

from typing import Any

from host_sim.builtin.image import Image
from host_sim.builtin.output.display import CODES, Screen, size_of
from host_sim.emulator.context import running

LCD_NONE, LCD_SHIELD, LCD_DISPLAY, LCD_DISPLAY_WITH_HDMI, LCD_DISPLAY_ONLY_HDMI = range(5)

globals().update(CODES)
__all__ = [
    "clear",
    "deinit",
    "display",
    "get_backlight",
    "height",
    "init",
    "set_backlight",
    "width",
]
__all__ += [
    "LCD_DISPLAY",
    "LCD_DISPLAY_ONLY_HDMI",
    "LCD_DISPLAY_WITH_HDMI",
    "LCD_NONE",
    "LCD_SHIELD",
]
__all__ += CODES


def init(
    type: int = LCD_SHIELD,
    width: int = 128,
    height: int = 160,
    framesize: int = CODES["FWVGA"],
    **options: Any,
) -> None:
    """Start the shield, which has a width and a height, or a display, which has a frame size."""
    session = running()
    if session.stock != "4.5":
        session.warn("firmware after 4.5 has no lcd; use display.SPIDisplay, or --stock 4.5")
    size = (width, height) if type <= LCD_SHIELD else size_of(framesize)
    session.registers["lcd"] = Screen("lcd", *size, **options)


def deinit() -> None:
    """Accepted."""


def display(image: Image | str, *position: Any, **placing: Any) -> None:
    """Show an image on black. It is placed by the arguments of `Image.draw_image`."""
    _screen().write(image, *position, **placing)


def clear(display_off: bool = False) -> None:
    """Show black."""
    _screen().clear()


def width() -> int:
    """In pixels."""
    return _screen().width()


def height() -> int:
    """In pixels."""
    return _screen().height()


def set_backlight(value: int) -> None:
    """Set the brightness."""
    _screen().backlight(value)


def get_backlight() -> int | None:
    """The brightness."""
    return _screen().backlight()


def _screen() -> Screen:
    if "lcd" not in running().registers:
        raise RuntimeError("lcd.init() must come first")
    return running().registers["lcd"]
