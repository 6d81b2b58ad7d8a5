"""Buffers and steps, and their packed form, which kernels/steps.h describes to C."""

import struct

from ml._platform import const
from ml.engine import ARENA

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_ARENA_BYTES = const(64 * 1024 * 1024)

# The kinds of step.
CONV = const(0)
DEPTHWISE = const(1)
TRANSPOSE_CONV = const(2)
MULTIPLIERS = const(3)
ADD_ROWS = const(4)
MAX_POOL = const(5)
AVERAGE_POOL = const(6)
MEAN = const(7)
SOFTMAX = const(8)
RESIZE_NEAREST = const(9)
RESIZE_BILINEAR = const(10)
QUANTIZE = const(11)
DEQUANTIZE = const(12)
RESCALE = const(13)
LOGISTIC = const(14)
TANH = const(15)
HARD_SWISH = const(16)
FILL = const(17)
COPY = const(18)
LOOKUP = const(19)
ADD = const(20)
MUL = const(21)
MAXIMUM = const(22)
MINIMUM = const(23)
PRELU = const(24)


class Buffer:
    """Bytes that steps share. One with `file_at` starts as a copy of that part of the file."""

    offset = file_at = 0
    file_bytes = 1  # how much of a table is that copy
    first = last = -1  # the steps, and later the stages, between which it is in use

    def __init__(self, nbytes: int, memory: int = ARENA) -> None:
        self.nbytes = nbytes
        self.memory = memory

    def place(self, offset: int = 0) -> int:
        return (self.offset + offset) * 4 + self.memory


class Step:
    """One call of a kernel. `operands` are (buffer, offset, pitch), with the output first.

    Row y of an operand lies y * pitch bytes on. One of pitch 0 is needed whole for every row.
    """

    operator = 0
    limits: "Any" = (-128, 127)
    scratch_bytes = 0
    in_place = 0  # how many of the inputs are read just as the output is written
    row_wise = False  # whether it may take turns with other steps, a row at a time
    window = (1, 0, 1)  # over the first input's rows: the stride, the padding on top, the span
    timing = (0, 0)  # in a chain, row y is made at tick y * period + delay

    def __init__(self, kind: int, operands: list, parameters: tuple, rows: int = 1) -> None:
        self.kind = kind
        self.operands = operands
        self.parameters = parameters
        self.rows = rows

    @property
    def nbytes(self) -> int:
        return 24 + 12 * len(self.operands) + 4 * len(self.parameters)

    def pack_into(self, into: bytearray, at: int, chain: int = 1, scratch: int = 0) -> int:
        """Returns where the next step goes."""
        nbytes = self.nbytes
        values = [self.kind, chain, len(self.operands), nbytes // 4]
        values.extend(self.limits)
        values.append(self.operator)
        values.extend(self.timing + (self.rows, scratch))
        for buffer, offset, pitch in self.operands:
            values.extend((buffer.place(offset), buffer.nbytes // pitch if pitch else 1, pitch))
        values.extend(self.parameters)
        struct.pack_into("<4B2h2H%di" % (nbytes // 4 - 3), into, at, *values)
        return at + nbytes
