"""MicroPython's `machine`: LEDs, pins and UARTs that record what is done to them, and timers."""

from collections.abc import Callable
from typing import Any, NoReturn

from host_sim.builtin import Emulated, stream_bytes
from host_sim.builtin.core.time import sleep_ms
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name
from host_sim.emulator.timeline import MILLISECOND, SECOND, Alarm

__all__ = [
    "LED",
    "UART",
    "Pin",
    "Timer",
    "deepsleep",
    "freq",
    "idle",
    "lightsleep",
    "reset",
    "soft_reset",
    "unique_id",
]

LED_NAMES = ("LED_RED", "LED_GREEN", "LED_BLUE", "LED_IR")


class _Output(Emulated):
    _kind: str

    def __init__(self, name: Name) -> None:
        self._name = name
        self._peripherals = running().peripherals

    def value(self, level: object = None) -> int | None:
        """Set the level, or with no argument read it."""
        if level is None:
            return self._level()
        running().registers["level", self._kind, self._name] = int(bool(level))
        self._peripherals.record(self._kind, self._name, int(bool(level)))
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
        return running().registers.get(("level", self._kind, self._name), 0)


class LED(_Output):
    """An LED, by its name or by its number from 1."""

    _kind = "led"

    def __init__(self, name: Name) -> None:
        name = dict(enumerate(LED_NAMES, 1)).get(name, name) if isinstance(name, int) else name
        if name not in LED_NAMES:
            raise ValueError(f"LED({name!r}) doesn't exist")
        super().__init__(name)


class Pin(_Output):
    """A pin. As an input, it reads what a test has applied to it, or else its pull."""

    _kind = "pin"
    IN, OUT, OPEN_DRAIN = 0, 1, 17
    OUT_PP, OUT_OD = OUT, OPEN_DRAIN
    PULL_NONE, PULL_UP, PULL_DOWN = 0, 1, 2

    def __init__(
        self, name: Name, mode: int = -1, pull: Any = -1, *, value: object = None
    ) -> None:
        super().__init__(name)
        self.init(mode, pull, value=value)

    def init(self, mode: int = -1, pull: Any = -1, *, value: object = None) -> None:
        """Set the direction, the pull and the first level."""
        if mode != -1:
            running().registers["pin", self._name] = mode, pull
        if value is not None:
            self.value(value)

    high = _Output.on
    low = _Output.off

    def _level(self) -> int:
        mode, pull = running().registers.get(("pin", self._name), (self.OUT, None))
        own = int(pull == self.PULL_UP) if mode == self.IN else super()._level()
        running().timeline.poll()
        return self._peripherals.latest("pin", self._name, own)


class UART(Emulated):
    """A serial port. It reads what a test has sent to it."""

    def __init__(self, port: Name, baudrate: int = 115200, *format: Any, **options: Any) -> None:
        self._port = port
        self._peripherals = running().peripherals
        self._received = running().registers.setdefault(("uart", port), bytearray())
        while inbox := self._peripherals.inbox("uart", port):
            self._received += inbox.popleft()

    def init(self, baudrate: int = 115200, *format: Any, **options: Any) -> None:
        """Accepted."""

    def deinit(self) -> None:
        """Accepted."""

    def flush(self) -> None:
        """Nothing is held back."""

    def txdone(self) -> bool:
        """Nothing is held back."""
        return True

    def write(self, data: Any) -> int:
        """Send text as UTF-8, or any buffer."""
        sent = stream_bytes(data)
        self._peripherals.record("uart", self._port, sent)
        return len(sent)

    def writechar(self, byte: int) -> None:
        """Send one byte."""
        self.write(bytes([byte & 0xFF]))

    def any(self) -> int:
        """How many bytes wait to be read."""
        return len(self._received)

    def read(self, nbytes: int = -1) -> bytes | None:
        """What has arrived, or None."""
        data = bytes(self._received[: None if nbytes < 0 else nbytes])
        del self._received[: len(data)]
        return data or None

    def readline(self) -> bytes | None:
        """What has arrived up to a line end, or None."""
        return self.read(self._received.find(b"\n") + 1 or -1)

    def readchar(self) -> int:
        """The next byte, or -1."""
        return (self.read(1) or [-1])[0]

    def readinto(self, buffer: Any, nbytes: int | None = None) -> int | None:
        """Fill a buffer, and give the number of bytes or None."""
        data = self.read(len(buffer) if nbytes is None else min(nbytes, len(buffer))) or b""
        buffer[: len(data)] = data
        return len(data) or None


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


idle = lightsleep


def reset() -> NoReturn:
    """End the run, where a board would boot again."""
    running().warn("the script reset the board, which ends the run")
    running().timeline.end()


soft_reset = reset


def deepsleep(ms: int = 0) -> NoReturn:
    """A board wakes from this by a reset."""
    reset()
