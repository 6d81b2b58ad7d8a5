"""The firmware's small modules. Each lists in `__all__` what a script can see.

They hold no state: that belongs to the running session.
"""

from typing import Any, NoReturn


class Sealed(type):
    """Runs share the firmware's classes, so as on a board, a script cannot change them."""

    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(not_emulated(cls.__name__, name))

    def __setattr__(cls, name: str, value: object) -> None:
        cls._refuse_change(name)
        super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        cls._refuse_change(name)
        super().__delattr__(name)

    def _refuse_change(cls, name: str) -> None:
        if cls.__module__.partition(".")[0] in ("host_sim", "builtins"):
            raise AttributeError(f"can't change {name} of the built-in {cls.__name__}")


class Emulated(metaclass=Sealed):
    """A class of the firmware's, of which only a part is here."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(not_emulated(type(self).__name__, name))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # an address would differ from run to run


def not_emulated(owner: str, name: str) -> str:
    """The message for a name that a module or a class lacks."""
    return f"{owner}.{name} is not emulated, and the board may not have it either"


def stream_bytes(data: Any) -> bytes:
    """What a board's `write` takes: text, as UTF-8, or any buffer."""
    if isinstance(data, str):
        return data.encode()
    # Before Python 3.12, memoryview does not ask an image for its buffer.
    return bytes(data.__buffer__(0) if isinstance(data, Emulated) else memoryview(data))
