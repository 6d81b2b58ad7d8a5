"""Grows a random graph: its tensors, its edges, and the choice of the next operator."""

import math
import random
from dataclasses import dataclass

import numpy as np

from support.graphs import GraphBuilder

MOST_ELEMENTS = 40_000


@dataclass(frozen=True)
class Value:
    index: int
    shape: tuple
    scale: float
    zero_point: int


class Grower:
    """A subclass has a method per operator, from a Value to a Value, or to None if unsuited."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.builder = GraphBuilder()
        self.inputs, self.values, self.used = [], [], set()

    def build(self, shape, count, operators):
        x = self.input(shape)
        while count:
            if self.chance(0.15):
                x = self.random.choice(self.values)
            y = getattr(self, self.random.choice(operators))(x)
            if y:
                x, count = y, count - 1
            if math.prod(x.shape) > MOST_ELEMENTS:
                x = self.slice(x)
        ends = [y for y in self.values if y.index not in self.used or self.chance(0.04)]
        return self.builder.build(self.inputs, [self.output(y) for y in ends])

    def chance(self, probability):
        return self.random.random() < probability

    def any_shape(self):
        rank = self.random.choice([1, 2, 3, 4, 4, 4, 4, 4])
        shape = [self.random.choice([1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 19]) for _ in range(rank)]
        if rank == 4:
            shape[0] = self.random.choice([1, 1, 1, 1, 2, 3])
        return tuple(shape)

    def near(self, scale):
        return float(np.float32(scale * 2 ** self.random.uniform(-0.7, 0.7)))

    def zero_point(self):
        return self.random.choice([-128, 0, 127, *(self.random.randint(-70, 70) for _ in "12345")])

    def value(self, shape, scale, zero_point):
        index = self.builder.tensor(shape, "int8", scale, zero_point)
        self.values.append(Value(index, tuple(shape), scale, zero_point))
        return self.values[-1]

    def like(self, x, shape):
        return self.value(shape, x.scale, x.zero_point)

    def fresh(self, shape, scale=0.05):
        return self.value(shape, self.near(min(max(scale, 0.004), 0.5)), self.zero_point())

    def bytes(self, shape, low=-128):
        return self.numbers.integers(low, 128, shape)

    def constant(self, shape, scale, zero_point):
        index = self.builder.constant(
            self.bytes(shape), "int8", scale=scale, zero_point=zero_point
        )
        return Value(index, tuple(shape), scale, zero_point)

    def emit(self, name, inputs, y, options=None, **fields):
        """An input is a Value, a tensor's index, or a list that becomes an int32 constant."""
        indices = [
            self.builder.constant(x) if isinstance(x, list) else getattr(x, "index", x)
            for x in inputs
        ]
        self.used.update(indices)
        outputs = y if isinstance(y, list) else [y]
        self.builder.operator(name, indices, [each.index for each in outputs], options, **fields)
        return self.random.choice(outputs)

    def input(self, shape):
        x, dtype = self.fresh(shape), self.random.choice(["int8"] * 4 + ["uint8", "float32"])
        if dtype == "int8":
            self.inputs.append(x.index)
            return x
        scale, zero_point = self.random.choice(
            [(x.scale, x.zero_point + 128), (self.near(x.scale), self.random.randint(0, 255))]
        )
        quantization = {"scale": scale, "zero_point": zero_point} if dtype == "uint8" else {}
        self.inputs.append(self.builder.tensor(shape, dtype, **quantization))
        return self.emit("QUANTIZE", [self.inputs[-1]], x)

    def output(self, y):
        if self.chance(0.7):
            return y.index
        if self.chance(0.6):
            name, index = "DEQUANTIZE", self.builder.tensor(y.shape, "float32")
        else:
            scale = self.random.choice([y.scale, self.near(y.scale)])
            name, index = (
                "QUANTIZE",
                self.builder.tensor(y.shape, "uint8", scale, y.zero_point + 128),
            )
        self.builder.operator(name, [y.index], [index])
        return index

    def activation(self):
        return {"fusedActivationFunction": self.random.choice([0, 0, 0, 0, 1, 1, 2, 3])}
