"""Checks that each operator's operands agree with one another.

TFLite Micro takes shapes and options on trust, so where they disagree it writes outside its
arena or divides by zero. A file that a converter wrote passes. Types are for `support`.
"""

from ml._platform import const
from ml.tensor import count
from ml.tflite import INT8, INT16, INT32, INT64, Graph, Operator, TensorInfo, shapes
from ml.tflite.shapes import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_CONV_OPTIONS = const(1)  # BuiltinOptions.Conv2DOptions
_DEPTHWISE_OPTIONS = const(2)  # BuiltinOptions.DepthwiseConv2DOptions
_POOL_OPTIONS = const(5)  # BuiltinOptions.Pool2DOptions
_TRANSPOSE_CONV_OPTIONS = const(49)  # BuiltinOptions.TransposeConvOptions

# The options of all four begin with these three fields.
_PADDING = const(0)  # Conv2DOptions.padding
_STRIDE_W = const(1)  # Conv2DOptions.stride_w
_STRIDE_H = const(2)  # Conv2DOptions.stride_h
_CONV_DILATION_W = const(4)  # Conv2DOptions.dilation_w_factor
_CONV_DILATION_H = const(5)  # Conv2DOptions.dilation_h_factor
_DEPTHWISE_DILATION_W = const(5)  # DepthwiseConv2DOptions.dilation_w_factor
_DEPTHWISE_DILATION_H = const(6)  # DepthwiseConv2DOptions.dilation_h_factor
_POOL_WIDTH = const(3)  # Pool2DOptions.filter_width
_POOL_HEIGHT = const(4)  # Pool2DOptions.filter_height
_CONCATENATION_AXIS = const(0)  # ConcatenationOptions.axis
_PACK_COUNT = const(0)  # PackOptions.values_count
_PACK_AXIS = const(1)  # PackOptions.axis
_UNPACK_COUNT = const(0)  # UnpackOptions.num
_UNPACK_AXIS = const(1)  # UnpackOptions.axis

# Places among an LSTM's inputs.
_LSTM_OUTPUT_STATE = const(18)
LSTM_CELL_STATE = const(19)

_NOT_POSITIVE = "a stride, window or dilation is not positive"


class OpenShape(ValueError):
    """The file's shapes disagree because they are guesses, which other runtimes work out anew."""


class ResizingLoop(OpenShape):
    """A loop's slices change their size at each turn, so the file's shapes for them are void."""


def check(graph: Graph, may_resize: bool = False) -> None:
    """Raise a ValueError that names the first operator at fault. `may_resize`, as LiteRT can."""
    rules = {name: (inputs, rule) for rule, inputs, names in _RULES for name in names.split()}
    for subgraph in [graph] + list(graph.others):
        if subgraph is not graph and any(_resizes(subgraph, each) for each in subgraph.operators):
            if may_resize:
                continue
            raise ResizingLoop("its WHILE builds a sequence, which the firmware cannot do")
        for index, operator in enumerate(subgraph.operators):
            name = operator.name
            if name not in rules:
                continue
            inputs, rule = rules[name]
            try:
                rule(_Layer(subgraph, operator, name, inputs))
            except ValueError as error:
                if any(subgraph.tensors[each].is_open for each in operator.outputs):
                    cause = "operator %d (%s) has a shape that is known only at run time, and"
                    raise OpenShape((cause + " the firmware cannot work it out") % (index, name))
                raise ValueError("operator %d (%s) is malformed: %s" % (index, name, error))


def _resizes(graph: Graph, operator: Operator) -> bool:
    """Whether it is a SLICE whose sizes are known only at run time."""
    sizes = operator.inputs[2:] if operator.name == "SLICE" else ()
    return any(not graph.tensors[index].data_at for index in sizes)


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


def changes_scale(operator: Operator, tensors: "list[TensorInfo]") -> bool:
    """Whether an input of the output's quantised type has another scale or zero point than it."""
    y = tensors[operator.outputs[0]]
    inputs = [tensors[index] for index in operator.inputs if index >= 0]
    return y.type in (INT8, INT16) and any(
        not shapes.same_scale(x, y) for x in inputs if x.type == y.type
    )


def dilation(name: str, operator: Operator) -> "tuple[int, int]":
    """A convolution's, down and across."""
    option = operator.option
    if name == "CONV_2D":
        return option(_CONV_DILATION_H, "i", 1), option(_CONV_DILATION_W, "i", 1)
    return option(_DEPTHWISE_DILATION_H, "i", 1), option(_DEPTHWISE_DILATION_W, "i", 1)


class _Layer:
    """An operator with its first input `x` and its first output `y`."""

    def __init__(self, graph: Graph, operator: Operator, name: str, count: int) -> None:
        given = operator.inputs
        require(len(given) >= count and min(given[:count]) >= 0, "an input is missing")
        require(operator.outputs, "it has no output")
        self.graph, self.operator, self.name, self.option = graph, operator, name, operator.option
        self.inputs: list[Any] = [graph.tensors[i] if i >= 0 else None for i in given]
        self.outputs = [graph.tensors[i] for i in operator.outputs]
        self.x, self.y = self.inputs[0], self.outputs[0]

    def numbers(self, position: int) -> "tuple[int, ...] | None":
        """An input that holds sizes or axes; None if they are known only at run time."""
        tensor = self.inputs[position]
        require(tensor.type in (INT32, INT64), "input %d must hold integers" % position)
        return self.graph.values(tensor) if tensor.data_at else None

    def gives(self, shape: "Sequence[int]") -> None:
        """The output must have this shape, but for axes of length 1."""
        if [n for n in shape if n != 1] != [n for n in self.y.shape if n != 1]:
            raise ValueError("its output is %s, not %s" % (self.y.shape, tuple(shape)))

    def keeps_type(self) -> None:
        require(all(y.type == self.x.type for y in self.outputs), "it changes the type")

    def has_scales(self, *tensors: TensorInfo) -> None:
        for tensor in tensors:
            require(tensor.type not in (INT8, INT16) or tensor.scale_bits, "a scale is zero")

    def has_options(self, kind: int) -> None:
        require(self.operator.options_type == kind, "its options are missing")

    def weighs(self, x: TensorInfo, channels: int, bias_at: int) -> None:
        """The weights are input 1; they and the bias must suit this many output channels."""
        weights = self.inputs[1]
        bias = self.inputs[bias_at] if bias_at < len(self.inputs) else None
        require(not bias or bias.size == channels, "its bias has the wrong length")
        require(not bias or bias.nbytes >= 2 * channels, "its bias has the wrong type")
        require(weights.scale_count in (0, 1, channels), "its weights have the wrong scales")
        require(x.type == self.y.type or self.y.type == INT16, "it changes the type")
        if x.type in (INT8, INT16):
            require(weights.scale_count, "its weights have no scale")
            self.has_scales(x, self.y)

    def strides(self) -> "tuple[int, int]":
        strides = self.option(_STRIDE_H, "i"), self.option(_STRIDE_W, "i")
        require(min(strides) > 0, _NOT_POSITIVE)
        return strides

    def slides(self, spans: "Sequence[int]") -> None:
        """A window of this height and width must take `x` to `y`."""
        require(min(spans) > 0, _NOT_POSITIVE)
        x, y, padding = self.x.shape, self.y.shape, self.option(_PADDING, "b")
        for length, span, stride, places in zip(x[1:3], spans, self.strides(), y[1:3]):
            fits = places == shapes.window_places(length, span, stride, padding)
            require(fits, "its output has the wrong height or width")
        require(x[0] == y[0], "it changes the batch size")


def _images(*tensors: TensorInfo) -> None:
    require(all(len(t.shape) == 4 and t.size for t in tensors), "its tensors must have four axes")


def _convolution(layer: _Layer) -> None:
    x, weights, y = layer.x, layer.inputs[1], layer.y
    depthwise = layer.name != "CONV_2D"
    layer.has_options(_DEPTHWISE_OPTIONS if depthwise else _CONV_OPTIONS)
    _images(x, weights, y)
    spread = dilation(layer.name, layer.operator)
    require(min(spread) > 0, _NOT_POSITIVE)
    layer.slides([(taps - 1) * gap + 1 for taps, gap in zip(weights.shape[1:3], spread)])
    channels = y.shape[3]
    if depthwise:
        fits = weights.shape[3] == channels and not channels % x.shape[3]
    else:
        groups, rest = divmod(x.shape[3], weights.shape[3])
        fits = weights.shape[0] == channels and not rest and not channels % groups
    require(fits, "its weights do not match its channels")
    layer.weighs(x, channels, bias_at=2)


def _transposed_convolution(layer: _Layer) -> None:
    weights, x, y = layer.inputs[1], layer.inputs[2], layer.y
    layer.has_options(_TRANSPOSE_CONV_OPTIONS)
    _images(x, weights, y)
    layer.strides()
    layer.gives(layer.numbers(0) or y.shape)
    fits = (y.shape[0], weights.shape[0], weights.shape[3]) == (x.shape[0], y.shape[3], x.shape[3])
    require(fits, "its weights do not match its channels")
    layer.weighs(x, y.shape[3], bias_at=3)


def _fully_connected(layer: _Layer) -> None:
    x, weights, y = layer.x, layer.inputs[1], layer.y
    require(len(weights.shape) == 2 and weights.size and y.shape, "its weights must have two axes")
    units, depth = weights.shape
    require(y.shape[-1] == units and y.size * depth == x.size * units, "its weights do not fit")
    layer.weighs(x, units, bias_at=2)


def _pool(layer: _Layer) -> None:
    layer.has_options(_POOL_OPTIONS)
    _images(layer.x, layer.y)
    layer.slides((layer.option(_POOL_HEIGHT, "i"), layer.option(_POOL_WIDTH, "i")))
    require(layer.x.shape[3] == layer.y.shape[3], "it changes the channels")
    layer.keeps_type()


def _same_count(layer: _Layer) -> None:
    x, y = layer.x, layer.y
    require(x.size == y.size, "it takes %s and gives %s" % (x.shape, y.shape))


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
    layer.gives(shapes.broadcast(layer.x.shape, layer.inputs[1].shape))
    require(layer.inputs[1].type == layer.x.type, "its inputs differ in type")
    layer.keeps_type()


def _arithmetic(layer: _Layer) -> None:
    _broadcast(layer)
    layer.has_scales(layer.x, layer.inputs[1], layer.y)


def _join(layer: _Layer) -> None:
    parts, y = layer.inputs, layer.y
    require(all(x and x.type == y.type for x in parts), "its inputs differ in type")
    require(sum(x.size for x in parts) == y.size, "its inputs do not add up to its output")
    if layer.name == "CONCATENATION":
        _parts_of(y, parts, layer.option(_CONCATENATION_AXIS, "i"))
    else:
        require(layer.option(_PACK_COUNT, "i") == len(parts), "it has the wrong number of inputs")
        shapes.axis_in(y.shape, layer.option(_PACK_AXIS, "i"))


def _split(layer: _Layer) -> None:
    parts = layer.outputs
    x = layer.inputs[1 if layer.name == "SPLIT" else 0]
    require(all(y.type == x.type for y in parts), "it changes the type")
    require(sum(y.size for y in parts) == x.size, "its outputs do not add up to its input")
    if layer.name == "UNPACK":
        require(
            layer.option(_UNPACK_COUNT, "i") == len(parts), "it has the wrong number of outputs"
        )
        shapes.axis_in(x.shape, layer.option(_UNPACK_AXIS, "i"))
        return
    axis = layer.numbers(0 if layer.name == "SPLIT" else 2)
    if axis:
        _parts_of(x, parts, axis[0])


def _parts_of(whole: TensorInfo, parts: "list[TensorInfo]", axis: int) -> None:
    for part in parts:
        shapes.check_part(part.shape, whole.shape, shapes.axis_in(whole.shape, axis))


def _pad(layer: _Layer) -> None:
    pads = layer.numbers(1)
    layer.keeps_type()
    if pads is not None:
        layer.gives(shapes.padded(layer.x.shape, pads))


def _transpose(layer: _Layer) -> None:
    shape, order = layer.x.shape, layer.numbers(1)
    _copy(layer)
    if order is not None:
        layer.gives([shape[axis] for axis in shapes.permutation(shape, order)])


def _reduce(layer: _Layer) -> None:
    shape, axes = layer.x.shape, layer.numbers(1)
    if axes is not None and shape:
        gone = [shapes.axis_in(shape, axis) for axis in axes]
        layer.gives([length for axis, length in enumerate(shape) if axis not in gone])


def _resize(layer: _Layer) -> None:
    _images(layer.x, layer.y)
    layer.keeps_type()
    shape = layer.x.shape
    layer.gives(shape[:1] + (layer.numbers(1) or layer.y.shape[1:3]) + shape[3:])


def _slice(layer: _Layer) -> None:
    begins, sizes = layer.numbers(1), layer.numbers(2)
    layer.keeps_type()
    if begins is not None and sizes is not None:
        layer.gives([count for _, count, _ in shapes.sliced(layer.x.shape, begins, sizes)])


def _strided_slice(layer: _Layer) -> None:
    begins, ends, strides = layer.numbers(1), layer.numbers(2), layer.numbers(3)
    layer.keeps_type()
    require(layer.y.size <= layer.x.size and 0 not in (strides or ()), "its steps are wrong")
    if begins and ends and strides:
        _, shape = shapes.strided(layer.operator, layer.x.shape, begins, ends, strides)
        layer.gives(shape)


def _to_batch(layer: _Layer) -> None:
    layer.keeps_type()
    sides = layer.numbers(1)
    if sides:
        batch = count(layer.x.shape[:1] + sides)
        require(layer.y.shape[:1] == (batch,), "its output has the wrong batch size")


def _lstm(layer: _Layer) -> None:
    require(len(layer.inputs) > LSTM_CELL_STATE, "it has no state")
    for state in (layer.inputs[_LSTM_OUTPUT_STATE], layer.inputs[LSTM_CELL_STATE]):
        require(state and state.variable and state.shape, "it has no state")
    require(len(layer.x.shape) == 3 == len(layer.y.shape), "its tensors must have three axes")


def _has_values(layer: _Layer) -> None:
    require(layer.y.shape and layer.y.size, "its output is empty")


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
    (_to_batch, 3, "SPACE_TO_BATCH_ND"),
    (_lstm, 1, "UNIDIRECTIONAL_SEQUENCE_LSTM"),
    (_has_values, 2, "BATCH_MATMUL"),
    (_has_values, 1, "SignalRfft"),
)
