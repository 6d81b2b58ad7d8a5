"""From instructions to milliseconds, for a model on a board."""

from dataclasses import dataclass
from functools import cached_property

from host_sim.boards import Board
from host_sim.boards.cpus import Cpu
from host_sim.costs import firmware, ours
from host_sim.costs.tasks import Task, tasks_of
from ml import planner
from ml.tflite import Graph
from ml.tflite.refusal import ACCELERATORS

_CYCLES_PER_MILLISECOND = 1000  # at 1 MHz


@dataclass(frozen=True)
class Estimate:
    """One inference on a CPU whose memory makes it wait for nothing."""

    instructions: int
    least_ms: float
    most_ms: float


class Timing:
    """The estimates for one model. Ask only about an engine that can run it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._counts: dict[tuple[Cpu, str], int] = {}

    def obstacle(self, board: Board) -> str | None:
        """Why there is no estimate for a board, if there is none."""
        if any(operator.custom in ACCELERATORS for operator in self._graph.operators):
            return "the model runs on the NPU"
        if not board.core:
            return f"the CPU of {board.name} is not a microcontroller that mlcam knows"
        if not board.mhz:
            return f"the profile of {board.name} lacks the key mhz"
        return None

    def on(self, board: Board, engine: str) -> Estimate | None:
        """None if there is an obstacle."""
        cpu = board.core
        if not cpu or self.obstacle(board):
            return None
        if (cpu, engine) not in self._counts:
            self._counts[cpu, engine] = self._instructions(cpu, engine)
        count, error = self._counts[cpu, engine], firmware.ERROR if engine == "openmv" else 0
        fewest, most = cpu.cycles
        ms = count / (board.mhz * _CYCLES_PER_MILLISECOND)
        return Estimate(count, ms * fewest * (1 - error), ms * most * (1 + error))

    def favours_ours(self, board: Board) -> bool:
        """Whether our engine takes fewer instructions than OpenMV's, allowing for errors."""
        own, theirs = self.on(board, "mlcam"), self.on(board, "openmv")
        if not (own and theirs):
            return False
        return own.instructions * (1 + ours.ERROR) < theirs.instructions * (1 - firmware.ERROR)

    def _instructions(self, cpu: Cpu, engine: str) -> int:
        if engine == "openmv":
            return firmware.instructions(self._graph, cpu)
        return ours.cost_model(cpu.name).instructions(self._tasks)

    @cached_property
    def _tasks(self) -> list[Task]:
        return tasks_of(planner.plan(self._graph).program())
