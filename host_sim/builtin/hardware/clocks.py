"""Timers, the calendar clock and the watchdog, on virtual time."""

from collections.abc import Callable, Sequence
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.core import time
from host_sim.emulator.context import running
from host_sim.emulator.timeline import MILLISECOND, SECOND, Alarm


class Timer(Emulated):
    """Calls back as virtual time passes."""

    ONE_SHOT, PERIODIC = 1, 2

    def __init__(self, id: int = -1, **settings: Any) -> None:
        self._timeline = running().timeline
        self._alarm: Alarm | None = None
        if settings:
            self.init(**settings)

    def init(
        self,
        *,
        mode: int = PERIODIC,
        freq: float | None = None,
        period: int = 1000,
        callback: Callable[["Timer"], object] | None = None,
        hard: bool = False,
    ) -> None:
        """Start, at `freq` in Hz or with a `period` in ms."""
        self.deinit()
        delay = round(SECOND / freq) if freq else max(period, 1) * MILLISECOND
        if callback:
            repeat = mode == self.PERIODIC
            self._alarm = self._timeline.call_after(delay, lambda: callback(self), repeat=repeat)

    def deinit(self) -> None:
        """Stop."""
        self._timeline.cancel(self._alarm)


class RTC(Emulated):
    """The date that `time.time` and `time.localtime` give."""

    def __init__(self, id: int = 0) -> None:
        self._timer = Timer()

    def datetime(self, date: Sequence[int] | None = None) -> tuple[int, ...] | None:
        """Set or read year, month, day, weekday, hour, minute, second and a fraction."""
        if date is None:
            year, month, day, hour, minute, second, weekday, _ = time.gmtime()
            return year, month, day, weekday, hour, minute, second, 0
        year, month, day, _, hour, minute, second, _ = date
        time.set_date(time.mktime((year, month, day, hour, minute, second)))
        running().peripherals.record("rtc", 0, (year, month, day, hour, minute, second))
        return None

    def init(self, date: Sequence[int] | None = None) -> None:
        """As `datetime`."""
        self.datetime(date)

    def wakeup(self, ms: int | None, callback: Callable[[Timer], object] | None = None) -> None:
        """Interrupt a sleep every so often, or with None no longer."""
        self._timer.deinit()
        if ms is not None:
            self._timer.init(period=ms, callback=callback or (lambda _: None))


class WDT(Emulated):
    """Resets the board, which ends the run as a failure, unless it is fed every `timeout` ms."""

    def __init__(self, id: int | str = 0, timeout: int = 5000) -> None:
        if timeout <= 0:
            raise ValueError("WDT timeout too short")
        self._id, self._timeout_ms = id, timeout
        self._session = running()
        self._restart("start")

    def feed(self) -> None:
        """Put the reset off."""
        self._restart("feed")

    def _restart(self, action: str) -> None:
        timeline, registers = self._session.timeline, self._session.registers
        timeline.cancel(registers.get(("wdt", self._id)))
        delay = self._timeout_ms * MILLISECOND
        registers["wdt", self._id] = timeline.call_after(delay, self._bite, hard=True)
        self._session.peripherals.record("wdt", self._id, action)

    def _bite(self) -> None:
        session = self._session
        session.peripherals.record("wdt", self._id, "bite")
        session.warn(
            f"the watchdog was not fed for {self._timeout_ms} ms and reset the board, "
            "which ends the run; feed it more often, or give it a longer timeout"
        )
        session.status = 1
        session.timeline.end()
