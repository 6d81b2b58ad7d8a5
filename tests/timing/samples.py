"""The small, seeded models on which the rates are fitted. None comes from a real network."""

import random
from dataclasses import dataclass

import numpy as np

from support import one_operator, recurrent
from support.graphs import GraphBuilder

_CHANNELS = [4, 6, 8, 8, 12, 16, 16, 24, 28, 32, 32, 42, 48, 64, 96, 128, 256]
_WIDTHS = [2, 3, 4, 5, 6, 7, 8, 12, 14, 16, 24, 32, 48]
_MOST_PRODUCTS = {"int8": 250_000, "float32": 40_000}  # a float one may take 100 instructions
_MOST_ELEMENTS = 4000
_SPREAD = 30  # of an output's values, so that few saturate
_RELU = 1


@dataclass(frozen=True)
class Sample:
    data: bytes
    row_by_row: bool = False  # as in a chain


def samples():
    for dtype, share in ("int8", 3), ("float32", 1):
        recipes = {
            _Maker.conv: 30,
            _Maker.fully_connected: 8,
            _Maker.depthwise: 20,
            _Maker.pool: 8,
            _Maker.residual: 4,
            _Maker.elementwise: 16,
            _Maker.softmax: 4,
            _Maker.move: 18,
        }
        for recipe, count in recipes.items():
            for number in range(count * share):
                maker = _Maker(f"{recipe.__name__} {dtype} {number}", dtype)
                yield Sample(maker.build(recipe(maker, number)), maker.choose([False, True]))
        for name in one_operator.NAMES:
            yield Sample(one_operator.one_operator_model(name, dtype))
        for seed, (depth, units) in enumerate([(5, 8), (40, 12), (12, 32), (64, 48), (100, 16)]):
            yield Sample(recurrent.lstm(seed, dtype, 2, depth, units))


class _Maker:
    """Each recipe adds a few operators, and returns the output."""

    def __init__(self, seed, dtype):
        self.g, self.dtype, self.inputs = GraphBuilder(), dtype, []
        self.random = random.Random(seed)
        self.choose = self.random.choice
        self.numbers = np.random.default_rng(self.random.getrandbits(32))

    def build(self, output):
        return self.g.build(self.inputs, [output])

    def conv(self, _):
        while True:
            side, stride = self.choose([(1, 1), (1, 1), (1, 1), (3, 1), (3, 2), (5, 2), (2, 2)])
            depth = self.choose(_CHANNELS + [1, 3, 3] * 3 * (side > 1))
            shape = 1, self.choose([2, 3, 4, 6, 8]), self.choose(_WIDTHS), self.choose(_CHANNELS)
            if np.prod(shape) * side * side * depth < _MOST_PRODUCTS[self.dtype]:
                break
        x = self.input((1, shape[1] * stride, shape[2] * stride, depth))
        weights = shape[3], side, side, depth
        options = {"strideW": stride, "strideH": stride}
        return self.layer("CONV_2D", x, weights, 0, shape, "Conv2DOptions", **options)

    def fully_connected(self, _):
        depth = self.choose([1, 8, 16, 20, 28, 64, 128, 250, 640])
        units = self.choose([2, 10, 16, 20, 48])
        x = self.input((1, depth))
        shapes = (units, depth), 0, (1, units)
        return self.layer("FULLY_CONNECTED", x, *shapes, "FullyConnectedOptions")

    def depthwise(self, number):
        while True:
            side, stride = self.choose([(3, 1), (3, 1), (3, 1), (3, 2), (5, 1), (5, 2)])
            height, width = self.choose([3, 4, 6, 8, 12]), self.choose(_WIDTHS)
            depth, multiplier = self.choose(_CHANNELS), 1
            if number % 4 == 0:
                side, depth, multiplier = self.choose([3, 5, 7, 9]), 1, self.choose([2, 8, 8, 16])
            shape = 1, height, width, depth * multiplier
            if np.prod(shape) * side * side < _MOST_PRODUCTS[self.dtype]:
                break
        x = self.input((1, height * stride, width * stride, depth))
        options = {"strideW": stride, "strideH": stride, "depthMultiplier": multiplier}
        shapes = (1, side, side, shape[3]), 3, shape
        return self.layer("DEPTHWISE_CONV_2D", x, *shapes, "DepthwiseConv2DOptions", **options)

    def pool(self, number):
        side, (_, height, width, depth) = self.choose([2, 2, 3, 5]), self.image()
        stride = self.choose([2, side])
        x = self.input((1, height, width, depth))
        y = self.tensor((1, -(-height // stride), -(-width // stride), depth), like=x)
        window = {"filterWidth": side, "filterHeight": side, "strideW": stride, "strideH": stride}
        name = ("MAX_POOL_2D", "AVERAGE_POOL_2D")[number % 2]
        self.g.operator(name, [x], [y], "Pool2DOptions", **window)
        return y

    def residual(self, number):
        shape = self.image()
        a = self.input(shape)
        if number % 2:
            missing = max(shape[3] // self.choose([2, 4, 8]), 1)
            b = self.tensor(shape, like=(narrow := self.input((*shape[:3], shape[3] - missing))))
            self.g.operator("PAD", [narrow, self.g.constant([[0, 0]] * 3 + [[0, missing]])], [b])
        else:
            b = self.input(shape)
        y = self.tensor(shape, scale=0.09)
        self.g.operator("ADD", [a, b], [y], "AddOptions", **self.activation())
        return y

    def elementwise(self, number):
        names = "MUL PRELU MAXIMUM ADD LOGISTIC TANH QUANTIZE DEQUANTIZE".split()
        name, shape = names[number % len(names)], self.image()
        if name == "QUANTIZE":
            operands, y = [self.input(shape, "float32")], self.tensor(shape, "int8", 0.008)
        elif name == "DEQUANTIZE":
            operands, y = [self.input(shape, "int8")], self.tensor(shape, "float32")
        elif name in ("LOGISTIC", "TANH"):
            fixed = (1 / 256, -128) if name == "LOGISTIC" else (1 / 128, 0)
            operands, y = [self.input(shape)], self.tensor(shape, None, *fixed)
        else:
            other = shape if name == "MAXIMUM" else self.choose([shape, (1, 1, shape[3])])
            operands = [self.input(shape, zero_point=5), self.input(other, zero_point=5)]
            y = self.tensor(shape, scale=0.05 if name == "MAXIMUM" else 0.2, zero_point=5)
        self.g.operator(name, operands, [y])
        return y

    def softmax(self, _):
        shape = self.choose([1, 1, 8, 40]), self.choose([2, 4, 10, 16, 80])
        x, y = self.input(shape), self.tensor(shape, None, 1 / 256, -128)
        self.g.operator("SOFTMAX", [x], [y], "SoftmaxOptions", beta=1.0)
        return y

    def move(self, number):
        _, height, width, depth = shape = self.image()
        x = self.input(shape)
        doubled = 1, 2 * height, 2 * width, depth
        name, constant, result = [
            ("PAD", [[0, 0], [1, 1], [1, 1], [0, 0]], (1, height + 2, width + 2, depth)),
            ("PAD", [[0, 0], [0, 0], [0, 0], [0, 8]], (1, height, width, depth + 8)),
            ("TRANSPOSE", [0, 3, 1, 2], (1, depth, height, width)),
            ("MEAN", [1, 2], (1, depth)),
            ("RESIZE_BILINEAR", doubled[1:3], doubled),
            ("RESIZE_NEAREST_NEIGHBOR", doubled[1:3], doubled),
        ][number % 6]
        y = self.tensor(result, like=x)
        self.g.operator(name, [x, self.g.constant(constant)], [y])
        return y

    def image(self):
        while True:
            shape = 1, self.choose([1, 2, 4, 8]), self.choose(_WIDTHS), self.choose(_CHANNELS)
            if np.prod(shape) < _MOST_ELEMENTS:
                return shape

    def tensor(self, shape, dtype=None, scale=0.05, zero_point=None, like=None):
        dtype = dtype or self.dtype
        if dtype == "float32":
            return self.g.tensor(shape, dtype)
        if like is not None:
            quantization = self.g.graph.tensors[like].quantization
            scale, zero_point = quantization.scale[0], quantization.zeroPoint[0]
        if zero_point is None:
            zero_point = self.choose([-128, self.random.randint(-30, 30)])
        return self.g.tensor(shape, dtype, scale, zero_point)

    def input(self, shape, dtype=None, **quantization):
        self.inputs.append(self.tensor(shape, dtype, **quantization))
        return self.inputs[-1]

    def activation(self):
        """Converters put the zero point of a RELU's output at -128, so few int8 ones narrow."""
        has_one = self.random.random() < (0.8 if self.dtype == "float32" else 0.3)
        return {"fusedActivationFunction": _RELU if has_one else 0}

    def layer(self, name, x, weights, axis, shape, options, **fields):
        g, channels = self.g, shape[-1]
        values = self.numbers.normal(0, 40, weights).clip(-127, 127)
        scales = self.numbers.uniform(0.002, 0.004, channels)
        if self.dtype == "int8":
            operands = [x, g.constant(values, "int8", scale=scales, axis=axis)]
            biases = self.numbers.integers(-999, 999, channels)
            operands.append(g.constant(biases, "int32", scale=np.float32(scales) * 0.05))
            sum_spread = 0.05 * 100 * 0.003 * 40 * (values.size / channels) ** 0.5
            y = self.tensor(shape, scale=sum_spread / _SPREAD)
        else:
            # Most layers follow a RELU, and without an FPU a product with zero is quicker.
            rectified = self.tensor(g.graph.tensors[x].shape)
            g.operator("RELU", [x], [rectified])
            stored = g.constant(values / 300, "float32")
            if self.random.random() < 0.3:
                stored = g.constant(values, "int8", scale=scales, axis=axis)
            biases = g.constant(self.numbers.normal(0, 0.1, channels), "float32")
            operands, y = [rectified, stored, biases], self.tensor(shape)
        g.operator(name, operands, [y], options, **fields, **self.activation())
        return y
