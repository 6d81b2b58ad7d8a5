"""Seeded random int8 graphs, of every operator that our engine has, which tflite-micro can run.

Scales are chosen so that outputs spread over the int8 range, since a saturated tensor would hide
a wrong sum. Each module has the methods for a family of operators. `twins` makes a float or a
mixed graph of any of these.
"""

from support.random_graphs.arithmetic import Arithmetic
from support.random_graphs.layers import Layers
from support.random_graphs.moves import Moves


def random_graph(seed):
    """The bytes of a .tflite file. Every third is a deep network of images, which forms chains."""
    maker = GraphMaker(seed)
    if seed % 3:
        return maker.build(maker.any_shape(), maker.random.randint(1, 7), OPERATORS)
    side = maker.random.randint
    shape = 1, side(8, 40), side(12, 44), side(1, 4)
    return maker.build(shape, side(4, 16), IMAGE_OPERATORS)


def lone_operator(method, seed):
    """The bytes of a graph made by one of GraphMaker's methods."""
    maker = GraphMaker(seed)
    shape = maker.any_shape()
    while len(shape) < 4 and method in NEED_IMAGES:
        shape = maker.any_shape()
    return maker.build(shape, 1, [method])


class GraphMaker(Layers, Arithmetic, Moves):
    """Its own methods are patterns of real networks, which the engine folds together."""

    def padded_conv(self, x):
        if len(x.shape) != 4:
            return None
        sides = [[self.random.choice([0, 1, 1, 2, 4]) for _ in "12"] for _ in "hw"]
        x = self.pad(x, [[0, 0], *sides, [0, 0]])
        return self.random.choice([self.conv, self.depthwise])(x) or x

    def residual(self, x):
        if len(x.shape) != 4:
            return None
        extra = self.random.choice([0, 0, 1, 4])
        y = self.conv(self.depthwise(x, keep=True), x.shape[3] + extra)
        if self.chance(0.3):
            y = self.unary(y)
        if extra:
            x = self.pad(x, [[0, 0], [0, 0], [0, 0], [0, extra]])
        return self.binary(x, y, self.random.choice(["ADD", "ADD", "ADD", "SUB"]))

    def gated(self, x):
        return self.binary(x, self.unary(x))


IMAGE_OPERATORS = (
    "conv conv conv depthwise depthwise padded_conv residual residual residual pool unary gated "
    "binary prelu concatenation split"
).split()
NEED_IMAGES = "conv depthwise transpose_conv pool resize padded_conv residual".split()
OPERATORS = (
    "conv depthwise transpose_conv fully_connected pool binary binary prelu unary unary softmax "
    "mean pad concatenation split slice strided_slice transpose reshape resize padded_conv "
    "residual gated"
).split()
