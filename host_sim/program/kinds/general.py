"""The less usual steps that need no float arithmetic: on indices, on order, and on int8.

A `dtype` is the code of a type's letter in `struct`, and a bool is "B". An int64 counts as the
nearest int32. An `operation` is an operator's number in the schema.
"""

import struct
from collections.abc import Iterator
from typing import Annotated, ClassVar

from host_sim.program.common import (
    Access,
    Axes,
    Factor,
    Limits,
    Operand,
    Role,
    RowOperand,
    Step,
    Use,
    walked,
)
from host_sim.program.kinds.engine import TABLE_BYTES, Input, Output, WholeOutput
from host_sim.program.structs import WORD, Int16, Int32

WholeInput = Annotated[Operand, Use(Role.READ)]


def size_of(dtype: int) -> int:
    """The bytes of an element."""
    return struct.calcsize(chr(dtype))


class Pairwise(Step):
    """A function of two elements, with broadcasting."""

    effort = 50
    in_place = True

    y: Output
    a: Input
    b: Input

    def itemsizes(self) -> tuple[int, int]:
        """Those of the output, and of the inputs."""
        return 1, 1

    def reach(self, row: int) -> Iterator[Access]:
        axes, (out_size, size) = vars(self)["axes"], self.itemsizes()
        yield from walked(axes, row, out_size, y=self.y)
        yield from walked(axes, row, size, a=self.a, b=self.b)


class Calculate(Pairwise):
    """Arithmetic on integers, which wraps, and logic on bools. A division by zero gives zero."""

    operation: Int16
    dtype: Int16
    rank: Int32
    axes: Axes

    def itemsizes(self) -> tuple[int, int]:
        return size_of(self.dtype), size_of(self.dtype)


class Compare(Pairwise):
    """Gives bools. Quantised inputs have factors, which apply after a shift left by 8."""

    operation: Int16
    dtype: Int16
    a_zero_point: Int16
    b_zero_point: Int16
    a_factor: Factor
    b_factor: Factor
    rank: Int32
    axes: Axes

    def itemsizes(self) -> tuple[int, int]:
        return 1, size_of(self.dtype)


class CopyWhere(Step):
    """Copies those elements of `a` for which the bool in `b` is true."""

    effort = 10

    y: Annotated[RowOperand, Use(Role.UPDATE)]
    a: Input
    b: Annotated[RowOperand, Use(Role.READ, "B")]
    itemsize: Int16
    rank: Int16
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield from walked(self.axes, row, self.itemsize, y=self.y, a=self.a)
        yield from walked(self.axes, row, 1, b=self.b)


class Cast(Step):
    """CAST. A float is cut toward zero, and kept within an int32; NaN becomes zero."""

    effort = 40

    y: Output
    a: Input
    out_dtype: Int16
    dtype: Int16
    gives_bools: Int16
    rank: Int16
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield from walked(self.axes, row, size_of(self.out_dtype), y=self.y)
        yield from walked(self.axes, row, size_of(self.dtype), a=self.a)


class Count(Step):
    """RANGE of integers."""

    effort = 10

    y: WholeOutput
    dtype: Int32
    count: Int32
    start: Int32
    delta: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(self.count * size_of(self.dtype))


class Gather(Step):
    """Each row takes `count` runs of `run_bytes` from its row of `x`.

    A run is named by an index for each of `axes`, which is clamped to that axis. After every
    `sharing` rows, the next list of indices begins.
    """

    effort = 6

    y: Output
    x: Input
    indices: Annotated[Operand, Use(Role.READ, "iq")]
    dtype: Int32
    count: Int32
    run_bytes: Int32
    sharing: Int32
    rank: Int32
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.count * self.run_bytes)
        yield self.x.row(row, self.run_bytes, [(axis.length, axis.a) for axis in self.axes])
        lists = (self.rows - 1) // self.sharing + 1
        yield self.indices.first(lists * self.count * self.rank * size_of(self.dtype))


class Reduce(Step):
    """Makes one element, or its index, of the middle axis of (rows, count, inner)."""

    effort = 28

    y: Output
    x: Input
    count: Int32
    inner: Int32
    operation: Int32
    out_dtype: Int16
    dtype: Int16

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.inner * size_of(self.out_dtype))
        yield self.x.row(row, self.count * self.inner * size_of(self.dtype))


class TopK(Step):
    """The indices of the `count` largest in each row, largest first, and of equals the first."""

    effort = 10

    y: Annotated[RowOperand, Use(Role.WRITE, "i", WORD)]
    x: Input
    depth: Int32
    count: Int32
    dtype: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, WORD * self.count)
        yield self.x.row(row, self.depth * size_of(self.dtype))


class SquaredDifference(Pairwise):
    """SQUARED_DIFFERENCE of int8. The inputs' factors apply after a shift left by 7."""

    effort = 60

    a_zero_point: Int16
    b_zero_point: Int16
    a_factor: Factor
    b_factor: Factor
    out_zero_point: Int32
    factor: Factor
    rank: Int32
    axes: Axes


class Divide(Pairwise):
    """DIV of int8. A division by zero saturates."""

    effort = 200

    a_zero_point: Int16
    b_zero_point: Int16
    out_zero_point: Int32
    factor: Factor
    limits: Limits
    rank: Int32
    axes: Axes


class InverseRoots(Step):
    """Makes the table for RSQRT of int8 from another. What is not above zero gives the most."""

    y: WholeOutput
    x: WholeInput
    in_zero_point: Int16
    out_zero_point: Int16
    factor: Factor

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(TABLE_BYTES)
        yield self.x.first(TABLE_BYTES)


class Rowwise(Step):
    """Each element of the output depends on all those in its row of the input."""

    effort = 60
    itemsize: ClassVar[int] = 1

    y: Output
    x: Input
    depth: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, self.depth * self.itemsize)
        yield self.x.row(row, self.depth * self.itemsize)


class Normalize(Rowwise):
    """L2_NORMALIZATION of int8."""

    in_zero_point: Int32


class LogSoftmax(Rowwise):
    """LOG_SOFTMAX of int8, with the parameters of a SOFTMAX."""

    effort = 200

    radius: Int32
    factor: Factor


class Product(Step):
    """A row of a matrix product is `width` sums of `depth` products.

    The steps are in bytes: along a sum, and for `b` from one sum to the next. The row's number
    is a position along `axes`, which tells where in `a` and `b` it begins.
    """

    effort = 6
    itemsize: ClassVar[int] = 1

    y: Output
    a: WholeInput
    b: WholeInput
    width: Int32
    depth: Int32
    a_step: Int32
    b_step: Int32
    b_column_step: Int32

    def reach(self, row: int) -> Iterator[Access]:
        axes = vars(self)["axes"]
        along_a = [(axis.length, axis.a) for axis in axes] + [(self.depth, self.a_step)]
        along_b = [(axis.length, axis.b) for axis in axes if axis.b]
        along_b += [(self.depth, self.b_step), (self.width, self.b_column_step)]
        yield self.y.row(row, self.width * self.itemsize)
        yield Access(self.a, self.itemsize, axes=tuple(along_a))
        yield Access(self.b, self.itemsize, axes=tuple(along_b))


class MatrixProduct(Product):
    """BATCH_MATMUL of int8."""

    a_zero_point: Int16
    b_zero_point: Int16
    out_zero_point: Int32
    factor: Factor
    rank: Int32
    axes: Axes


KINDS = (
    Calculate,
    Compare,
    CopyWhere,
    Cast,
    Count,
    Gather,
    Reduce,
    TopK,
    SquaredDifference,
    Divide,
    InverseRoots,
    Normalize,
    LogSoftmax,
    MatrixProduct,
)
