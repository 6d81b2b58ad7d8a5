"""MicroPython's `time`, with OpenMV's `clock`, on virtual time."""

import calendar
import operator
import time as host_time
from collections.abc import Sequence

from host_sim.builtin import Emulated
from host_sim.emulator.context import running
from host_sim.emulator.timeline import MILLISECOND, SECOND

__all__ = [
    "clock",
    "gmtime",
    "localtime",
    "mktime",
    "sleep",
    "sleep_ms",
    "sleep_us",
    "ticks_add",
    "ticks_cpu",
    "ticks_diff",
    "ticks_ms",
    "ticks_us",
    "time",
    "time_ns",
]

_PERIOD = 1 << 30  # ticks wrap here, as on every 32-bit board
_EPOCH = calendar.timegm((2000, 1, 1, 0, 0, 0))  # and a board with no battery boots at it


def sleep(seconds: float) -> None:
    """Return at once, that much later."""
    running().timeline.advance(round(seconds * SECOND))


def sleep_ms(ms: int) -> None:
    """As `sleep`. A float is refused, as on the board."""
    running().timeline.advance(operator.index(ms) * MILLISECOND)


def sleep_us(us: int) -> None:
    """As `sleep_ms`."""
    running().timeline.advance(operator.index(us))


def ticks_ms() -> int:
    """Milliseconds since boot."""
    return running().timeline.read() // MILLISECOND % _PERIOD


def ticks_us() -> int:
    """Microseconds since boot."""
    return running().timeline.read() % _PERIOD


ticks_cpu = ticks_us


def ticks_add(ticks: int, delta: int) -> int:
    """A later or earlier value of the ticks."""
    return (ticks + delta) % _PERIOD


def ticks_diff(later: int, earlier: int) -> int:
    """The signed distance between two values of the ticks."""
    return (later - earlier + _PERIOD // 2) % _PERIOD - _PERIOD // 2


def time() -> int:
    """Whole seconds since the start of 2000."""
    return _date() // SECOND


def time_ns() -> int:
    """As `time`, in nanoseconds."""
    return _date() * 1000


def set_date(seconds: int) -> None:
    """Have `time` count on from that value. The ticks do not change."""
    running().registers["time.at_boot"] = seconds * SECOND - running().timeline.now


def _date() -> int:
    return running().registers.get("time.at_boot", 0) + running().timeline.read()


def gmtime(seconds: int | None = None) -> tuple[int, ...]:
    """Year, month, day, hour, minute, second, weekday and day of the year."""
    return tuple(host_time.gmtime(_EPOCH + (time() if seconds is None else seconds)))[:8]


localtime = gmtime


def mktime(date: Sequence[int]) -> int:
    """The inverse of `gmtime`."""
    return calendar.timegm(tuple(date[:6])) - _EPOCH


class clock(Emulated):
    """Measures frames. Each `fps` or `avg` counts one, which lasted since the last `tick`."""

    def __init__(self) -> None:
        self._timeline = running().timeline
        self.reset()

    def reset(self) -> None:
        """Start counting again."""
        self._start, self._frames, self._total = self._timeline.now, 0, 0

    def tick(self) -> None:
        """Begin a frame."""
        self._start = self._timeline.now

    def avg(self) -> float:
        """The mean milliseconds per frame."""
        self._frames += 1
        self._total += self._timeline.now - self._start
        return self._total / self._frames / MILLISECOND

    def fps(self) -> float:
        """The mean frames per second."""
        mean = self.avg()
        return 1000 / mean if mean else float("inf")
