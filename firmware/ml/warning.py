"""Warnings, for what is accepted but is probably not what was meant. Import this only to warn."""

import sys

from ml._platform import replacement

_said: "set[str]" = set()


def warn(message: str) -> None:
    """Say something once, on standard error. Name the cause and the remedy, on one line."""
    if message in _said:
        return
    _said.add(message)
    sink = replacement("warn")  # the emulator keeps a run's warnings
    if sink:
        sink(message)
    elif hasattr(sys, "stderr"):
        print("mlcam: warning:", message, file=sys.stderr)
    else:  # a firmware with a console, and no streams
        print("mlcam: warning:", message)
