"""What the generators of the less usual operators share."""

import math

from support.random_graphs import GraphMaker
from support.random_graphs.grower import Value

_AROUND = "conv depthwise pool pad slice transpose".split()


class Base(GraphMaker):
    def usual(self, x):
        is_easy = len(x.shape) == 4 and math.prod(x.shape) < 3000 and self.chance(0.5)
        return (is_easy and getattr(self, self.random.choice(_AROUND))(x)) or x

    def axis_of(self, x):
        return self.random.randrange(-len(x.shape), len(x.shape))

    def reshaped(self, x, shape):
        return self.emit("RESHAPE", [x, list(shape)], self.like(x, shape))

    def positive(self, x):
        x = self.emit("QUANTIZE", [x], self.value(x.shape, self.near(x.scale), -100))
        least = self.builder.constant([-97], "int8", scale=x.scale, zero_point=x.zero_point)
        return self.emit("MAXIMUM", [x, least], self.like(x, x.shape))

    def plain(self, name, inputs, shape, dtype, options=None, **fields):
        """An operator whose result is integers or bools."""
        y = Value(self.builder.tensor(shape, dtype), tuple(shape), 0, 0)
        return self.emit(name, inputs, y, options, **fields)

    def result(self, x, y):
        self.results.append(y.index)
        return x
