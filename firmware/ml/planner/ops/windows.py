"""How convolutions and pools move a window over an image, whatever its elements are."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.kinds.engine import Window
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.tflite import TensorInfo
from ml.tflite.shapes import window_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# The options of every such operator begin alike.
_PADDING = const(0)  # Conv2DOptions.padding
_STRIDE_X = const(1)  # Conv2DOptions.stride_w
_STRIDE_Y = const(2)  # Conv2DOptions.stride_h

_MAX_SPAN = const(32768)


def images(*tensors: TensorInfo) -> None:
    for tensor in tensors:
        require(len(tensor.shape) == 4 and tensor.size, "it needs tensors of four dimensions")


def window_of(
    lowering: Lowering,
    x: TensorInfo,
    y: TensorInfo,
    size: "tuple[int, ...]",
    channels: int,
    dilation: "tuple[int, ...]" = (1, 1),
) -> Window:
    """The window that leads from `x` to `y`, of so many channels. Sizes are (down, across)."""
    padding = lowering.option(_PADDING, "b")
    stride = lowering.option(_STRIDE_Y), lowering.option(_STRIDE_X)
    require(min(size + stride + dilation) > 0, "its sizes, strides and dilations must be above 0")
    lengths, pads, reach = [], [], x.shape[3]
    for axis in (0, 1):
        length, span = x.shape[1 + axis], (size[axis] - 1) * dilation[axis] + 1
        reach *= length + span
        too_large = max(span, stride[axis], dilation[axis]) > _MAX_SPAN or reach >> 30
        require(not too_large, "its window is too large")
        lengths.append(window_places(length, span, stride[axis], padding))
        pads.append(max((lengths[axis] - 1) * stride[axis] + span - length, 0) // 2)
    shaped(y, [x.shape[0]] + lengths + [channels])
    return Window(*(x.shape[1:] + y.shape[2:3] + size + stride + dilation + tuple(pads)))


def moved(window: Window, image: "Sequence[int]", out_width: int, top: int, left: int) -> Window:
    """The same window over an image of (height, width, channels), with more padding."""
    height, width, channels = image
    return Window(
        height,
        width,
        channels,
        out_width,
        window.height,
        window.width,
        window.stride_y,
        window.stride_x,
        window.dilation_y,
        window.dilation_x,
        window.pad_top + top,
        window.pad_left + left,
    )


def take_padding(lowering: Lowering, x: TensorInfo, window: Window) -> "tuple[Buffer, Window]":
    """The buffer to read. A PAD of its sides with zeros is only more of the window's padding."""
    pads = lowering.zero_pads(x)
    if pads and max(pads) < _MAX_SPAN:
        images_before, images_after, top, _, left, _, channels_before, channels_after = pads
        if not (images_before or images_after or channels_before or channels_after):
            padded = lowering.deferred[x]
            return padded.source, moved(window, padded.shape[1:], window.out_width, top, left)
    return lowering.read(x), window


def slide(
    lowering: Lowering,
    kind: Kind,
    out: "tuple[Buffer, int]",
    source: Buffer,
    shape: "Sequence[int]",
    pixel_work: int,
    may_chain: bool,
    window: Window,
    **fields: object,
) -> None:
    """Emit a step for each image of a batch of `shape`. `out` has the first channel to write."""
    batch, rows, width, channels = shape
    target, channel = out
    pitch = width * channels * target.itemsize
    in_pitch = window.in_width * window.in_channels * source.itemsize
    for image in range(batch):
        y = target, image * rows * pitch + channel * target.itemsize, pitch
        x = source, image * window.in_height * in_pitch, in_pitch
        step = Step(kind, rows, y=y, x=x, window=window, **fields)
        if may_chain and batch == 1 and rows > 1:
            step.row_wise = True
            span = (window.height - 1) * window.dilation_y + 1
            step.window = window.stride_y, window.pad_top, span
        lowering.emit(step, rows * width * pixel_work)
