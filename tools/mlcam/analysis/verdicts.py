"""Whether a model runs on a board: on each engine, from `/rom` and from the card.

Loading is played out on the emulator's own heap, so `mlcam run` comes to the same end.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike

from host_sim.boards import Board
from host_sim.boards.cpus import families
from host_sim.boards.refusals import ethos_u, lack_of_kernels, loads_only_networks
from host_sim.emulator.heap import Heap
from ml.model.choice import choose, engines_to_try
from ml.openmv.explain import lack_of_memory
from ml.openmv.room import SPARE_BYTES, fits
from ml.openmv.support import LOAD, WRONG, Problem
from ml.tflite.refusal import remedy_for
from mlcam.analysis.subject import Needs, Subject
from mlcam.install.npu import stedgeai_advice


@dataclass(frozen=True)
class Outcome:
    """One engine's attempt at a model that lies on one volume."""

    engine: str
    volume: str
    ram: int | None = None  # as `model.ram`
    copied: int = 0  # bytes of the file that are on the heap as well
    free: int = 0  # the largest free block beforehand
    room: int | None = None  # the volume's size, where it is known
    streamed: bool = False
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
    model: str | PathLike[str] | Subject, board: Board, engine: str | None = None
) -> Verdict:
    """Try a model on a board. Raises ValueError or OSError if the file is not a model."""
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
    attempts = []
    for name in engines:
        for volume, room in volumes.items():
            attempt = _try_firmware if name == "openmv" else _try_ours
            outcome = attempt(subject, board, Outcome(name, volume, room=room))
            if room is not None and subject.size > room:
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
    heap = Heap(board)
    heap.import_engine()
    outcome = _with(replace(outcome, free=heap.largest_free), subject.ours)
    if cause := lack_of_kernels(board):
        outcome.problems.append(Problem("engine", cause, f"use a {families()} board"))
    if outcome.ram is None:
        return outcome
    needs = subject.ours
    if outcome.volume != "/rom":
        if _fits(heap, needs, copied=subject.size):
            return replace(outcome, copied=subject.size)
        needs = subject.streamed
        outcome = _with(replace(outcome, streamed=True), needs)
    if outcome.ram and not _fits(heap, needs):
        outcome.problems.append(_lack(subject, board, outcome))
    return outcome


def _with(outcome: Outcome, needs: Needs) -> Outcome:
    problems = outcome.problems + needs.problems
    return replace(outcome, ram=needs.ram, live=needs.live, problems=problems)


def _fits(heap: Heap, needs: Needs, copied: int = 0) -> bool:
    """In our engine's own order, since each allocation may go to another block."""
    sizes = [needs.program_bytes, *sorted([needs.arena_bytes, copied], reverse=True)]
    try:
        return all([heap.lease(size, collect=False) for size in sizes if size])  # noqa: C419
    except MemoryError:
        return False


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
    cause = f"its file has {subject.size} bytes, and {outcome.volume} holds {outcome.room}"
    larger = [name for name, room in volumes.items() if room is None or subject.size <= room]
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
