"""Our own engine's x86-64 kernels as a runtime: the fastest, for the int8 models that they run."""

from typing import Any

import numpy as np

from host_sim.backend import x64
from ml.engine import Engine
from ml.tflite import Graph


class KernelsRuntime:
    """A model on our engine. A ValueError says why it, or this PC, cannot run there."""

    name = "kernels"

    def __init__(self, graph: Graph) -> None:
        self._engine = Engine(graph.source, graph, native=x64)
        self.inputs = [bytearray(graph.tensors[index].nbytes) for index in graph.inputs]
        outputs = [graph.tensors[index] for index in graph.outputs]
        if any(tensor.dtype not in "bBhHf" for tensor in outputs):
            raise ValueError("the model's outputs must be float32, or 8- or 16-bit integers")
        self.outputs = [np.zeros(tensor.shape, tensor.dtype) for tensor in outputs]

    def invoke(self) -> None:
        """Run one inference."""
        views = self._engine.run([_copy_of(data) for data in self.inputs])
        for output, view in zip(self.outputs, views):
            output[...] = np.asarray(view)


def _copy_of(data: bytearray) -> Any:
    def fill(buffer: memoryview, shape: tuple[int, ...], dtype: int) -> None:
        buffer[:] = data

    return fill
