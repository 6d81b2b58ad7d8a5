"""The instructions that our engine takes for a program, from rates fitted for each CPU."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from host_sim.costs.features import features_of
from host_sim.costs.tasks import Task

RATES_FILE = Path(__file__).with_name("rates.json")  # `make costs` writes it
ERROR = 0.15  # by which it may miss a model's instructions; `make bench` holds it to this


class Fit(NamedTuple):
    """One kind of step on one CPU: the instructions that each of its features takes."""

    grain: int
    rates: dict[str, float]

    def instructions(self, task: Task, budget: int) -> float:
        """Those of all of a task's calls."""
        features = features_of(task, budget, self.grain)
        return sum(self.rates.get(name, 0) * count for name, count in features.items())


@dataclass(frozen=True)
class CostModel:
    """Our engine on one CPU.

    `budget` is the cost that its executor spends on a call. A kind with no fit goes by the cost
    in its steps' headers, at the rate in `per_cost` for its family, or else for "any".
    """

    budget: int
    per_cost: dict[str, float]
    kinds: dict[str, Fit]

    def instructions(self, tasks: Iterable[Task]) -> int:
        """Those of one inference."""
        return round(sum(map(self._of_task, tasks)))

    def _of_task(self, task: Task) -> float:
        if task.kind in self.kinds:
            return self.kinds[task.kind].instructions(task, self.budget)
        rate = self.per_cost.get(task.family, self.per_cost["any"])
        return rate * task.cost


@cache
def cost_model(cpu: str) -> CostModel:
    """The fitted model of a CPU, by its name."""
    stored = _stored()[cpu]
    kinds = {kind: Fit(*fit) for kind, fit in stored["kinds"].items()}
    return CostModel(stored["budget"], stored["per_cost"], kinds)


@cache
def _stored() -> dict[str, dict[str, Any]]:
    return json.loads(RATES_FILE.read_bytes())
