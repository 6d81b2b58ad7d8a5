"""Stands in for `vfs`. At boot it gains `rom_ioctl`, on a board that has ROMFS."""

from vfs import *  # noqa: F403
