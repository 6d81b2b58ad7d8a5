"""MicroPython's `io`."""

from io import BytesIO, IOBase, StringIO
from typing import Any

from host_sim.emulator.context import running

__all__ = ["BytesIO", "IOBase", "StringIO", "open"]


def open(*args: Any, **keywords: Any) -> Any:
    """The board's `open`."""
    return running().files.open(*args, **keywords)
