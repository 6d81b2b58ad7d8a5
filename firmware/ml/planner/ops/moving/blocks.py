"""The operators that move blocks of pixels to the channels or the batch, and MIRROR_PAD."""

from ml._platform import const
from ml.planner.checks import alike, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.ops.layout import Padded, zero_of
from ml.planner.ops.moving.views import Axes
from ml.planner.ops.windows import images
from ml.planner.walk import copy, full_view
from ml.tensor import count
from ml.tflite import TensorInfo
from ml.tflite.shapes import padded

_TO_DEPTH_OPTIONS = const(19)  # BuiltinOptions.SpaceToDepthOptions
_TO_SPACE_OPTIONS = const(94)  # BuiltinOptions.DepthToSpaceOptions
_TO_DEPTH_BLOCK = const(0)  # SpaceToDepthOptions.block_size
_TO_SPACE_BLOCK = const(0)  # DepthToSpaceOptions.block_size
_MIRROR_OPTIONS = const(77)  # BuiltinOptions.MirrorPadOptions
_MODE = const(0)  # MirrorPadOptions.mode
_REFLECT = const(0)  # MirrorPadMode.REFLECT

_UNEVEN = "its blocks do not divide its input"
_MIDDLE_SWAPPED = 0, 1, 3, 2, 4, 5


def depth_to_space(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_TO_SPACE_OPTIONS)
    images(x)
    batch, height, width, channels = x.shape
    side = lowering.option(_TO_SPACE_BLOCK)
    require(side > 0 and not channels % (side * side), _UNEVEN)
    channels //= side * side
    shaped(y, (batch, height * side, width * side, channels))
    Axes(lowering, x, (batch, height, width, side, side, channels)).give(y, _MIDDLE_SWAPPED)


def space_to_depth(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_TO_DEPTH_OPTIONS)
    images(x)
    batch, height, width, channels = x.shape
    side = lowering.option(_TO_DEPTH_BLOCK)
    require(side > 0 and not (height % side or width % side), _UNEVEN)
    height, width = height // side, width // side
    shaped(y, (batch, height, width, channels * side * side))
    Axes(lowering, x, (batch, height, side, width, side, channels)).give(y, _MIDDLE_SWAPPED)


def space_to_batch_nd(lowering: Lowering) -> None:
    x, block, pads, y = _batch_operands(lowering)
    shape, rank = padded(x.shape, pads), len(block)
    if any(pads):
        source, unpadded, x = lowering.read(x), x.shape, TensorInfo(tuple(shape), x.type)
        Padded(lowering.index, source, unpadded, pads, zero_of(y)).make(lowering, x)
    lengths = shape[:1]
    cut = shape[:1]  # each side becomes two axes: of the blocks, and within one
    for length, side in zip(shape[1:], block):
        require(not length % side, _UNEVEN)
        cut += [length // side, side]
        lengths.append(length // side)
    rest = shape[1 + rank :]
    lengths[0] *= count(block)
    shaped(y, lengths + rest)
    within, blocks = list(range(2, 2 * rank + 1, 2)), list(range(1, 2 * rank, 2))
    Axes(lowering, x, cut + [count(rest)]).give(y, within + [0] + blocks + [2 * rank + 1])


def batch_to_space_nd(lowering: Lowering) -> None:
    x, block, crops, y = _batch_operands(lowering)
    rank = len(block)
    batch, uneven = divmod(x.shape[0], count(block))
    require(not uneven, _UNEVEN)
    sides, rest = x.shape[1 : 1 + rank], x.shape[1 + rank :]
    shape = (batch,) + tuple([length * side for length, side in zip(sides, block)]) + rest
    shaped(y, [n - crops[2 * axis] - crops[2 * axis + 1] for axis, n in enumerate(shape)])
    order = [rank]
    for axis in range(rank):
        order += [rank + 1 + axis, axis]
    whole = TensorInfo(shape, x.type) if any(crops) else y
    Axes(lowering, x, block + (batch,) + sides + (count(rest),)).give(whole, order + [-1])
    if any(crops):
        source, _, strides = full_view(lowering.read(whole), shape)
        offset = sum([crops[2 * axis] * stride for axis, stride in enumerate(strides)])
        copy(lowering, y.shape, full_view(lowering.write(y), y.shape), (source, offset, strides))


def mirror_pad(lowering: Lowering) -> None:
    """Along each axis lie up to three parts. Each combination of them is a copy."""
    x, paddings, y = lowering.operands(2, options=_MIRROR_OPTIONS)
    alike(x, y)
    pads = lowering.integers(paddings)
    shaped(y, padded(x.shape, pads))
    edge = 1 if lowering.option(_MODE, "b") == _REFLECT else 0  # elements that are not repeated
    source, _, dense = full_view(lowering.read(x), x.shape)
    out, _, strides = full_view(lowering.write(y), y.shape)
    boxes: list[tuple[list[int], list[int], int, int]] = [([], [], 0, 0)]
    for axis, length in enumerate(x.shape):
        before, after = pads[2 * axis], pads[2 * axis + 1]
        require(max(before, after) + edge <= length, "its paddings are wider than its input")
        # Each part's length, its direction, and where it starts in the input and the output.
        parts = (
            (before, -1, before - 1 + edge, 0),
            (length, 1, 0, before),
            (after, -1, length - 1 - edge, before + length),
        )
        step, out_step = dense[axis], strides[axis]
        boxes = [
            (shape + [size], steps + [way * step], at + start * step, to + place * out_step)
            for shape, steps, at, to in boxes
            for size, way, start, place in parts
            if size
        ]
    for shape, steps, at, to in boxes:
        copy(lowering, shape, (out, to, strides), (source, at, steps))


def _batch_operands(
    lowering: Lowering,
) -> "tuple[TensorInfo, tuple[int, ...], tuple[int, ...], TensorInfo]":
    """The input, the block's sides, the margins along every axis, and the output."""
    x, sides, margins, y = lowering.operands(3)
    alike(x, y)
    block, pads = lowering.integers(sides), lowering.integers(margins)
    later = len(x.shape) - 1 - len(block)
    fits = block and later >= 0 and len(pads) == 2 * len(block)
    require(fits and min(block) > 0 and min(pads) >= 0, "its blocks or margins are malformed")
    return x, block, (0, 0) + pads + (0, 0) * later, y
