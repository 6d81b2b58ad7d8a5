"""FULLY_CONNECTED and TRANSPOSE_CONV, as other shapes of a layer with weights."""

from ml.planner.lowering import Lowering, quantized, require, shaped
from ml.planner.ops.windows import images, weighted, window_of
from ml.planner.steps import CONV, TRANSPOSE_CONV


def fully_connected(lowering: Lowering) -> None:
    """A 1x1 convolution of one row of pixels, which are the batch."""
    tensors = x, weights, _, y = lowering.operands(2, 1, 8)
    quantized(x, y)
    require(not lowering.option(1, "b"), "shuffled weights are not supported")
    require(len(weights.shape) == 2 and weights.size, "its weights need two dimensions")
    channels, depth = weights.shape
    batch = x.size // depth
    agree = x.size == batch * depth and y.size == batch * channels and y.shape[-1:] == (channels,)
    require(agree, "its weights do not suit its input and output")
    zero_point = weights.zero_point if weights.scale_count == 1 else 0
    require(-128 <= zero_point <= 127, "a zero point is out of range")
    lowering.activation(y, 0)
    window = [1, batch, depth, batch, 1, 1, 1, 1, 1, 1, 0, 0]
    shape = 1, 1, batch, channels
    weighted(lowering, CONV, tensors, lowering.read(x), window, shape, 1, zero_point)


def transpose_conv(lowering: Lowering) -> None:
    _, weights, x, bias, y = lowering.operands(3, 1, 49)
    quantized(x, y)
    images(x, weights, y)
    shaped(weights, y.shape[3:] + weights.shape[1:3] + x.shape[3:])
    # Its window is that of the convolution which would lead from the output to the input.
    window = window_of(lowering, y, x, weights.shape[1:3], (1, 1))
    window[:4] = x.shape[1:] + y.shape[2:3]
    lowering.activation(y, 3)
    source, first = lowering.read(x), len(lowering.steps)
    weighted(lowering, TRANSPOSE_CONV, [x, weights, bias, y], source, window, y.shape)
    for step in lowering.steps[first:]:
        step.row_wise = False
