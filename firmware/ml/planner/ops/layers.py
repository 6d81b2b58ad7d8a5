"""The geometry of the layers with weights, whatever their type. A dense one is a convolution."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.kinds.engine import Window
from ml.planner.lowering import Lowering
from ml.planner.ops.windows import images, moved, take_padding, window_of
from ml.planner.steps import Buffer, Kind
from ml.tflite import FLOAT32, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_CONV_OPTIONS = const(1)  # BuiltinOptions.Conv2DOptions
_CONV_ACTIVATION = const(3)  # Conv2DOptions.fused_activation_function
_CONV_DILATION_X = const(4)  # Conv2DOptions.dilation_w_factor
_CONV_DILATION_Y = const(5)  # Conv2DOptions.dilation_h_factor
_DEPTHWISE_OPTIONS = const(2)  # BuiltinOptions.DepthwiseConv2DOptions
_DEPTHWISE_ACTIVATION = const(4)  # DepthwiseConv2DOptions.fused_activation_function
_DEPTHWISE_DILATION_X = const(5)  # DepthwiseConv2DOptions.dilation_w_factor
_DEPTHWISE_DILATION_Y = const(6)  # DepthwiseConv2DOptions.dilation_h_factor
_DENSE_OPTIONS = const(8)  # BuiltinOptions.FullyConnectedOptions
_DENSE_ACTIVATION = const(0)  # FullyConnectedOptions.fused_activation_function
_WEIGHTS_FORMAT = const(1)  # FullyConnectedOptions.weights_format
_KEEPS_DIMENSIONS = const(2)  # FullyConnectedOptions.keep_num_dims
_TRANSPOSED_OPTIONS = const(49)  # BuiltinOptions.TransposeConvOptions
_TRANSPOSED_ACTIVATION = const(3)  # TransposeConvOptions.fused_activation_function

_STREAMED_BYTES = const(16384)  # the weights of a larger layer are streamed in parts
# The executor cannot pause within a row, so a dense layer with more products than this is cut up.
_MOST_PRODUCTS = const(192 * 1024)
_MOST_FLOAT_PRODUCTS = const(12 * 1024)  # for a CPU with no FPU
# What it costs, in int8 products, to place a window, to finish an output, and to gather a value.
_STARTING = const(128)
_FINISHING = const(16)
_GATHERING = const(4)
_MOST_PARTS = const(64)
_TILE_PIXELS = const(4)  # that the kernels make at once
_FLOAT_ROW_PIXELS = const(32)  # the float kernel rearranges its weights for each call


class Layer:
    """A layer's tensors, and how it goes over its input. `shape` is its output's, as images."""

    groups = 1
    is_divisible = False  # whether a step can make only some of its channels
    is_dense = False
    source: Buffer
    window: Window

    def __init__(self, tensors: "Sequence[TensorInfo]", activation_field: int) -> None:
        self.x, self.weights, self.bias, self.y = tensors
        self.activation_field = activation_field
        self.shape: Sequence[int] = self.y.shape
        self.most_products = _MOST_FLOAT_PRODUCTS if self.x.type == FLOAT32 else _MOST_PRODUCTS

    def work(self, kind: Kind, channels: int) -> int:
        """That of so many channels of one pixel. A lone pixel shares no load of a weight."""
        products = self.weights.size // self.shape[3] * (2 if self._is_lone() else 1)
        around = channels * _FINISHING + products * _GATHERING
        around += 0 if self.is_dense else _STARTING
        return channels * products + around // kind.effort

    def parts(self, lowering: Lowering, weight_bytes: int) -> "Iterator[tuple[int, int]]":
        """The first channel that each step makes, and how many. `weight_bytes`: all there are."""
        part = channels = self.shape[3]
        require(not self.bias or self.bias.size == channels, "its bias does not suit its channels")
        if lowering.stream and self.is_divisible:
            # Each part takes memory to plan, so a large file has larger ones.
            room = max(_STREAMED_BYTES, lowering.graph.source.size // _MOST_PARTS)
            part = (room // (weight_bytes // channels)) & -4 or 1
        # The int8 kernel would gather its pixels again for each part.
        if self.is_divisible and (self._is_lone() or (self.is_dense and self.x.type == FLOAT32)):
            short = self.most_products // (self.shape[2] * self.weights.size // channels)
            part = min(part, max(short, channels // _MOST_PARTS) & -4 or 4)
        for first in range(0, channels, part):
            yield first, min(part, channels - first)

    def _is_lone(self) -> bool:
        return self.shape[1] * self.shape[2] == 1


def conv_2d(lowering: Lowering) -> Layer:
    x, weights, _, _ = tensors = lowering.operands(2, 1, _CONV_OPTIONS)
    layer = Layer(tensors, _CONV_ACTIVATION)
    window = _window(lowering, layer, 0, _CONV_DILATION_Y, _CONV_DILATION_X)
    layer.groups, rest = divmod(x.shape[3], weights.shape[3])
    require(not rest, "its weights do not suit its input's channels")
    layer.is_divisible = layer.groups == 1
    return _padded(lowering, layer, window)


def depthwise_conv_2d(lowering: Lowering) -> Layer:
    x, weights, _, _ = tensors = lowering.operands(2, 1, _DEPTHWISE_OPTIONS)
    layer = Layer(tensors, _DEPTHWISE_ACTIVATION)
    window = _window(lowering, layer, 3, _DEPTHWISE_DILATION_Y, _DEPTHWISE_DILATION_X)
    require(weights.shape[0] == 1, "its weights need a first dimension of 1")
    layer.groups = x.shape[3]
    return _padded(lowering, layer, window)


def fully_connected(lowering: Lowering) -> Layer:
    """A 1x1 convolution of pixels, which are the batch."""
    x, weights, _, y = tensors = lowering.operands(2, 1, _DENSE_OPTIONS)
    layer = Layer(tensors, _DENSE_ACTIVATION)
    require(not lowering.option(_WEIGHTS_FORMAT, "b"), "shuffled weights are not supported")
    require(len(weights.shape) == 2 and weights.size, "its weights need two dimensions")
    channels, depth = weights.shape
    batch = x.size // depth
    if y.is_open:
        keeps = lowering.option(_KEEPS_DIMENSIONS, "B")
        shaped(y, (x.shape[:-1] if keeps else (batch,)) + (channels,))
    agree = x.size == batch * depth and y.size == batch * channels and y.shape[-1:] == (channels,)
    require(agree, "its weights do not suit its input and output")
    width = _row_width(layer, batch)
    rows = batch // width
    layer.window = Window(rows, width, depth, width, 1, 1, 1, 1, 1, 1, pad_top=0, pad_left=0)
    layer.source, layer.shape = lowering.read(x), (1, rows, width, channels)
    layer.is_divisible = layer.is_dense = True
    return layer


def transpose_conv(lowering: Lowering) -> Layer:
    lengths, weights, x, bias, y = lowering.operands(3, 1, _TRANSPOSED_OPTIONS)
    if y.is_open and lowering.knows(lengths):
        shaped(y, lowering.integers(lengths))
    layer = Layer((x, weights, bias, y), _TRANSPOSED_ACTIVATION)
    images(x, weights, y)
    require(weights.shape[0] == y.shape[3], "its weights do not suit its output's channels")
    # Its window is that of the convolution which would lead from the output to the input.
    fixed = TensorInfo(x.shape, x.type)
    backwards = window_of(lowering, y, fixed, weights.shape[1:3], weights.shape[3])
    layer.source, layer.window = lowering.read(x), moved(backwards, x.shape[1:], y.shape[2], 0, 0)
    return layer


def _row_width(layer: Layer, batch: int) -> int:
    """How much of a dense layer's batch makes a row."""
    if batch * layer.weights.size > layer.most_products:
        least = _FLOAT_ROW_PIXELS if layer.x.type == FLOAT32 else _TILE_PIXELS
        for width in range(least, min(batch, 4 * least), _TILE_PIXELS):
            if batch % width == 0:
                return width
    return batch


def _window(
    lowering: Lowering, layer: Layer, channel_axis: int, down_field: int, across_field: int
) -> Window:
    images(layer.x, layer.weights)
    shape = layer.weights.shape
    dilation = lowering.option(down_field, "i", 1), lowering.option(across_field, "i", 1)
    window = window_of(lowering, layer.x, layer.y, shape[1:3], shape[channel_axis], dilation)
    images(layer.y)
    layer.shape = layer.y.shape
    return window


def _padded(lowering: Lowering, layer: Layer, window: Window) -> Layer:
    require(layer.shape[3] % layer.groups == 0, "its output's channels do not suit its input's")
    layer.source, layer.window = take_padding(lowering, layer.x, window)
    return layer
