"""The layers with weights: the convolutions, and FULLY_CONNECTED as one of them."""

from ml._platform import const
from ml.planner.checks import quantized, require, typed
from ml.planner.kinds.int8 import CONV, DEPTHWISE, MULTIPLIERS, TRANSPOSE_CONV
from ml.planner.lowering import Lowering
from ml.planner.ops import layers
from ml.planner.ops.layers import Layer
from ml.planner.ops.windows import slide
from ml.planner.steps import Kind, Step
from ml.tflite import INT8, INT32, TensorInfo

_NARROWEST_ROW = const(12)  # the kernels are slow on a single row of fewer pixels
_FACTOR_BYTES = const(5)  # a multiplier and a shift

# Bytes of scratch space for each weight of a channel, as the kernels' layers.h asks.
_TILE_SCRATCH = const(9)
_TAP_SCRATCH = const(24)
_STACKED_TAPS = const(81)  # up to which a depthwise kernel needs none
_SUMS_SCRATCH = const(16)  # for each channel, if windows are taken in slices

# A window is taken in slices if its scratch would raise the model's peak by more than one part in
# _WORTH_SAVING. Each slice costs the time of some 20 more values.
_WORTH_SAVING = const(64)
_SHORTEST_SLICE = const(128)
_LONGEST_SLICE = const(1024)


def conv_2d(lowering: Lowering) -> None:
    _weighted(lowering, CONV, layers.conv_2d(lowering))


def depthwise_conv_2d(lowering: Lowering) -> None:
    _weighted(lowering, DEPTHWISE, layers.depthwise_conv_2d(lowering))


def fully_connected(lowering: Lowering) -> None:
    layer = layers.fully_connected(lowering)
    zero_point = layer.weights.zero_point if layer.weights.scale_count == 1 else 0
    _weighted(lowering, CONV, layer, zero_point)


def transpose_conv(lowering: Lowering) -> None:
    _weighted(lowering, TRANSPOSE_CONV, layers.transpose_conv(lowering))


def _weighted(lowering: Lowering, kind: Kind, layer: Layer, weight_zero_point: int = 0) -> None:
    x, weights, bias, y = layer.x, layer.weights, layer.bias, layer.y
    quantized(x, y)
    _, _, width, channels = layer.shape
    limits = lowering.activation(y, layer.activation_field)
    typed(INT8, weights)
    require(not weights.sparse, "sparse tensors are not supported")
    computed = None if weights.data_at else lowering.read(weights)
    require(weights.scale_count in (1, channels), "its weights need one scale, or one per channel")
    require(-128 <= weight_zero_point <= 127, "a zero point is out of range")
    if bias:
        _constant(bias, INT32)
    depth = weights.size // channels
    lowering.widest = max(lowering.widest, x.size + y.size)
    spare = lowering.widest - x.size - y.size

    out = lowering.write(y)
    for first, count in layer.parts(lowering, weights.nbytes):
        factor_count, skipped = (count, first) if weights.scale_count > 1 else (1, 0)
        table = lowering.table(_FACTOR_BYTES * factor_count, weights.scales_at + 4 * skipped)
        table.file_bytes = 4 * factor_count
        scales = {"in_scale": x.scale_bits, "out_scale": y.scale_bits}
        lowering.setup.append(Step(MULTIPLIERS, 1, table=table, count=factor_count, **scales))
        scratch = _scratch_bytes(kind, layer, depth)
        held = 0 if kind is not CONV or weight_zero_point else _slice(depth)
        in_slices = _TILE_SCRATCH * held + _SUMS_SCRATCH * count
        if held and spare < scratch and in_slices + lowering.widest // _WORTH_SAVING < scratch:
            scratch = in_slices
        else:
            held = 0
        slide(
            lowering,
            kind,
            (out, first),
            layer.source,
            layer.shape,
            pixel_work=layer.work(kind, count),
            may_chain=kind is not TRANSPOSE_CONV and width >= _NARROWEST_ROW,
            window=layer.window,
            weights=(computed, first * depth, 0)
            if computed
            else lowering.constant(weights.data_at + first * depth, count * depth, "b"),
            factors=table,
            bias=bias and lowering.constant(bias.data_at + 4 * first, 4 * count, "i"),
            scratch=scratch,
            out_channels=count,
            out_step=channels,
            groups=layer.groups,
            factor_count=factor_count,
            in_zero_point=x.zero_point,
            out_zero_point=y.zero_point,
            weight_zero_point=weight_zero_point,
            slice=held,
            limits=limits,
        )


def _scratch_bytes(kind: Kind, layer: Layer, depth: int) -> int:
    if kind is not CONV:
        return _TAP_SCRATCH * depth if kind is DEPTHWISE and depth > _STACKED_TAPS else 0
    window, padded_depth = layer.window, (depth + 7) & -8
    if layer.shape[1] * layer.shape[2] > 1:
        return _TILE_SCRATCH * padded_depth
    is_gathered = window.height * window.width > 1 or window.pad_top or window.pad_left
    return padded_depth if is_gathered else 0


def _slice(depth: int) -> int:
    """A quarter of a deep window, in whole eights."""
    return min(max(depth // 4 + 7 & -8, _SHORTEST_SLICE), _LONGEST_SLICE)


def _constant(tensor: TensorInfo, kind: int) -> None:
    typed(kind, tensor)
    require(tensor.data_at and not tensor.sparse, "its weights and bias must be dense constants")
