"""The `pyb` module of STM32 boards, over `machine` and `time`."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin.core.time import sleep_ms as delay
from host_sim.builtin.core.time import sleep_us as udelay
from host_sim.builtin.core.time import ticks_diff
from host_sim.builtin.core.time import ticks_ms as millis
from host_sim.builtin.core.time import ticks_us as micros
from host_sim.builtin.hardware import machine
from host_sim.builtin.hardware.machine import LED, UART, Pin
from host_sim.builtin.hardware.machine import idle as wfi
from host_sim.builtin.hardware.machine import reset as hard_reset

__all__ = [
    "LED",
    "UART",
    "Pin",
    "Timer",
    "delay",
    "elapsed_micros",
    "elapsed_millis",
    "hard_reset",
    "micros",
    "millis",
    "udelay",
    "wfi",
]


def elapsed_millis(start: int) -> int:
    """Milliseconds since a value of `millis`."""
    return ticks_diff(millis(), start)


def elapsed_micros(start: int) -> int:
    """Microseconds since a value of `micros`."""
    return ticks_diff(micros(), start)


class Timer(machine.Timer):
    """A timer that calls back at `freq`. Its channels are not emulated."""

    _freq: float | None = None

    def init(self, *, freq: float | None = None, **settings: Any) -> None:
        """Start, at `freq` in Hz."""
        if freq is None:
            raise NotImplementedError("a pyb.Timer without freq= is not emulated")
        self._freq = freq
        self.callback(settings.get("callback"))

    def callback(self, function: Callable[[machine.Timer], object] | None) -> None:
        """Set what is called, or with None stop calling."""
        super().init(freq=self._freq, callback=function)
