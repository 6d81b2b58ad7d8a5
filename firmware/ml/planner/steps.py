"""Buffers and steps, and their packed form. `kinds` describes each kind of step."""

import struct

from ml._platform import const
from ml.engine.format import ARENA, FILE, STEP_LAYOUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Operand = tuple["Buffer", int, int]  # with an offset and a pitch
    Fields = list[list[list[str]]]

MAX_ARENA_BYTES = const(64 * 1024 * 1024)
_MAX_WORDS = const(255)
_MAX_COST = const(1 << 26)
ROW_COST = const(64)  # of starting on one
_NOWHERE = const(-1)
_ROW_OPERAND_WORDS = const(3)
_HEADER_BYTES = struct.calcsize(STEP_LAYOUT)


class Buffer:
    """Elements that steps share. One with `file_at` starts as a copy of that part of the file."""

    offset = file_at = 0
    file_bytes = 1  # how much of a table is that copy
    first = last = -1  # the steps, and later the stages, between which it is in use
    known: "bytearray | None" = None  # its bytes, if they were worked out at load
    # An input and the output made from it may overlap, if the output starts `lead` bytes earlier.
    partner: "Buffer | None" = None
    lead = 0
    is_state = False  # whether it keeps its values from one run to the next

    def __init__(self, nbytes: int, dtype: str = "b", memory: int = ARENA) -> None:
        self.nbytes = nbytes
        self.dtype = dtype
        self.memory = memory

    @property
    def itemsize(self) -> int:
        return struct.calcsize(self.dtype)


_ABSENT = Buffer(0, memory=FILE)


class Kind:
    """A kind of step, as `tools/generate_steps.py` writes it down.

    The three texts list its fields as `name:letters`. For the operands that have rows and for the
    whole ones, the letters are the types that they take. For parameters they are the layout in
    `struct`, and a star repeats that.
    """

    def __init__(
        self,
        blob: "tuple[str, int]",
        number: int,
        effort: int,
        with_rows: str,
        whole: str,
        parameters: str,
    ) -> None:
        self.blob = blob
        self.number = number
        self.effort = effort
        self._texts = with_rows, whole, parameters
        self._fields: Fields | None = None

    def fields(self) -> "Fields":
        """The three lists, as (name, letters). A board splits only the kinds that it uses."""
        if not self._fields:
            self._fields = [[word.split(":") for word in text.split()] for text in self._texts]
        return self._fields


class Step:
    """One call of a kernel. `fields` are those of its kind, all of them, and by name.

    An operand is a buffer, or (buffer, offset, pitch), whose row y lies y * pitch bytes on. One
    of pitch 0 is needed whole for every row. An absent one is None, and `scratch` is a number of
    bytes. `limits` are read only when the step is packed, so a list of them may be narrowed.
    """

    operator = work = scratch_bytes = 0
    in_place = 0  # how many of the inputs are read just as the output is written
    row_wise = False  # whether it may take turns with other steps, a row at a time
    window = (1, 0, 1)  # over the first input's rows: the stride, the padding on top, the span
    timing = (0, 0)  # in a chain, row y is made at tick y * period + delay
    quantization: "tuple[int, int] | None" = None  # if all that it does is make int8 of floats
    _limits: "tuple[int, str, list[int]] | None" = None  # where they lie, their layout, and they

    def __init__(self, kind: Kind, rows: int = 1, **fields: "Any") -> None:
        self.kind = kind
        self.rows = rows
        self.operands: list[Operand] = []
        with_rows, whole, parameters = kind.fields()
        for name, dtypes in with_rows + whole:
            if name == "scratch":
                self.scratch_bytes = fields[name]
            else:
                self.operands.append(_operand(fields[name], name, dtypes))
        if len(fields) > len(with_rows) + len(whole) + len(parameters):
            known = [name for name, _ in with_rows + whole + parameters]
            raise TypeError("this kind of step has no %s" % ", ".join(set(fields) - set(known)))

        layout = "<"
        values: list[int] = []
        for name, letters in parameters:
            value = fields[name]
            if name == "limits":
                self._limits = struct.calcsize(layout), "<" + letters, value
            if letters[-1] == "*":
                letters = letters[:-1] * len(value)
            layout += letters
            _flatten(value, values)
            if len(values) != len(layout) - 1:
                raise TypeError("%s needs %d numbers" % (name, len(letters)))
        self._parameters = _packed(layout, tuple(values))
        places = _ROW_OPERAND_WORDS * len(with_rows) + len(whole)
        self.nbytes = _HEADER_BYTES + 4 * places + len(self._parameters)
        if self.nbytes > 4 * _MAX_WORDS:
            raise ValueError("a step passes the limit of %d words" % _MAX_WORDS)

    def pack(self, slot: int, chain: int = 1, scratch: "Buffer | None" = None) -> bytearray:
        """`slot` is the place of its blob in the program's list."""
        period, delay = self.timing
        cost = min(self.work * self.kind.effort // self.rows + ROW_COST, _MAX_COST)
        head = slot, self.kind.number, chain, self.nbytes // 4, self.operator, period, delay
        data = bytearray(_packed(STEP_LAYOUT, head + (self.rows, cost)))
        words = self._places(scratch or _ABSENT)
        data += struct.pack("<%di" % len(words), *words)
        data += self._parameters
        if self._limits:
            at, layout, limits = self._limits
            struct.pack_into(layout, data, len(data) - len(self._parameters) + at, *limits)
        return data

    def _places(self, scratch: Buffer) -> "list[int]":
        """Operands beyond those of the kind are there only to keep their buffers in use."""
        with_rows, whole, _ = self.kind.fields()
        operands = iter(self.operands)
        words = []
        for _ in with_rows:
            buffer, offset, pitch = next(operands)
            words += [_place(buffer, offset), buffer.nbytes // pitch if pitch else 1, pitch]
        for name, _ in whole:
            buffer, offset, _ = (scratch, 0, 0) if name == "scratch" else next(operands)
            words.append(_place(buffer, offset))
        return words


def _place(buffer: Buffer, offset: int) -> int:
    return _NOWHERE if buffer is _ABSENT else (buffer.offset + offset) * 4 + buffer.memory


def _operand(value: "Buffer | Operand | None", name: str, dtypes: str) -> "Operand":
    operand = value if isinstance(value, tuple) else (value or _ABSENT, 0, 0)
    if value and dtypes and operand[0].dtype not in dtypes:
        raise TypeError("%s must be of '%s', not '%s'" % (name, dtypes, operand[0].dtype))
    return operand


def _flatten(value: "Any", into: "list[int]") -> None:
    if isinstance(value, (tuple, list)):
        for item in value:
            if type(item) is int:
                into.append(item)
            else:
                _flatten(item, into)
    else:
        into.append(int(value))


def _packed(layout: str, values: "tuple[int, ...]") -> bytes:
    """MicroPython cuts a number down to its field without a word, so it is read back."""
    try:
        data = struct.pack(layout, *values)
        if struct.unpack(layout, data) == values:
            return data
    except Exception:  # struct.error, which MicroPython lacks
        pass
    raise ValueError("a size or a scale is beyond what the kernels take")
