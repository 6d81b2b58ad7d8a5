"""Seeded random models with loops or state, and what the references make of a series of inputs."""

import random
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from host_sim.runtimes.interpreters import LiteRT
from support import engines
from support.graphs import GraphBuilder

TANH = schema.ActivationFunctionType.TANH


@contextmanager
def subgraph(g):
    """Meanwhile the builder adds to a new subgraph. Gives its number."""
    outer, g.graph = g.graph, schema.SubGraphT()
    g.graph.tensors, g.graph.operators, g.graph.inputs, g.graph.outputs = [], [], [], []
    g.model.subgraphs.append(g.graph)
    yield len(g.model.subgraphs) - 1
    g.graph = outer


def lstm(seed, dtype, moments=None, depth=None, units=None):
    """UNIDIRECTIONAL_SEQUENCE_LSTM alone. Some of an int8 one's gates and cells saturate."""
    choose, numbers, g = random.Random(seed), np.random.default_rng(seed), GraphBuilder()
    moments = moments or choose.randint(2, 9)
    depth, units = depth or choose.randint(1, 21), units or choose.randint(1, 19)
    batch, is_time_major = choose.choice([1, 1, 2, 3]), choose.random() < 0.3
    leading = (moments, batch) if is_time_major else (batch, moments)
    is_int8, spread = dtype == "int8", choose.choice([0.3, 1, 4]) if dtype == "int8" else 0.3

    def scaled(scale):
        return {"scale": scale, "zero_point": choose.randint(-20, 20)} if is_int8 else {}

    def weights(columns):
        if not is_int8:
            return g.constant(numbers.normal(0, spread, (units, columns)), dtype)
        scale = spread * choose.uniform(0.5, 2) / 70 / columns**0.5
        return g.constant(numbers.integers(-127, 128, (units, columns)), dtype, scale=scale)

    def bias():
        if is_int8:
            return g.constant(numbers.integers(-4000, 9000, units), "int32", scale=1e-4)
        return g.constant(numbers.normal(0.5, 1, units), dtype)

    x = g.tensor((*leading, depth), dtype, **scaled(choose.uniform(0.01, 0.03)))
    hidden_scale = scaled(choose.uniform(0.004, 0.009))
    hidden = g.tensor((batch, units), dtype, isVariable=True, **hidden_scale)
    cell_scale = {"scale": 2.0 ** choose.randint(-15, -9)} if is_int8 else {}
    cell = g.tensor((batch, units), "int16" if is_int8 else dtype, isVariable=True, **cell_scale)
    y = g.tensor((*leading, units), dtype, **hidden_scale)
    matrices = [weights(columns) for columns in (depth, units) for _ in range(4)]
    inputs = [x, *matrices, -1, -1, -1, *(bias() for _ in range(4)), -1, -1, hidden, cell]
    g.operator(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        inputs + [-1] * 4,
        [y],
        "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=TANH,
        cellClip=choose.choice([0, 0.7, 10]),
        timeMajor=is_time_major,
    )
    return g.build([x], [y])


class _Maker:
    """Operators on small images that keep their shape and scale, and of which some form chains."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.g = GraphBuilder()
        self.dtype = self.random.choice(["int8", "float32"])
        self.scale = {"scale": 0.05, "zero_point": 7} if self.dtype == "int8" else {}
        self.shape = 1, *(self.random.randint(1, most) for most in (9, 14, 3))

    def tensor(self, shape=None, **fields):
        return self.g.tensor(shape or self.shape, self.dtype, **self.scale, **fields)

    def constant(self, shape=None):
        values = self.numbers.integers(-40, 40, shape or self.shape)
        return self.g.constant(values if self.scale else values / 32, self.dtype, **self.scale)

    def make(self, name, inputs, y, options=None, **fields):
        self.g.operator(name, inputs, [y], options, **fields)
        return y

    def mix(self, a, b):
        if self.random.random() < 0.6:
            window = {"strideH": 1, "strideW": 1, "filterHeight": 3, "filterWidth": 2}
            a = self.make("AVERAGE_POOL_2D", [a], self.tensor(), "Pool2DOptions", **window)
        if self.random.random() < 0.3:
            a = self.make("RELU", [a], self.tensor())
        if self.random.random() < 0.3:
            b = self.make("ADD", [b, self.constant()], self.tensor(), "AddOptions")
        return self.make("SUB", [b, a], self.tensor(), "SubOptions")


class _LoopMaker(_Maker):
    def __init__(self, seed, length):
        super().__init__(seed)
        self.length = length or self.random.randint(1, 7)
        self.axis = self.random.choice([0, 0, 1, 2])
        self.item, self.sequence = (
            (*self.shape[: self.axis], count, *self.shape[self.axis :])
            for count in (1, self.length)
        )

    def integer(self, *shape):
        return self.g.tensor(shape, "int32")

    def values(self):
        """The counter, the sequences in and out, two states and one that never changes."""
        return [self.integer(), *(self.tensor(self.sequence) for _ in "io"), *self.states()]

    def states(self):
        return [self.tensor() for _ in range(3)]

    def bounds(self, index, others):
        """A list with `index` at the sequence's axis."""
        parts = [self.g.constant([other]) for other in others]
        parts[self.axis] = self.make("RESHAPE", [index, self.g.constant([1])], self.integer(1))
        return self.make("CONCATENATION", parts, self.integer(5), "ConcatenationOptions")

    def plus(self, index, step):
        return self.make("ADD", [index, self.g.constant(step)], self.integer(), "AddOptions")

    def take(self, sequence, index):
        g, way = self.g, self.random.choice(["GATHER", "SLICE", "STRIDED_SLICE"])
        if way == "GATHER":
            return self.make(
                way, [sequence, index], self.tensor(), "GatherOptions", axis=self.axis
            )
        inputs = [sequence, self.bounds(index, [0] * 5), g.constant(self.item)]
        if way == "STRIDED_SLICE":
            inputs[2:] = self.bounds(self.plus(index, 1), self.item), g.constant([1] * 5)
        options = way.title().replace("_", "") + "Options"
        item = self.make(way, inputs, self.tensor(self.item), options)
        return self.make("RESHAPE", [item, g.constant(self.shape)], self.tensor())

    def put(self, sequence, index, value):
        g, y, zeros, rest = self.g, self.tensor(self.sequence), [0] * 5, [-1] * 5
        item = self.make("RESHAPE", [value, g.constant(self.item)], self.tensor(self.item))
        if self.random.random() < 0.3:
            return self.make(
                "DYNAMIC_UPDATE_SLICE", [sequence, item, self.bounds(index, zeros)], y
            )
        head, tail = (
            self.make("SLICE", [sequence, *bounds], self.tensor(self.item, shapeSignature=rest))
            for bounds in (
                (g.constant(zeros), self.bounds(index, rest)),
                (self.bounds(self.plus(index, 1), zeros), g.constant(rest)),
            )
        )
        parts = [head, item, tail]
        return self.make("CONCATENATION", parts, y, "ConcatenationOptions", axis=self.axis)

    def body(self, step):
        graph = self.g.graph
        index, xs, ys, first, second, fixed = graph.inputs = self.values()
        new = self.mix(self.mix(first, self.take(xs, index)), self.mix(fixed, second))
        new_ys = self.put(ys, index, new)
        if self.random.random() < 0.3:  # which rules out putting the item in place
            new = self.mix(new, self.take(ys, index))
        states = self.random.choice([[new, first], [second, new], [new, new], [second, first]])
        # We make no copy for these. Without them LiteRT overwrites one state before it reads it.
        shape = self.g.constant(self.shape)
        states = [self.make("RESHAPE", [state, shape], self.tensor()) for state in states]
        graph.outputs = [self.plus(index, step), xs, new_ys, *states, fixed]

    def build(self):
        g, step = self.g, self.random.choice([1, 1, 1, 2, -1, -3])
        start, end = (0, self.length - 1) if step > 0 else (self.length - 1, 0)
        comparison = "LESS" if step > 0 else "GREATER"
        if self.random.random() < 0.5:
            comparison += "_EQUAL"
        elif self.random.random() < 0.9:  # else it misses the last item, which may be the only one
            end += 1 if step > 0 else -1
        with subgraph(g) as condition:
            g.graph.inputs = self.values()
            inputs = [g.graph.inputs[0], g.constant(end)]
            g.graph.outputs = [self.make(comparison, inputs, g.tensor((), "bool"))]
        with subgraph(g) as body:
            self.body(step)
        xs, x, results = self.tensor(self.sequence), self.tensor(), self.values()
        states = [self.constant(), x, self.mix(x, self.constant())]
        options = {"condSubgraphIndex": condition, "bodySubgraphIndex": body}
        inputs = [g.constant(start), xs, self.constant(self.sequence), *states]
        g.operator("WHILE", inputs, results, "WhileOptions", **options)
        return g.build([xs, x], [results[2], self.mix(results[3], results[4])])


def loop(seed, length=None):
    """A WHILE over a sequence, in any direction and along any axis, in each way of writing it."""
    return _LoopMaker(seed, length).build()


def streamer(seed):
    """Resource variables, which are read and assigned in any order."""
    maker = _Maker(seed)
    g, choose, names = maker.g, maker.random, ["a" * 200 + name for name in "123"]

    def handle(name):
        resource = g.tensor((), "resource")
        return maker.make(
            "VAR_HANDLE", [], resource, "VarHandleOptions", container="", sharedName=name
        )

    with subgraph(g) as initializer:
        for name in names:
            value = maker.constant()
            if choose.random() < 0.3:
                value = maker.make("ADD", [value, maker.constant()], maker.tensor(), "AddOptions")
            g.operator("ASSIGN_VARIABLE", [handle(name), value], [])
    g.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=initializer)
    handles, x = [handle(name) for name in names], maker.tensor()
    values = [x]
    for _ in range(choose.randint(2, 6)):
        read = maker.make("READ_VARIABLE", [choose.choice(handles)], maker.tensor())
        values += [read, maker.mix(choose.choice(values), read)]
        g.operator("ASSIGN_VARIABLE", [choose.choice(handles), choose.choice(values[-3:])], [])
    return g.build(
        [x], [maker.mix(values[-1], choose.choice(values[1:])), choose.choice(values[1:])]
    )


KINDS = {
    "int8 lstm": partial(lstm, dtype="int8"),
    "float32 lstm": partial(lstm, dtype="float32"),
    "loop": loop,
    "streamer": streamer,
}


def models(seeds):
    """(label, bytes) of each kind of model, for each seed."""
    for seed in seeds:
        yield from ((f"{name} {seed}", make(seed)) for name, make in KINDS.items())


def series(data, calls=3):
    """The inputs of so many calls."""
    return [engines.random_inputs(data, call) for call in range(calls)]


def reference(data, series, forgets=False):
    """The outputs' bytes at each call. LiteRT runs a WHILE, as only it lets a shape change."""
    graph = engines.read(data)
    if any(operator.name == "WHILE" for operator in graph.operators):
        interpreter = LiteRT(data)
        return [interpreter.invoke([x.tobytes() for x in inputs]) for inputs in series]
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    interpreter, results = runtime.Interpreter.from_bytes(data, arena_size=4 << 20), []
    for inputs in series:
        if forgets:
            interpreter.reset()
        interpreter.set_input(inputs[0], 0)
        interpreter.invoke()
        results.append([interpreter.get_output(i).tobytes() for i in range(len(graph.outputs))])
    return results


def assert_alike(data, results, expected, label=None):
    """Integers are equal, and floats are within 1e-5 of the output's range."""
    graph = engines.read(data)
    for outputs, others in zip(results, expected, strict=True):
        for index, ours, theirs in zip(graph.outputs, outputs, others, strict=True):
            ours, theirs = (np.frombuffer(x, graph.tensors[index].dtype) for x in (ours, theirs))
            allowed = 1e-5 * np.abs(theirs).max() if theirs.dtype == "f" else 0
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed, err_msg=str(label))
