"""What one inference of a program asks of the kernels: each step, how often, in which calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from host_sim.program.common import Step
from host_sim.program.kinds import blobs, kinds_of
from host_sim.program.kinds.sequence import Loop, Repeat
from host_sim.program.structs import WORD
from ml.engine.program import Program
from ml.source import Source


@dataclass(frozen=True)
class Task:
    """A step, which lies `at` so many bytes among the steps, and runs `turns` times."""

    at: int
    family: str
    step: Step
    turns: int

    @property
    def kind(self) -> str:
        """Its name among the rates, such as "int8.Conv"."""
        return f"{self.family}.{type(self.step).__name__}"

    @property
    def cost(self) -> int:
        """The planner's rough figure for all its rows and turns, in int8 products."""
        return self.turns * self.step.rows * self.step.cost

    def calls(self, budget: int) -> dict[int, int]:
        """How many calls of its kernel make each number of rows, as `executor.c` deals them."""
        affordable = budget // self.step.cost // 2 * 2
        rows = 1 if self.step.period else max(affordable, 1)  # a chain goes row by row
        whole, rest = divmod(self.step.rows, rows)
        calls = {rows: whole * self.turns, rest: self.turns}
        return {rows: count for rows, count in calls.items() if rows and count}


def tasks_of(data: bytes | bytearray) -> list[Task]:
    """Those of a program's run, and those that quantise its float inputs."""
    program = Program(Source.of(data))
    steps = bytearray(program.steps_bytes)
    program.read_steps(steps)
    spans = [(0, program.run_end), (program.reset_end, program.steps_bytes)]
    return [task for span in spans for task in _between(program, steps, *span)]


def _between(program: Program, steps: bytearray, at: int, end: int) -> Iterator[Task]:
    loops: list[int] = []
    while at < end:
        head = Step.unpack(steps, at)
        blob, _ = program.blobs[head.blob]
        step = kinds_of(blob)[head.kind].unpack(steps, at)
        yield Task(at, blobs()[blob], step, prod(loops))
        if isinstance(step, Loop):
            loops.append(step.turns)
        elif isinstance(step, Repeat):
            loops.pop()
        at += WORD * head.words
