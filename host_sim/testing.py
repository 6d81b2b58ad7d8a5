"""Runs camera scripts from a test, and reports what they did."""

import copy
import io
import os
import sys
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from host_sim.boards import load_board
from host_sim.builtin.net.peers import page_of
from host_sim.emulator.peripherals import INPUTS, Event, Name
from host_sim.emulator.session import OPTIONS, ScriptError, Session

_OPTIONS = (*OPTIONS, "keep_frames")


@dataclass
class Run:
    """What a script did. Arrays are NumPy's, and are copies."""

    output: str = ""  # what it printed
    predictions: list[Any] = field(default_factory=list, repr=False)  # each result of `predict`
    frames: list[np.ndarray] = field(default_factory=list, repr=False)  # (h, w, 3), as drawn on
    events: list[Event] = field(default_factory=list, repr=False)  # all that it did, in order
    warnings: list[str] = field(default_factory=list)
    ms: int = 0  # virtual time at the end
    status: int = 0  # as given to `sys.exit`

    @property
    def lines(self) -> list[str]:
        """The printed lines."""
        return self.output.splitlines()

    @property
    def leds(self) -> dict[Name, list[Any]]:
        """The levels that each LED was set to, in order, such as `{"LED_RED": [1, 0]}`."""
        return self.values("led")

    @property
    def pins(self) -> dict[Name, list[Any]]:
        """The levels that each pin was set to, in order."""
        return self.values("pin")

    @property
    def uart(self) -> dict[Name, bytes]:
        """All that was written to each port."""
        return self.data("uart")

    def data(self, kind: str) -> dict[Name, bytes]:
        """As `values`, with each name's bytes joined."""
        return {name: b"".join(writes) for name, writes in self.values(kind).items()}

    def values(self, kind: str) -> dict[Name, list[Any]]:
        """The values of one kind of event, in order, for each name."""
        values: dict[Name, list[Any]] = {}
        for event in self.events:
            if event.kind == kind:
                values.setdefault(event.name, []).append(event.value)
        return values


class Camera:
    """An emulated camera, which boots afresh for each run. Use it in a `with` block.

    `options` are those of `mlcam run`, such as board, rom and seconds, and `keep_frames`. Each run
    can override them. Files in `/flash` last as long as the camera.
    """

    def __init__(self, **options: Any) -> None:
        self.options = options
        self.last: Run | None = None  # the latest run, even if it raised
        self._scratch = tempfile.TemporaryDirectory(prefix="mlcam-")
        self._inputs: list[Any] = []
        self._supplied: list[Event] = []
        self._held_pins: dict[Name, Event] = {}

    def __enter__(self) -> "Camera":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def feed(self, *inputs: Any) -> "Camera":
        """Add to what the next run sees and hears.

        Each is what `--input` takes, a Pillow image, a uint8 array, or an iterable of those.
        """
        for item in inputs:
            if isinstance(item, list | tuple) and not item:
                raise ValueError("feed was given an empty list; give it at least one input")
            self._inputs += item if isinstance(item, list | tuple) else [item]
        return self

    def supply(self, kind: str, name: Name, value: object, *, at_ms: int = 0) -> "Camera":
        """Have a value reach the script in the next run. The name None stands for any.

        A function is called with each value that the script sends there, and gives the reply.
        """
        if kind not in INPUTS:
            raise ValueError(f"no input is called {kind!r}; use one of {', '.join(INPUTS)}")
        if kind == "http" and name is not None:
            name = page_of(str(name))
        self._supplied.append(Event(at_ms, kind, name, value))
        return self

    def send(self, port: Name, data: bytes | str, *, at_ms: int = 0) -> "Camera":
        """Have bytes reach a UART in the next run."""
        return self.supply("uart", port, data, at_ms=at_ms)

    def set_pin(self, name: Name, level: int, *, at_ms: int = 0) -> "Camera":
        """Hold an input pin at a level from now on, or from `at_ms` in the next run."""
        if at_ms:
            return self.supply("pin", name, level, at_ms=at_ms)
        self._held_pins[name] = Event(0, "pin", name, int(bool(level)))
        return self

    def drop_link(self, *, at_ms: int = 0, for_ms: int | None = None) -> "Camera":
        """Cut the network in the next run, for a while or for good."""
        self.supply("link", None, False, at_ms=at_ms)
        return self if for_ms is None else self.supply("link", None, True, at_ms=at_ms + for_ms)

    def run(self, script: str | os.PathLike[str], **options: Any) -> Run:
        """Run a script's file, whose folder is the boot volume. Its errors are raised here."""
        __tracebackhide__ = True
        os.stat(script)  # or a wrong folder would be reported as the card's
        return self._run(lambda session: session.run(script), Path(script).parent, options)

    def run_source(self, source: str, **options: Any) -> Run:
        """Run a script's text, which may be indented, with a scratch folder as the boot volume."""
        __tracebackhide__ = True
        source = textwrap.dedent(source)
        return self._run(lambda session: session.run_source(source, "<script>"), None, options)

    def _run(self, start: Callable[[Session], int], home: Path | None, options: Any) -> Run:
        __tracebackhide__ = True
        run = self.last = Run()
        session = self._boot(run, home, self.options | options)
        try:
            with session:
                run.status = start(session)
            return run
        except ScriptError as failure:
            error = failure.error
            if failure.hint:
                error.add_note(failure.hint)
        finally:
            assert isinstance(session.stdout, io.StringIO)
            run.output, run.warnings = session.stdout.getvalue(), session.warnings
            run.ms = session.timeline.now // 1000
        sys.stdout.write(run.output)  # so that the test's report has it
        raise error

    def _boot(self, run: Run, home: Path | None, options: dict[str, Any]) -> Session:
        if unknown := ", ".join(sorted(options.keys() - set(_OPTIONS))):
            raise TypeError(f"no option {unknown}; use {', '.join(_OPTIONS)}, or feed() for input")
        keep_frames = options.pop("keep_frames", True)
        inputs, supplied, self._inputs, self._supplied = self._inputs, self._supplied, [], []
        has_card = options.get("board") is None or load_board(options["board"]).sdcard
        if has_card or home is None:
            options = {"flash": self._folder("flash")} | options
        session = Session(
            inputs=inputs, home=home or self._folder("sdcard"), stdout=io.StringIO(), **options
        )
        if keep_frames:
            session.sinks.append(_Album(run.frames))
        session.on_predict = lambda result: run.predictions.append(_plain(result))

        def note(event: Event) -> None:
            is_frame = isinstance(event.value, np.ndarray)  # as a display records it
            run.events.append(
                event._replace(value=None) if is_frame and not keep_frames else event
            )

        session.peripherals.listener = note
        for event in (*self._held_pins.values(), *supplied):
            session.peripherals.supply(event)
        return session

    def _folder(self, name: str) -> Path:
        folder = Path(self._scratch.name, name)
        folder.mkdir(exist_ok=True)
        return folder


@dataclass
class _Album:
    frames: list[np.ndarray]

    def write(self, frame: np.ndarray, rate: float) -> None:
        self.frames.append(frame.copy())

    def close(self) -> None:
        pass


def _plain(value: Any) -> Any:
    """A result as it is now, before the script or the next inference changes it."""
    from host_sim.builtin import ulab

    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, ulab.numpy.ndarray):
        return ulab.unwrap(value).copy()
    if hasattr(value, "strides") and hasattr(value, "contiguous"):  # the run's own ml.Tensor
        return np.asarray(value).copy()
    return copy.copy(value) if isinstance(value, bytearray | set) else value
