"""Gives the numbers for our engine where its kernels cannot run, or another runtime is chosen.

The engine still plans and allocates as on the board, so `ram` and refusals do not change.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from host_sim.backend import x64
from host_sim.boards import refusals
from host_sim.program.common import Status

if TYPE_CHECKING:
    from host_sim.emulator.heap import Heap
    from ml.engine import Engine
    from ml.source import Source
    from ml.tensor import Tensor


class IdleKernels:
    """Blobs that are done at once."""

    address = staticmethod(x64.address)

    def load(self, name: str) -> Callable[[bytearray], int]:
        """An entry that does nothing."""
        return lambda block: Status.DONE


class ChargedKernels:
    """Blobs that take their room on a board's heap as they are loaded."""

    address = staticmethod(x64.address)

    def __init__(self, kernels: Any, heap: "Heap") -> None:
        self._kernels, self._heap = kernels, heap

    def load(self, name: str) -> Callable[[bytearray], int]:
        """A blob's entry."""
        self._heap.add_blob(name)
        return self._kernels.load(name)


class StandIn:
    """An engine whose memory is ours, and whose numbers come from another runtime."""

    def __init__(self, engine: "Engine", data: bytes, runtime_name: str | None) -> None:
        from ml import tflite
        from ml.source import Source

        graph = tflite.read(Source.of(data))
        self.name, self.model_addr, self.ram_addr = engine.name, engine.model_addr, engine.ram_addr
        self._inputs = [graph.tensors[index] for index in graph.inputs]
        self._engine, self._data, self._runtime_name = engine, data, runtime_name
        self.reset()

    def reset(self) -> None:
        """Forget any state."""
        from host_sim.runtimes import open_runtime

        self._runtime = open_runtime(self._data, self._runtime_name)
        self._is_midway = False

    def start(self, fills: list[Callable[..., None]]) -> None:
        """Fill the inputs. As on our engine, a run that was left midway costs the state."""
        if self._is_midway:
            self.reset()
        for fill, buffer, tensor in zip(fills, self._runtime.inputs, self._inputs):
            fill(buffer, tensor.shape, ord(tensor.dtype))
        self._is_midway = True

    def advance(self) -> bool:
        """Do all the work at once."""
        self._runtime.invoke()
        return False

    def finish(self) -> list["Tensor"]:
        """The engine's own views, with the runtime's values."""
        for view, values in zip(self._engine.outputs, self._runtime.outputs):
            np.asarray(view)[...] = values.reshape(view.shape)
        self._is_midway = False
        return list(self._engine.outputs)


def stand_in(session: Any, engine: "Engine", source: "Source") -> "Engine | StandIn":
    """The engine itself, if its kernels will do."""
    if session and (cause := refusals.lack_of_kernels(session.board)):
        raise ValueError(cause)
    choice = session.runtime if session else None
    if choice == "kernels" or (choice is None and x64.available()):
        x64.load("engine")  # says why, if they were chosen and cannot run
        return engine
    return StandIn(engine, source.read(0, source.size), choice)
