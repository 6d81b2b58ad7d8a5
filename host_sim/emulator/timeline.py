"""Virtual time, and the end of a run."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import NoReturn

MILLISECOND = 1000
SECOND = 1_000_000
IDLE_MINUTES = 10

_TURNS_PER_MILLISECOND = 100
_TURNS_TO_TIDY_UP = 100_000  # for loops in `finally` blocks, once the run is over
_FREE_POLLS = 1000  # so that reading a row of pins, or a byte bit by bit, takes no time
_LONGEST_POLL = 10 * MILLISECOND
_POLLS_TO_STARVE = 50_000
_PACED_STEP = 2 * MILLISECOND  # how often a wait looks at the PC's sockets


class EndOfRun(BaseException):
    """Unwinds a script whose input is used up. No `except` clause of the script's catches it."""


@dataclass(eq=False)
class Alarm:
    """A call that is due at a time, and again after each period if it has one."""

    due: int
    period: int | None
    callback: Callable[[], object]
    hard: bool  # it is the world's doing, so it does not wait until the script can be interrupted


class Timeline:
    """Microseconds since boot, which pass only by what the script does, so that runs repeat."""

    def __init__(
        self, seconds: float | None, on_idle: Callable[[], object], *, paced: bool = False
    ) -> None:
        """The run ends at `seconds`. With None, `on_idle` hears of a long wait without input.

        `paced` time passes no faster than the PC's, for a script that talks to other programs.
        """
        self.now = 0
        self.idle = 0  # since input was last taken; one long sleep counts as a second
        self.masked = False  # whether the script has disabled interrupts
        self.interrupts = 0  # callbacks so far
        self.over = False
        self.failure: BaseException | None = None
        self._on_idle = on_idle
        self._limit = None if seconds is None else round(seconds * SECOND)
        self._wall_clock = time.monotonic() if paced else None  # where the PC's should be by now
        self._alarms: list[Alarm] = []
        self._ringing = False
        self._reads_in_a_row = 0
        self._polls_in_a_row = 0
        self._vain_polls = 0  # since the script last had input or looked at the time
        self._turns = 0

    @property
    def starved(self) -> bool:
        """Whether the script has long done nothing but look for input."""
        return self._vain_polls > _POLLS_TO_STARVE

    def note_input(self) -> None:
        """Something has reached the script, so it is not stuck."""
        self.idle = self._polls_in_a_row = self._vain_polls = 0

    def read(self) -> int:
        """The time. Asking again and again makes it pass ever faster, so a busy wait ends."""
        self._pass(min(self._reads_in_a_row, MILLISECOND))
        self._reads_in_a_row += 1
        self._polls_in_a_row = self._vain_polls = 0
        return self.now

    def poll(self) -> None:
        """The script looks at an input. If it does nothing else, time passes ever faster."""
        if self._ringing:
            return
        self._polls_in_a_row += 1
        self._vain_polls += 1
        step = min(max(self._polls_in_a_row - _FREE_POLLS, 0), _LONGEST_POLL)
        self._pass(self._up_to_an_alarm(step))

    def advance(self, microseconds: int) -> None:
        """Let time pass, and call the alarms that fall due meanwhile."""
        self._reads_in_a_row = self._polls_in_a_row = 0
        self._pass(max(microseconds, 0))

    def wait(self, ready: Callable[[], object], timeout: int | None = None) -> bool:
        """Let time pass until `ready()`. False means that `timeout` microseconds came first."""
        deadline = math.inf if timeout is None else self.now + timeout
        longest = SECOND if self._wall_clock is None else _PACED_STEP
        if timeout == 0:
            self.poll()
        while not ready():
            if self.now >= deadline:
                return False
            if self.over:
                raise EndOfRun
            if timeout is None and not self._alarms:
                self._vain_polls += _POLLS_TO_STARVE  # nothing in the emulator can end this wait
            self.advance(self._up_to_an_alarm(int(min(longest, deadline - self.now))))
        return True

    def spend(self, microseconds: int) -> None:
        """Count work that is already done. Callbacks wait, so that the script gets its result."""
        target = self.now + microseconds
        self._ring_until(target, only_hard=True)
        self._move_to(target)

    def turn(self) -> None:
        """Called at each turn of a script's `while` loops, which may be waiting for an alarm."""
        self._turns += 1
        if self.over:
            if self._turns > _TURNS_TO_TIDY_UP:
                raise EndOfRun
        elif self._turns % _TURNS_PER_MILLISECOND == 0:
            self._pass(MILLISECOND)

    def call_after(
        self,
        delay: int,
        callback: Callable[[], object],
        *,
        repeat: bool = False,
        hard: bool = False,
    ) -> Alarm:
        """Call back after `delay` microseconds, once or again and again."""
        period = max(delay, 1) if repeat else None
        alarm = Alarm(self.now + (period or delay), period, callback, hard)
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

    def _pass(self, microseconds: int) -> None:
        self.idle += min(microseconds, SECOND)
        target = self.now + microseconds
        expired = self._limit is not None and target > self._limit and not self.over
        if expired:
            target = self._limit or 0
        if self._alarms:
            self._ring_until(target, only_hard=self._ringing or self.masked)
        self._move_to(target)
        if expired:
            self.end()
        if self.idle > IDLE_MINUTES * 60 * SECOND and self._limit is None:
            self.idle = 0
            self._on_idle()

    def _move_to(self, target: int) -> None:
        if target <= self.now:
            return
        if self._wall_clock is not None and not self.over:
            # Time that a slow PC has lost is not made up, or a timeout could pass in no time.
            present = time.monotonic()
            self._wall_clock = max(self._wall_clock + (target - self.now) / SECOND, present)
            time.sleep(self._wall_clock - present)
        self.now = target

    def _next_alarm(self, *, only_hard: bool) -> Alarm | None:
        able = [alarm for alarm in self._alarms if alarm.hard] if only_hard else self._alarms
        return min(able, key=attrgetter("due")) if able and not self.over else None

    def _up_to_an_alarm(self, microseconds: int) -> int:
        alarm = self._next_alarm(only_hard=self._ringing or self.masked)
        return min(microseconds, max(alarm.due - self.now, 0)) if alarm else microseconds

    def _ring_until(self, target: int, *, only_hard: bool) -> None:
        was_ringing, self._ringing = self._ringing, True  # one callback never interrupts another
        try:
            while (alarm := self._next_alarm(only_hard=only_hard)) and alarm.due <= target:
                self._move_to(alarm.due)
                if alarm.period:
                    alarm.due += alarm.period
                else:
                    self._alarms.remove(alarm)
                if not alarm.hard:
                    self.interrupts += 1
                alarm.callback()
        finally:
            self._ringing = was_ringing
