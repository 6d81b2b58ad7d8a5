"""Stands in for a camera driver that the emulator lacks. No board has this module."""

from typing import TYPE_CHECKING

from host_sim.builtin.cameras import pixels
from host_sim.emulator.context import running

if TYPE_CHECKING:
    from ml import Frame

__all__ = ["capture"]


def capture(width: int = 320, height: int = 240, format: str = "RGB565") -> "Frame":
    """Wait for the next frame of the input, and give it as a new Frame that can be drawn on."""
    session = running()
    session.imager.set_framesize((width, height))
    buffer = bytearray(pixels.pack(session.imager.expose(), format))
    return session.imager.show(session.load("ml").Frame(buffer, width, height, format))
