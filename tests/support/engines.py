"""Runs a model's bytes on our engine and on tflite-micro, for comparing the two."""

import functools
import io
import struct

import numpy as np
import pytest

from host_sim.backend import x64
from host_sim.program.verifier import verify
from host_sim.runtimes.interpreters import LiteRT
from host_sim.runtimes.kernels import infer
from ml import planner, tflite
from ml.engine import Engine
from ml.engine.format import BUDGET_AT
from ml.engine.program import Program
from ml.source import Source

FROM_LIBM = {"LOGISTIC", "SOFTMAX", "TANH"}

_verify_once = functools.lru_cache(verify)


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


def program_of(data, stream=False):
    return verified(planner.plan(read(data), stream))


def verified(plan):
    """Every program that the tests run is verified first."""
    program = plan.program()
    _verify_once(bytes(program))
    return Program(Source.of(program))


def load(data, stream=False, native=x64, budget=0, shift=0):
    """A streamed engine reads its weights through Python. A `budget` of 1 pauses at every row.

    Otherwise the file lies `shift` bytes past an aligned address.
    """
    if shift:
        data = memoryview(bytes(shift) + data)[shift:]
    engine = engine_of(program_of(data, stream), data, native)
    struct.pack_into("<i", engine._block, BUDGET_AT, budget)
    return engine


def engine_of(program, data, native=x64):
    engine = Engine(program, _on_a_card(data) if program.streams else Source.of(data), native)
    engine.allocate()
    return engine


def _on_a_card(data):
    source = Source.of(data)
    source.buffer, source._file = None, io.BytesIO(data)
    return source


def run(engine, inputs):
    """The bytes of each output."""

    def copy_of(values):
        def fill(buffer, shape, dtype):
            buffer[:] = values.tobytes()

        return fill

    return [np.asarray(view).tobytes() for view in infer(engine, [copy_of(x) for x in inputs])]


def reference(data, inputs):
    """The bytes of each output, from tflite-micro."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    interpreter = runtime.Interpreter.from_bytes(data, arena_size=16 << 20)
    for index, values in enumerate(inputs):
        interpreter.set_input(values, index)
    interpreter.invoke()
    return [interpreter.get_output(index).tobytes() for index in range(len(read(data).outputs))]


def litert(data, inputs):
    """The bytes of each output, from LiteRT's reference kernels."""
    return LiteRT(data).invoke([values.tobytes() for values in inputs])


def assert_close(data, outputs, expected, label=None):
    """Integers are equal, and floats within 1e-5 of their range."""
    graph = read(data)
    for index, ours, theirs in zip(graph.outputs, outputs, expected, strict=True):
        ours, theirs = (np.frombuffer(x, graph.tensors[index].dtype) for x in (ours, theirs))
        allowed = 1e-5 * np.abs(theirs).max(initial=0) if theirs.dtype == "f" else 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed, err_msg=str(label))


def assert_as_reference(data, outputs, inputs, label=None):
    """The very bytes of tflite-micro, unless floats pass through a function of its C library."""
    graph, expected = read(data), reference(data, inputs)
    if not any(
        operator.name in FROM_LIBM and graph.tensors[operator.outputs[0]].dtype == "f"
        for operator in graph.operators
    ):
        assert outputs == expected, label
    assert_close(data, outputs, expected, label)
