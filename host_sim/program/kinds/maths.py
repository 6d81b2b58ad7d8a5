"""The less usual steps that compute with floats. Their inputs may lie at any address.

An `operation` is an operator's number in the schema.
"""

from collections.abc import Iterator
from math import prod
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
    walked,
)
from host_sim.program.kinds import general
from host_sim.program.kinds.engine import TABLE_BYTES, WholeOutput
from host_sim.program.structs import WORD, Float32, Int16, Int32, Struct

Input = Annotated[RowOperand, Use(Role.READ, "f")]
Output = Annotated[RowOperand, Use(Role.WRITE, "f", WORD)]


class Unary(Step):
    """A function of each element. Only GELU has a form that `approximates`."""

    effort = 100
    in_place = True

    y: Output
    a: Input
    operation: Int16
    approximates: Int16
    rank: Int32
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        return walked(self.axes, row, WORD, y=self.y, a=self.a)


class Tabulate(Step):
    """Makes the table of such a function for int8 from another, while the model loads."""

    y: WholeOutput
    x: general.WholeInput
    operation: Int16
    approximates: Int16
    in_zero_point: Int16
    out_zero_point: Int16
    in_scale: Float32
    out_scale: Float32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(TABLE_BYTES)
        yield self.x.first(TABLE_BYTES)


class Binary(general.Pairwise):
    """A function of two elements. The limits are as in the blob `float32`."""

    effort = 60

    operation: Int32
    limits: Limits
    rank: Int32
    axes: Axes

    def itemsizes(self) -> tuple[int, int]:
        return WORD, WORD


class Total(Step):
    """SUM or REDUCE_PROD of the middle axis of (rows, count, inner)."""

    effort = 8

    y: Output
    x: Input
    count: Int32
    inner: Int32
    operation: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.inner)
        yield self.x.row(row, WORD * self.count * self.inner)


class RunningSum(Step):
    """CUMSUM along the middle axis of (rows, count, inner)."""

    effort = 8

    y: Output
    x: Input
    count: Int32
    inner: Int32
    is_exclusive: Int16
    is_reversed: Int16

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.count * self.inner)
        yield self.x.row(row, WORD * self.count * self.inner)


class Normalize(general.Rowwise):
    """L2_NORMALIZATION."""

    itemsize = WORD


class LogSoftmax(general.Rowwise):
    """LOG_SOFTMAX."""

    effort = 100
    itemsize = WORD


class MatrixProduct(general.Product):
    """BATCH_MATMUL."""

    effort = 10
    itemsize = WORD

    rank: Int32
    axes: Axes


class LocalResponse(general.Rowwise):
    """LOCAL_RESPONSE_NORMALIZATION: x * (bias + alpha * the squares within `radius`)^-beta."""

    effort = 200
    itemsize = WORD

    radius: Int32
    bias: Float32
    alpha: Float32
    beta: Float32


class Slide(Struct):
    """How a window moves along one axis."""

    in_length: Int32
    out_length: Int32
    size: Int32
    stride: Int32
    dilation: Int32
    padding: Int32


class Conv3d(Step):
    """CONV_3D. A row is one position of the output, with all its channels."""

    effort = 10

    y: Output
    x: general.WholeInput
    weights: general.WholeInput
    bias: Annotated[Operand, Use(Role.READ, "f", is_optional=True)]
    deep: Slide
    down: Slide
    across: Slide
    in_channels: Int32
    out_channels: Int32
    limits: Limits

    def reach(self, row: int) -> Iterator[Access]:
        slides = self.deep, self.down, self.across
        batch = (self.rows - 1) // prod(slide.out_length for slide in slides) + 1
        pixels = batch * prod(slide.in_length for slide in slides)
        taps = prod(slide.size for slide in slides)
        yield self.y.row(row, WORD * self.out_channels)
        yield self.x.first(WORD * pixels * self.in_channels)
        yield self.weights.first(WORD * taps * self.in_channels * self.out_channels)
        yield self.bias.first(WORD * self.out_channels)


KINDS = (
    Unary,
    Tabulate,
    Binary,
    Total,
    RunningSum,
    Normalize,
    LogSoftmax,
    MatrixProduct,
    LocalResponse,
    Conv3d,
)
