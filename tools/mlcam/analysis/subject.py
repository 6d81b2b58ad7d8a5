"""A model file, and what each engine makes of it whatever the board."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from host_sim.costs.estimate import Timing
from ml import tflite
from ml.engine.program import Program
from ml.model.edges import infer_layout
from ml.openmv.arena import Arena
from ml.openmv.support import Problem, assess
from ml.source import Source
from ml.tflite import sniff
from ml.tflite.refusal import ACCELERATORS, Refusal
from mlcam.formats.models import open_source

if TYPE_CHECKING:
    from ml.planner.assembly import Plan


@dataclass(frozen=True)
class Needs:
    """What one engine holds against a model, and the memory that it would take."""

    problems: list[Problem]
    ram: int | None = None
    live: tuple[int, ...] = ()  # bytes in use while each operator runs
    program_bytes: int = 0  # on our engine, `ram` is mostly these two allocations
    arena_bytes: int = 0
    blobs: tuple[str, ...] = ()  # those that its program names
    stored_bytes: int = 0  # of that program, in a stored plan
    float_bytes: int = 0  # where floats wait to be quantised; a picture needs no such buffer


class Subject:
    """Each figure is worked out once, when it is first asked for.

    A file that is no model raises ValueError, unless it could be a network compiled by ST's
    tools, which have their own format. Then `is_opaque` is true, and `graph` raises.
    """

    def __init__(self, path: str | PathLike[str], labels_file: Path | None = None) -> None:
        self.path = fspath(path)
        self.labels_file = labels_file
        self._assessments: dict[str, tuple[list[Problem], Arena | None]] = {}
        self._source = source = open_source(path)
        self.size = source.size
        self.is_opaque = not tflite.is_tflite(source) and not sniff.recognise(source)
        if not self.is_opaque:
            self.graph  # noqa: B018

    @cached_property
    def graph(self) -> tflite.Graph:
        """The main graph, with any open shapes worked out."""
        from ml import planner

        return planner.settle(tflite.read(self._source))

    @property
    def output_shapes(self) -> list[tuple[int, ...]]:
        """None are known of a compiled network."""
        return [] if self.is_opaque else [self.graph.tensors[i].shape for i in self.graph.outputs]

    @cached_property
    def compiled_as(self) -> str | None:
        """The operator of the accelerator that it is compiled for, if it is."""
        return next((op.custom for op in self.graph.operators if op.custom in ACCELERATORS), None)

    @property
    def arena(self) -> Arena | None:
        """The firmware's arena; None if the model is malformed, or its shapes are open."""
        return self._assess("")[1]

    @property
    def is_malformed(self) -> bool:
        """Whether the operands of an operator disagree, other than by open shapes."""
        return any(problem.kind == "malformed" for problem in self._assess("")[0])

    def firmware(self, ethos_u: str = "") -> Needs:
        """On OpenMV's runtime, with that NPU or with none."""
        problems, arena = self._assess(ethos_u)
        return Needs(problems, arena.ram, tuple(arena.live)) if arena else Needs(problems)

    @cached_property
    def ours(self) -> Needs:
        """On the mlcam engine, with the weights in memory."""
        from ml import planner

        try:
            self.graph.edges()  # refuses those of other types
            return self._needs(planner.plan(self.graph))
        except ValueError:
            refusals = planner.problems(self.graph)
        if not self.is_malformed:
            return Needs(_grouped(refusals))
        # What follows from a malformed operator would only hide it.
        malformed, *_ = self.firmware().problems
        return Needs([malformed, *_grouped([r for r in refusals if r.kind == "operator"])])

    @cached_property
    def streamed(self) -> Needs:
        """On the mlcam engine, with the weights left in the file."""
        from ml import planner

        if self.ours.problems:
            return self.ours
        return self._needs(planner.plan(self.graph, stream=True))

    @cached_property
    def timing(self) -> Timing:
        """Its estimated time on each board and engine."""
        return Timing(self.graph)

    def _assess(self, ethos_u: str) -> tuple[list[Problem], Arena | None]:
        if ethos_u not in self._assessments:
            self._assessments[ethos_u] = assess(tflite.read(self._source), ethos_u)
        return self._assessments[ethos_u]

    @staticmethod
    def _needs(plan: "Plan") -> Needs:
        data = plan.program()
        program = Program(Source.of(data))
        quantized = [each.shape for each in program.inputs if each.quantizer]
        return Needs(
            [],
            plan.ram,
            tuple(plan.live()),
            plan.program_bytes,
            plan.arena_bytes,
            blobs=tuple(name for name, _ in program.blobs),
            stored_bytes=len(data),
            float_bytes=max((4 * prod(s) for s in quantized if not infer_layout(s)), default=0),
        )


def _grouped(refusals: list[Refusal]) -> list[Problem]:
    """Our engine's refusals, with those of like operators together."""
    problems: dict[str, Problem] = {}
    for refusal in refusals:
        cause = f"{refusal.name}: {refusal.cause}" if refusal.name else refusal.cause
        problem = problems.setdefault(cause, Problem("unsupported", cause, refusal.remedy))
        if refusal.operator is not None:
            problem.layers.append(refusal.operator)
    return list(problems.values())
