"""The less usual steps that compute with floats. Their inputs may lie at any address.

An `operation` is an operator's number in the schema.
"""

from collections.abc import Iterator
from typing import Annotated

from host_sim.program.common import Access, Axes, Limits, Role, RowOperand, Step, Use, walked
from host_sim.program.kinds import general
from host_sim.program.kinds.engine import TABLE_BYTES, WholeOutput
from host_sim.program.structs import WORD, Float32, Int16, Int32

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

    effort = 50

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


KINDS = (Unary, Tabulate, Binary, Total, RunningSum, Normalize, LogSoftmax, MatrixProduct)
