"""Random graphs around each of the less usual operators, and the runtime to hold each against.

A graph has one such operator, or a pattern of them, between a few usual ones. That lets it join
their chains, and lets one reference run all of it: neither has every operator.
"""

import math

import numpy as np
from ai_edge_litert.schema_py_generated import BuiltinOperator
from flatbuffers import flexbuffers

from support import engines
from support.random_graphs import GraphMaker
from support.random_graphs.grower import Value
from support.random_graphs.twins import Twin, float_twin

_AROUND = "conv depthwise pool pad slice transpose".split()
_COMPARISONS = "LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL"
DETECTION = "TFLite_Detection_PostProcess"

# For each of RareMaker's methods: the types that it is tried on, and its operators.
_METHODS = [
    ("tile", "int8 float32", "TILE"),
    ("upsample", "int8 float32", "TILE PACK CONCATENATION GATHER BROADCAST_TO"),
    ("broadcast", "int8 float32", "BROADCAST_TO FILL ZEROS_LIKE"),
    ("reverse", "int8 float32", "REVERSE_V2"),
    ("pack", "int8 float32", "PACK"),
    ("pieces", "int8 float32", "SPLIT_V UNPACK"),
    ("new_axes", "int8 float32", "STRIDED_SLICE"),
    ("depth", "int8 float32", "DEPTH_TO_SPACE SPACE_TO_DEPTH"),
    ("batch", "int8 float32", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND"),
    ("mirror", "int8 float32", "MIRROR_PAD"),
    ("gather", "int8 float32", "GATHER GATHER_ND EMBEDDING_LOOKUP"),
    ("function", "int8 float32", "ABS SQRT RSQRT EXP LOG ELU GELU RELU_0_TO_1 RELU_N1_TO_1"),
    ("function", "float32", "NEG SQUARE SIN COS FLOOR CEIL ROUND SIGN"),
    ("pair", "int8 float32", "DIV SQUARED_DIFFERENCE"),
    ("pair", "float32", "POW FLOOR_DIV FLOOR_MOD ADD_N"),
    ("reduce", "int8 float32", "SUM REDUCE_MAX REDUCE_MIN"),
    ("reduce", "float32", "REDUCE_PROD"),
    ("position", "int8 float32", "ARG_MAX ARG_MIN TOPK_V2"),
    ("rowwise", "int8 float32", "LOG_SOFTMAX L2_NORMALIZATION"),
    ("matmul", "int8 float32", "BATCH_MATMUL FULLY_CONNECTED"),
    ("cumsum", "float32", "CUMSUM"),
    ("l2_pool", "float32", "L2_POOL_2D"),
    ("choose", "int8 float32", _COMPARISONS + " SELECT SELECT_V2"),
    ("logic", "int8", "LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ANY REDUCE_ALL"),
    ("cast", "float32", "CAST ONE_HOT"),
    ("integers", "int8", "ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM ABS NEG SIGN"),
    ("integers", "int8", "SUM REDUCE_PROD REDUCE_MAX LESS RANGE RANK BROADCAST_ARGS"),
    ("detect", "float32", DETECTION),
]
CASES = [
    (method, name, dtype)
    for method, dtypes, names in _METHODS
    for name in names.split()
    for dtype in dtypes.split()
]

# What tflite-micro lacks, whole or in some of its forms. It pads a batch with bytes of 0.
_ONLY_IN_LITERT = {
    *"upsample tile batch new_axes gather integers logic choose cast detect".split(),
    *"BROADCAST_TO GELU RELU_0_TO_1 RELU_N1_TO_1 SIGN POW REDUCE_PROD TOPK_V2".split(),
    *((name, "int8") for name in ("SQRT", "EXP", "LOG")),
}


def rare_graph(method, name, dtype, seed):
    """A Twin, and the function of `engines` that can run its plain form."""
    data = RareMaker(seed).around(method, name)
    twin = float_twin(data, seed) if dtype == "float32" else Twin(data, data)
    is_beyond_micro = {method, name, (name, dtype)} & _ONLY_IN_LITERT
    return twin, engines.litert if is_beyond_micro else engines.reference


class RareMaker(GraphMaker):
    """Its methods take the operator's name too. What is no int8 Value goes to `results`."""

    def around(self, method, name):
        self.results, y = [], None
        while not y:
            x = self.fresh(self.any_shape())
            self.inputs.append(x.index)
            y = getattr(self, method)(self.usual(x), name)
        ends = [self.usual(y).index]
        for code in self.builder.model.operatorCodes:
            if code.builtinCode == BuiltinOperator.BROADCAST_TO:
                code.version = 2  # it never had a first
        return self.builder.build(self.inputs, ends + self.results)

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

    # Moving elements.

    def tile(self, x, name):
        for _ in range(self.random.randint(1, 3)):
            times = [self.random.choice([1, 1, 1, 2, 3]) for _ in x.shape]
            x = self.emit(name, [x, times], self.like(x, np.multiply(x.shape, times)))
            x = self.reshaped(x, self.random.sample(x.shape, len(x.shape)))
            if math.prod(x.shape) > 2000:
                break
        return x

    def upsample(self, x, name):
        """Each side is repeated along a new axis, in the way of one converter or another."""
        for axis in (1, 2) if len(x.shape) == 4 else ():
            times, before, after = (
                self.random.randint(2, 3),
                x.shape[: axis + 1],
                x.shape[axis + 1 :],
            )
            shape = (*before[:-1], before[-1] * times, *after)
            if name == "GATHER":
                indices = np.repeat(range(before[-1]), times).tolist()
                x = self.emit(name, [x, indices], self.like(x, shape), "GatherOptions", axis=axis)
                continue
            y = self.like(x, (*before, times, *after))
            if name == "PACK":
                self.emit(name, [x] * times, y, "PackOptions", valuesCount=times, axis=axis + 1)
            else:
                x = self.reshaped(x, (*before, 1, *after))
            if name == "CONCATENATION":
                self.emit(name, [x] * times, y, "ConcatenationOptions", axis=axis + 1)
            elif name != "PACK":
                wanted = np.floor_divide(y.shape, x.shape) if name == "TILE" else np.array(y.shape)
                self.emit(name, [x, wanted.tolist()], y)
            x = self.reshaped(y, shape)
        return x if len(x.shape) == 4 else None

    def broadcast(self, x, name):
        if name == "ZEROS_LIKE":  # the reference's has no zero point
            x = self.emit("QUANTIZE", [x], self.value(x.shape, x.scale, 0))
            return self.binary(x, self.emit(name, [x], self.like(x, x.shape)), "MAXIMUM")
        shape = [2, *(self.random.randint(1, 3) if n == 1 else n for n in x.shape)][-4:]
        if name == "FILL":
            inputs = [shape, self.constant((), x.scale, x.zero_point)]
            return self.binary(x, self.emit(name, inputs, self.like(x, shape)), "ADD")
        return self.emit(name, [x, shape], self.like(x, shape))

    def reverse(self, x, name):
        axis = self.random.randrange(len(x.shape))
        return self.emit(name, [x, [axis]], self.like(x, x.shape), "ReverseV2Options")

    def pack(self, x, name):
        parts = [x, self.constant(x.shape, x.scale, x.zero_point), x][: self.random.randint(1, 3)]
        axis = self.random.randint(-len(x.shape) - 1, len(x.shape))
        y = self.like(x, np.stack([np.empty(x.shape)] * len(parts), axis).shape)
        return self.emit(name, parts, y, "PackOptions", valuesCount=len(parts), axis=axis)

    def pieces(self, x, name):
        axis, whole = self.axis_of(x), np.empty(x.shape)
        length = x.shape[axis]
        if length < 2 or len(x.shape) < 2:
            return None
        if name == "UNPACK":
            outputs = [self.like(x, whole.take(0, axis).shape) for _ in range(length)]
            self.emit(name, [x], outputs, "UnpackOptions", num=length, axis=axis)
        else:
            cuts = sorted(self.random.sample(range(1, length), min(2, length - 1)))
            outputs = [self.like(x, part.shape) for part in np.split(whole, cuts, axis)]
            sizes = [y.shape[axis] for y in outputs]
            sizes[self.random.randrange(len(sizes))] = -1
            inputs = [x, sizes, self.builder.constant(axis)]
            self.emit(name, inputs, outputs, "SplitVOptions", numSplits=len(sizes))
        self.results += [y.index for y in outputs[1:]]
        return outputs[0]

    def new_axes(self, x, name):
        keys = [self.random.choice([0, slice(1, None), slice(None, None, -2)]), None, ...]
        self.random.shuffle(keys)
        shape = np.empty(x.shape)[tuple(keys)].shape
        if 0 in shape:
            return None
        spans = [key if isinstance(key, slice) else slice(0, 1) for key in keys]
        bounds = [[s.start or 0 for s in spans], [s.stop or 0 for s in spans]]
        tests = {
            "beginMask": [span.start is None for span in spans],
            "endMask": [span.stop is None for span in spans],
            "shrinkAxisMask": [key == 0 for key in keys],
            "newAxisMask": [key is None for key in keys],
            "ellipsisMask": [key is ... for key in keys],
        }
        masks = {mask: int(np.dot(bits, [1, 2, 4])) for mask, bits in tests.items()}
        inputs = [x, *bounds, [span.step or 1 for span in spans]]
        return self.emit(name, inputs, self.like(x, shape), "StridedSliceOptions", **masks)

    def depth(self, x, name):
        side, (height, width, channels) = self.random.randint(2, 3), self.numbers.integers(1, 5, 3)
        wide, deep = (
            (2, height * side, width * side, channels),
            (2, height, width, channels * side**2),
        )
        before, after = (deep, wide) if name == "DEPTH_TO_SPACE" else (wide, deep)
        x, options = self.input(before), name.title().replace("_", "") + "Options"
        return self.emit(name, [x], self.like(x, after), options, blockSize=side)

    def batch(self, x, name):
        rank, batch = self.random.randint(1, 2), self.random.randint(1, 2)
        block, sides = self.numbers.integers(1, 4, rank), self.numbers.integers(5, 8, rank)
        margins = self.numbers.integers(0, 3, (rank, 2))
        wide = batch, *(block * sides - margins.sum(1)), 3
        many = batch * block.prod(), *sides, 3
        before, after = (wide, many) if name == "SPACE_TO_BATCH_ND" else (many, wide)
        x = self.input(before)
        return self.emit(name, [x, block.tolist(), margins.tolist()], self.like(x, after))

    def mirror(self, x, name):
        mode = self.random.randint(0, 1)
        pads = [[self.random.randint(0, min(n - 1 + mode, 2)) for _ in "12"] for n in x.shape]
        y = self.like(x, [n + sum(pair) for n, pair in zip(x.shape, pads)])
        return self.emit(name, [x, pads], y, "MirrorPadOptions", mode=mode)

    def indices(self, shape, lengths):
        """Constants, or else data: an input that is brought into range."""
        if self.chance(0.5):
            values = self.numbers.integers(0, lengths, shape)
            return self.builder.constant(values)
        self.inputs.append(self.builder.tensor(shape, "int32"))
        inputs = [self.inputs[-1], self.builder.constant(lengths)]
        return self.plain("FLOOR_MOD", inputs, shape, "int32")

    def gather(self, x, name):
        if self.chance(0.3):
            x = self.constant(x.shape, x.scale, x.zero_point)
        listed = self.random.choice([(1,), (2,), (5,), (2, 3)])
        if name == "GATHER_ND":
            rank = self.random.randint(1, len(x.shape))
            inputs = [x, self.indices((*listed, rank), x.shape[:rank])]
            return self.emit(name, inputs, self.like(x, listed + x.shape[rank:]))
        if name == "EMBEDDING_LOOKUP":
            inputs = [self.indices(listed[:1], x.shape[0]), x]
            return x.shape[1:] and self.emit(name, inputs, self.like(x, listed[:1] + x.shape[1:]))
        axis = self.random.randrange(len(x.shape))
        shared = self.random.randint(0, min(axis, 2))
        inputs = [x, self.indices(x.shape[:shared] + listed, x.shape[axis])]
        y = self.like(x, x.shape[:axis] + listed + x.shape[axis + 1 :])
        return self.emit(name, inputs, y, "GatherOptions", axis=axis, batchDims=shared)

    # Computing.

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

    # Bools and integers.

    def mask(self, x, name="LESS"):
        """Against another scale, or against its own larger values, to which many are equal."""
        other = self.constant(x.shape[-1:], self.near(x.scale), self.zero_point())
        if self.chance(0.5):
            other = self.binary(x, self.constant(x.shape, x.scale, x.zero_point), "MAXIMUM")
        return self.plain(name, [x, other], x.shape, "bool")

    def choose(self, x, name):
        if name in _COMPARISONS.split():
            return self.result(x, self.mask(x, name))
        is_old = name == "SELECT"
        other = self.constant(x.shape if is_old else x.shape[-1:], x.scale, x.zero_point)
        mask = self.mask(self.input(x.shape[:1]) if is_old and self.chance(0.5) else x)
        return self.emit(name, [mask, x, other], self.like(x, x.shape))

    def logic(self, x, name):
        if name.startswith("REDUCE"):
            axis = self.axis_of(x)
            shape = np.zeros(x.shape).sum(axis).shape
            y = self.plain(name, [self.mask(x), [axis]], shape, "bool", "ReducerOptions")
            return self.result(x, y)
        masks = [self.mask(x) for _ in range(1 if name == "LOGICAL_NOT" else 2)]
        return self.result(x, self.plain(name, masks, x.shape, "bool"))

    def cast(self, x, name):
        whole = self.plain("CAST", [x], x.shape, self.random.choice(["int32", "int64"]))
        if name == "ONE_HOT":
            depth, axis = self.random.choice([3, 70]), self.random.randint(-1, len(x.shape))
            shape = np.stack([np.empty(x.shape)] * depth, axis).shape
            values = [self.builder.constant(each, "float32") for each in (2.5, -1)]
            inputs = [whole, self.builder.constant(depth), *values]
            return self.emit(name, inputs, self.like(x, shape), "OneHotOptions", axis=axis)
        for dtype in self.random.sample(["int8", "uint8", "int32", "int64", "bool"], 2):
            whole = self.plain(name, [whole], x.shape, dtype)
        return self.emit(name, [whole], self.like(x, x.shape))

    def integers(self, x, name):
        """On data, and on a shape, which is worked out at load."""
        rank = len(x.shape)
        self.inputs.append(self.builder.tensor((rank,), "int32"))
        shape = self.plain("SHAPE", [x], (rank,), "int32", "ShapeOptions", outType=2)
        if name == "RANK":
            return self.result(x, self.plain(name, [x], (), "int32"))
        if name == "BROADCAST_ARGS":
            return self.result(x, self.plain(name, [shape, [3] + [1] * 4], (5,), "int32"))
        if name == "RANGE":
            bounds = self.random.choice([(2, 9, 3), (50, -200, -2), (0, 64, 1)])
            inputs = [self.builder.constant(bound) for bound in bounds]
            return self.result(x, self.plain(name, inputs, (len(range(*bounds)),), "int32"))
        for source, middle in ((shape, 6), (self.inputs[-1], 32768)):
            a = self.plain("SUB", [source, [middle]], (rank,), "int32", "SubOptions")
            if name == "SUM" or name.startswith("REDUCE"):
                a = self.plain("FLOOR_MOD", [a, [-90]], (rank,), "int32")
                y = self.plain(name, [a, [0]], (), "int32", "ReducerOptions")
            elif name in ("ABS", "NEG", "SIGN"):
                y = self.plain(name, [a], (rank,), "int32")
            else:
                dtype = "bool" if name == "LESS" else "int32"
                y = self.plain(name, [a, [[-4], [3], [-1]]], (3, rank), dtype)
            self.result(x, y)
        return x

    def detect(self, x, name):
        count, classes = self.random.randint(5, 60), self.random.randint(1, 4)
        is_regular, most = self.chance(0.5), self.random.randint(1, 12)
        listed = 1 if is_regular else self.random.randint(1, classes)
        codes = self.input((1, count, self.random.choice([4, 6])))
        scores = self.input((1, count, classes + self.random.randint(0, 1)))
        scores = self.emit("FLOOR", [scores], self.like(scores, scores.shape))  # for many ties
        anchors = self.builder.constant(self.numbers.uniform(0.3, 0.6, (count, 4)), "float32")
        shapes = [(1, most * listed, 4), (1, most * listed), (1, most * listed), (1,)]
        outputs = [self.like(x, shape) for shape in shapes]
        self.emit(name, [codes, scores, anchors], outputs)
        options = {
            "num_classes": classes,
            "max_detections": most,
            "max_classes_per_detection": listed,
            "use_regular_nms": is_regular,
            "detections_per_class": self.random.randint(1, 5),
            "nms_score_threshold": self.random.choice([-1.0, 1.0, 3.3]),
            "nms_iou_threshold": self.random.uniform(0.1, 0.6),
            **{"y_scale": 10.0, "x_scale": 12.0, "h_scale": 5.0, "w_scale": 7.0},
        }
        self.builder.graph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
        self.results += [y.index for y in outputs[1:]]
        return outputs[0]
