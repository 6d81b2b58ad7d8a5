"""CONV_2D, DEPTHWISE_CONV_2D and the pools: operators that move a window over an image."""

from ml._platform import const
from ml.planner.lowering import Lowering, quantized, require, shaped, typed
from ml.planner.steps import AVERAGE_POOL, CONV, DEPTHWISE, MAX_POOL, MULTIPLIERS, Buffer, Step
from ml.tflite import INT8, INT32, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_SPAN = const(32768)
_NARROWEST_ROW = const(12)  # the kernels are slow on a single row of fewer pixels
_STREAMED_BYTES = const(16384)  # the weights of a larger layer are streamed in parts


def convolution(lowering: Lowering) -> None:
    depthwise = lowering.operator.code == 4
    x, weights, bias, y = lowering.operands(2, 1, 1 + depthwise)
    quantized(x, y)
    images(x, weights, y)
    # The two tables of options are alike, but for the depthwise multiplier in field 3.
    dilation = lowering.option(5 + depthwise, "i", 1), lowering.option(4 + depthwise, "i", 1)
    window = window_of(lowering, x, y, weights.shape[1:3], dilation)
    channels, depth = y.shape[3], weights.shape[3]
    groups = x.shape[3] // (1 if depthwise else depth)
    if depthwise:
        shaped(weights, (1,) + weights.shape[1:3] + (channels,))
    else:
        shaped(weights, (channels,) + weights.shape[1:])
        require(groups * depth == x.shape[3], "its weights do not suit its input's channels")
    require(channels % groups == 0, "its output's channels do not suit its input's")

    # A PAD of the image's sides with zeros is only more of the padding that the kernel implies.
    pads = lowering.zero_pads(x)
    if pads and not any(pads[:2] + pads[6:]) and max(pads) < _MAX_SPAN:
        padded = lowering.deferred[x]
        source = padded.source
        window[:2] = padded.shape[1:3]
        window[10] += pads[2]
        window[11] += pads[4]
    else:
        source = lowering.read(x)
    lowering.activation(y, 3 + depthwise)
    kind = DEPTHWISE if depthwise else CONV
    weighted(lowering, kind, [x, weights, bias, y], source, window, y.shape, groups)


def weighted(
    lowering: Lowering,
    kind: int,
    tensors: list,
    source: Buffer,
    window: list,
    shape: tuple,
    groups: int = 1,
    weight_zero_point: int = 0,
) -> None:
    """The steps of any layer with weights. `shape` is the output's, as a batch of images."""
    x, weights, bias, y = tensors
    channels = shape[3]
    _constant(weights, INT8)
    require(weights.scale_count in (1, channels), "its weights need one scale, or one per channel")
    if bias:
        _constant(bias, INT32)
        require(bias.size == channels, "its bias does not suit its output's channels")
    depth = weights.size // channels
    scratch = 24 * depth if kind == DEPTHWISE else 0  # as kernels/layers.h asks
    if kind == CONV:
        copied = window[4] * window[5] > 1 or window[10] + window[11] > 0
        scratch = ((depth + 7) & -8) * (9 if shape[1] * shape[2] > 1 else copied)
    part = channels
    if lowering.stream and kind == CONV and groups == 1:
        # Each part takes memory to plan, so a large file has larger ones.
        part = (max(_STREAMED_BYTES, lowering.graph.source.size // 64) // depth) & -4 or 1

    out = lowering.write(y)
    for first in range(0, channels, part):
        count = min(part, channels - first)
        factors, skipped = (count, first) if weights.scale_count > 1 else (1, 0)
        table = lowering.table(5 * factors, weights.scales_at + 4 * skipped)
        table.file_bytes = 4 * factors
        scales = factors, x.scale_bits, y.scale_bits
        lowering.setup.append(Step(MULTIPLIERS, [(table, 0, 0)], scales))
        constants = [lowering.constant(weights.data_at + first * depth, count * depth), table]
        if bias:
            constants.append(lowering.constant(bias.data_at + 4 * first, 4 * count))
        zero_points = x.zero_point, y.zero_point, weight_zero_point
        parameters = (count, channels, groups) + zero_points + (factors,)
        for step in slide(lowering, kind, out, first, source, window, shape, count * depth):
            step.operands += [(buffer, 0, 0) for buffer in constants]
            step.parameters += parameters
            step.limits, step.scratch_bytes = lowering.limits[y], scratch


def pool(lowering: Lowering) -> None:
    x, y = lowering.operands(1, 0, 5)
    quantized(x, y)
    images(x, y)
    size = lowering.option(4), lowering.option(3)
    window = window_of(lowering, x, y, size, (1, 1))
    channels = x.shape[3]
    shaped(y, y.shape[:3] + (channels,))
    area = min(size[0], x.shape[1]) * min(size[1], x.shape[2])
    require(area < 1 << 23, "its window is too large")
    kind = AVERAGE_POOL if lowering.operator.code == 1 else MAX_POOL
    source, limits = lowering.read(x), lowering.activation(y, 5)
    for step in slide(
        lowering, kind, lowering.write(y), 0, source, window, y.shape, area * channels
    ):
        step.limits = limits
        if kind == AVERAGE_POOL:
            step.scratch_bytes = 4 * channels


def images(*tensors: TensorInfo) -> None:
    for tensor in tensors:
        require(len(tensor.shape) == 4 and tensor.size, "it needs tensors of four dimensions")


def window_of(
    lowering: Lowering, x: TensorInfo, y: TensorInfo, size: tuple, dilation: tuple
) -> list:
    """The fields of C's Window. Every such operator's options begin with padding and strides."""
    padding, stride = lowering.option(0, "b"), (lowering.option(2), lowering.option(1))
    require(padding in (0, 1), "its padding is neither SAME nor VALID")
    require(min(size + stride + dilation) > 0, "its sizes, strides and dilations must be above 0")
    lengths, pads, reach = [], [], x.shape[3]
    for axis in (0, 1):
        length, span = x.shape[1 + axis], (size[axis] - 1) * dilation[axis] + 1
        reach *= length + span
        too_large = max(span, stride[axis], dilation[axis]) > _MAX_SPAN or reach >> 30
        require(not too_large, "its window is too large")
        lengths.append((length - (span if padding else 1)) // stride[axis] + 1)
        pads.append(max((lengths[axis] - 1) * stride[axis] + span - length, 0) // 2)
    shaped(y, [x.shape[0]] + lengths + [y.shape[3]])
    return list(x.shape[1:] + y.shape[2:3] + size + stride + dilation) + pads


def slide(
    lowering: Lowering,
    kind: int,
    out: Buffer,
    channel: int,
    source: Buffer,
    window: list,
    shape: tuple,
    work_per_pixel: int,
) -> "Any":
    """Yields a step for each image of the batch, which writes from `channel` on."""
    batch, rows, width, channels = shape
    pitch, in_pitch = width * channels, window[1] * window[2]
    for image in range(batch):
        operands = [
            (out, image * rows * pitch + channel, pitch),
            (source, image * window[0] * in_pitch, in_pitch),
        ]
        step = Step(kind, operands, tuple(window), rows)
        if batch == 1 and rows > 1 and (width >= _NARROWEST_ROW or kind >= MAX_POOL):
            step.row_wise = True
            step.window = window[6], window[10], (window[4] - 1) * window[8] + 1
        yield lowering.emit(step, rows * width * work_per_pixel)


def _constant(tensor: TensorInfo, kind: int) -> None:
    typed(kind, tensor)
    require(tensor.data_at and not tensor.sparse, "its weights and bias must be dense constants")
