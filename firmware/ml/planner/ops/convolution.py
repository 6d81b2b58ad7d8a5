"""The layers with weights: the convolutions, and FULLY_CONNECTED as one of them."""

from ml._platform import const
from ml.planner.checks import quantized, require, shaped, typed
from ml.planner.kinds.engine import Window
from ml.planner.kinds.int8 import CONV, DEPTHWISE, MULTIPLIERS, TRANSPOSE_CONV
from ml.planner.lowering import Lowering
from ml.planner.ops.windows import images, moved, slide, take_padding, window_of
from ml.planner.steps import Buffer, Kind, Step
from ml.tflite import INT8, INT32, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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
_TRANSPOSED_OPTIONS = const(49)  # BuiltinOptions.TransposeConvOptions
_TRANSPOSED_ACTIVATION = const(3)  # TransposeConvOptions.fused_activation_function

_NARROWEST_ROW = const(12)  # the kernels are slow on a single row of fewer pixels
_STREAMED_BYTES = const(16384)  # the weights of a larger layer are streamed in parts
_FACTOR_BYTES = const(5)  # a multiplier and a shift

# Bytes of scratch space for each weight of a channel, as the kernels' layers.h asks.
_TILE_SCRATCH = const(9)
_TAP_SCRATCH = const(24)


class Layer:
    """A layer's tensors, and how it goes over its input. `shape` is its output's, as images."""

    groups = 1
    weight_zero_point = 0
    source: Buffer
    window: Window

    def __init__(
        self, x: TensorInfo, weights: TensorInfo, bias: "TensorInfo | None", y: TensorInfo
    ) -> None:
        quantized(x, y)
        self.x, self.weights, self.bias, self.y = x, weights, bias, y
        self.shape: Sequence[int] = y.shape


def conv_2d(lowering: Lowering) -> None:
    x, weights, _, y = tensors = lowering.operands(2, 1, _CONV_OPTIONS)
    layer = Layer(*tensors)
    window = _window(lowering, layer, _CONV_DILATION_Y, _CONV_DILATION_X)
    shaped(weights, y.shape[3:] + weights.shape[1:])
    layer.groups, rest = divmod(x.shape[3], weights.shape[3])
    require(not rest, "its weights do not suit its input's channels")
    _convolve(lowering, CONV, layer, window, _CONV_ACTIVATION)


def depthwise_conv_2d(lowering: Lowering) -> None:
    x, weights, _, y = tensors = lowering.operands(2, 1, _DEPTHWISE_OPTIONS)
    layer = Layer(*tensors)
    window = _window(lowering, layer, _DEPTHWISE_DILATION_Y, _DEPTHWISE_DILATION_X)
    shaped(weights, (1,) + weights.shape[1:3] + y.shape[3:])
    layer.groups = x.shape[3]
    _convolve(lowering, DEPTHWISE, layer, window, _DEPTHWISE_ACTIVATION)


def fully_connected(lowering: Lowering) -> None:
    """A 1x1 convolution of one row of pixels, which are the batch."""
    x, weights, _, y = tensors = lowering.operands(2, 1, _DENSE_OPTIONS)
    layer = Layer(*tensors)
    require(not lowering.option(_WEIGHTS_FORMAT, "b"), "shuffled weights are not supported")
    require(len(weights.shape) == 2 and weights.size, "its weights need two dimensions")
    channels, depth = weights.shape
    batch = x.size // depth
    agree = x.size == batch * depth and y.size == batch * channels and y.shape[-1:] == (channels,)
    require(agree, "its weights do not suit its input and output")
    layer.weight_zero_point = weights.zero_point if weights.scale_count == 1 else 0
    require(-128 <= layer.weight_zero_point <= 127, "a zero point is out of range")
    layer.window = Window(1, batch, depth, batch, 1, 1, 1, 1, 1, 1, pad_top=0, pad_left=0)
    layer.source, layer.shape = lowering.read(x), (1, 1, batch, channels)
    _weighted(lowering, CONV, layer, _DENSE_ACTIVATION)


def transpose_conv(lowering: Lowering) -> None:
    _, weights, x, bias, y = lowering.operands(3, 1, _TRANSPOSED_OPTIONS)
    layer = Layer(x, weights, bias, y)
    images(x, weights, y)
    shaped(weights, y.shape[3:] + weights.shape[1:3] + x.shape[3:])
    # Its window is that of the convolution which would lead from the output to the input.
    backwards = window_of(lowering, y, x, weights.shape[1:3])
    layer.source, layer.window = lowering.read(x), moved(backwards, x.shape[1:], y.shape[2], 0, 0)
    _weighted(lowering, TRANSPOSE_CONV, layer, _TRANSPOSED_ACTIVATION)


def _window(lowering: Lowering, layer: Layer, down_field: int, across_field: int) -> Window:
    images(layer.x, layer.weights, layer.y)
    dilation = lowering.option(down_field, "i", 1), lowering.option(across_field, "i", 1)
    return window_of(lowering, layer.x, layer.y, layer.weights.shape[1:3], dilation)


def _convolve(lowering: Lowering, kind: Kind, layer: Layer, window: Window, field: int) -> None:
    require(layer.shape[3] % layer.groups == 0, "its output's channels do not suit its input's")
    layer.source, layer.window = take_padding(lowering, layer.x, window)
    _weighted(lowering, kind, layer, field)


def _weighted(lowering: Lowering, kind: Kind, layer: Layer, activation_field: int) -> None:
    x, weights, bias, y = layer.x, layer.weights, layer.bias, layer.y
    _, _, width, channels = layer.shape
    limits = lowering.activation(y, activation_field)
    _constant(weights, INT8)
    require(weights.scale_count in (1, channels), "its weights need one scale, or one per channel")
    if bias:
        _constant(bias, INT32)
        require(bias.size == channels, "its bias does not suit its output's channels")
    depth = weights.size // channels
    part = channels
    if lowering.stream and kind is CONV and layer.groups == 1:
        # Each part takes memory to plan, so a large file has larger ones.
        part = (max(_STREAMED_BYTES, lowering.graph.source.size // 64) // depth) & -4 or 1

    out = lowering.write(y)
    for first in range(0, channels, part):
        count = min(part, channels - first)
        factor_count, skipped = (count, first) if weights.scale_count > 1 else (1, 0)
        table = lowering.table(_FACTOR_BYTES * factor_count, weights.scales_at + 4 * skipped)
        table.file_bytes = 4 * factor_count
        scales = {"in_scale": x.scale_bits, "out_scale": y.scale_bits}
        lowering.setup.append(Step(MULTIPLIERS, 1, table=table, count=factor_count, **scales))
        slide(
            lowering,
            kind,
            (out, first),
            layer.source,
            layer.shape,
            pixel_work=count * depth,
            may_chain=kind is not TRANSPOSE_CONV and width >= _NARROWEST_ROW,
            window=layer.window,
            weights=lowering.constant(weights.data_at + first * depth, count * depth, "b"),
            factors=table,
            bias=bias and lowering.constant(bias.data_at + 4 * first, 4 * count, "i"),
            scratch=_scratch_bytes(kind, layer, depth),
            out_channels=count,
            out_step=channels,
            groups=layer.groups,
            factor_count=factor_count,
            in_zero_point=x.zero_point,
            out_zero_point=y.zero_point,
            weight_zero_point=layer.weight_zero_point,
            limits=limits,
        )


def _scratch_bytes(kind: Kind, layer: Layer, depth: int) -> int:
    if kind is not CONV:
        return _TAP_SCRATCH * depth if kind is DEPTHWISE else 0
    window, padded_depth = layer.window, (depth + 7) & -8
    if layer.shape[1] * layer.shape[2] > 1:
        return _TILE_SCRATCH * padded_depth
    is_gathered = window.height * window.width > 1 or window.pad_top or window.pad_left
    return padded_depth if is_gathered else 0


def _constant(tensor: TensorInfo, kind: int) -> None:
    typed(kind, tensor)
    require(tensor.data_at and not tensor.sparse, "its weights and bias must be dense constants")
