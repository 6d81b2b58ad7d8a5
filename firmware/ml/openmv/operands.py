"""Checks that each operator's operands agree with one another.

TFLite Micro takes shapes and options on trust, so where they disagree it writes outside its
arena or divides by zero. A file that a converter wrote passes. Types are for `support`.
"""

from ml._platform import const
from ml.tflite import INT8, INT16, INT32, INT64, Graph, Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Two scales whose bits are this close give no byte a meaning that differs by half a step.
_UNNOTICED = const(1 << 14)


def check(graph: Graph) -> None:
    """Raise a ValueError that names the first operator at fault."""
    rules = {name: (count, rule) for rule, count, names in _RULES for name in names.split()}
    for subgraph in [graph] + list(graph.others):
        for index, operator in enumerate(subgraph.operators):
            name = operator.name
            if name not in rules:
                continue
            count, rule = rules[name]
            try:
                rule(_Layer(subgraph, operator, name, count))
            except ValueError as error:
                raise ValueError("operator %d (%s) is malformed: %s" % (index, name, error))


def would_crash(graph: Graph) -> bool:
    """Whether the firmware must not be given this model: it is malformed, has an SVDF, or joins
    tensors of unlike scales."""
    try:
        check(graph)
    except ValueError:
        return True
    return any(
        operator.name == "SVDF"
        or (operator.name == "CONCATENATION" and changes_scale(operator, subgraph.tensors))
        for subgraph in [graph] + list(graph.others)
        for operator in subgraph.operators
    )


def changes_scale(operator: Operator, tensors: list) -> bool:
    """Whether an input of the output's quantised type has another scale or zero point than it."""
    y = tensors[operator.outputs[0]]
    inputs = [tensors[index] for index in operator.inputs if index >= 0]
    return y.type in (INT8, INT16) and any(
        x.zero_point != y.zero_point or abs(x.scale_bits - y.scale_bits) >= _UNNOTICED
        for x in inputs
        if x.type == y.type
    )


def dilation(name: str, operator: Operator) -> "tuple[int, int]":
    """A convolution's, down and across."""
    field = 4 if name == "CONV_2D" else 5
    return operator.option(field + 1, "i", 1), operator.option(field, "i", 1)


class _Layer:
    """An operator with its first input `x` and its first output `y`."""

    def __init__(self, graph: Graph, operator: Operator, name: str, count: int) -> None:
        given = operator.inputs
        _need(len(given) >= count and min(given[:count]) >= 0, "an input is missing")
        _need(operator.outputs, "it has no output")
        self.graph, self.operator, self.name, self.option = graph, operator, name, operator.option
        self.inputs: list = [graph.tensors[i] if i >= 0 else None for i in given]
        self.outputs = [graph.tensors[i] for i in operator.outputs]
        self.x, self.y = self.inputs[0], self.outputs[0]

    def numbers(self, position: int) -> "tuple | None":
        """An input that holds sizes or axes; None if they are known only at run time."""
        tensor = self.inputs[position]
        _need(tensor.type in (INT32, INT64), "input %d must hold integers" % position)
        return self.graph.values(tensor) if tensor.data_at else None

    def gives(self, shape: "Any") -> None:
        """The output must have this shape, but for axes of length 1."""
        if [n for n in shape if n != 1] != [n for n in self.y.shape if n != 1]:
            raise ValueError("its output is %s, not %s" % (self.y.shape, tuple(shape)))

    def keeps_type(self) -> None:
        _need(all(y.type == self.x.type for y in self.outputs), "it changes the type")

    def has_scales(self, *tensors: TensorInfo) -> None:
        for tensor in tensors:
            _need(tensor.type not in (INT8, INT16) or tensor.scale_bits, "a scale is zero")

    def has_options(self, kind: int) -> None:
        _need(self.operator.options_type == kind, "its options are missing")

    def weighs(self, x: TensorInfo, channels: int, bias_at: int) -> None:
        """The weights are input 1; they and the bias must suit this many output channels."""
        weights = self.inputs[1]
        bias = self.inputs[bias_at] if bias_at < len(self.inputs) else None
        _need(not bias or bias.size == channels, "its bias has the wrong length")
        _need(not bias or bias.nbytes >= 2 * channels, "its bias has the wrong type")
        _need(weights.scale_count in (0, 1, channels), "its weights have the wrong scales")
        _need(x.type == self.y.type or self.y.type == INT16, "it changes the type")
        if x.type in (INT8, INT16):
            _need(weights.scale_count, "its weights have no scale")
            self.has_scales(x, self.y)

    def slides(self, x: TensorInfo, y: TensorInfo, window: tuple) -> None:
        """A window of this height and width must take `x` to `y`."""
        strides = self.option(2, "i"), self.option(1, "i")
        _need(min(strides + window) > 0, "a stride, window or dilation is not positive")
        _need(self.option(0, "b") in (0, 1), "its padding is unknown")
        for axis in (0, 1):
            room = x.shape[axis + 1] - (window[axis] - 1 if self.option(0, "b") else 0)
            length = (room + strides[axis] - 1) // strides[axis]
            _need(y.shape[axis + 1] == length, "its output has the wrong height or width")
        _need(x.shape[0] == y.shape[0], "it changes the batch size")


def _need(holds: "Any", fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _images(*tensors: TensorInfo) -> None:
    _need(all(len(t.shape) == 4 and t.size for t in tensors), "its tensors must have four axes")


def _axis(axis: int, rank: int) -> int:
    _need(-rank <= axis < rank, "it has no axis %d" % axis)
    return axis % rank


def _convolution(layer: _Layer) -> None:
    x, weights, y = layer.x, layer.inputs[1], layer.y
    depthwise = layer.name != "CONV_2D"
    layer.has_options(2 if depthwise else 1)
    _images(x, weights, y)
    spread = dilation(layer.name, layer.operator)
    _need(min(spread) > 0, "its dilation is not positive")
    layer.slides(x, y, tuple((weights.shape[i + 1] - 1) * spread[i] + 1 for i in (0, 1)))
    channels = y.shape[3]
    if depthwise:
        fits = weights.shape[3] == channels and not channels % x.shape[3]
    else:
        groups, rest = divmod(x.shape[3], weights.shape[3])
        fits = weights.shape[0] == channels and not rest and not channels % groups
    _need(fits, "its weights do not match its channels")
    layer.weighs(x, channels, 2)


def _transposed_convolution(layer: _Layer) -> None:
    weights, x, y = layer.inputs[1], layer.inputs[2], layer.y
    layer.has_options(49)
    _images(x, weights, y)
    _need(min(layer.option(1, "i"), layer.option(2, "i")) > 0, "a stride is not positive")
    layer.gives(layer.numbers(0) or y.shape)
    fits = (y.shape[0], weights.shape[0], weights.shape[3]) == (x.shape[0], y.shape[3], x.shape[3])
    _need(fits, "its weights do not match its channels")
    layer.weighs(x, y.shape[3], 3)


def _fully_connected(layer: _Layer) -> None:
    x, weights, y = layer.x, layer.inputs[1], layer.y
    _need(len(weights.shape) == 2 and weights.size and y.shape, "its weights must have two axes")
    units, depth = weights.shape
    _need(y.shape[-1] == units and y.size * depth == x.size * units, "its weights do not fit")
    layer.weighs(x, units, 2)


def _pool(layer: _Layer) -> None:
    layer.has_options(5)
    _images(layer.x, layer.y)
    layer.slides(layer.x, layer.y, (layer.option(4, "i"), layer.option(3, "i")))
    _need(layer.x.shape[3] == layer.y.shape[3], "it changes the channels")
    layer.keeps_type()


def _same_count(layer: _Layer) -> None:
    x, y = layer.x, layer.y
    _need(x.size == y.size, "it takes %s and gives %s" % (x.shape, y.shape))


def _copy(layer: _Layer) -> None:
    _same_count(layer)
    layer.keeps_type()


def _activation(layer: _Layer) -> None:
    _copy(layer)
    layer.has_scales(layer.y)


def _requantize(layer: _Layer) -> None:
    _same_count(layer)
    layer.has_scales(layer.y)


def _broadcast(layer: _Layer) -> None:
    a, b = layer.x.shape, layer.inputs[1].shape
    a, b = (1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b
    _need(all(m == n or 1 in (m, n) for m, n in zip(a, b)), "its inputs do not broadcast")
    layer.gives([n if m == 1 else m for m, n in zip(a, b)])
    _need(layer.inputs[1].type == layer.x.type, "its inputs differ in type")
    layer.keeps_type()


def _arithmetic(layer: _Layer) -> None:
    _broadcast(layer)
    layer.has_scales(layer.x, layer.inputs[1], layer.y)


def _join(layer: _Layer) -> None:
    parts, y = layer.inputs, layer.y
    _need(all(x and x.type == y.type for x in parts), "its inputs differ in type")
    _need(sum(x.size for x in parts) == y.size, "its inputs do not add up to its output")
    if layer.name == "CONCATENATION":
        _parts_of(y, parts, layer.option(0, "i"))
    else:
        _need(layer.option(0, "i") == len(parts), "it has the wrong number of inputs")
        _axis(layer.option(1, "i"), len(y.shape))


def _split(layer: _Layer) -> None:
    parts = layer.outputs
    x = layer.inputs[1 if layer.name == "SPLIT" else 0]
    _need(all(y.type == x.type for y in parts), "it changes the type")
    _need(sum(y.size for y in parts) == x.size, "its outputs do not add up to its input")
    if layer.name == "UNPACK":
        _need(layer.option(0, "i") == len(parts), "it has the wrong number of outputs")
        _axis(layer.option(1, "i"), len(x.shape))
        return
    axis = layer.numbers(0 if layer.name == "SPLIT" else 2)
    if axis:
        _parts_of(x, parts, axis[0])


def _parts_of(whole: TensorInfo, parts: list, axis: int) -> None:
    shape = whole.shape
    axis = _axis(axis, len(shape))
    for part in parts:
        expected = shape[:axis] + part.shape[axis : axis + 1] + shape[axis + 1 :]
        _need(part.shape == expected, "%s is no part of %s" % (part.shape, shape))


def _pad(layer: _Layer) -> None:
    shape, pads = layer.x.shape, layer.numbers(1)
    layer.keeps_type()
    if pads is not None:
        _need(len(pads) == 2 * len(shape) and min(pads + (0,)) >= 0, "its paddings are wrong")
        layer.gives([n + pads[2 * i] + pads[2 * i + 1] for i, n in enumerate(shape)])


def _transpose(layer: _Layer) -> None:
    shape, order = layer.x.shape, layer.numbers(1)
    _copy(layer)
    if order is not None:
        axes = [_axis(axis, len(shape)) for axis in order]
        _need(sorted(axes) == list(range(len(shape))), "its axes are no permutation")
        layer.gives([shape[axis] for axis in axes])


def _reduce(layer: _Layer) -> None:
    shape, axes = layer.x.shape, layer.numbers(1)
    if axes is not None and shape:
        gone = [_axis(axis, len(shape)) for axis in axes]
        layer.gives([n for axis, n in enumerate(shape) if axis not in gone])


def _resize(layer: _Layer) -> None:
    _images(layer.x, layer.y)
    layer.keeps_type()
    shape = layer.x.shape
    layer.gives(shape[:1] + (layer.numbers(1) or layer.y.shape[1:3]) + shape[3:])


def _slice(layer: _Layer) -> None:
    shape, starts, lengths = layer.x.shape, layer.numbers(1), layer.numbers(2)
    layer.keeps_type()
    if starts is None or lengths is None:
        return
    _need(len(starts) == len(lengths) == len(shape), "it needs a start and a size per axis")
    kept = [n - start if size == -1 else size for n, start, size in zip(shape, starts, lengths)]
    inside = all(0 <= start <= start + size <= n for n, start, size in zip(shape, starts, kept))
    _need(inside, "it reaches outside its input")
    layer.gives(kept)


def _strided_slice(layer: _Layer) -> None:
    starts, stops, steps = layer.numbers(1), layer.numbers(2), layer.numbers(3)
    layer.keeps_type()
    _need(layer.y.size <= layer.x.size and 0 not in (steps or ()), "its steps are wrong")
    option, kept = layer.option, list(layer.x.shape)
    if not (starts and stops and steps) or option(2, "i") or option(3, "i") or option(5, "B"):
        return
    _need(len(starts) == len(stops) == len(steps) <= len(kept), "it has too many axes")
    for axis, step in enumerate(steps):
        length = kept[axis]
        if option(4, "i") >> axis & 1:
            _need(option(0, "i") >> axis & 1 or -length <= starts[axis] < length, "it is outside")
            kept[axis] = 1
            continue
        ends = [0, length] if step > 0 else [length - 1, -1]
        low, high = min(ends), max(ends)
        for side, at in enumerate((starts[axis], stops[axis])):
            if not option(side, "i") >> axis & 1:
                ends[side] = min(max(at + length if at < 0 else at, low), high)
        kept[axis] = len(range(ends[0], ends[1], step))
    layer.gives(kept)


def _lstm(layer: _Layer) -> None:
    state = layer.inputs[18:20]
    _need(len(state) == 2 and all(t and t.variable and t.shape for t in state), "it has no state")
    _need(len(layer.x.shape) == 3 == len(layer.y.shape), "its tensors must have three axes")


def _has_values(layer: _Layer) -> None:
    _need(layer.y.shape and layer.y.size, "its output is empty")


# A rule, the inputs that must be there, and the operators that it is for.
_RULES = (
    (_convolution, 2, "CONV_2D DEPTHWISE_CONV_2D"),
    (_transposed_convolution, 3, "TRANSPOSE_CONV"),
    (_fully_connected, 2, "FULLY_CONNECTED"),
    (_pool, 1, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D"),
    (_copy, 1, "RESHAPE SQUEEZE EXPAND_DIMS DEPTH_TO_SPACE SPACE_TO_DEPTH ABS NEG SQUARE"),
    (_copy, 1, "EXP LOG SQRT RSQRT SIN COS FLOOR CEIL ROUND RELU6"),
    (_activation, 1, "RELU LEAKY_RELU HARD_SWISH LOGISTIC TANH ELU L2_NORMALIZATION"),
    (_requantize, 1, "QUANTIZE SOFTMAX LOG_SOFTMAX"),
    (_same_count, 1, "DEQUANTIZE CAST"),
    (_arithmetic, 2, "ADD SUB MUL DIV SQUARED_DIFFERENCE PRELU"),
    (_broadcast, 2, "MAXIMUM MINIMUM"),
    (_join, 1, "CONCATENATION PACK"),
    (_split, 1, "UNPACK"),
    (_split, 2, "SPLIT"),
    (_split, 3, "SPLIT_V"),
    (_pad, 2, "PAD PADV2 MIRROR_PAD"),
    (_transpose, 2, "TRANSPOSE"),
    (_reduce, 2, "MEAN SUM REDUCE_MAX ARG_MAX ARG_MIN"),
    (_resize, 2, "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"),
    (_slice, 3, "SLICE"),
    (_strided_slice, 4, "STRIDED_SLICE"),
    (_lstm, 1, "UNIDIRECTIONAL_SEQUENCE_LSTM"),
    (_has_values, 2, "BATCH_MATMUL"),
    (_has_values, 1, "SignalRfft"),
)
