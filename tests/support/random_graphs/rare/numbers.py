"""The less usual operators that compute on int8 or floats."""

import math

import numpy as np

from support.random_graphs.grower import Value
from support.random_graphs.rare.base import Base


class Numbers(Base):
    def function(self, x, name):
        if name in ("SQRT", "RSQRT", "LOG"):
            x = self.positive(x)
        y = self.fresh(x.shape, 0.1 if name == "EXP" else 0.02)
        if name == "GELU":
            return self.emit(name, [x], y, "GeluOptions", approximate=self.chance(0.5))
        return self.emit(name, [x], y)

    def pair(self, x, name):
        other = self.constant(x.shape[-1:], self.near(0.02), self.zero_point())
        if name == "ADD_N":
            return self.emit(name, [x, self.positive(x), x], self.like(x, x.shape))
        if name == "SQUARED_DIFFERENCE":
            return self.emit(name, [other, x], self.fresh(x.shape, 0.2))
        if name == "POW":
            other = self.builder.constant(
                [self.random.choice([-3, -0.5, 0, 1.5, 2, 5])], "float32"
            )
            return self.emit(name, [self.positive(x), other], self.like(x, x.shape))
        divisor = self.positive(self.input(x.shape[-1:]))
        if self.chance(0.5):
            minus_one = self.builder.constant([-1], "int8", scale=1)
            y = self.value(divisor.shape, divisor.scale, 100)
            divisor = self.emit("MUL", [divisor, minus_one], y, "MulOptions")
        options = {"options": "DivOptions", **self.activation()} if name == "DIV" else {}
        # With a coarser output, the reference shifts a small quotient by more than 31 bits.
        y = self.value(x.shape, float(np.float32(x.scale / divisor.scale / 70)), self.zero_point())
        return self.emit(name, [x, divisor], y, **options)

    def reduce(self, x, name):
        axes = self.random.sample(range(len(x.shape)), self.random.randint(1, len(x.shape)))
        axes = axes[:1] if name == "REDUCE_PROD" else axes
        keep = self.chance(0.5) or len(axes) == len(x.shape)
        shape = np.zeros(x.shape).sum(tuple(axes), keepdims=keep).shape
        y = self.fresh(shape, 0.5) if name == "SUM" else self.like(x, shape)
        return self.emit(name, [x, axes], y, "ReducerOptions", keepDims=keep)

    def position(self, x, name):
        if name == "TOPK_V2":
            shape = (*x.shape[:-1], self.random.randint(1, x.shape[-1]))
            y, places = (
                self.like(x, shape),
                Value(self.builder.tensor(shape, "int32"), shape, 0, 0),
            )
            self.emit(name, [x, self.builder.constant(shape[-1])], [y, places])
            return self.result(y, places)
        axis, options = self.axis_of(x), name.title().replace("_", "") + "Options"
        shape = np.zeros(x.shape).sum(axis).shape
        y = self.plain(name, [x, [axis]], shape, "int32", options, outputType=2)
        return self.result(x, y)

    def rowwise(self, x, name):
        if name == "LOG_SOFTMAX":
            x = self.reshaped(x, (math.prod(x.shape[:-1]), x.shape[-1]))
            return self.emit(name, [x], self.value(x.shape, 1 / 16, 127))
        return self.emit(name, [x], self.value(x.shape, 1 / 128, 0), "L2NormOptions")

    def matmul(self, x, name):
        if len(x.shape) < 2:
            return None
        width = self.random.randint(1, 9)
        if name == "FULLY_CONNECTED":  # with weights that are data
            weights = self.value((width, x.shape[-1]), self.near(0.01), 0)
            self.inputs.append(weights.index)
            y = self.fresh((*x.shape[:-1], width), 0.1)
            return self.emit(name, [x, weights, -1], y, "FullyConnectedOptions", keepNumDims=True)
        turns = {"adjX": self.chance(0.5), "adjY": self.chance(0.5)}
        rows, depth = x.shape[-2:][:: -1 if turns["adjX"] else 1]
        batch = [n if self.chance(0.6) else 1 for n in x.shape[:-2]]
        other = self.input((*batch, *(depth, width)[:: -1 if turns["adjY"] else 1]))
        y = self.fresh((*x.shape[:-2], rows, width), 0.5)
        return self.emit(name, [x, other], y, "BatchMatMulOptions", **turns)

    def cumsum(self, x, name):
        flags = {"exclusive": self.chance(0.5), "reverse": self.chance(0.5)}
        inputs = [x, self.builder.constant(self.axis_of(x))]
        return self.emit(name, inputs, self.like(x, x.shape), "CumsumOptions", **flags)

    def l2_pool(self, x, name):
        if not (window := self.window(x, (1,))):
            return None
        (height, width), sides, options = window
        options |= {"filterHeight": height, "filterWidth": width, "fusedActivationFunction": 0}
        y = self.like(x, (x.shape[0], *sides, x.shape[3]))
        return self.emit(name, [x], y, "Pool2DOptions", **options)

    def local_response(self, x, name):
        options = {"radius": self.random.randint(0, 4), "bias": 2.0, "alpha": 0.1, "beta": 0.75}
        y = self.like(x, x.shape)
        table = "LocalResponseNormalizationOptions"
        return len(x.shape) == 4 and self.emit(name, [x], y, table, **options)

    def conv_3d(self, x, name):
        x, padding = self.input((2, 5, 6, 7, 3)), self.random.randint(0, 1)
        sizes, strides, gaps = (self.numbers.integers(1, top, 3) for top in (4, 3, 3))
        sides = (x.shape[1:4] - padding * (sizes - 1) * gaps - 1) // strides + 1
        options = {f"stride{axis}": n for axis, n in zip("DHW", strides)}
        options |= {f"dilation{axis}Factor": n for axis, n in zip("DHW", gaps)} | self.activation()
        inputs = [x, self.constant((*sizes, 3, 4), 0.002, 0), self.constant([4], 0.02, 0)]
        y = self.like(x, (2, *sides, 4))
        return self.emit(name, inputs, y, "Conv3DOptions", padding=padding, **options)
