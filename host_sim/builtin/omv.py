"""OpenMV's `omv`: which firmware and board this is."""

from typing import Any

from host_sim.builtin import not_emulated
from host_sim.emulator.context import running

_NUMBERS = ["version_major", "version_minor", "version_patch"]
__all__ = ["arch", "board_id", "board_type", "debug_mode", "disable_fb", "version_string"]
__all__ += _NUMBERS


def version_string() -> str:
    """5.0.0, unless the run plays an older firmware."""
    return f"{running().stock or '5.0'}.0"


def arch() -> str:
    """The board's architecture string."""
    return running().board.arch


def board_type() -> str:
    """The board's short name, such as H7."""
    return running().board.name.removeprefix("openmv-").upper()


def board_id() -> str:
    """A board's 96-bit serial number, in hex."""
    return "0" * 24


def debug_mode() -> bool:
    """Whether the IDE is connected."""
    return False


def disable_fb(disable: object = None) -> bool:
    """Accepted: it only stops the stream to the IDE."""
    return False


def __getattr__(name: str) -> Any:
    if name not in _NUMBERS:
        raise AttributeError(not_emulated("omv", name))
    return int(version_string().split(".")[_NUMBERS.index(name)])
