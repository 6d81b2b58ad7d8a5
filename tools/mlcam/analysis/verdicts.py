"""Whether a model runs on a board: on each engine, from `/rom` and from the card.

Loading is played out on the emulator's own heap, so `mlcam run` comes to the same end.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from os import PathLike

from host_sim.boards import Board, footprint
from host_sim.boards.cpus import families
from host_sim.boards.refusals import ethos_u, lack_of_kernels, loads_only_networks
from host_sim.emulator.heap import SMALLEST_CHARGED, Heap, Lease
from ml.model.choice import choose, engines_to_try
from ml.model.own_engine import room_to_leave
from ml.openmv.explain import lack_of_memory, shrink
from ml.openmv.room import SPARE_BYTES, fits
from ml.openmv.support import LOAD, RUN, WRONG, Problem
from ml.tflite.refusal import remedy_for
from mlcam.analysis import flash
from mlcam.analysis.subject import Needs, Subject
from mlcam.install.compiling.npu import stedgeai_advice

_FRAME_PIXEL_BYTES = 2  # RGB565


@dataclass(frozen=True)
class Outcome:
    """One engine's attempt at a model that lies on one volume."""

    engine: str
    volume: str
    ram: int | None = None  # as `model.ram`
    copied: int = 0  # bytes of the file that are on the heap as well
    free: int = 0  # the largest free block beforehand
    room: int | None = None  # the volume's size, where it is known
    stored: int = 0  # what it takes of the volume, with the plan and package that our engine needs
    frame: int = 0  # the bytes of a frame that the script holds on the heap
    streamed: bool = False
    returns_floats: bool = True  # whether there is room for them, without a postprocessor
    has_plan: bool = True  # whether the volume has room for one
    live: tuple[int, ...] = ()
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether it loads and runs."""
        return not self.problems

    @property
    def loads(self) -> bool:
        """Whether the constructor succeeds, even if `predict` would then fail."""
        return all(problem.when != LOAD for problem in self.problems)

    @property
    def reason(self) -> str:
        """Every problem with its remedy, on one line."""
        return ". Also, ".join(map(str, self.problems))


@dataclass(frozen=True)
class Verdict:
    """The attempts, in the order that `ml.Model` tries the engines; `/rom` comes first."""

    subject: Subject
    board: Board
    attempts: list[Outcome]

    def at(self, in_rom: bool) -> Outcome:
        """What `ml.Model` does with the file in `/rom`, or else on the card or in `/flash`."""
        tried = [each for each in self.attempts if (each.volume == "/rom") == in_rom]
        if not tried:
            problem = Problem("flash", f"{self.board.name} has no /rom", "copy it as a file")
            return Outcome(self.attempts[0].engine, "/rom", problems=[problem])
        loaded = {each.engine: (each, self.subject.output_shapes) for each in tried if each.loads}
        return choose(self.engines, loaded.get) or replace(tried[0], problems=_causes(tried))

    def only(self, engine: str) -> "Verdict":
        """The verdict with `engine=` given."""
        return replace(self, attempts=[each for each in self.attempts if each.engine == engine])

    @property
    def engines(self) -> list[str]:
        """Those that were tried."""
        return list(dict.fromkeys(attempt.engine for attempt in self.attempts))

    @property
    def best(self) -> Outcome:
        """The way to run it: on the first engine that can, from `/rom` if it can."""
        outcomes = [self.at(in_rom=True), self.at(in_rom=False)]
        return next(
            (each for each in self.attempts if each.ok and each in outcomes), self.attempts[0]
        )

    @property
    def ok(self) -> bool:
        """Whether it runs from somewhere."""
        return self.at(in_rom=True).ok or self.at(in_rom=False).ok

    @property
    def engine(self) -> str | None:
        """The engine that runs it."""
        return self.best.engine if self.ok else None

    @property
    def problems(self) -> list[Problem]:
        """Every cause, if it runs from nowhere."""
        return [] if self.ok else _causes(self.attempts)


def verdict(
    model: str | PathLike[str] | Subject,
    board: Board,
    engine: str | None = None,
    frame: tuple[int, int] | None = None,
) -> Verdict:
    """Try a model on a board. Raises ValueError or OSError if the file is not a model.

    `frame` is the width and height of the script's own frame buffer. OpenMV's is not on the heap.
    """
    subject = model if isinstance(model, Subject) else Subject(model)
    engines = engines_to_try(engine, board.is_openmv)
    if subject.is_opaque:
        if not loads_only_networks(board) or engine == "mlcam":
            raise ValueError(
                f"{subject.path} is not a .tflite model: it lacks the identifier TFL3 at byte 4; "
                "export it again, or if stedgeai compiled it, name its board with --board"
            )
        engines = ("openmv",)
    volumes: dict[str, int | None] = {"/rom": board.romfs.size} if board.romfs else {}
    volumes |= {"/sdcard": None} if board.sdcard else {"/flash": board.flash_size}
    frame_bytes = _FRAME_PIXEL_BYTES * prod(frame) if frame and not board.is_openmv else 0
    attempts = []
    for name in engines:
        for volume, room in volumes.items():
            attempt = _try_firmware if name == "openmv" else _try_ours
            start = Outcome(name, volume, room=room, stored=subject.size, frame=frame_bytes)
            outcome = attempt(subject, board, start)
            if room is not None and outcome.stored > room:
                problem = _no_room(subject, outcome, volumes)
                outcome = replace(outcome, problems=[*outcome.problems, problem])
            attempts.append(outcome)
    return Verdict(subject, board, attempts)


def _try_firmware(subject: Subject, board: Board, outcome: Outcome) -> Outcome:
    heap = Heap(board)
    outcome = replace(outcome, free=heap.largest_free)
    if not board.is_openmv:
        cause = f"{board.name} has no OpenMV runtime"
        remedy = _or_our_engine("use an OpenMV camera", subject, board)
        return replace(outcome, problems=[Problem("engine", cause, remedy)])
    if board.npu and loads_only_networks(board):
        if subject.is_opaque:
            return outcome
        cause = f"the firmware loads only networks compiled for its {board.npu.name} NPU"
        remedy = f"run {stedgeai_advice('FILE', board.npu)}"
        if subject.compiled_as:
            remedy = f"{remedy_for(subject.compiled_as)}, and {remedy}"
        return replace(outcome, problems=[Problem("npu", cause, remedy)])

    needs = subject.firmware(ethos_u(board))
    problems = [problem for problem in needs.problems if problem.when != WRONG]
    outcome = replace(outcome, ram=needs.ram, live=needs.live, problems=problems)
    file_bytes = 0 if outcome.volume == "/rom" else subject.size
    has_room = not needs.ram or fits(needs.ram, file_bytes, partial(heap.lease, collect=False))
    before = heap.used
    try:
        copy = file_bytes and heap.lease(file_bytes, or_pool=True, collect=False)
    except MemoryError:
        cause = f"its file of {subject.size} bytes must be copied to RAM, and no block holds it"
        problems.append(Problem("memory", cause, _smaller_file(subject, board)))
        copy = 0
    outcome = replace(outcome, copied=subject.size if copy and heap.used > before else 0)
    if not has_room:
        problems.append(_lack(subject, board, outcome))
    return outcome


def _try_ours(subject: Subject, board: Board, outcome: Outcome) -> Outcome:
    outcome = _with(outcome, subject.ours)
    if cause := lack_of_kernels(board):
        outcome.problems.append(Problem("engine", cause, f"use a {families()} board"))
    heap, held = Heap(board), []
    try:
        held += _take(heap, outcome.frame)
        heap.add_module(footprint.ENGINE)
        for name in subject.ours.blobs:
            heap.add_blob(name)
    except MemoryError:
        outcome = replace(outcome, free=Heap(board).largest_free)
        return replace(outcome, problems=[*outcome.problems, _no_start(outcome)])
    outcome = replace(outcome, free=heap.largest_free)
    if outcome.ram is None:
        return outcome
    outcome, needs = _store(subject, board, outcome), subject.ours
    if outcome.volume != "/rom":
        room = room_to_leave(subject.size, subject.output_shapes)
        if _fits(heap, *_allocations(needs, subject.size), room):
            outcome = replace(outcome, copied=subject.size)
        else:
            needs = subject.streamed
            outcome = _with(replace(outcome, streamed=True), needs)
    try:
        held += _take(heap, *_allocations(needs, outcome.copied))
    except MemoryError:
        outcome.problems.append(_lack_of_ours(subject, outcome, 0))
        return outcome
    return _predict(subject, board, outcome, heap, needs)


def _predict(
    subject: Subject, board: Board, outcome: Outcome, heap: Heap, needs: Needs
) -> Outcome:
    """A result needs room either for the outputs as floats, or for a postprocessor's code."""
    floats = [4 * prod(shape) for shape in subject.output_shapes]
    code = footprint.of_module(footprint.POSTPROCESSING, board)
    if _fits(heap, needs.float_bytes, *floats):
        return outcome
    if not _fits(heap, needs.float_bytes, code):
        more = needs.float_bytes + min(code, sum(floats))
        outcome.problems.append(_lack_of_ours(subject, outcome, more))
    return replace(outcome, returns_floats=False)


def _store(subject: Subject, board: Board, outcome: Outcome) -> Outcome:
    """With what `mlcam deploy` puts on the volume beside the file."""
    if outcome.room is None or outcome.problems:
        return outcome
    plan = subject.ours.stored_bytes + subject.streamed.stored_bytes
    if outcome.volume != "/rom":
        stored = flash.with_package(board, [subject.size, plan], frozenset(subject.ours.blobs))
        return replace(outcome, stored=stored)
    if subject.size + plan > outcome.room:
        return replace(outcome, has_plan=False)
    return replace(outcome, stored=subject.size + plan)


def _with(outcome: Outcome, needs: Needs) -> Outcome:
    problems = outcome.problems + needs.problems
    return replace(outcome, ram=needs.ram, live=needs.live, problems=problems)


def _allocations(needs: Needs, copied: int) -> list[int]:
    """In our engine's own order, since each may go to another block."""
    return [needs.program_bytes, *sorted([needs.arena_bytes, copied], reverse=True)]


def _take(heap: Heap, *sizes: int) -> list[Lease]:
    return [heap.lease(size, collect=False) for size in sizes if size >= SMALLEST_CHARGED]


def _fits(heap: Heap, *sizes: int) -> bool:
    try:
        _take(heap, *sizes)
    except MemoryError:
        return False
    return True


def _no_start(outcome: Outcome) -> Problem:
    cause = f"a free block of {outcome.free} bytes is too small for the engine's code"
    if outcome.frame:
        return Problem("memory", f"{cause} and a frame of {outcome.frame}", "use a smaller frame")
    return Problem("memory", cause, "use a board with more memory")


def _lack_of_ours(subject: Subject, outcome: Outcome, to_predict: int) -> Problem:
    needed = (outcome.ram or 0) + to_predict
    cause = f"it needs {needed} bytes"
    if to_predict:
        cause += f", of which {to_predict} in predict"
    cause += f", and the largest free block has {outcome.free}"
    remedy = shrink(subject.graph, outcome.live)
    if outcome.frame:
        cause += f" beside a frame of {outcome.frame}"
        if needed < outcome.free + outcome.frame:
            remedy = f"use a frame that is {needed - outcome.free} bytes smaller, or {remedy}"
    return Problem("memory", cause, remedy, RUN if to_predict else LOAD)


def _lack(subject: Subject, board: Board, outcome: Outcome) -> Problem:
    assert outcome.ram
    problem = lack_of_memory(
        subject.graph, outcome.ram, outcome.live, outcome.free, outcome.copied
    )
    if outcome.ram + SPARE_BYTES <= outcome.free:
        problem.remedy = _smaller_file(subject, board)
    return problem


def _smaller_file(subject: Subject, board: Board) -> str:
    if board.romfs and subject.size <= board.romfs.size:
        return "put it in /rom, where it needs no copy (mlcam deploy --rom)"
    return _or_our_engine("use a model with fewer weights", subject, board)


def _or_our_engine(remedy: str, subject: Subject, board: Board) -> str:
    """Our engine is advised only where it runs the model."""
    runs = not subject.is_opaque and verdict(subject, board, "mlcam").ok
    return f"use the mlcam engine, or {remedy}" if runs else remedy


def _no_room(subject: Subject, outcome: Outcome, volumes: dict[str, int | None]) -> Problem:
    cause = f"its file has {subject.size} bytes"
    if outcome.stored > subject.size:
        cause += f", or about {outcome.stored} with its stored plan and the ml package"
    cause += f", and {outcome.volume} holds {outcome.room}"
    larger = [name for name, room in volumes.items() if room is None or outcome.stored <= room]
    remedy = "use a model with fewer weights"
    return Problem("flash", cause, f"put it in {larger[0]}, or {remedy}" if larger else remedy)


def _causes(attempts: list[Outcome]) -> list[Problem]:
    """Each cause once. Of an engine's lack of memory, only the first volume's is kept."""
    causes: dict[object, Problem] = {}
    for attempt in attempts:
        for problem in attempt.problems:
            key = attempt.engine if problem.kind == "memory" else problem.cause
            if attempt.engine != attempts[0].engine and key not in causes:
                cause = f"on the {attempt.engine} engine, {problem.message}"
                problem = Problem(problem.kind, cause, problem.remedy, problem.when)
            causes.setdefault(key, problem)
    return list(causes.values())
