"""The steps that the executor runs itself. They move elements of any type."""

from collections.abc import Iterator
from typing import Annotated

from host_sim.program.common import Access, Axes, Operand, Role, RowOperand, Step, Use, walked
from host_sim.program.structs import Int16, Int32, Uint32

TABLE_BYTES = 256

Input = Annotated[RowOperand, Use(Role.READ)]
Output = Annotated[RowOperand, Use(Role.WRITE)]
WholeOutput = Annotated[Operand, Use(Role.WRITE)]


class Fetch(Step):
    """Copies a part of the model's file. If that is not in memory, Python is asked to read it."""

    y: WholeOutput
    at: Int32
    size: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(self.size)


class Ramp(Step):
    """Makes the table in which each byte stands for itself."""

    y: WholeOutput

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.first(TABLE_BYTES)


class Fill(Step):
    """Sets every element to the low bytes of `value`."""

    effort = 4

    y: Output
    value: Uint32
    itemsize: Int16
    rank: Int16
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        return walked(self.axes, row, self.itemsize, y=self.y)


class Copy(Step):
    """Its strides make it a slice, a transpose or a broadcast."""

    effort = 4

    y: Output
    a: Input
    itemsize: Int16
    rank: Int16
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        return walked(self.axes, row, self.itemsize, y=self.y, a=self.a)


class LookUp(Step):
    """Replaces each byte by its entry in a table."""

    effort = 3
    in_place = True

    y: Annotated[RowOperand, Use(Role.WRITE, "bB")]
    a: Annotated[RowOperand, Use(Role.READ, "bB")]
    table: Annotated[Operand, Use(Role.READ)]
    rank: Int32
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield from walked(self.axes, row, 1, y=self.y, a=self.a)
        yield self.table.first(TABLE_BYTES)


KINDS = (Fetch, Ramp, Fill, Copy, LookUp)
