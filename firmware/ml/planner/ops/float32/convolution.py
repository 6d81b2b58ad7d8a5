"""The layers with weights: the convolutions, and FULLY_CONNECTED as one of them."""

from ml._platform import const
from ml.planner.kinds.float32 import CONV, DEPTHWISE, TANH, TRANSPOSE_CONV
from ml.planner.lowering import Lowering
from ml.planner.ops import layers
from ml.planner.ops.float32.operands import Weights, aligned, floats, part_of, stored, unary_step
from ml.planner.ops.layers import Layer
from ml.planner.ops.windows import slide
from ml.planner.steps import Buffer, Kind
from ml.tflite import INT8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_TANH = const(4)  # ActivationFunctionType.TANH


def conv_2d(lowering: Lowering) -> None:
    _weighted(lowering, CONV, layers.conv_2d(lowering))


def depthwise_conv_2d(lowering: Lowering) -> None:
    _weighted(lowering, DEPTHWISE, layers.depthwise_conv_2d(lowering))


def fully_connected(lowering: Lowering) -> None:
    layer = layers.fully_connected(lowering)
    # Of all the layers, TFLite has a fused TANH only for a dense one with int8 weights.
    if layer.weights.type == INT8 and lowering.option(layer.activation_field, "b") == _TANH:
        sums = _weighted(lowering, CONV, layer, (-128, 127))
        unary_step(lowering, TANH, sums, layer.y)
    else:
        _weighted(lowering, CONV, layer)


def transpose_conv(lowering: Lowering) -> None:
    _weighted(lowering, TRANSPOSE_CONV, layers.transpose_conv(lowering))


def _weighted(
    lowering: Lowering, kind: Kind, layer: Layer, limits: "Sequence[int] | None" = None
) -> Buffer:
    """The limits are those of the fused activation, unless they are given."""
    floats(layer.x, layer.y)
    limits = limits or lowering.activation(layer.y, layer.activation_field)
    channels, depth = layer.shape[3], layer.weights.size // layer.shape[3]
    weights = Weights(lowering, layer.weights)
    bias = layer.bias and stored(lowering, layer.bias)
    source, out = aligned(lowering, layer.source), lowering.write(layer.y)
    slowness = 1 if weights.nbytes == 4 * layer.weights.size else 2  # they must be widened
    for first, count in layer.parts(lowering, weights.nbytes):
        slide(
            lowering,
            kind,
            (out, first),
            source,
            layer.shape,
            pixel_work=layer.work(kind, count) * slowness,
            may_chain=kind is not TRANSPOSE_CONV and not layer.is_dense,
            window=layer.window,
            bias=bias and part_of(lowering, bias, first, count),
            bias_itemsize=bias.itemsize if bias else 0,
            out_channels=count,
            out_step=channels,
            groups=layer.groups,
            limits=limits,
            **weights.fields(first * depth, count * depth),
        )
    return out
