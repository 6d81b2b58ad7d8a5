"""The steps that compute on int8 tensors, with the arithmetic of TFLite Micro."""

from collections.abc import Iterator
from typing import Annotated

from host_sim.program.common import (
    Access,
    Axes,
    Factor,
    Limits,
    Operand,
    Role,
    RowOperand,
    Scratch,
    Step,
    Use,
    Window,
    walked,
)
from host_sim.program.kinds.engine import TABLE_BYTES
from host_sim.program.structs import WORD, Int16, Int32, Struct, Uint32

Input = Annotated[RowOperand, Use(Role.READ, "bB")]
Output = Annotated[RowOperand, Use(Role.WRITE, "bB")]
WholeInput = Annotated[Operand, Use(Role.READ, "bB")]
WholeOutput = Annotated[Operand, Use(Role.WRITE, "bB")]

_FACTOR_BYTES = WORD + 1  # a multiplier and a shift
_STACKED_TAPS = 81  # as in layers.h


class Layer(Step):
    """A layer with weights. `out_step` is more than `out_channels` if it makes only some of them.

    A convolution with a `slice` holds only that many values of a window at once.

    The table of `factors` has `factor_count` multipliers, one or one per channel, then the shifts.
    """

    y: Output
    x: Input
    weights: WholeInput
    factors: Annotated[Operand, Use(Role.READ, alignment=WORD)]
    bias: Annotated[Operand, Use(Role.READ, "i", is_optional=True)]
    scratch: Scratch
    window: Window
    out_channels: Int32
    out_step: Int32
    groups: Int32
    factor_count: Int32
    in_zero_point: Int16
    out_zero_point: Int16
    weight_zero_point: Int16
    slice: Int16
    limits: Limits

    @property
    def depth(self) -> int:
        """The weights of one output channel."""
        return self.window.height * self.window.width * self.window.in_channels // self.groups

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.out_channels, [(self.window.out_width, self.out_step)])
        yield self.weights.first(self.out_channels * self.depth)
        yield self.factors.first(_FACTOR_BYTES * self.factor_count)
        yield self.bias.first(WORD * self.out_channels)


class Conv(Layer):
    """CONV_2D and FULLY_CONNECTED. `layers.h` explains the scratch space."""

    def reach(self, row: int) -> Iterator[Access]:
        window = self.window
        yield from super().reach(row)
        yield from window.over(self.x, row)
        padded_depth = -(-self.depth // 8) * 8
        if self.slice:
            yield self.scratch.first(9 * self.slice + 16 * self.out_channels)
        elif self.rows * window.out_width > 1:
            yield self.scratch.first(9 * padded_depth)
        elif window.height * window.width > 1 or window.pad_top or window.pad_left:
            yield self.scratch.first(padded_depth)


class Depthwise(Layer):
    """DEPTHWISE_CONV_2D, which has a group for each input channel."""

    effort = 3

    def reach(self, row: int) -> Iterator[Access]:
        yield from super().reach(row)
        yield from self.window.over(self.x, row)
        if self.depth > _STACKED_TAPS:
            yield self.scratch.first(24 * self.depth)


class TransposeConv(Layer):
    """TRANSPOSE_CONV. Its window is that of the convolution from its output to its input."""

    effort = 6

    def reach(self, row: int) -> Iterator[Access]:
        yield from super().reach(row)
        yield from self.window.under(self.x, row)


class Multipliers(Step):
    """Turns a table of the weights' scales into a layer's factors, where it lies."""

    table: Annotated[Operand, Use(Role.WRITE, alignment=WORD)]
    count: Int32
    in_scale: Uint32
    out_scale: Uint32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.table.first(_FACTOR_BYTES * self.count)


class Sum(Struct):
    """Each input, less its zero point, is shifted left by 20 and rescaled. So is their sum."""

    a_zero_point: Int32
    a_factor: Factor
    b_zero_point: Int32
    b_factor: Factor
    out_zero_point: Int32
    out_factor: Factor
    subtracts: Int32


class AddRows(Step):
    """ADD or SUB of two tensors of one shape. Channels that `b` lacks count as zero."""

    effort = 10
    in_place = True

    y: Output
    a: Input
    b: Input
    width: Int32
    channels: Int32
    b_channels: Int32
    sum: Sum
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.width * self.channels)
        yield self.a.row(row, self.width * self.channels)
        yield self.b.row(row, self.width * self.b_channels)


class Pool(Step):
    """A pool. Only an average needs scratch space."""

    effort = 8

    y: Output
    x: Input
    scratch: Scratch
    window: Window
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.window.out_width * self.window.in_channels)
        yield from self.window.over(self.x, row)


class MaxPool(Pool):
    """MAX_POOL_2D."""


class AveragePool(Pool):
    """AVERAGE_POOL_2D."""

    def reach(self, row: int) -> Iterator[Access]:
        yield from super().reach(row)
        yield self.scratch.first(WORD * self.window.in_channels)


class Mean(Step):
    """MEAN over the middle axis of (rows, count, inner). The factor includes the division."""

    effort = 5

    y: Output
    x: Input
    scratch: Scratch
    count: Int32
    inner: Int32
    in_zero_point: Int16
    out_zero_point: Int16
    factor: Factor

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.inner)
        yield self.x.row(row, self.count * self.inner)
        yield self.scratch.first(WORD * self.inner)


class Softmax(Step):
    """SOFTMAX of each row. An input further than `radius` below the largest counts for nothing."""

    effort = 60

    y: Output
    x: Input
    scratch: Scratch
    depth: Int32
    radius: Int32
    factor: Factor

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.depth)
        yield self.x.row(row, self.depth)
        yield self.scratch.first(WORD * TABLE_BYTES)


class Side(Struct):
    """Output i lies at input (i + centres / 2) * step / 2^bits."""

    in_length: Int32
    step: Int32
    bits: Int32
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
        yield self.y.row(row, self.out_width * self.channels)
        every_row = [(self.down.in_length, self.x.pitch)]
        yield self.x.row(0, self.across.in_length * self.channels, every_row)


class ResizeNearest(Resize):
    """RESIZE_NEAREST_NEIGHBOR."""

    effort = 8


class ResizeBilinear(Resize):
    """RESIZE_BILINEAR."""

    effort = 20


class Quantize(Step):
    """QUANTIZE from float32. `scale` is the bits of a float between 2^-100 and 2^100."""

    effort = 25

    y: Output
    x: Annotated[RowOperand, Use(Role.READ, "f", WORD)]
    count: Int32
    scale: Uint32
    zero_point: Int32
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.count)
        yield self.x.row(row, WORD * self.count)


class Dequantize(Step):
    """DEQUANTIZE to float32. The limits are its input's, and so tell whether that is signed."""

    effort = 25

    y: Annotated[RowOperand, Use(Role.WRITE, "f", WORD)]
    x: Input
    count: Int32
    scale: Uint32
    zero_point: Int32
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.count)
        yield self.x.row(row, self.count)


class Curve(Step):
    """Makes a table of 256 entries from another, while the model loads."""

    y: WholeOutput
    x: WholeInput
    in_zero_point: Int16
    out_zero_point: Int16

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(TABLE_BYTES)
        yield self.x.first(TABLE_BYTES)


class Rescale(Curve):
    """QUANTIZE between integers, and the RELUs: one factor on each side of zero."""

    is_unsigned: Int32
    positive: Factor
    negative: Factor
    limits: Limits


class Sigmoid(Curve):
    """The factor leads to a number with 4 bits before the point. From `radius` on, it is flat."""

    factor: Factor
    radius: Int32


class Logistic(Sigmoid):
    """LOGISTIC."""


class Tanh(Sigmoid):
    """TANH."""


class HardSwish(Curve):
    """HARD_SWISH. The multipliers have 16 bits, and `to_gate` takes -3..3 to -1..1."""

    to_output: Factor
    to_gate: Factor


class Binary(Step):
    """Works element by element. Its strides let it broadcast."""

    effort = 20
    in_place = True

    y: Output
    a: Input
    b: Input

    def reach(self, row: int) -> Iterator[Access]:
        return walked(vars(self)["axes"], row, 1, y=self.y, a=self.a, b=self.b)


class Add(Binary):
    """ADD or SUB."""

    effort = 50

    sum: Sum
    limits: Limits
    rank: Int32
    axes: Axes


class Gain(Struct):
    """A factor for numbers of up to 17 bits, with the output's zero point folded into `nudge`."""

    left: Int32
    multiplier: Int32
    nudge: Int32
    right: Int32


class Mul(Binary):
    """MUL."""

    a_zero_point: Int16
    b_zero_point: Int16
    product: Gain
    limits: Limits
    rank: Int32
    axes: Axes


class Prelu(Binary):
    """PRELU. `positive` is for an `a` that is not multiplied by `b`."""

    a_zero_point: Int16
    b_zero_point: Int16
    product: Gain
    positive: Gain
    rank: Int32
    axes: Axes


class Extreme(Binary):
    """Compares the bytes, whatever their scales."""

    effort = 12

    rank: Int32
    axes: Axes


class Maximum(Extreme):
    """MAXIMUM."""


class Minimum(Extreme):
    """MINIMUM."""


# A board keeps a blob in its heap, so a model should load little that it does not use.
BLOBS = {
    "int8": (Conv, Multipliers),
    "int8_usual": (Depthwise, AddRows, MaxPool, AveragePool, Mean, Softmax, Quantize, Dequantize),
    "int8_rare": (
        *(TransposeConv, ResizeNearest, ResizeBilinear),
        *(Rescale, Logistic, Tanh, HardSwish),
        *(Add, Mul, Prelu, Maximum, Minimum),
    ),
}
