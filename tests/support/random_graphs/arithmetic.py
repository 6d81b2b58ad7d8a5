"""Work element by element, and the reductions."""

import math

import numpy as np

from support.random_graphs.grower import MOST_ELEMENTS, Grower


class Arithmetic(Grower):
    def partner(self, x):
        """Something that broadcasts with x: an earlier value, a new input or a constant."""
        earlier = [y for y in self.values if _broadcast(x.shape, y.shape)]
        if self.chance(0.45):
            return self.random.choice(earlier)
        shape = [n if self.chance(0.6) else 1 for n in x.shape][
            self.random.randrange(len(x.shape)) :
        ]
        if self.chance(0.2):
            shape = [self.random.randint(1, 3) if n == 1 else n for n in x.shape]
        if self.chance(0.2):
            return self.input(shape)
        return self.constant(shape, self.near(x.scale), self.zero_point())

    def binary(self, x, other=None, name=None):
        pair = [x, other or self.partner(x)]
        self.random.shuffle(pair)
        (a, b), name = (
            pair,
            name or self.random.choice(["ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM"]),
        )
        shape = _broadcast(a.shape, b.shape)
        if name in ("MAXIMUM", "MINIMUM"):
            return self.emit(name, pair, self.like(x, shape))
        y = self.fresh(shape, 100 * a.scale * b.scale if name == "MUL" else a.scale + b.scale)
        return self.emit(name, pair, y, name.title() + "Options", **self.activation())

    def prelu(self, x):
        shape = [n if self.chance(0.3) else 1 for n in x.shape[1:-1]] + [x.shape[-1]]
        alpha = self.constant(shape, self.near(0.005), self.zero_point())
        return self.emit("PRELU", [x, alpha], self.fresh(x.shape, x.scale))

    def unary(self, x):
        name = self.random.choice(
            ["RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH", "QUANTIZE"]
        )
        if name == "LOGISTIC":
            return self.emit(name, [x], self.value(x.shape, 1 / 256, -128))
        if name == "TANH":
            return self.emit(name, [x], self.value(x.shape, 1 / 128, 0))
        y = self.like(x, x.shape) if self.chance(0.4) else self.fresh(x.shape, x.scale)
        if name == "LEAKY_RELU":
            return self.emit(
                name, [x], y, "LeakyReluOptions", alpha=self.random.uniform(-0.2, 1.2)
            )
        return self.emit(name, [x], y)

    def softmax(self, x):
        if x.shape[-1] > 400:  # the reference aborts on a sum of 512 or more
            return None
        y = self.value(x.shape, 1 / 256, -128)
        return self.emit(
            "SOFTMAX", [x], y, "SoftmaxOptions", beta=self.random.choice([1, 1, 0.4, 3])
        )

    def mean(self, x):
        rank, keep = len(x.shape), self.chance(0.5)
        axes = self.random.sample(range(rank), self.random.randint(1, max(rank - 1, 1)))
        if rank == 4 and self.chance(0.5):
            axes = [1, 2]
        shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
        y = self.like(x, shape or [1]) if self.chance(0.3) else self.fresh(shape or [1], x.scale)
        axes = [axis - rank * self.chance(0.3) for axis in axes]
        return self.emit("MEAN", [x, axes], y, "ReducerOptions", keepDims=keep or not shape)


def _broadcast(a, b):
    try:
        shape = np.broadcast_shapes(a, b)
    except ValueError:
        return None
    return shape if math.prod(shape) <= max(MOST_ELEMENTS, math.prod(a), math.prod(b)) else None
