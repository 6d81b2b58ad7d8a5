"""Stands in for `machine`, adding the hard reset."""

import sys

from machine import *  # noqa: F403

from . import signals


def reset() -> None:
    sys.stdout.buffer.write(signals.RESET)
    sys.exit()


bootloader = reset  # there is none, and a real one also starts the firmware when left alone
