"""Models of a single operator, on data of any type, with seeded weights and scales."""

import numpy as np

from support.graphs import GraphBuilder

SHAPE = (1, 12, 10, 8)
_UNARY = {
    **dict.fromkeys("RELU RELU6 HARD_SWISH LOGISTIC TANH ABS EXP LOG SQRT RSQRT".split(), ()),
    "LEAKY_RELU": ("LeakyReluOptions", {"alpha": 0.2}),
    "SOFTMAX": ("SoftmaxOptions", {"beta": 1.0}),
    "L2_NORMALIZATION": ("L2NormOptions", {}),
}
_BINARY = {
    **dict.fromkeys("MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU".split()),
    **{name: name.title() + "Options" for name in ("ADD", "SUB", "MUL", "DIV")},
}
# Operators that keep their input's scale: (constant operands, output shape, options, fields).
_WINDOW = {"strideW": 2, "strideH": 2, "filterWidth": 3, "filterHeight": 3}
_MOVES = {
    "AVERAGE_POOL_2D": ([], (1, 6, 5, 8), "Pool2DOptions", _WINDOW),
    "MAX_POOL_2D": ([], (1, 6, 5, 8), "Pool2DOptions", _WINDOW),
    "RESHAPE": ([[1, 120, 8]], (1, 120, 8), None, {}),
    "SQUEEZE": ([], (12, 10, 8), "SqueezeOptions", {"squeezeDims": [0]}),
    "PAD": ([[[0, 0], [1, 2], [0, 1], [0, 0]]], (1, 15, 11, 8), None, {}),
    "MIRROR_PAD": ([[[0, 0], [1, 2], [0, 1], [0, 0]]], (1, 15, 11, 8), "MirrorPadOptions", {}),
    "TRANSPOSE": ([[0, 3, 1, 2]], (1, 8, 12, 10), None, {}),
    "SLICE": ([[0, 1, 2, 3], [1, 9, -1, 4]], (1, 9, 8, 4), None, {}),
    "STRIDED_SLICE": (
        [[0, -1, 1, 0], [1, 0, 9, 8], [1, -2, 1, 3]],
        (1, 6, 8, 3),
        "StridedSliceOptions",
        {},
    ),
    "RESIZE_BILINEAR": ([[17, 15]], (1, 17, 15, 8), "ResizeBilinearOptions", {}),
    "RESIZE_NEAREST_NEIGHBOR": ([[17, 15]], (1, 17, 15, 8), "ResizeNearestNeighborOptions", {}),
    "MEAN": ([[1, 2]], (1, 8), "ReducerOptions", {}),
    "SUM": ([[2]], (1, 12, 8), "ReducerOptions", {}),
    "REDUCE_MAX": ([[1, 2]], (1, 8), "ReducerOptions", {}),
    "GATHER": ([[3, 0, 7]], (1, 3, 10, 8), "GatherOptions", {"axis": 1}),
    "DEPTH_TO_SPACE": ([], (1, 24, 20, 2), "DepthToSpaceOptions", {"blockSize": 2}),
    "SPACE_TO_DEPTH": ([], (1, 6, 5, 32), "SpaceToDepthOptions", {"blockSize": 2}),
}
_STRIDES = {"strideW": 1, "strideH": 1}
# (weights, their axis of output channels, output shape, options, fields)
_WEIGHTED = {
    "CONV_2D": ((6, 3, 3, 8), 0, (1, 12, 10, 6), "Conv2DOptions", _STRIDES),
    "DEPTHWISE_CONV_2D": (
        (1, 5, 3, 8),
        3,
        SHAPE,
        "DepthwiseConv2DOptions",
        _STRIDES | {"depthMultiplier": 1},
    ),
    "FULLY_CONNECTED": ((50, 80), 0, (12, 50), "FullyConnectedOptions", {}),
    "TRANSPOSE_CONV": (
        (6, 3, 3, 8),
        0,
        (1, 24, 20, 6),
        "TransposeConvOptions",
        {"strideW": 2, "strideH": 2},
    ),
}
NAMES = [*_UNARY, *_BINARY, *_MOVES, *_WEIGHTED, "CONCATENATION", "SPLIT", "BATCH_MATMUL"]


def one_operator(name, dtype="int8", seed=0, weights=None, bias="auto", per_channel=None):
    """(builder, inputs, outputs), so that a test can change the model before it is built."""
    g, rng = GraphBuilder(), np.random.default_rng(seed)

    def quantization(scale=None, zero_point=None):
        if dtype in ("float32", "int32"):
            return {}
        scale = scale or rng.uniform(0.02, 0.06)
        zero_point = rng.integers(-20, 20) if zero_point is None else zero_point
        if dtype == "int16":
            return {"scale": scale / (128 if scale == 1 / 256 else 256)}
        return {"scale": scale, "zero_point": zero_point + 128 * (dtype == "uint8")}

    def tensor(shape, quantized=None):
        return g.tensor(shape, dtype, **(quantization() if quantized is None else quantized))

    same = quantization(1 / 16) if name in ("LOGISTIC", "TANH") else quantization()
    x = tensor(SHAPE, same)
    inputs = [x]
    if name in _UNARY:
        fixed = dict.fromkeys(("LOGISTIC", "SOFTMAX"), (1 / 256, -128))
        fixed |= dict.fromkeys(("TANH", "L2_NORMALIZATION"), (1 / 128, 0))
        outputs = [tensor(SHAPE, same if name == "RELU6" else quantization(*fixed.get(name, ())))]
        options, fields = _UNARY[name] or (None, {})
        g.operator(name, inputs, outputs, options, **fields)
    elif name in _BINARY:
        shared = same if name in ("MAXIMUM", "MINIMUM") else None
        inputs.append(tensor((1, 1, 10, 8), shared))
        outputs = [tensor(SHAPE, shared)]
        g.operator(name, inputs, outputs, _BINARY[name])
    elif name in _MOVES:
        constants, shape, options, fields = _MOVES[name]
        outputs = [tensor(shape, None if name in ("MEAN", "SUM") else same)]
        g.operator(name, [x, *map(g.constant, constants)], outputs, options, **fields)
    elif name == "CONCATENATION":
        inputs.append(tensor((1, 12, 3, 8), same))
        outputs = [tensor((1, 12, 13, 8), same)]
        g.operator(name, inputs, outputs, "ConcatenationOptions", axis=2)
    elif name == "SPLIT":
        outputs = [tensor((1, 12, 10, 4), same) for _ in range(2)]
        g.operator(name, [g.constant(3), x], outputs, "SplitOptions", numSplits=2)
    elif name == "BATCH_MATMUL":
        inputs.append(tensor((1, 12, 8, 5)))
        outputs = [tensor((1, 12, 10, 5), quantization(0.4))]
        g.operator(name, inputs, outputs, "BatchMatMulOptions")
    else:
        shape, axis, result, options, fields = _WEIGHTED[name]
        weights = weights or {"int16": "int8"}.get(dtype, dtype)
        per_channel = name != "FULLY_CONNECTED" if per_channel is None else per_channel
        scales = rng.uniform(0.002, 0.004, shape[axis] if per_channel else 1)
        if weights.startswith("float"):
            operands = [x, g.constant(rng.normal(size=shape), weights)]
        else:
            values = rng.integers(-127, 128, shape).astype(weights)
            operands = [x, g.constant(values, weights, scale=scales, axis=axis)]
        if bias == "auto":
            bias = {"float32": "float32", "int16": "int64"}.get(dtype, "int32")
        if bias:
            product = {"scale": np.float32(scales) * same["scale"]} if same else {}
            operands.append(g.constant(rng.integers(-999, 999, shape[axis]), bias, **product))
        if name == "TRANSPOSE_CONV":
            operands[:2] = [g.constant(result), operands[1], x]
        outputs = [tensor(result)]
        g.operator(name, operands, outputs, options, **fields)
    return g, inputs, outputs


def one_operator_model(*args, **options):
    g, inputs, outputs = one_operator(*args, **options)
    return g.build(inputs, outputs)
