"""MicroPython's `machine`: the peripherals, and the processor's sleep, reset and interrupts."""

from typing import NoReturn

from host_sim.builtin.core.time import sleep_ms
from host_sim.builtin.hardware.buses import I2C, SPI
from host_sim.builtin.hardware.clocks import RTC, WDT, Timer
from host_sim.builtin.hardware.pins import ADC, LED, PWM, Pin
from host_sim.builtin.hardware.serial import UART
from host_sim.emulator.context import running
from host_sim.emulator.timeline import SECOND

__all__ = ["ADC", "I2C", "LED", "PWM", "RTC", "SPI", "UART", "WDT", "Pin", "Timer"]
__all__ += ["SoftI2C", "SoftSPI", "disable_irq", "enable_irq", "freq", "time_pulse_us"]
__all__ += ["unique_id"]
__all__ += ["deepsleep", "idle", "lightsleep", "reset", "reset_cause", "sleep", "soft_reset"]
__all__ += ["DEEPSLEEP_RESET", "HARD_RESET", "PWRON_RESET", "SOFT_RESET", "WDT_RESET"]

SOFT_RESET, PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET = range(5)
SoftI2C, SoftSPI = I2C, SPI


def disable_irq() -> bool:
    """Hold callbacks back, and give what `enable_irq` needs to undo that."""
    timeline = running().timeline
    was_enabled, timeline.masked = not timeline.masked, True
    return was_enabled


def enable_irq(state: bool = True) -> None:
    """Let callbacks happen again, beginning with those that were held back."""
    running().timeline.masked = not state
    running().timeline.poll()


def time_pulse_us(pin: Pin, pulse_level: int, timeout_us: int = SECOND) -> int:
    """How long the pin next stays at a level: -2 if it never gets there, -1 if it never leaves."""
    timeline = running().timeline
    if not timeline.wait(lambda: pin.value() == pulse_level, timeout_us):
        return -2
    start = timeline.now
    if not timeline.wait(lambda: pin.value() != pulse_level, timeout_us):
        return -1
    return timeline.now - start


def reset_cause() -> int:
    """Every run begins as the power comes on."""
    return PWRON_RESET


def freq(hertz: int | None = None) -> int | None:
    """The processor's clock, in Hz. A new one is remembered only."""
    session = running()
    if hertz is None:
        return session.registers.get("machine.freq", session.board.mhz * 1_000_000)
    session.registers["machine.freq"] = hertz
    return None


def unique_id() -> bytes:
    """The board's serial number."""
    return bytes(12)


def lightsleep(ms: int = 1) -> None:
    """Wait; with no time given, until the next tick."""
    sleep_ms(ms)


idle = sleep = lightsleep


def reset() -> NoReturn:
    """End the run, where a board would boot again."""
    running().warn("the script reset the board, which ends the run")
    running().timeline.end()


soft_reset = reset


def deepsleep(ms: int = 0) -> NoReturn:
    """A board wakes from this by a reset."""
    reset()
