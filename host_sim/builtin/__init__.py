"""The firmware's small modules. Each lists in `__all__` what a script can see.

They hold no state: that belongs to the running session.
"""

from typing import NoReturn


class Emulated:
    """A class of the firmware's, of which only a part is here."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(not_emulated(type(self).__name__, name))


def not_emulated(owner: str, name: str) -> str:
    """The message for a name that a module or a class lacks."""
    return f"{owner}.{name} is not emulated, and the board may not have it either"
