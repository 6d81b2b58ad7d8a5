"""A model file, and what each engine makes of it whatever the board."""

import re
from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ml import tflite
from ml.openmv.arena import Arena
from ml.openmv.support import ACCELERATORS, TO_INT8, Problem, assess, remedy_for
from ml.tflite import sniff
from mlcam.formats.models import open_source

_FIX_BATCH = "export the model again with a batch size of 1, for which Keras needs no such layer"
_OUR_REMEDIES = {
    "SPACE_TO_BATCH_ND": _FIX_BATCH,
    "BATCH_TO_SPACE_ND": _FIX_BATCH,
    "REDUCE_MAX": "if it is GlobalMaxPooling2D, use a MaxPooling2D as large as its input",
}


@dataclass(frozen=True)
class Needs:
    """What one engine holds against a model, and the memory that it would take."""

    problems: list[Problem]
    ram: int | None = None
    live: tuple[int, ...] = ()  # bytes in use while each operator runs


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
        """The main graph."""
        return tflite.read(self._source)

    @cached_property
    def compiled_as(self) -> str | None:
        """The operator of the accelerator that it is compiled for, if it is."""
        return next((op.custom for op in self.graph.operators if op.custom in ACCELERATORS), None)

    @property
    def arena(self) -> Arena | None:
        """The firmware's arena; None if the model is malformed."""
        return self._assess("")[1]

    def firmware(self, ethos_u: str = "") -> Needs:
        """On OpenMV's runtime, with that NPU or with none."""
        problems, arena = self._assess(ethos_u)
        return Needs(problems, arena.ram, tuple(arena.live)) if arena else Needs(problems)

    @cached_property
    def ours(self) -> Needs:
        """On the mlcam engine, with the weights in memory."""
        from ml import planner
        from ml.planner.lowering import ABSENT

        if not self.arena:  # the first problem says how it is malformed
            absent = [each for each in planner.problems(self.graph) if each.endswith(ABSENT)]
            return Needs(self.firmware().problems[:1] + self._grouped(absent))
        try:
            self.graph.edges()  # refuses those of other types
            return self._needs(planner.plan(self.graph))
        except ValueError as error:
            return Needs(self._grouped(planner.problems(self.graph) or [str(error)]))

    @cached_property
    def streamed(self) -> Needs:
        """On the mlcam engine, with the weights left in the file."""
        from ml import planner

        if self.ours.problems:
            return self.ours
        return self._needs(planner.plan(self.graph, stream=True))

    def _assess(self, ethos_u: str) -> tuple[list[Problem], Arena | None]:
        if ethos_u not in self._assessments:
            self._assessments[ethos_u] = assess(self.graph, ethos_u)
        return self._assessments[ethos_u]

    def _grouped(self, refusals: list[str]) -> list[Problem]:
        """Our engine's refusals, with those of like operators together."""
        problems: dict[str, Problem] = {}
        unlike = [each for each in self.firmware().problems if each.kind == "scale"]
        by_layer = {layer: each.remedy for each in unlike for layer in each.layers}
        for refusal in refusals:
            match = re.fullmatch(r"operator (\d+) \((.*?)\): (.*)", refusal)
            cause = (f"{match[2]}: {match[3]}" if match else refusal).partition("; ")[0]
            layers, name = ([int(match[1])], match[2]) if match else ([], "")
            remedy = _OUR_REMEDIES.get(name, TO_INT8 if "int8" in cause else remedy_for(name))
            remedy = by_layer.get(layers[0], remedy) if layers else remedy
            problem = problems.setdefault(cause, Problem("unsupported", cause, remedy))
            problem.layers += layers
        return list(problems.values())

    @staticmethod
    def _needs(plan: Any) -> Needs:
        return Needs([], plan.ram, tuple(plan.live()))
