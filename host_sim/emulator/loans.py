"""Views that do not keep their memory alive.

MicroPython's collector ignores a pointer into the middle of a block. So on a camera an image's
`bytearray()` lasts only as long as the image, and a raw output only as long as its model.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

_SCRIBBLE = 0xA5

# A bytearray that can be watched. It has the same name, because a script may print it.
Watchable: type[bytearray] = type("bytearray", (bytearray,), {})


class Loans:
    """Overwrites memory that a script can still see once its owner is gone, and says so."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._lent: weakref.WeakValueDictionary[tuple[weakref.ref[object], str], Any]
        self._lent = weakref.WeakValueDictionary()

    def lend(self, owner: object, memory: bytearray | np.ndarray, name: str) -> None:
        """Note that `memory` is freed with `owner`. A warning calls it by `name`."""
        self._lent[weakref.ref(owner), name] = memory

    def reclaim(self) -> None:
        """Do what a collection and the next allocation would."""
        for (owner, name), memory in list(self._lent.items()):
            if owner() is None:
                del self._lent[owner, name]
                np.asarray(memory).view(np.uint8)[...] = _SCRIBBLE
                self._warn(
                    f"{name} was freed with its owner while the script still pointed into it, "
                    "and now holds garbage; keep the owner in a variable, or take a copy"
                )
