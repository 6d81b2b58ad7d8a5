"""The `pyb` module of STM32 boards, over `machine` and `time`."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.core.time import sleep_ms as delay
from host_sim.builtin.core.time import sleep_us as udelay
from host_sim.builtin.core.time import ticks_diff
from host_sim.builtin.core.time import ticks_ms as millis
from host_sim.builtin.core.time import ticks_us as micros
from host_sim.builtin.hardware import clocks, machine
from host_sim.builtin.hardware.buses import I2C, SPI
from host_sim.builtin.hardware.clocks import RTC
from host_sim.builtin.hardware.machine import deepsleep as standby
from host_sim.builtin.hardware.machine import disable_irq, enable_irq, unique_id
from host_sim.builtin.hardware.machine import idle as wfi
from host_sim.builtin.hardware.machine import reset as hard_reset
from host_sim.builtin.hardware.pins import ADC, LED, Pin, Pulses, name_of
from host_sim.builtin.hardware.serial import UART, USB_VCP
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name
from host_sim.emulator.timeline import SECOND

__all__ = ["ADC", "DAC", "I2C", "LED", "RTC", "SPI", "UART", "USB_VCP", "ExtInt", "Pin", "Servo"]
__all__ += ["Timer", "delay", "elapsed_micros", "elapsed_millis", "micros", "millis", "udelay"]
__all__ += ["disable_irq", "enable_irq", "hard_reset", "rng", "standby", "unique_id", "usb_mode"]
__all__ += ["freq", "stop", "wfi"]

_TIMER_HZ = 240_000_000  # what an STM32H7's timers count
_TIMER_COUNTS = 1 << 16
_RANDOM_BITS = 30


def elapsed_millis(start: int) -> int:
    """Milliseconds since a value of `millis`."""
    return ticks_diff(millis(), start)


def elapsed_micros(start: int) -> int:
    """Microseconds since a value of `micros`."""
    return ticks_diff(micros(), start)


def stop() -> None:
    """Sleep until an interrupt: a timer's, the RTC's or a pin's."""
    timeline = running().timeline
    before = timeline.interrupts
    timeline.wait(lambda: timeline.interrupts > before)


def freq() -> tuple[int | None, ...]:
    """The clocks of the processor, its bus, and the two buses of its peripherals, in Hz."""
    return machine.freq(), _TIMER_HZ, _TIMER_HZ // 2, _TIMER_HZ // 2


def rng() -> int:
    """A random number, from the run's generator."""
    return running().random.getrandbits(_RANDOM_BITS)


def usb_mode(mode: str | None = None, **options: object) -> str:
    """What the board is to a PC. Another mode is accepted, and changes nothing."""
    return "VCP+MSC"


class ExtInt(Emulated):
    """A pin's interrupt. The callback is given the number of its line, which here is 0."""

    IRQ_RISING, IRQ_FALLING = Pin.IRQ_RISING, Pin.IRQ_FALLING
    IRQ_RISING_FALLING = IRQ_RISING | IRQ_FALLING

    def __init__(
        self, pin: Name | Pin, mode: int, pull: int, callback: Callable[[int], object] | None
    ) -> None:
        self._pin, self._edges, self._callback = Pin(pin, Pin.IN, pull), mode, callback
        self.enable()

    def line(self) -> int:
        """The interrupt's line."""
        return 0

    def swint(self) -> None:
        """Call back now."""
        if self._callback:
            self._callback(self.line())

    def enable(self) -> None:
        """Call back on the pin's edges."""
        self._pin.irq(lambda _: self.swint(), self._edges)

    def disable(self) -> None:
        """Stop calling back."""
        self._pin.irq(None)


class DAC(Emulated):
    """An analogue output. Each value is recorded as the script gave it."""

    def __init__(self, port: Name | Pin, *settings: object, **options: object) -> None:
        self._name = name_of(port)

    def write(self, value: int) -> None:
        """Set the output."""
        running().peripherals.record("dac", self._name, value)


class Servo(Emulated):
    """A hobby servo, which moves at once. However it is driven, its angle is recorded."""

    _least: int
    _most: int
    _centre: int
    _to_90_degrees: int
    _to_full_speed: int

    def __init__(self, id: int) -> None:
        self._id = id
        self.calibration(640, 2420, 1500, 2470, 2200)  # the firmware's
        self._width = self._centre

    def calibration(self, *widths: int) -> tuple[int, ...] | None:
        """Set or read the pulses, in µs: least, most, centre, and for 90° and full speed."""
        if not widths:
            ends = self._centre + self._to_90_degrees, self._centre + self._to_full_speed
            return self._least, self._most, self._centre, *ends
        self._least, self._most, self._centre, *far = widths
        if far:
            self._to_90_degrees, self._to_full_speed = (width - self._centre for width in far)
        return None

    def pulse_width(self, value: float | None = None) -> int | None:
        """Set the pulse in µs, or with no argument read it."""
        if value is None:
            return self._width
        self._width = min(max(round(value), self._least), self._most)
        running().peripherals.record("servo", self._id, self.angle())
        return None

    def angle(self, angle: float | None = None, time: int = 0) -> int | None:
        """As `pulse_width`, in degrees from the centre."""
        return self._scaled(angle, self._to_90_degrees / 90)

    def speed(self, speed: float | None = None, time: int = 0) -> int | None:
        """As `pulse_width`, from -100 to 100, for a servo that turns on and on."""
        return self._scaled(speed, self._to_full_speed / 100)

    def _scaled(self, value: float | None, microseconds_each: float) -> int | None:
        if value is None:
            return round((self._width - self._centre) / microseconds_each)
        return self.pulse_width(self._centre + value * microseconds_each)


class Timer(clocks.Timer):
    """A counter that calls back each time it wraps, and whose channels carry pulses."""

    PWM, PWM_INVERTED = 0, 1
    UP, DOWN, CENTER = 0, 16, 32

    def __init__(self, id: int, **settings: Any) -> None:
        self._id = id
        self._freq: float | None = None
        self._prescaler, self._period = 0, _TIMER_COUNTS - 1
        self._callback: Callable[[clocks.Timer], object] | None = None
        self._channels: dict[int, TimerChannel] = {}
        super().__init__(id, **settings)

    def init(
        self,
        *,
        freq: float | None = None,
        prescaler: int | None = None,
        period: int | None = None,
        callback: Callable[[clocks.Timer], object] | None = None,
        **options: object,
    ) -> None:
        """Start, at `freq` in Hz, or counting to `period` at a fraction of the source's rate."""
        if freq is not None:
            if freq <= 0:
                raise ValueError("must have positive freq")
            prescaler = int(_TIMER_HZ / freq) // _TIMER_COUNTS
            period = round(_TIMER_HZ / freq / (prescaler + 1)) - 1
        if prescaler is None or period is None:
            raise TypeError("must specify either freq, or prescaler and period")
        self._prescaler, self._period = prescaler, period
        self._freq = freq or _TIMER_HZ / (prescaler + 1) / (period + 1)
        self.callback(callback)
        for channel in self._channels.values():
            channel.record()

    def callback(self, function: Callable[[clocks.Timer], object] | None) -> None:
        """Set what is called, or with None stop calling."""
        self._callback = function
        super().init(freq=self._freq, callback=function)

    def freq(self, value: float | None = None) -> float | None:
        """Set the frequency in Hz, or with no argument read it."""
        if value is None:
            return self._freq
        self.init(freq=value, callback=self._callback)
        return None

    def source_freq(self) -> int:
        """The rate before the prescaler, in Hz."""
        return _TIMER_HZ

    def prescaler(self) -> int:
        """One less than what the source's rate is divided by."""
        return self._prescaler

    def period(self) -> int:
        """The last count before it wraps."""
        return self._period

    def counter(self) -> int:
        """The count."""
        counts = self._timeline.read() * _TIMER_HZ // SECOND // (self._prescaler + 1)
        return counts % (self._period + 1)

    def channel(
        self,
        channel: int,
        mode: int | None = None,
        *,
        pin: Pin | None = None,
        pulse_width: int = 0,
        pulse_width_percent: float | None = None,
        **options: object,
    ) -> "TimerChannel | None":
        """Start a channel's pulses, or with no mode find it again."""
        if mode is None:
            return self._channels.get(channel)
        name = f"{self._id}.{channel}" if pin is None else name_of(pin)
        started = TimerChannel(self, name, inverted=mode == self.PWM_INVERTED)
        if pulse_width_percent is None:
            started.pulse_width(pulse_width)
        else:
            started.pulse_width_percent(pulse_width_percent)
        self._channels[channel] = started
        return started


class TimerChannel(Emulated):
    """Pulses at a timer's frequency, which are recorded as those of `machine.PWM` are."""

    def __init__(self, timer: Timer, name: Name, *, inverted: bool) -> None:
        self._timer, self._name, self._inverted = timer, name, inverted
        self._percent = 0.0

    def pulse_width_percent(self, value: float | None = None) -> float | None:
        """Set the part of the period that a pulse takes, or with no argument read it."""
        if value is None:
            return self._percent
        self._percent = min(max(value, 0), 100)
        self.record()
        return None

    def pulse_width(self, value: int | None = None) -> int | None:
        """As `pulse_width_percent`, in the timer's counts."""
        counts = self._timer.period() + 1
        if value is None:
            return round(self._percent * counts / 100)
        self.pulse_width_percent(100 * value / counts)
        return None

    def record(self) -> None:
        """Report the pulses as they are now."""
        high = 100 - self._percent if self._inverted else self._percent
        pulses = Pulses(self._timer.freq() or 0, high / 100)
        running().peripherals.record("pwm", self._name, pulses)
