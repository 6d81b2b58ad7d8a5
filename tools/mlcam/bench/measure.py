"""Runs our engine on an emulated CPU, and checks it against the reference runtime."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike, fspath

import numpy as np

from host_sim.costs.layers import layers
from host_sim.runtimes import JUDGES, open_judge
from host_sim.runtimes.kernels import engine_for, infer
from host_sim.runtimes.seeded import seeded_fills
from host_sim.runtimes.tolerance import tolerance_for
from ml import planner, tflite
from ml.source import Source
from mlcam.bench.cpu import Cpu
from mlcam.errors import CommandError


@dataclass(frozen=True)
class LayerCost:
    """One operator. If it was folded into another, that one has its instructions."""

    index: int
    operator: str
    output_shape: tuple[int, ...]
    macs: int
    instructions: int


@dataclass(frozen=True)
class Measurement:
    """One inference on seeded input, with the weights in memory."""

    instructions: int
    ram: int
    macs: int
    layers: list[LayerCost]
    judge: str  # the runtime whose output it matched


class _ForEngine:
    """A Cpu that charges what the executor does before its first step to no operator."""

    def __init__(self, cpu: Cpu) -> None:
        self._cpu, self.address = cpu, cpu.address

    def load(self, name: str) -> Callable[[bytearray], int]:
        entry = self._cpu.load(name)

        def call(block: bytearray) -> int:
            block[:2] = b"\xff\xff"
            return entry(block)

        return call


def measure(path: str | PathLike[str], cpu: Cpu) -> Measurement:
    """Count every instruction that the blob executes. Wrong output is a CommandError."""
    file = Source(fspath(path))
    try:
        tflite.read(file)  # before all of a file that may be something else is read
        data = file.read(0, file.size)
    finally:
        file.close()
    source = Source.of(data, file.path)
    graph = tflite.read(source)
    try:
        engine = engine_for(graph, _ForEngine(cpu))
    except ValueError as error:
        raise CommandError(f"cannot run {file.path}: {error}")
    fills = seeded_fills(len(graph.inputs))
    cpu.reset_counts()
    outputs = infer(engine, fills)

    reference = open_judge(data)
    for fill, buffer, index in zip(fills, reference.inputs, graph.inputs):
        fill(buffer, graph.tensors[index].shape, ord(graph.tensors[index].dtype))
    reference.invoke()
    judge = JUDGES[reference.name]
    for index, (ours, theirs) in enumerate(zip(outputs, reference.outputs, strict=True)):
        if not tolerance_for(graph).holds(np.asarray(ours), theirs):
            raise CommandError(
                f"output {index} of {file.path} is not {judge}'s, so no count is given;"
                " please report this, with the model"
            )
    costs = [
        LayerCost(each.index, each.operator, next(iter(each.output_shapes), ()), each.macs, count)
        for each, count in zip(layers(graph), cpu.by_label.tolist())
    ]
    return Measurement(
        cpu.instructions, planner.plan(graph).ram, sum(each.macs for each in costs), costs, judge
    )
