"""Virtual time, and the end of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

MILLISECOND = 1000
SECOND = 1_000_000
IDLE_MINUTES = 10

_TURNS_PER_MILLISECOND = 100
_TURNS_TO_TIDY_UP = 100_000  # for loops in `finally` blocks, once the run is over


class EndOfRun(BaseException):
    """Unwinds a script whose input is used up. No `except` clause of the script's catches it."""


@dataclass(eq=False)
class Alarm:
    """A call that is due at a time, and again after each period if it has one."""

    due: int
    period: int | None
    callback: Callable[[], object]


class Timeline:
    """Microseconds since boot, which pass only by what the script does, so that runs repeat."""

    def __init__(self, seconds: float | None, on_idle: Callable[[], object]) -> None:
        """The run ends at `seconds`. With None, `on_idle` hears of a long wait without input."""
        self.now = 0
        self.idle = 0  # since input was last taken; one long sleep counts as a second
        self._on_idle = on_idle
        self.over = False
        self.failure: BaseException | None = None
        self._limit = None if seconds is None else round(seconds * SECOND)
        self._alarms: list[Alarm] = []
        self._ringing = False
        self._reads_in_a_row = 0
        self._turns = 0

    def read(self) -> int:
        """The time. Asking again and again makes it pass ever faster, so a busy wait ends."""
        reads = self._reads_in_a_row
        self.advance(min(reads, MILLISECOND))
        self._reads_in_a_row = reads + 1
        return self.now

    def advance(self, microseconds: int) -> None:
        """Let time pass, and call the alarms that fall due meanwhile."""
        self._reads_in_a_row = 0
        self.idle += min(max(microseconds, 0), SECOND)
        target = self.now + max(microseconds, 0)
        expired = self._limit is not None and target > self._limit and not self.over
        if expired:
            target = self._limit or 0
        if self._alarms and not (self._ringing or self.over):
            self._ring_until(target)
        self.now = max(self.now, target)
        if expired:
            self.end()
        if self.idle > IDLE_MINUTES * 60 * SECOND and self._limit is None:
            self.idle = 0
            self._on_idle()

    def spend(self, microseconds: int) -> None:
        """Count work that is already done. Alarms wait, so that its result reaches the script."""
        self.now += microseconds

    def turn(self) -> None:
        """Called at each turn of a script's `while` loops, which may be waiting for an alarm."""
        self._turns += 1
        if self.over:
            if self._turns > _TURNS_TO_TIDY_UP:
                raise EndOfRun
        elif self._turns % _TURNS_PER_MILLISECOND == 0:
            self.advance(MILLISECOND)

    def call_after(self, delay: int, callback: Callable[[], object], *, repeat: bool) -> Alarm:
        """Call back after `delay` microseconds, once or again and again."""
        delay = max(delay, 1)
        alarm = Alarm(self.now + delay, delay if repeat else None, callback)
        self._alarms.append(alarm)
        return alarm

    def cancel(self, alarm: Alarm | None) -> None:
        """Forget an alarm, if it is still set."""
        if alarm in self._alarms:
            self._alarms.remove(alarm)

    def stop(self, failure: BaseException | None = None) -> None:
        """Mark the run as over. A `failure` is no fault of the script's: the session raises it."""
        self.failure = self.failure or failure
        if not self.over:
            self.over, self._turns = True, 0
            self._alarms.clear()

    def end(self, failure: BaseException | None = None) -> NoReturn:
        """Stop, and unwind the script."""
        self.stop(failure)
        raise EndOfRun

    def _ring_until(self, target: int) -> None:
        self._ringing = True  # as on a board, one callback never interrupts another
        try:
            while self._alarms:
                alarm = min(self._alarms, key=lambda alarm: alarm.due)
                if alarm.due > target:
                    break
                self.now = max(self.now, alarm.due)
                if alarm.period:
                    alarm.due += alarm.period
                else:
                    self._alarms.remove(alarm)
                alarm.callback()
        finally:
            self._ringing = False
