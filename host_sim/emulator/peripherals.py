"""The state of a board's LEDs, pins and serial ports, and what a script did to them."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

from host_sim.emulator.timeline import MILLISECOND, Timeline

Kind = Literal["led", "pin", "uart"]
Name = str | int


class Event(NamedTuple):
    """An LED or a pin that was set to 0 or 1, or bytes that were written to a UART."""

    ms: int
    kind: Kind
    name: Name
    value: int | bytes


class Peripherals:
    """Events go to `listener` and are not kept, so that a long run stays small."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.listener: Callable[[Event], object] | None = None
        self.levels: dict[tuple[Kind, Name], int] = {}  # as the script last set them
        self.applied: dict[Name, int] = {}  # to input pins, from outside
        self.received: defaultdict[Name, bytearray] = defaultdict(bytearray)  # and not yet read

    def set_level(self, kind: Kind, name: Name, level: object) -> None:
        """Drive an LED or a pin."""
        self.levels[kind, name] = int(bool(level))
        self.record(kind, name, self.levels[kind, name])

    def record(self, kind: Kind, name: Name, value: int | bytes) -> None:
        """Report an event at the present time."""
        if self.listener:
            self.listener(Event(self._timeline.now // MILLISECOND, kind, name, value))
