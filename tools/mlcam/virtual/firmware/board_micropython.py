"""Stands in for `micropython`, so that the bridge learns when the link carries binary data."""

import sys

from micropython import *  # noqa: F403

from . import signals


def kbd_intr(character: int) -> None:
    sys.stdout.buffer.write(signals.TEXT if character == 3 else signals.BINARY)
