"""`mlcam run`: a camera script on this PC. Standard output is the script's alone."""

import argparse
import gc
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from host_sim.emulator.release import STOCK_VERSIONS
from mlcam.errors import CommandError

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_VISIT = b"GET / HTTP/1.1\r\nHost: camera\r\n\r\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("script", nargs="?", type=Path, metavar="SCRIPT", help="the camera's script")
    add(
        "--input",
        action="extend",
        nargs="+",
        default=[],
        metavar="X",
        help="pictures, folders, globs, videos, webcam[:N] or WAV files (default: a photo)",
    )
    add("--frames", type=_count, metavar="N", help="end after N snapshots; a picture repeats")
    add(
        "--seconds",
        type=_seconds,
        metavar="S",
        help="end after S seconds of virtual time",
    )
    add("--rom", metavar="DIR", help="files for /rom, laid over the bundled model")
    add("--sdcard", metavar="DIR", help="the folder behind /sdcard (default: the script's)")
    add("--flash", metavar="DIR", help="the folder behind /flash (default: a scratch folder)")
    add("--board", metavar="B", help="a name from `mlcam boards`, or a TOML file")
    add("--stock", choices=STOCK_VERSIONS, help="behave as OpenMV's own ml of that version")
    add(
        "--runtime",
        choices=("litert", "tflite-micro", "kernels"),
        help="what does the arithmetic (default: the best for each model)",
    )
    add("--modules", metavar="DIR", help="your own stand-ins, for modules that are not emulated")
    add("--network", action="store_true", help="give the script this PC's network, in real time")
    add(
        "--realistic-time",
        action="store_true",
        help="have predict take the board's estimated time, and not 1 ms",
    )
    add("--save", metavar="OUT", help="save the drawn frames: a picture, a folder or a video")
    add("--show", action="store_true", help="show the drawn frames in a window")
    parser.usage = "%(prog)s SCRIPT [--input X ...] [options]"
    parser.set_defaults(wrong_usage=parser.error)


def run(args: argparse.Namespace) -> int:
    """Run the script, and return its exit status."""
    from host_sim.emulator.session import OPTIONS, ScriptError, Session

    if args.script is None:  # it may stand after the inputs
        scripts = [name for name in args.input if name.lower().endswith(".py")]
        if not scripts:
            args.wrong_usage("the following arguments are required: SCRIPT")
        args.input.remove(scripts[0])
        args.script = Path(scripts[0])
    if not args.script.is_file():
        raise CommandError(f"{args.script} is not a file; give the path of a camera script")
    options = {name: getattr(args, name) for name in OPTIONS}
    session = Session(inputs=args.input, home=args.script.parent, **options)
    try:
        with session, _interruptible(session), _quick_collections():
            _add_sinks(session, args)
            if not args.network:
                _visit_servers(session)
            status = session.run(args.script)
    except ScriptError as failure:
        if isinstance(failure.error, BrokenPipeError):
            raise failure.error from None
        sys.stdout.flush()
        traceback.print_exception(failure.error)
        if failure.hint:
            print(f"mlcam: {failure.hint}", file=sys.stderr)
        return 1
    if args.save and session.imager.frame_buffer is None:
        session.warn(f"the script took no snapshot, so nothing was saved to {args.save}")
    return status


def _add_sinks(session: "Session", args: argparse.Namespace) -> None:
    from host_sim.media.sinks import ProgressBar, open_saver

    if args.save:
        session.sinks.append(open_saver(args.save, session.footage.paths))
    if args.show:
        from host_sim.media.window import Window

        at_terminal = sys.stderr.isatty()
        session.sinks.append(Window(args.script.name, session.timeline, linger=at_terminal))
    if sys.stderr.isatty() and session.footage.count != 1:
        session.sinks.append(ProgressBar(session.footage.count))


def _visit_servers(session: "Session") -> None:
    """Nobody can reach the script's server, and many do no work until somebody does."""
    from host_sim.emulator.peripherals import Event

    visited = set()

    def visit(event: Event) -> None:
        if event.kind == "listen" and event.name not in visited:
            visited.add(event.name)
            session.warn(
                f"only a pretend browser visits port {event.name}; --network opens it to real ones"
            )
            session.peripherals.supply(Event(event.ms, "accept", event.name, _VISIT))

    session.peripherals.listener = visit


@contextmanager
def _interruptible(session: "Session") -> Iterator[None]:
    """Ctrl-C reaches the script as on a board, but ends the run even if the script catches it."""

    def interrupt(*_: object) -> None:
        if session.timeline.failure:
            session.timeline.end()
        session.timeline.stop(KeyboardInterrupt())
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _quick_collections() -> Iterator[None]:
    """Many scripts call `gc.collect()` for each frame. Spare it the libraries' objects."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)
