"""The steps that compute on float32 tensors. They add in the reference's order, and never fuse.

Their `limits` are whole numbers, of which -128 and 127 stand for the ends of the finite floats.
"""

from collections.abc import Iterator
from typing import Annotated

from host_sim.program.common import (
    Access,
    Axes,
    Limits,
    Operand,
    Role,
    RowOperand,
    Step,
    Use,
    Window,
    walked,
)
from host_sim.program.structs import WORD, Float32, Int16, Int32, Struct

Input = Annotated[RowOperand, Use(Role.READ, "f", WORD)]
Output = Annotated[RowOperand, Use(Role.WRITE, "f", WORD)]

# These may lie at any address. "H" is float16.
Stored = Annotated[RowOperand, Use(Role.READ, "fH")]
Weights = Annotated[Operand, Use(Role.READ, "fHb")]
Scales = Annotated[Operand, Use(Role.READ, "f", is_optional=True)]


class Encoding(Struct):
    """How weights are stored: as float32, float16 or int8, by the bytes of one.

    The int8 at index i stands for (itself - zero_point) * scales[i / run % scale_count].
    """

    itemsize: Int16
    zero_point: Int16
    scale_count: Int32
    run: Int32

    def reach(self, weights: Operand, scales: Operand, count: int) -> Iterator[Access]:
        """The accesses that reading so many weights leads to."""
        yield weights.first(count * self.itemsize)
        yield scales.first(WORD * self.scale_count)


class Widen(Step):
    """DEQUANTIZE of a constant, for a reader that cannot widen it."""

    effort = 8

    y: Annotated[Operand, Use(Role.WRITE, "f", WORD)]
    weights: Weights
    scales: Scales
    encoding: Encoding
    count: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(WORD * self.count)
        yield from self.encoding.reach(self.weights, self.scales, self.count)


class Layer(Step):
    """A layer with weights. `out_step` is more than `out_channels` if it makes only some."""

    effort = 8

    y: Output
    x: Input
    weights: Weights
    scales: Scales
    bias: Annotated[Operand, Use(Role.READ, "fH", is_optional=True)]
    encoding: Encoding
    bias_itemsize: Int32
    window: Window
    out_channels: Int32
    out_step: Int32
    groups: Int32
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        window = self.window
        depth = window.height * window.width * window.in_channels // self.groups
        yield self.y.row(row, WORD * self.out_channels, [(window.out_width, WORD * self.out_step)])
        yield from self.encoding.reach(self.weights, self.scales, self.out_channels * depth)
        yield self.bias.first(self.bias_itemsize * self.out_channels)
        yield from self.inputs(row)

    def inputs(self, row: int) -> Iterator[Access]:
        """The rows of the input that a row of the output is made from."""
        return self.window.over(self.x, row, WORD)


class Conv(Layer):
    """CONV_2D and FULLY_CONNECTED."""


class Depthwise(Layer):
    """DEPTHWISE_CONV_2D, which has a group for each input channel."""


class TransposeConv(Layer):
    """TRANSPOSE_CONV. Its window is that of the convolution from its output to its input."""

    def inputs(self, row: int) -> Iterator[Access]:
        return self.window.under(self.x, row, WORD)


class Pool(Step):
    """A pool."""

    effort = 10

    y: Output
    x: Input
    window: Window
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.window.out_width * self.window.in_channels)
        yield from self.window.over(self.x, row, WORD)


class MaxPool(Pool):
    """MAX_POOL_2D."""


class AveragePool(Pool):
    """AVERAGE_POOL_2D."""


class Reduction(Step):
    """Makes one number of the middle axis of (rows, count, inner)."""

    effort = 8

    y: Output
    x: Input
    count: Int32
    inner: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.inner)
        yield self.x.row(row, WORD * self.count * self.inner)


class Mean(Reduction):
    """MEAN."""


class Softmax(Step):
    """SOFTMAX of each row."""

    effort = 100
    in_place = True

    y: Output
    x: Input
    depth: Int32
    beta: Float32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.depth)
        yield self.x.row(row, WORD * self.depth)


class Side(Struct):
    """Output i lies at input (i + centres / 2) * step."""

    in_length: Int32
    step: Float32
    centres: Int16
    corners: Int16


class Resize(Step):
    """A row of the output may come from any rows of the input."""

    y: Output
    x: Input
    down: Side
    across: Side
    out_width: Int32
    channels: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.out_width * self.channels)
        every_row = [(self.down.in_length, self.x.pitch)]
        yield self.x.row(0, WORD * self.across.in_length * self.channels, every_row)


class ResizeNearest(Resize):
    """RESIZE_NEAREST_NEIGHBOR."""

    effort = 8


class ResizeBilinear(Resize):
    """RESIZE_BILINEAR."""

    effort = 50


class Unary(Step):
    """A function of each element, and perhaps of `alpha`. `UNARY` in C writes its kernel."""

    effort = 10
    in_place = True

    y: Output
    a: Input
    alpha: Float32
    rank: Int32
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        return walked(self.axes, row, WORD, y=self.y, a=self.a)


class Relu(Unary):
    """RELU."""


class Relu6(Unary):
    """RELU6."""


class LeakyRelu(Unary):
    """LEAKY_RELU."""


class HardSwish(Unary):
    """HARD_SWISH."""

    effort = 40


class Logistic(Unary):
    """LOGISTIC."""

    effort = 100


class Tanh(Unary):
    """TANH."""

    effort = 100


class Binary(Step):
    """A function of two elements, with broadcasting. `BINARY` in C writes its kernel.

    An operator with no fused activation has the limits (0, 0), which leave even infinities alone.
    """

    effort = 12
    in_place = True

    y: Output
    a: Stored
    b: Stored
    a_itemsize: Int16
    b_itemsize: Int16
    limits: Limits
    rank: Int32
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield from walked(self.axes, row, WORD, y=self.y)
        yield from walked(self.axes, row, self.a_itemsize, a=self.a)
        yield from walked(self.axes, row, self.b_itemsize, b=self.b)


class Add(Binary):
    """ADD."""


class Sub(Binary):
    """SUB."""


class Mul(Binary):
    """MUL."""


class Prelu(Binary):
    """PRELU."""


class Maximum(Binary):
    """MAXIMUM."""


class Minimum(Binary):
    """MINIMUM."""


KINDS = (
    Widen,
    Conv,
    Depthwise,
    TransposeConv,
    MaxPool,
    AveragePool,
    Mean,
    Softmax,
    ResizeNearest,
    ResizeBilinear,
    Relu,
    Relu6,
    LeakyRelu,
    HardSwish,
    Logistic,
    Tanh,
    Add,
    Sub,
    Mul,
    Prelu,
    Maximum,
    Minimum,
)
