"""Layers with weights, and the pools."""

import math

import numpy as np

from support.random_graphs.grower import Grower

SAME, VALID = 0, 1


class Layers(Grower):
    def weights(self, x, y, shape, axis, depth, zero_point=0, per_channel=0.8):
        """The indices of weights and a bias that take x to y."""
        channels = shape[axis]
        typical = y.scale / x.scale / (170 * math.sqrt(depth))
        count = channels if self.chance(per_channel) else 1
        scales = np.float32([self.near(typical) for _ in range(count)])
        quantization = {"scale": scales, "zero_point": zero_point, "axis": axis}
        weights = self.builder.constant(self.bytes(shape, -127), "int8", **quantization)
        reach = round(3000 * math.sqrt(depth))
        bias = self.numbers.integers(-reach, reach, channels)
        return [weights, self.builder.constant(bias, scale=scales * np.float32(x.scale))]

    def window(self, x, dilations=(1, 1, 1, 1, 2, 3), keep=False):
        """(kernel, output sides, options), or None if the kernel does not fit."""
        if len(x.shape) != 4:
            return None
        pick = self.random.choice
        kernel = pick(
            [(1, 1), (3, 3), (3, 3), (5, 5), (pick([1, 2, 3, 4, 7]), pick([1, 2, 3, 6]))]
        )
        stride = pick([(1, 1), (1, 1), (2, 2), (pick([1, 2, 3]), pick([1, 2, 4]))])
        dilation, padding = (pick(dilations), pick(dilations)), pick([SAME, SAME, VALID])
        if keep:
            stride, padding = (1, 1), SAME
        sides = [
            (length - ((k - 1) * d + 1 if padding == VALID else 1)) // s + 1
            for length, k, s, d in zip(x.shape[1:3], kernel, stride, dilation)
        ]
        options = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
        if len(dilations) > 1:
            options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        return (kernel, sides, options | self.activation()) if min(sides) > 0 else None

    def conv(self, x, channels=None):
        if not (window := self.window(x, keep=bool(channels))):
            return None
        kernel, sides, options = window
        groups = self.random.choice([1] * 12 + [g for g in (2, 3) if x.shape[3] % g == 0])
        if channels:
            groups = 1
        channels = channels or groups * self.random.choice([1, 2, 3, 4, 5, 8, 11, 16, 17, 24])
        y = self.fresh((x.shape[0], *sides, channels))
        shape = (channels, *kernel, x.shape[3] // groups)
        constants = self.weights(x, y, shape, 0, math.prod(shape[1:]))[: 2 - self.chance(0.1)]
        return self.emit("CONV_2D", [x, *constants], y, "Conv2DOptions", **options)

    def depthwise(self, x, keep=False):
        if not (window := self.window(x, keep=keep)):
            return None
        kernel, sides, options = window
        multiplier = 1 if keep or x.shape[3] > 20 else self.random.choice([1, 1, 1, 2, 3, 8])
        y = self.fresh((x.shape[0], *sides, x.shape[3] * multiplier))
        constants = self.weights(x, y, (1, *kernel, y.shape[3]), 3, math.prod(kernel))
        options["depthMultiplier"] = multiplier
        return self.emit(
            "DEPTHWISE_CONV_2D", [x, *constants], y, "DepthwiseConv2DOptions", **options
        )

    def transpose_conv(self, x):
        if not (window := self.window(x, (1,))):
            return None
        kernel, _, options = window
        sides = [
            (length - 1) * s + (k if options["padding"] == VALID else 1) + self.random.randrange(s)
            for length, k, s in zip(x.shape[1:3], kernel, (options["strideH"], options["strideW"]))
        ]
        y = self.fresh((x.shape[0], *sides, self.random.randint(1, 6)))
        weights, *bias = self.weights(x, y, (y.shape[3], *kernel, x.shape[3]), 0, 2 * x.shape[3])
        inputs = [list(y.shape), weights, x, *bias][: 4 - self.chance(0.3)]
        return self.emit("TRANSPOSE_CONV", inputs, y, "TransposeConvOptions", **options)

    def fully_connected(self, x):
        keep, channels = self.chance(0.5), self.random.choice([1, 2, 3, 7, 10, 16, 33])
        rows = x.shape[:-1] if keep else x.shape[:1] if len(x.shape) > 1 else (1,)
        depth = math.prod(x.shape) // math.prod(rows)
        y = self.fresh((*rows, channels))
        odd = (
            {"zero_point": self.random.randint(-9, 9), "per_channel": 0}
            if self.chance(0.1)
            else {}
        )
        constants = self.weights(x, y, (channels, depth), 0, depth, **{"per_channel": 0.4} | odd)
        if self.chance(0.2):
            constants[1] = -1
        options = {"keepNumDims": keep} | self.activation()
        return self.emit("FULLY_CONNECTED", [x, *constants], y, "FullyConnectedOptions", **options)

    def pool(self, x):
        if not (window := self.window(x, (1,))):
            return None
        (height, width), sides, options = window
        name = self.random.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"])
        y = self.like(x, (x.shape[0], *sides, x.shape[3]))
        return self.emit(
            name, [x], y, "Pool2DOptions", filterHeight=height, filterWidth=width, **options
        )
