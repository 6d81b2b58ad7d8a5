"""The board's edge. Whatever crosses it, in either direction, is an `Event`.

A device calls `record` for what the script did, and a test calls `supply` for what reaches the
script. A device reads a state, such as a pin's level, with `latest`, and takes a series, such as
a UART's bytes, with `take`.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from host_sim.emulator.timeline import MILLISECOND, Timeline

Name = str | int | None  # of a pin, a port, a topic or a URL. An input for None is for any
Address = tuple[str, Name]  # a kind and a name

# The kinds that some device reads.
INPUTS: tuple[str, ...] = ("pin", "adc", "uart", "usb", "i2c", "spi", "distance", "rpc")
INPUTS += ("link", "scan", "ntp", "connect", "socket", "http", "mqtt", "accept", "client")


class Event(NamedTuple):
    """Something that the script did, or that reaches it, at a time since boot."""

    ms: int
    kind: str
    name: Name
    value: Any


class Peripherals:
    """Events go to `listener` and are not kept, so that a long run stays small."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.listener: Callable[[Event], object] | None = None
        self.on_input: dict[Address, Callable[[Any], object]] = {}  # told of each new value
        self._latest: dict[Address, Any] = {}
        self._untaken: defaultdict[str, deque[Event]] = defaultdict(deque)
        self._responders: dict[Address, Callable[[Any], Any]] = {}

    def record(self, kind: str, name: Name, value: object) -> None:
        """Report what the script did just now."""
        if self.listener:
            self.listener(Event(self._timeline.now // MILLISECOND, kind, name, value))
        if respond := self._responders.get((kind, name)) or self._responders.get((kind, None)):
            try:
                reply = respond(value)
            except Exception as error:  # the test's fault, so not the script's to catch
                self._timeline.end(error)
            if reply is not None:
                self._arrive(kind, name, reply)

    def supply(self, event: Event) -> None:
        """Have a value arrive at its time. A function answers each `record` from then on."""
        delay = round(event.ms * MILLISECOND) - self._timeline.now
        if delay > 0:
            self._timeline.call_after(delay, lambda: self.supply(event), hard=True)
        elif callable(event.value):
            self._responders[event.kind, event.name] = event.value
        else:
            self._responders.pop((event.kind, event.name), None)
            self._timeline.note_input()
            self._arrive(event.kind, event.name, event.value)

    def latest(self, kind: str, name: Name, default: Any = None) -> Any:
        """The value that arrived last. An exception is raised."""
        value = self._latest.get((kind, name), self._latest.get((kind, None), default))
        if isinstance(value, Exception):
            raise value.with_traceback(None)
        return value

    def take(self, kind: str, wanted: Name | Callable[[Name], bool]) -> Event | None:
        """Remove the oldest arrival for a name, or for any name that a function accepts."""
        event = self.peek(kind, wanted)
        if event:
            self._untaken[kind].remove(event)
        return event

    def peek(self, kind: str, wanted: Name | Callable[[Name], bool]) -> Event | None:
        """What `take` would give."""
        for event in self._untaken[kind]:
            if wanted(event.name) if callable(wanted) else event.name in (wanted, None):
                return event
        return None

    def names(self, kind: str) -> list[Name]:
        """The names for which something has been supplied."""
        return [name for each, name in self._latest | self._responders if each == kind]

    def _arrive(self, kind: str, name: Name, value: object) -> None:
        value = value.encode() if isinstance(value, str) else value
        self._latest[kind, name] = value
        self._untaken[kind].append(Event(self._timeline.now // MILLISECOND, kind, name, value))
        if notice := self.on_input.get((kind, name)):
            notice(value)
