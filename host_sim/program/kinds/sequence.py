"""The steps that make a loop of other steps, and those of an int8 LSTM."""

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
    Step,
    Use,
    walked,
)
from host_sim.program.structs import WORD, Int16, Int32

RECORD_BYTES = 4 * WORD  # the Record of loops.c
GATES = 4
_HALF = 2

Bytes = Annotated[Operand, Use(Role.READ, "b")]


class Loop(Step):
    """The steps from here to its `Repeat` run `turns` times. Its `record` counts them."""

    record: Annotated[Operand, Use(Role.WRITE, "i", WORD)]
    turns: Int32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.record.first(RECORD_BYTES)


class Repeat(Step):
    """Ends a turn, and sends the executor back for the next."""

    record: Annotated[Operand, Use(Role.UPDATE, "i", WORD)]

    def reach(self, row: int) -> Iterator[Access]:
        yield self.record.first(RECORD_BYTES)


class MovingCopy(Step):
    """A copy whose operands move on by some bytes with each of its loop's `turns`."""

    effort = 4

    y: Annotated[RowOperand, Use(Role.WRITE)]
    a: Annotated[RowOperand, Use(Role.READ)]
    record: Annotated[Operand, Use(Role.READ, "i", WORD)]
    turns: Int32
    y_move: Int32
    a_move: Int32
    itemsize: Int16
    rank: Int16
    axes: Axes

    def reach(self, row: int) -> Iterator[Access]:
        yield self.record.first(RECORD_BYTES)
        accesses = walked(self.axes, row, self.itemsize, y=self.y, a=self.a)
        for access, move in zip(accesses, (self.y_move, self.a_move)):
            yield Access(access.operand, access.nbytes, row, (*access.axes, (self.turns, move)))


class Gate(Step):
    """One of an LSTM's gates before its curve, in 4096ths. Each row is one unit."""

    effort = 3

    y: Annotated[RowOperand, Use(Role.WRITE, "h", _HALF)]
    x: Bytes
    x_weights: Bytes
    hidden: Bytes
    hidden_weights: Bytes
    bias: Annotated[Operand, Use(Role.READ, "i")]
    x_factor: Factor
    hidden_factor: Factor
    x_count: Int32
    hidden_count: Int32
    x_zero_point: Int16
    hidden_zero_point: Int16

    def reach(self, row: int) -> Iterator[Access]:
        yield self.y.row(row, _HALF)
        yield self.x.first(self.x_count)
        yield self.x_weights.first(self.rows * self.x_count)
        yield self.hidden.first(self.hidden_count)
        yield self.hidden_weights.first(self.rows * self.hidden_count)
        yield self.bias.first(self.rows * WORD)


class Cell(Step):
    """An LSTM's next state, from its gates: input, forget, cell and output.

    The cell's scale is 2^(cell_shift - 12).
    """

    effort = 100

    hidden: Annotated[Operand, Use(Role.WRITE, "b")]
    cell: Annotated[Operand, Use(Role.UPDATE, "h", _HALF)]
    gates: Annotated[Operand, Use(Role.READ, "h", _HALF)]
    units: Int32
    kept_factor: Factor
    added_factor: Factor
    hidden_factor: Factor
    cell_limits: Limits
    cell_shift: Int16
    hidden_zero_point: Int16

    def reach(self, row: int) -> Iterator[Access]:
        yield self.hidden.first(self.units)
        yield self.cell.first(_HALF * self.units)
        yield self.gates.first(GATES * _HALF * self.units)


KINDS = (Loop, Repeat, MovingCopy, Gate, Cell)
