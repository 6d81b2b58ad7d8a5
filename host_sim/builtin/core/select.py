"""MicroPython's `select`, for sockets and serial ports, on virtual time."""

from collections.abc import Iterator, Sequence
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.core.streams import Stream
from host_sim.emulator.context import running
from host_sim.emulator.timeline import MILLISECOND, SECOND

__all__ = ["POLLERR", "POLLHUP", "POLLIN", "POLLOUT", "poll", "select"]

POLLIN, POLLOUT, POLLERR, POLLHUP = 1, 4, 8, 16
_ASK_IF_READY = 3  # the request that a stream written in Python answers in its `ioctl`
_ONE_SHOT = 1


def readiness(stream: Any, wanted: int) -> int:
    """Those of the wanted flags that hold. A write never has to wait."""
    if not isinstance(stream, Stream) and hasattr(stream, "ioctl"):
        return stream.ioctl(_ASK_IF_READY, wanted)
    readable = wanted & POLLIN and isinstance(stream, Stream) and stream.is_readable()
    return wanted & (POLLIN | POLLOUT if readable else POLLOUT)


class poll(Emulated):
    """A set of streams to wait on."""

    def __init__(self) -> None:
        self._wanted: dict[Any, int] = {}

    def register(self, stream: Any, eventmask: int = POLLIN | POLLOUT) -> None:
        """Wait on a stream, for those flags."""
        self._wanted[stream] = eventmask

    modify = register

    def unregister(self, stream: Any) -> None:
        """Wait on it no longer."""
        self._wanted.pop(stream, None)

    def poll(self, timeout: int | None = -1) -> list[tuple[Any, int]]:
        """Each stream that is ready, with its flags, after at most `timeout` ms."""
        limit = None if timeout is None or timeout < 0 else timeout * MILLISECOND
        running().timeline.wait(self._ready, limit)
        return self._ready()

    def ipoll(self, timeout: int | None = -1, flags: int = 0) -> Iterator[tuple[Any, int]]:
        """As `poll`. With flags of 1, a stream is reported once, until `modify`."""
        ready = self.poll(timeout)
        if flags & _ONE_SHOT:
            self._wanted.update((stream, 0) for stream, _ in ready)
        return iter(ready)

    def _ready(self) -> list[tuple[Any, int]]:
        states = ((stream, readiness(stream, wanted)) for stream, wanted in self._wanted.items())
        return [(stream, flags) for stream, flags in states if flags]


def select(
    rlist: Sequence[Any], wlist: Sequence[Any], xlist: Sequence[Any], timeout: float | None = None
) -> tuple[list[Any], list[Any], list[Any]]:
    """The streams that can be read, written and have failed, after at most `timeout` seconds."""

    def readable() -> list[Any]:
        return [stream for stream in rlist if readiness(stream, POLLIN)]

    limit = None if timeout is None else round(timeout * SECOND)
    running().timeline.wait(lambda: wlist or readable(), limit)
    return readable(), list(wlist), []
