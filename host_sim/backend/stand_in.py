"""Gives the numbers for our engine where its kernels cannot run, or another runtime is chosen.

The engine still plans and allocates as on the board, so `ram` and refusals do not change.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from host_sim.backend import x64
from host_sim.boards import refusals

if TYPE_CHECKING:
    from ml.source import Source


def stand_in(session: Any, source: "Source") -> Callable[[list, list], list] | None:
    """A function that runs `fills` and writes into output views; None if the kernels will do."""
    if session and (cause := refusals.lack_of_kernels(session.board)):
        raise ValueError(cause)
    choice = session.runtime if session else None
    if choice == "kernels" or (choice is None and x64.available()):
        x64.load("engine")  # says why, if they were chosen and cannot run
        return None

    from host_sim.runtimes import open_runtime
    from ml import tflite
    from ml.source import Source

    data = source.read(0, source.size)
    graph = tflite.read(Source.of(data))
    inputs = [graph.tensors[index] for index in graph.inputs]
    runtime = open_runtime(data, choice)

    def run(fills: list, outputs: list) -> list:
        for fill, buffer, tensor in zip(fills, runtime.inputs, inputs):
            fill(buffer, tensor.shape, ord(tensor.dtype))
        runtime.invoke()
        for view, values in zip(outputs, runtime.outputs):
            np.asarray(view)[...] = values.reshape(view.shape)
        return outputs

    return run
