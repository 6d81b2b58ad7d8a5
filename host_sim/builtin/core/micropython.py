"""The `micropython` module."""

from collections.abc import Callable
from typing import Any, TypeVar

from host_sim.emulator.context import running

__all__ = ["alloc_emergency_exception_buf", "const", "mem_info", "native", "schedule"]

T = TypeVar("T")


def const(value: T) -> T:
    """A hint to MicroPython's compiler."""
    return value


native = const


def schedule(function: Callable[[Any], object], argument: Any) -> None:
    """Call a function now, or after the callback that is running."""
    running().timeline.call_after(1, lambda: function(argument), repeat=False)
    running().timeline.advance(1)


def mem_info(verbose: object = None) -> None:
    """Print the state of the heap."""
    heap = running().heap
    line = f"GC: total: {heap.used + heap.free}, used: {heap.used}, free: {heap.free}"
    print(line, file=running().stdout)


def alloc_emergency_exception_buf(size: int) -> None:
    """Accepted."""
