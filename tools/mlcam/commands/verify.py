"""`mlcam verify`: run a model on a board and on this PC, and compare the outputs."""

import argparse
import posixpath
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from host_sim.runtimes import JUDGES, Runtime, open_judge, seeded
from host_sim.runtimes.tolerance import Tolerance, tolerance_for
from ml import tflite
from ml.model.choice import ENGINES
from ml.source import Source
from mlcam.device import ports
from mlcam.device.link import BoardError, Link, LinkLost
from mlcam.device.remote import Fingerprint, Remote
from mlcam.errors import CommandError
from mlcam.install import installer
from mlcam.install.compiling import npu
from mlcam.install.names import PART, ROM

_CALLS = 2
_INFERENCE_SECONDS = 600


@dataclass(frozen=True)
class _Difference:
    """How an output on the board differs from the PC's."""

    text: str
    is_allowed: bool = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a .tflite on this PC, or else its path on the board")
    ports.add_port_option(parser)
    add("--on-board", metavar="PATH", help="the board's copy, such as one compiled for its NPU")
    add("--engine", choices=ENGINES, help="default: ml.Model's choice, and both are timed")
    add("--stream", action="store_true", default=None, help="leave the weights in the file")


def run(args: argparse.Namespace) -> None:
    """Print the engine, its RAM and its time. It is an error if the outputs are too far apart."""
    data = Path(args.model).read_bytes() if Path(args.model).is_file() else None
    with Link(ports.choose(args.port)) as link:
        remote = Remote(link)
        _need_package(remote)
        on_board = args.on_board or (args.model if data is None else None)
        if data is None and (data := remote.read(args.model)) is None:
            raise CommandError(f"{args.model} is on neither this PC nor the board; check its path")
        if npu.is_for_ethos_u(data):
            raise CommandError(
                f"{args.model} is compiled for an NPU, which this PC lacks; give the original,"
                " and name the board's copy with --on-board"
            )
        try:
            reference = open_judge(data)
        except ValueError as error:
            raise CommandError(f"{args.model} does not run on this PC: {error}") from None
        with _board_copy(remote, Path(args.model).name, data, on_board) as path:
            _compare(remote, reference, data, path, args)


def _need_package(remote: Remote) -> None:
    _, version = installer.imported_ml(remote)
    if not version:
        problem = remote.facts.package_obstacle or "run `mlcam deploy` first"
        raise CommandError(f"`import ml` on the board does not give mlcam's; {problem}")


@contextmanager
def _board_copy(remote: Remote, name: str, data: bytes, given: str | None) -> Iterator[str]:
    """The path of the model on the board: the deployed copy, or else one made for the occasion."""
    facts = remote.facts
    places = [posixpath.join(folder, name) for folder in (ROM, facts.boot_folder, facts.home)]
    same = (path for path in places if remote.fingerprint(path) == Fingerprint.of(data))
    if path := given or next(same, None):
        yield path
        return
    path = posixpath.join(facts.boot_folder, PART)
    try:
        remote.write(path, data, name)
        yield path
    finally:
        if not isinstance(sys.exception(), LinkLost):
            remote.link.reset()  # the model may hold the file open, and most of the heap
            remote.remove(path)


def _compare(
    remote: Remote, reference: Runtime, data: bytes, path: str, args: argparse.Namespace
) -> None:
    graph = tflite.read(Source.of(data))
    inputs = [graph.tensors[index] for index in graph.inputs]
    tolerance = tolerance_for(graph)
    remote.chunk_bytes = 512  # the model may leave little of the heap
    try:
        engine, ram = _load(remote.link, path, args.engine, args.stream)
        runs = [_run_both(remote, reference, inputs, call, tolerance) for call in range(_CALLS)]
    except BoardError as error:
        reason = _reason(error, path)
        raise CommandError(f"{args.model} does not run on the board: {reason}") from None

    print(f"model   {args.model if path.endswith(PART) else path}")
    print(f"engine  {engine}")
    print(f"ram     {ram:,} bytes")
    milliseconds = min(microseconds for microseconds, _ in runs) / 1000
    where = " on this PC, as the board is virtual; a real one is far slower"
    print(f"time    {milliseconds:.1f} ms per inference{where if remote.facts.is_virtual else ''}")
    if remote.facts.has_uml and not (args.engine or args.stream):
        (other,) = set(ENGINES) - {engine}
        print(f"other   {_time_other(remote.link, path, other, len(inputs), milliseconds)}")
    if tolerance.share:
        print(f"allowed {tolerance}")
    judge = f"{JUDGES[reference.name]}'s reference kernels"
    differences = [each for _, found in runs for each in found]
    if faults := [each.text for each in differences if not each.is_allowed]:
        raise CommandError(f"the board and {judge} differ: {faults[0]}")
    if differences:
        print(f"result  within that of {judge}: {differences[0].text}")
        return
    size = sum(output.nbytes for output in reference.outputs)
    print(f"result  identical to {judge}: {_CALLS} runs of {size:,} bytes")


def _load(link: Link, path: str, engine: str | None, stream: bool | None) -> tuple[str, int]:
    """Load the model into a fresh heap, and return its engine and its `ram`."""
    link.reset()
    link.load("files")
    return link.call("measure.load_model", path, engine, stream, seconds=_INFERENCE_SECONDS)


def _reason(error: BoardError, path: str) -> str:
    return error.reason.replace(path, "it") if path.endswith(PART) else error.reason


def _time_other(link: Link, path: str, engine: str, inputs: int, chosen_ms: float) -> str:
    """How the engine that `ml.Model` did not choose compares with the one that it did."""
    try:
        _, ram = _load(link, path, engine, None)
        ms = min(_infer(link, _seeds(inputs, call)) for call in range(_CALLS)) / 1000
    except BoardError as error:
        return f"the {engine} engine does not run it: {_reason(error, path)}"
    text = f"the {engine} engine takes {ms:.1f} ms, and {ram:,} bytes"
    return f'{text}; engine="{engine}" is faster' if ms < chosen_ms else text


def _seeds(inputs: int, call: int) -> list[int]:
    return [seeded.seed(index, call) for index in range(inputs)]


def _infer(link: Link, seeds: list[int]) -> int:
    """Returns the microseconds that it took."""
    return link.call(
        "measure.infer", seeds, seeded.MULTIPLIER, seeded.INCREMENT, seconds=_INFERENCE_SECONDS
    )


def _run_both(
    remote: Remote,
    reference: Runtime,
    inputs: list[tflite.TensorInfo],
    call: int,
    tolerance: Tolerance,
) -> tuple[int, list[_Difference]]:
    """The board's time in microseconds, and how each output that differs does so."""
    seeds = _seeds(len(inputs), call)
    microseconds = _infer(remote.link, seeds)
    for buffer, seed, info in zip(reference.inputs, seeds, inputs):
        buffer[:] = seeded.seeded_input(seed, info.shape, info.dtype).tobytes()
    reference.invoke()
    differences = []
    for index, ours in enumerate(reference.outputs):
        found = Fingerprint(*remote.link.call("measure.select_output", index))
        if found.size != ours.nbytes:
            text = f"output {index} has {found.size:,} bytes, not {ours.nbytes:,}"
            differences.append(_Difference(text))
        elif found != Fingerprint.of(ours.tobytes()):
            data = remote.fetch(f"output {index}", found, "measure.read_output")
            theirs = np.frombuffer(data, ours.dtype)
            gaps = np.abs(theirs.astype(float) - ours.ravel())
            text = (
                f"in output {index}, {np.count_nonzero(gaps):,} of {ours.size:,} values,"
                f" by up to {gaps.max():g}"
            )
            differences.append(_Difference(text, tolerance.holds(theirs, ours)))
    return microseconds, differences
