"""LEDs and pins, with their interrupts, and the pins that are analogue or carry pulses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from host_sim.builtin import Emulated
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name

LED_NAMES = ("LED_RED", "LED_GREEN", "LED_BLUE", "LED_IR")
FULL_SCALE = 65535  # of a duty cycle or a voltage

_UNCHANGED = -1
_NANOSECONDS = 1_000_000_000
_MICROVOLTS = 3_300_000  # at full scale
_BITS_BELOW_12 = 4


@dataclass
class _Wiring:
    """What the script has made of a pin. Every object of that name shares it."""

    level: int = 0
    is_input: bool = False
    pull: int | None = None


class _Output(Emulated):
    _kind: str

    def __init__(self, name: Name) -> None:
        self._name = name
        self._peripherals = running().peripherals
        self._wiring: _Wiring = running().registers.setdefault((self._kind, name), _Wiring())

    def value(self, level: object = None) -> int | None:
        """Set the level, or with no argument read it."""
        if level is None:
            return self._level()
        self._wiring.level = int(bool(level))
        self._peripherals.record(self._kind, self._name, self._wiring.level)
        return None

    __call__ = value

    def on(self) -> None:
        """Set the level to 1."""
        self.value(1)

    def off(self) -> None:
        """Set the level to 0."""
        self.value(0)

    def toggle(self) -> None:
        """Set the other level."""
        self.value(not self._level())

    def _level(self) -> int:
        return self._wiring.level


class LED(_Output):
    """An LED, by its name or by its number from 1."""

    _kind = "led"

    def __init__(self, name: Name) -> None:
        name = dict(enumerate(LED_NAMES, 1)).get(name, name) if isinstance(name, int) else name
        if name not in LED_NAMES:
            raise ValueError(f"LED({name!r}) doesn't exist")
        super().__init__(name)

    intensity = _Output.value


class _PinsByName(Emulated):
    def __getattr__(self, name: str) -> "Pin":  # type: ignore[override]
        if name.startswith("_"):
            raise AttributeError(name)
        return Pin(name)


class Pin(_Output):
    """A pin. It reads the level that a test has supplied, or else its pull or its own level."""

    _kind = "pin"
    IN, OUT, ALT, ANALOG, OPEN_DRAIN, ALT_OPEN_DRAIN = 0, 1, 2, 3, 17, 18
    OUT_PP, OUT_OD, AF_PP, AF_OD = OUT, OPEN_DRAIN, ALT, ALT_OPEN_DRAIN
    PULL_NONE, PULL_UP, PULL_DOWN = 0, 1, 2
    IRQ_RISING, IRQ_FALLING = 1, 2
    board = cpu = _PinsByName()

    def __init__(self, id: "Name | Pin", *wiring: Any, **options: Any) -> None:
        super().__init__(name_of(id))
        self._timeline = running().timeline
        self.init(*wiring, **options)

    def init(
        self,
        mode: int = _UNCHANGED,
        pull: int | None = _UNCHANGED,
        *,
        value: object = None,
        **electrical: object,
    ) -> None:
        """Set the direction, the pull and the first level."""
        if mode != _UNCHANGED:
            self._wiring.is_input, self._wiring.pull = mode == self.IN, pull
        if value is not None:
            self.value(value)

    high = _Output.on
    low = _Output.off

    def name(self) -> Name:
        """As the script gave it."""
        return self._name

    def irq(
        self,
        handler: Callable[["Pin"], object] | None = None,
        trigger: int = IRQ_RISING | IRQ_FALLING,
        **options: object,
    ) -> None:
        """Call back when the supplied level changes in a direction that `trigger` names."""
        level = self._sensed()

        def notice(_: object) -> None:
            nonlocal level
            before, level = level, self._sensed()
            edge = self.IRQ_RISING if level else self.IRQ_FALLING
            if handler and level != before and edge & trigger:
                self._timeline.call_after(0, lambda: handler(self))

        self._peripherals.on_input["pin", self._name] = notice

    def _level(self) -> int:
        self._timeline.poll()
        return self._sensed()

    def _sensed(self) -> int:
        wiring = self._wiring
        unconnected = wiring.pull == self.PULL_UP if wiring.is_input else wiring.level
        return 1 if self._peripherals.latest("pin", self._name, unconnected) else 0


def name_of(pin: Name | Pin) -> Name:
    """Wherever a pin is wanted, a script may give the object or its name."""
    return pin.name() if isinstance(pin, Pin) else pin


class ADC(Emulated):
    """An analogue input. It reads what a test has supplied, from 0 to 65535, or else 0."""

    def __init__(self, pin: Name | Pin, **options: object) -> None:
        self._name = name_of(pin)

    def read_u16(self) -> int:
        """The reading, in 16 bits."""
        running().timeline.poll()
        return min(max(round(running().peripherals.latest("adc", self._name, 0)), 0), FULL_SCALE)

    def read(self) -> int:
        """The reading, in 12 bits."""
        return self.read_u16() >> _BITS_BELOW_12

    def read_uv(self) -> int:
        """The reading, in microvolts."""
        return self.read_u16() * _MICROVOLTS // FULL_SCALE


class Pulses(NamedTuple):
    """What a pin carries: `freq` in Hz, and the part of each period that is high, from 0 to 1."""

    freq: float
    duty: float


class PWM(Emulated):
    """A pin that carries pulses. Each change is recorded."""

    def __init__(self, pin: Name | Pin, **settings: Any) -> None:
        self._name = name_of(pin)
        self._pulses = Pulses(freq=1000, duty=0)
        if settings:
            self.init(**settings)

    def init(
        self,
        *,
        freq: float | None = None,
        duty_u16: int | None = None,
        duty_ns: int | None = None,
        **options: object,
    ) -> None:
        """Change any of the settings."""
        freq = self._pulses.freq if freq is None else freq
        if freq <= 0:
            raise ValueError("freq too small")
        duty = self._pulses.duty
        if duty_u16 is not None:
            duty = duty_u16 / FULL_SCALE
        if duty_ns is not None:
            duty = duty_ns * freq / _NANOSECONDS
        self._pulses = Pulses(freq, min(max(duty, 0), 1))
        running().peripherals.record("pwm", self._name, self._pulses)

    def deinit(self) -> None:
        """Stop the pulses."""
        self.init(duty_u16=0)

    def freq(self, value: float | None = None) -> float | None:
        """Set the frequency in Hz, or with no argument read it."""
        if value is None:
            return self._pulses.freq
        self.init(freq=value)
        return None

    def duty_u16(self, value: int | None = None) -> int | None:
        """As `freq`, for the duty cycle from 0 to 65535."""
        if value is None:
            return round(self._pulses.duty * FULL_SCALE)
        self.init(duty_u16=value)
        return None

    def duty_ns(self, value: int | None = None) -> int | None:
        """As `freq`, for the length of a pulse in nanoseconds."""
        if value is None:
            return round(self._pulses.duty * _NANOSECONDS / self._pulses.freq)
        self.init(duty_ns=value)
        return None
