"""MicroPython's `random`. Each run has a generator of its own, which starts from the same seed."""

from typing import Any

from host_sim.builtin import not_emulated
from host_sim.emulator.context import running

_FROM_THE_GENERATOR = ["choice", "getrandbits", "randint", "random", "randrange", "uniform"]
__all__ = ["seed"]
__all__ += _FROM_THE_GENERATOR


def seed(n: int | None = None) -> None:
    """Start a sequence. With no number, the present one goes on, so that runs still repeat."""
    if n is not None:
        running().random.seed(n)


def __getattr__(name: str) -> Any:
    if name not in _FROM_THE_GENERATOR:
        raise AttributeError(not_emulated("random", name))
    return getattr(running().random, name)
