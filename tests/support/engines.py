"""Runs a model's bytes on our engine and on tflite-micro, for comparing the two."""

import numpy as np
import pytest

from ml import tflite
from ml.engine import Engine
from ml.source import Source


def read(data):
    return tflite.read(Source.of(data))


def random_inputs(data, seed=0):
    """An array for each input. Floats reach a little beyond what a usual scale can hold."""
    graph, numbers = read(data), np.random.default_rng(seed)
    return [
        numbers.normal(0, 3, tensor.shape).astype("f")
        if tensor.dtype == "f"
        else numbers.integers(0, 1 << 16, tensor.shape).astype(tensor.dtype)
        for tensor in (graph.tensors[index] for index in graph.inputs)
    ]


def load(data, stream=None, native=None):
    graph = read(data)
    return Engine(graph.source, graph, stream, native)


def run(engine, inputs):
    """The bytes of each output."""

    def copy_of(values):
        def fill(buffer, shape, dtype):
            buffer[:] = values.tobytes()

        return fill

    return [np.asarray(view).tobytes() for view in engine.run([copy_of(x) for x in inputs])]


def reference(data, inputs):
    """The bytes of each output, from tflite-micro."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    interpreter = runtime.Interpreter.from_bytes(data, arena_size=16 << 20)
    for index, values in enumerate(inputs):
        interpreter.set_input(values, index)
    interpreter.invoke()
    return [interpreter.get_output(index).tobytes() for index in range(len(read(data).outputs))]
