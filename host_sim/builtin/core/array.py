"""A script's `bytearray` and `array`, which take room on the board's heap once they are large."""

import array as host_array
import operator
from collections.abc import Callable
from typing import Any

from host_sim.emulator.context import current
from host_sim.emulator.heap import SMALLEST_CHARGED, Lease

__all__ = ["array"]


class _AsItsBase(type):
    """The firmware's own buffers are CPython's, and must pass a script's `isinstance`."""

    def __instancecheck__(cls, value: object) -> bool:
        is_a_scripts_class = isinstance(cls.__base__, _AsItsBase)
        return type.__instancecheck__(cls if is_a_scripts_class else cls.__bases__[0], value)


def _room(nbytes: int) -> Lease | None:
    session = current()
    return session.heap.lease(nbytes) if session and nbytes >= SMALLEST_CHARGED else None


def _charge(buffer: Any) -> None:
    """Bring a buffer's room up to its size, in steps, so that appending stays quick."""
    nbytes = len(buffer) * getattr(buffer, "itemsize", 1)
    if nbytes >= getattr(buffer, "_charged", 0) + SMALLEST_CHARGED:
        buffer._lease = None  # a board can often grow it where it lies
        buffer._lease, buffer._charged = _room(nbytes), nbytes


def _growing(method: Callable[..., Any]) -> Callable[..., Any]:
    def grow(self: Any, *args: Any) -> Any:
        result = method(self, *args)
        _charge(self)
        return result

    return grow


def _making(method: Callable[..., Any]) -> Callable[..., Any]:
    def make(self: Any, other: Any) -> Any:
        result = method(self, other)
        if isinstance(result, host_array.array):
            return array(result.typecode, result)
        return result if result is NotImplemented else Bytearray(result)

    return make


def _charged(base: Any) -> Any:
    """A subclass with the same name, because a script may print it."""

    def initialize(self: Any, *args: Any, **keywords: Any) -> None:
        if base is bytearray:
            if args and isinstance(args[0], int):
                _room(args[0])  # fail before the PC finds the memory
            elif args and isinstance(args[0], list | tuple):
                args = ([operator.index(value) & 0xFF for value in args[0]],)  # as on a board
            base.__init__(self, *args, **keywords)
        _charge(self)

    methods = {name: _growing(getattr(base, name)) for name in ("append", "extend", "__iadd__")}
    methods |= {name: _making(getattr(base, name)) for name in ("__add__", "__mul__", "__rmul__")}
    return _AsItsBase(base.__name__, (base,), methods | {"__init__": initialize})


Bytearray = _charged(bytearray)
array = _charged(host_array.array)
