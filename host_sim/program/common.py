"""What all kinds of step share, and the block through which Python drives the executor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Annotated, ClassVar

from host_sim.program.structs import Array, Int16, Int32, Struct, Uint8, Uint16, Uint32


class Memory(IntEnum):
    """Where a buffer lies. SPARE has the tables that only the load needs, and later an input."""

    ARENA = 0
    FILE = 1
    PROGRAM = 2
    SPARE = 3


class Status(IntEnum):
    """Why a blob has returned."""

    DONE = 0
    PAUSED = 1
    WANTS_READ = 2
    UNKNOWN_STEP = 3
    OTHER_FORMAT = 4


class Limit(IntEnum):
    """The sizes of the executor's tables."""

    MAX_AXES = 8
    MAX_CHAIN = 40
    MAX_BLOBS = 8


class Role(Enum):
    """What a step does with an operand. Nothing in scratch space outlives a call."""

    READ = "reads"
    WRITE = "writes"
    UPDATE = "reads and writes"
    SCRATCH = "may overwrite"


@dataclass(frozen=True)
class Use:
    """Marks an operand. `dtypes` are the letters of the elements that it takes; none means any."""

    role: Role
    dtypes: str = ""
    alignment: int = 1
    is_optional: bool = False


@dataclass(frozen=True)
class Access:
    """Runs of `nbytes` in an operand's row, repeated along each of `axes`: (count, stride)."""

    operand: "Operand"
    nbytes: int
    row: int = 0
    axes: tuple[tuple[int, int], ...] = ()


class Operand(Struct):
    """A place is four times an offset, plus the number of its memory. It is -1 for nothing."""

    place: Int32

    def first(self, nbytes: int) -> Access:
        """Its first bytes."""
        return Access(self, nbytes)


class RowOperand(Operand):
    """Row y lies (y % count) * pitch bytes on. With fewer rows than its tensor, it is a ring."""

    count: Int32
    pitch: Int32

    def row(self, row: int, nbytes: int, axes: Sequence[tuple[int, int]] = ()) -> Access:
        """The first bytes of a row, or runs of that length within it."""
        return Access(self, nbytes, row, tuple(axes))


Scratch = Annotated[Operand, Use(Role.SCRATCH, alignment=8, is_optional=True)]


class Step(Struct):
    """The start of every step. Its operands follow, with the output first, and its parameters.

    `blob` counts within the program's own list. The first step of a chain has the chain's length,
    and each makes its row y at tick y * period + delay. Outside a chain the period is 0.
    `operator` is the model's operator that the step stands for. `cost` is the time that a row
    takes, in int8 products.
    """

    blob: Uint8
    kind: Uint8
    chain: Uint8
    words: Uint8
    operator: Uint16
    period: Uint16
    delay: Int32
    rows: Int32
    cost: Int32

    effort: ClassVar[int] = 1  # the cost of a unit of the work that the planner counts
    in_place: ClassVar[bool] = False  # whether the output may lie exactly over an input

    def reach(self, row: int) -> Iterator[Access]:
        """Every access that making a row may lead to. The verifier holds programs to this."""
        raise NotImplementedError(f"{type(self).__name__} does not say what it reads and writes")


class Limits(Struct):
    """The least and the greatest value of an output element."""

    low: Int16
    high: Int16


class Factor(Struct):
    """multiplier * 2^(shift - 31)"""

    multiplier: Int32
    shift: Int32


class Window(Struct):
    """How a convolution or a pool moves over its input."""

    in_height: Int32
    in_width: Int32
    in_channels: Int32
    out_width: Int32
    height: Uint16
    width: Uint16
    stride_y: Uint16
    stride_x: Uint16
    dilation_y: Uint16
    dilation_x: Uint16
    pad_top: Uint16
    pad_left: Uint16

    def over(self, x: RowOperand, row: int, itemsize: int = 1) -> Iterator[Access]:
        """The rows of the input that lie under the window for a row of the output."""
        top = row * self.stride_y - self.pad_top
        for each in range(top, top + self.height * self.dilation_y, self.dilation_y):
            if 0 <= each < self.in_height:
                yield x.row(each, self.in_width * self.in_channels * itemsize)

    def under(self, x: RowOperand, row: int, itemsize: int = 1) -> Iterator[Access]:
        """The same for a transposed convolution: the rows whose windows cover that one."""
        for tap in range(self.height):
            above, rest = divmod(row + self.pad_top - tap, self.stride_y)
            if not rest and 0 <= above < self.in_height:
                yield x.row(above, self.in_width * self.in_channels * itemsize)


class Axis(Struct):
    """One axis of a walk within a row, with the strides in bytes of up to three operands."""

    length: Int32
    y: Int32
    a: Int32
    b: Int32


Axes = Annotated[list[Axis], Array()]  # innermost first, after a field `rank`


def walked(axes: list[Axis], row: int, itemsize: int, **operands: RowOperand) -> Iterator[Access]:
    """The accesses of a walk over operands, which are named `y`, `a` and `b`."""
    for name, operand in operands.items():
        yield operand.row(row, itemsize, [(axis.length, getattr(axis, name)) for axis in axes])


class Address(Struct):
    """An address on any CPU."""

    low: Uint32
    high: Uint32


class Read(Struct):
    """Bytes of the model's file that Python is to put in a place."""

    at: Int32
    place: Int32
    size: Int32


class Block(Struct):
    """The one argument of the executor and of each blob of kernels. It holds all their state.

    `operator` is the one that is running, for a profiler to watch. The steps to run lie from
    `cursor` to `end`. Within the stage at the cursor, `tick` and `position` say how far it has
    come. The executor pauses when it has spent `budget`, or with none, what suits its CPU. If it
    `skims`, it only reads. On its next call after a read, it adds those bytes to `checksum`.

    A blob that is called with a `fingerprint` compares that with its own, and enters itself in
    `kernels` at `slot`. There in `dearness` it says how often the cost of its steps is to be
    doubled, as it must be for floats on a CPU with no FPU.
    """

    operator: Uint32
    budget: Int32
    cursor: Int32
    end: Int32
    tick: Int32
    position: Int32
    checksum: Uint32
    skims: Int32
    read: Read
    fingerprint: Uint32
    slot: Int32
    steps: Address
    memories: Annotated[list[Address], Array(len(Memory))]
    kernels: Annotated[list[Address], Array(Limit.MAX_BLOBS)]
    dearness: Annotated[list[Uint16], Array(Limit.MAX_BLOBS)]
