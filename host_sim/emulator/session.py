"""One run of a script on an emulated board, from boot to the end of its input."""

import functools
import os
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TextIO

from host_sim.boards import DEFAULT_BOARD, Board, load_board
from host_sim.emulator.context import activated
from host_sim.emulator.facades import StandIns
from host_sim.emulator.heap import Heap
from host_sim.emulator.image_sensor import Imager
from host_sim.emulator.importer import Importer
from host_sim.emulator.loans import Loans
from host_sim.emulator.pace import Pace
from host_sim.emulator.peripherals import Peripherals
from host_sim.emulator.release import STOCK_VERSIONS
from host_sim.emulator.timeline import IDLE_MINUTES, EndOfRun, Timeline
from host_sim.emulator.volumes import Files, Folder
from host_sim.media.sources import open_inputs
from host_sim.text import read_text

if TYPE_CHECKING:
    from host_sim.media.sinks import Sink

# Those that a user gives, to `mlcam run` or to the fixture.
OPTIONS: tuple[str, ...] = (
    "board",
    "stock",
    "runtime",
    "rom",
    "sdcard",
    "flash",
    "frames",
    "seconds",
)
OPTIONS += ("modules", "network", "realistic_time")


class ScriptError(Exception):
    """A script raised `error`, whose traceback has only the script's frames."""

    def __init__(self, error: BaseException, hint: str | None) -> None:
        super().__init__(f"{type(error).__name__}: {error}")
        self.error = error
        self.hint = hint


class Session:
    """A freshly booted board. Use it in a `with` block, and `run` one script.

    `inputs` are what the camera sees and the microphone hears (see `sources.open_inputs`). The run
    ends with them, or after `frames` snapshots, or `seconds` of virtual time. `home` stands for
    the boot volume unless `sdcard` or `flash` names it; a volume with no folder is a scratch one.
    Each frame goes to the `sinks` once it is drawn on, and they close with the session.
    `modules` are the user's stand-ins. With `network`, and only then, sockets are the PC's own.
    With `realistic_time`, `predict` takes as long as it is estimated to on the board.
    """

    def __init__(
        self,
        *,
        inputs: Sequence[Any] = (),
        frames: int | None = None,
        seconds: float | None = None,
        board: str | os.PathLike[str] | Board | None = None,
        stock: str | None = None,
        runtime: str | None = None,
        home: Folder | None = None,
        rom: Folder | None = None,
        sdcard: Folder | None = None,
        flash: Folder | None = None,
        modules: Mapping[str, object] | Folder | None = None,
        network: bool = False,
        realistic_time: bool = False,
        stdout: TextIO | None = None,
    ) -> None:
        self.board = load_board(board or DEFAULT_BOARD)
        self.board_was_named = board is not None
        self.stock = _checked_stock(stock, self.board)
        self.runtime = runtime
        self.network = network
        stand_ins = StandIns(modules)
        self.heap = Heap(self.board)
        self.loans = Loans(self.warn)
        self.timeline = Timeline(seconds, self._end_if_stuck, paced=network)
        self.random = random.Random(0)
        self.files = Files(self.board, self.warn, home=home, rom=rom, sdcard=sdcard, flash=flash)
        self.warnings: list[str] = []
        self.footage, self.microphone = open_inputs(inputs, frames, seconds is not None, self.warn)
        self.sinks: list[Sink] = []
        self.imager = Imager(self)
        self.peripherals = Peripherals(self.timeline)
        self.registers: dict[Any, Any] = {}  # what the small modules remember
        self.ending = ExitStack()  # what they have to tidy up as the script ends
        self.on_predict: Callable[[Any], object] | None = None
        self.status = 0  # of a run that the board itself ends
        self._has_loaded = self._has_predicted = False
        self._pace = Pace(self, realistic_time)
        self._stdout = stdout
        self._closing = ExitStack()
        self.importer = Importer(self, stand_ins)

    def __enter__(self) -> "Session":
        with ExitStack() as stack:
            stack.enter_context(activated(self))
            stack.callback(self.files.close)
            stack.callback(self.footage.close)
            if self.stock:
                import host_sim.stock

                host_sim.stock.install(self)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        if not failed:  # else a debugger may want to see them
            self._closing.callback(self.importer.close)
        for sink in self.sinks:
            self._closing.callback(sink.close)
        self._closing.close()

    @property
    def stdout(self) -> TextIO:
        """Where the script prints."""
        return self._stdout or sys.stdout

    def load(self, name: str) -> Any:
        """Import a module as the script would."""
        return self.importer.load(name)

    def warn(self, message: str) -> None:
        """Say something on standard error, once in a run."""
        if message not in self.warnings:
            self.warnings.append(message)
            print(f"mlcam: warning: {message}", file=sys.stderr)

    def run(self, script: str | os.PathLike[str]) -> int:
        """Run a script's file. See `run_source`."""
        try:
            source = read_text(script)
        except ValueError:
            raise ValueError(f"{script} is not Python source; give the path of a camera script")
        return self.run_source(source, os.fspath(script))

    def run_source(self, source: str | bytes, filename: str = "main.py") -> int:
        """Run a script to its end or the input's, and return its exit status.

        Raises ScriptError if it fails, and OSError or ValueError if an input or output does.
        """
        self._watch_models()
        if not self.board.is_openmv:
            self._watch_drawing()
        try:
            self.importer.run(source, filename)
        except EndOfRun:
            self._warn_if_cut_short()
        except SystemExit as exit:
            return self._status(exit.code)
        except Exception as error:
            raise self._blame(error) from None
        finally:
            self.timeline.stop()
            self.ending.close()
            self.imager.deliver()
            if self.timeline.failure:
                raise self.timeline.failure
        return self.status

    def _end_if_stuck(self) -> None:
        """A script that is part of the way through its frames may only be waiting for the next."""
        if self.footage.taken in (0, self.footage.count) or self.timeline.starved:
            self.warn(
                f"ended the script, which took no input for {IDLE_MINUTES} virtual minutes; "
                "--seconds sets another limit"
            )
            self.timeline.end()

    def _warn_if_cut_short(self) -> None:
        """A script that throws its first snapshot away would otherwise end without a word."""
        unused_model = self._has_loaded and not self._has_predicted
        if unused_model and self.footage.taken == self.footage.count == 1:
            self.warn("the input ran out before any predict; --frames N repeats a picture")

    def _watch_models(self) -> None:
        model = self.load("ml").Model
        load, predict = model.__init__, model.predict
        predict_async = getattr(model, "predict_async", None)  # OpenMV's own has none

        @functools.wraps(load)
        def watched_load(instance: Any, /, *args: Any, **keywords: Any) -> None:
            load(instance, *args, **keywords)
            self._has_loaded = True
            self._pace.note(instance, args[0] if args else keywords["path"])

        @functools.wraps(predict)
        def watched_predict(instance: Any, /, *args: Any, **keywords: Any) -> Any:
            self._begin_predict()
            result = self._predicted(predict(instance, *args, **keywords))
            self._pace.spend(instance)
            return result

        async def watched_predict_async(instance: Any, /, *args: Any, **keywords: Any) -> Any:
            assert predict_async
            self._begin_predict()
            result = await predict_async(instance, *args, **keywords)
            await self._pace.spend_in_stretches(instance)
            return self._predicted(result)

        model.__init__, model.predict = watched_load, watched_predict
        if predict_async:
            model.predict_async = watched_predict_async

    def _begin_predict(self) -> None:
        self._pace.begin()
        self._has_predicted = True

    def _predicted(self, result: Any) -> Any:
        if self.on_predict:
            self.on_predict(result)
        return result

    def _watch_drawing(self) -> None:
        """With no frame buffer, the picture to show is the `ml.Frame` that was last drawn on."""
        canvas = self.load("ml.frame.canvas").Canvas
        put = canvas.put

        def watched_put(drawing: Any, at: int, run: bytes) -> None:
            put(drawing, at, run)
            self.imager.show(drawing.frame)

        canvas.put = watched_put

    def _status(self, code: object) -> int:
        if code is None or isinstance(code, int):
            return code or 0
        print(code, file=sys.stderr)
        return 1

    def _blame(self, error: Exception) -> ScriptError:
        import host_sim.stock

        hint = host_sim.stock.hint(error, self)
        return ScriptError(self.importer.scripts.trim(error), hint)


def _checked_stock(stock: str | None, board: Board) -> str | None:
    if stock is None:
        return None
    if str(stock) not in STOCK_VERSIONS:
        raise ValueError(f"stock must be {' or '.join(STOCK_VERSIONS)}, not {stock!r}")
    if not board.is_openmv:
        raise ValueError(f"{board.name} does not run OpenMV's firmware; leave out --stock")
    return str(stock)
