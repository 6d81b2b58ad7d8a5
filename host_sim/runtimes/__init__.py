"""Runs a model on the PC, with the bytes that a camera would give."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

import numpy as np

from host_sim.runtimes.tolerance import EXACT, tolerance_for
from ml import planner, tflite
from ml.openmv import operands
from ml.source import Source

RUNTIMES = ("kernels", "litert", "tflite-micro")
JUDGES = {"litert": "LiteRT", "tflite-micro": "TFLite Micro"}  # what `open_judge` may give

_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
_INSTALL_MICRO = "run `pip install tflite-micro` (it exists only for Linux x86-64)"


class Runtime(Protocol):
    """A loaded model. Fill `inputs`, call `invoke`, and read `outputs`, which it overwrites."""

    @property
    def name(self) -> str:
        """One of RUNTIMES."""

    @property
    def inputs(self) -> Sequence[bytearray]:
        """The bytes of each input tensor."""

    @property
    def outputs(self) -> Sequence[np.ndarray]:
        """Each output tensor, in its own shape and type."""

    def invoke(self) -> None:
        """Run one inference. Raises ValueError if the model cannot."""


def open_runtime(data: bytes, choice: str | None = None) -> Runtime:
    """Load a .tflite file's bytes on one of RUNTIMES, by default the best that is exact for it.

    A ValueError says why it cannot be done. No file can take this process down.
    """
    if choice not in (None, *RUNTIMES):
        raise ValueError(f"the runtime must be one of {', '.join(RUNTIMES)}, not {choice!r}")
    graph = tflite.read(Source.of(data))
    # A camera's own runtime does not round floats as our kernels do, so they have no claim there.
    if choice == "kernels" or (choice is None and tolerance_for(graph) is EXACT):
        from host_sim.runtimes.kernels import KernelsRuntime

        try:
            return KernelsRuntime(graph)
        except ValueError:
            if choice:
                raise
    try:
        operands.check(tflite.read(graph.source))  # the references take shapes on trust
    except operands.OpenShape:
        if choice == "tflite-micro":
            raise
        if choice is None and _has_integer_lstm(graph):
            return open_runtime(data, "kernels")  # nothing else has both that and open shapes
        choice = "litert"  # which works them out, as we do
    operands.check(planner.settle(graph), may_resize=True)
    return _open_reference(graph, choice)


def open_judge(data: bytes) -> Runtime:
    """The runtime to hold a board's outputs against: LiteRT, or else tflite-micro.

    LiteRT rounds an integer LSTM in another way, and keeps its state where a camera does not.
    Its reference kernels also lack a few operators, such as ELU.
    """
    if _has_integer_lstm(tflite.read(Source.of(data))):
        return open_runtime(data, "tflite-micro")
    try:
        return open_runtime(data, "litert")
    except ValueError as refusal:
        try:
            return open_runtime(data, "tflite-micro")
        except ValueError:
            raise refusal from None


def _open_reference(graph: tflite.Graph, choice: str | None) -> Runtime:
    from host_sim.runtimes.isolated import IsolatedRuntime

    has_micro = find_spec("tflite_micro") is not None
    if choice == "tflite-micro" and not has_micro:
        raise ValueError(f"tflite-micro is not installed; {_INSTALL_MICRO}")
    if choice:
        return IsolatedRuntime(choice, graph)
    if name := _beyond_litert(graph):
        if not has_micro:
            raise ValueError(f"on a PC, only tflite-micro runs {name} exactly; {_INSTALL_MICRO}")
        return IsolatedRuntime("tflite-micro", graph)
    if has_micro and any(tensor.type == tflite.INT16 for tensor in graph.tensors):
        return IsolatedRuntime("tflite-micro", graph)  # LiteRT can be a step away on these
    try:
        return IsolatedRuntime("litert", graph)
    except ValueError as refusal:
        if not has_micro:
            raise ValueError(f"{refusal}; tflite-micro may take it: {_INSTALL_MICRO}") from None
    return IsolatedRuntime("tflite-micro", graph)


def _has_integer_lstm(graph: tflite.Graph) -> bool:
    lstms = [each for each in graph.operators if each.name == _LSTM and each.inputs]
    return any(graph.tensors[each.inputs[0]].type != tflite.FLOAT32 for each in lstms)


def _beyond_litert(graph: tflite.Graph) -> str | None:
    """The first operator that LiteRT lacks, or rounds in another way than TFLite Micro."""
    if _has_integer_lstm(graph):
        return _LSTM
    for subgraph in (graph, *graph.others):
        for operator in subgraph.operators:
            name = operator.name
            if name.startswith("Signal") or name == "CIRCULAR_BUFFER":
                return name
    return None
