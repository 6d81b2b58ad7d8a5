"""Seeded random int8 graphs, of every operator that our engine has, which tflite-micro can run.

Scales are chosen so that outputs spread over the int8 range, since a saturated tensor would hide
a wrong sum.
"""

import math

import numpy as np

from support.grower import MOST_ELEMENTS, Grower

SAME, VALID = 0, 1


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


class GraphMaker(Grower):
    # Layers with weights.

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

    # Element by element.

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

    # Moving bytes.

    def pad(self, x, pads=None):
        pads = pads or [[self.random.choice([0, 0, 1, 2]) for _ in "12"] for _ in x.shape]
        y = self.like(x, [n + sum(pair) for n, pair in zip(x.shape, pads)])
        if self.chance(0.7):
            return self.emit("PAD", [x, pads], y)
        return self.emit("PADV2", [x, pads, self.constant([1], x.scale, x.zero_point)], y)

    def concatenation(self, x):
        axis = self.random.choice([-1, self.random.randrange(len(x.shape))])
        others = [y for y in self.values if _without(y.shape, axis) == _without(x.shape, axis)]
        parts = [x]
        for y in self.random.choices(others, k=self.random.randint(1, 2)):
            same = (y.scale, y.zero_point) == (x.scale, x.zero_point)
            parts.append(y if same else self.emit("QUANTIZE", [y], self.like(x, y.shape)))
        if self.chance(0.2):
            parts.append(self.constant(x.shape, x.scale, x.zero_point))
        self.random.shuffle(parts)
        shape = list(x.shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self.emit(
            "CONCATENATION", parts, self.like(x, shape), "ConcatenationOptions", axis=axis
        )

    def split(self, x):
        axis = self.random.choice([-1, self.random.randrange(len(x.shape))])
        count = self.random.choice([n for n in (1, 2, 2, 3, 4) if x.shape[axis] % n == 0])
        shape = list(x.shape)
        shape[axis] //= count
        outputs = [self.like(x, shape) for _ in range(count)]
        return self.emit(
            "SPLIT", [self.builder.constant(axis), x], outputs, "SplitOptions", numSplits=count
        )

    def slice(self, x):
        begins = [self.random.randrange(n) * self.chance(0.5) for n in x.shape]
        rests = [n - begin for n, begin in zip(x.shape, begins)]
        sizes = [self.random.choice([-1, n, self.random.randint(1, n)]) for n in rests]
        y = self.like(x, [n if size < 0 else size for n, size in zip(rests, sizes)])
        return self.emit("SLICE", [x, begins, sizes], y)

    def strided_slice(self, x):
        masks = {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0}
        bounds, shape = [], []
        for axis, n in enumerate(x.shape):
            begin, end = self.random.randint(-n - 2, n + 2), self.random.randint(-n - 2, n + 2)
            stride = self.random.choice([1, 1, 1, 2, 3, -1, -2])
            if axis and self.chance(0.1):
                masks["shrinkAxisMask"] |= 1 << axis
                begin = self.random.randrange(-n, n)
                bounds.append((begin, begin + 1, 1))
                continue
            no_begin, no_end = self.chance(0.6), self.chance(0.6)
            masks["beginMask"] |= no_begin << axis
            masks["endMask"] |= no_end << axis
            bounds.append((begin, end, stride))
            shape.append(
                len(range(n)[None if no_begin else begin : None if no_end else end : stride])
            )
        if not all(shape):
            return None
        inputs = [x, *map(list, zip(*bounds))]
        return self.emit(
            "STRIDED_SLICE", inputs, self.like(x, shape), "StridedSliceOptions", **masks
        )

    def transpose(self, x):
        axes = self.random.sample(range(len(x.shape)), len(x.shape))
        return self.emit("TRANSPOSE", [x, axes], self.like(x, [x.shape[axis] for axis in axes]))

    def reshape(self, x):
        if len(x.shape) < 4 and self.chance(0.5):
            axis = self.random.randint(0, len(x.shape))
            y = self.like(x, (*x.shape[:axis], 1, *x.shape[axis:]))
            return self.emit("EXPAND_DIMS", [x, [axis]], y)
        if 1 in x.shape and max(x.shape) > 1 and self.chance(0.3):
            y = self.like(x, [n for n in x.shape if n > 1])
            return self.emit("SQUEEZE", [x], y, "SqueezeOptions")
        shape = self.random.sample(x.shape, len(x.shape))
        if self.chance(0.5):
            shape = [x.shape[0], math.prod(x.shape[1:])]
            return self.emit("RESHAPE", [x, self.flattened(x)], self.like(x, shape))
        return self.emit("RESHAPE", [x, shape], self.like(x, shape))

    def flattened(self, x):
        """(batch, the rest), worked out from x as Keras does it."""
        whole, batch, packed = (self.builder.tensor(s, "int32") for s in ([len(x.shape)], [], [2]))
        bounds = [self.builder.constant([n]) for n in (0, 1, 1)]
        rest, operator = self.builder.constant(math.prod(x.shape[1:])), self.builder.operator
        operator("SHAPE", [x.index], [whole], "ShapeOptions", outType=2)
        operator(
            "STRIDED_SLICE", [whole, *bounds], [batch], "StridedSliceOptions", shrinkAxisMask=1
        )
        operator("PACK", [batch, rest], [packed], "PackOptions", valuesCount=2)
        return packed

    def resize(self, x):
        if len(x.shape) != 4:
            return None
        sides = [
            self.random.choice([2 * n, self.random.randint(1, 2 * n + 3)]) for n in x.shape[1:3]
        ]
        y = self.like(x, (x.shape[0], *sides, x.shape[3]))
        flags = self.random.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
        name = self.random.choice(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
        return self.emit(name, [x, sides], y, name.title().replace("_", "") + "Options", **flags)

    # Patterns of real networks, which the engine folds together.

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


def _broadcast(a, b):
    try:
        shape = np.broadcast_shapes(a, b)
    except ValueError:
        return None
    return shape if math.prod(shape) <= max(MOST_ELEMENTS, math.prod(a), math.prod(b)) else None


def _without(shape, axis):
    return len(shape), [n for i, n in enumerate(shape) if i != axis % len(shape)]
