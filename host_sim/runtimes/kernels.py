"""Our own engine's x86-64 kernels as a runtime: the fastest, for the models that they run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from host_sim.backend import x64
from ml import planner
from ml.engine import Engine
from ml.engine.program import Program
from ml.source import Source
from ml.tensor import Tensor
from ml.tflite import Graph

if TYPE_CHECKING:
    from ml.contracts import Buffer, Fill, Kernels, Shape


def engine_for(graph: Graph, kernels: "Kernels" = x64, stream: bool = False) -> Engine:
    """Our engine, ready to run a graph whose file is in memory."""
    graph.edges()  # refuses those of other types
    program = Program(Source.of(planner.plan(graph, stream).program()))
    engine = Engine(program, graph.source, kernels)
    engine.allocate()
    return engine


def infer(engine: Engine, fills: Iterable["Fill"]) -> list[Tensor]:
    """Views of the outputs of one whole run."""
    engine.start(fills)
    while engine.advance():
        pass
    return engine.finish()


class KernelsRuntime:
    """A model on our engine. A ValueError says why it, or this PC, cannot run there."""

    name = "kernels"

    def __init__(self, graph: Graph) -> None:
        self._engine = engine_for(graph)
        self.inputs = [bytearray(graph.tensors[index].nbytes) for index in graph.inputs]
        outputs = [graph.tensors[index] for index in graph.outputs]
        self.outputs = [np.zeros(tensor.shape, tensor.dtype) for tensor in outputs]

    def invoke(self) -> None:
        """Run one inference."""
        views = infer(self._engine, [_copy_of(data) for data in self.inputs])
        for output, view in zip(self.outputs, views):
            output[...] = np.asarray(view)


def _copy_of(data: bytearray) -> "Fill":
    def fill(buffer: "Buffer", shape: "Shape", dtype: int) -> None:
        buffer[:] = data

    return fill
