"""What serial ports and sockets share: MicroPython's stream methods, over bytes that arrive."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated
from host_sim.emulator.context import running

ALL = -1  # as a number of bytes


class Stream(Emulated):
    """A subclass says how bytes arrive, and how long a read waits for them."""

    def __init__(self) -> None:
        self._peripherals = running().peripherals
        self._timeline = running().timeline
        self._received = bytearray()  # and not yet read
        self._ended = False  # nothing more will come

    def is_readable(self) -> bool:
        """Whether a read would return at once. `select` and `asyncio` ask."""
        self._fetch()
        return bool(self._received) or self._ended

    def read(self, nbytes: int = ALL) -> bytes | None:
        """Up to that many bytes. None means that nothing has come, and b"" that nothing will."""
        self._wait_until(lambda: 0 <= nbytes <= len(self._received))
        return self._take(nbytes)

    def readline(self) -> bytes | None:
        """As `read`, up to a line end."""
        self._wait_until(lambda: b"\n" in self._received)
        return self._take(self._received.find(b"\n") + 1 or ALL)

    def readinto(self, buffer: Any, nbytes: int | None = None) -> int | None:
        """As `read`, into a buffer. It gives the number of bytes."""
        room = memoryview(buffer).cast("B")[:nbytes]
        data = self.read(len(room))
        if data is None:
            return None
        room[: len(data)] = data
        return len(data)

    def _take(self, nbytes: int) -> bytes | None:
        data = bytes(self._received[: None if nbytes < 0 else nbytes])
        del self._received[: len(data)]
        if data:
            self._timeline.advance(0)  # this was no idle poll
        return data if data or self._ended or nbytes == 0 else None

    def _fetch(self) -> None:
        """Add what has arrived to `_received`, without waiting."""
        raise NotImplementedError

    def _wait_until(self, enough: Callable[[], bool]) -> None:
        """Fetch until there is enough for a read, or it has waited as long as it may."""
        raise NotImplementedError
