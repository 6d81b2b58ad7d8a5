"""Reads the graph of a .tflite file, and checks its structure. It copies no weights.

OpenMV's runtime follows a file's offsets blindly, so no file reaches a runtime before it has
passed here. Whether an operator's operands make sense is for the engine to say.
"""

import struct

from ml._platform import const
from ml.source import Source
from ml.tflite.flatbuffer import LimitError, Table, limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FILE_BYTES = const(64 * 1024 * 1024)
MAX_ITEMS = const(16384)  # tensors, or operators, in all subgraphs together
MAX_RANK = const(8)

FLOAT32 = const(0)
INT32 = const(2)
UINT8 = const(3)
INT64 = const(4)
INT16 = const(7)
INT8 = const(9)

# Per tensor type: the bits of an element (0 if they vary), and its letter in `struct`.
_BITS = b"\x20\x10\x20\x08\x40\0\x08\x10\x40\x08\x40\x80\x40\0\0\x20\x10\x04\x10\x02\x04\x08\x08"
_LETTERS = "f?iBq??h?b?????IH??????"

# Options tables that hold vectors or strings: {type: (bytes per item, field, ...)}.
_OPTION_VECTORS = {3: (4, 1, 2), 17: (4, 0), 30: (4, 0), 111: (1, 0, 1), 115: (4, 0)}


class TensorInfo:
    """What the file says of a tensor. Attributes that end in `_at` are places in the file."""

    data_at = 0  # non-zero for a constant
    variable = False
    sparse = False
    dynamic = False  # an axis other than the batch is known only at run time
    scales_at = scale_count = scale_bits = 0
    zero_point = 0
    quantized_dimension = 0

    def __init__(self, shape: tuple, type: int) -> None:
        self.shape = shape
        self.type = type

    @property
    def size(self) -> int:
        count = 1
        for length in self.shape:
            count *= length
        return count

    @property
    def nbytes(self) -> int:
        return (self.size * _BITS[self.type] + 7) // 8

    @property
    def dtype(self) -> str:
        """The type's letter in `struct`, or "?"."""
        return _LETTERS[self.type]

    @property
    def scale(self) -> float:
        """The first scale, or 0. A board may round it: exact work starts from `scale_bits`."""
        return struct.unpack("<f", struct.pack("<I", self.scale_bits))[0]


class Operator:
    """One node. `code` is its number in the schema; an absent optional input is -1."""

    custom: "str | None" = None
    options: "Table | None" = None
    options_type = 0

    def __init__(self, code: int, inputs: tuple, outputs: tuple) -> None:
        self.code = code
        self.inputs = inputs
        self.outputs = outputs

    @property
    def name(self) -> str:
        from ml.tflite.names import operator_name

        return self.custom or operator_name(self.code)

    def option(self, field: int, letter: str, default: "Any" = 0) -> "Any":
        return self.options.scalar(field, letter, default) if self.options else default


class Graph:
    """A subgraph. `read` gives the main one; `inputs` and `outputs` index its `tensors`."""

    others: "Any" = ()  # the subgraphs that IF, WHILE and CALL_ONCE run
    metadata: "dict[str, tuple[int, int]]"  # name: (place, bytes)
    appended_weights = False  # some lie after the flatbuffer, where TFLite Micro does not look

    def __init__(self, reader: "_Reader", table: Table) -> None:
        self.source = table.source
        self._table = table
        table.vector(4, 1)
        self.tensors = [reader.tensor(each) for each in reader.tables(table, 0, "tensors")]
        self.inputs = reader.indices(table, 1, self.tensors)
        self.outputs = reader.indices(table, 2, self.tensors)
        self.operators = [
            reader.operator(each, self.tensors) for each in reader.tables(table, 3, "operators")
        ]
        self._check_order()

    def tensor_name(self, index: int) -> str:
        return Table(self.source, self._table.vector(0)[0] + 4 * index).text(3)

    def values(self, tensor: TensorInfo) -> tuple:
        """The elements of a small constant, such as a shape or a list of axes."""
        if not tensor.data_at or tensor.sparse or tensor.dtype == "?" or tensor.size > MAX_ITEMS:
            raise ValueError("expected a small constant tensor")
        return self.source.unpack("<%d%s" % (tensor.size, tensor.dtype), tensor.data_at)

    def _check_order(self) -> None:
        """Each tensor is written once, before it is read. That rules out cycles."""
        tensors = self.tensors
        written, read = bytearray(len(tensors)), bytearray(len(tensors))

        def write(indices: tuple) -> None:
            for index in indices:
                if tensors[index].data_at:
                    raise ValueError("tensor %d is a constant, yet is written to" % index)
                if written[index] or read[index]:
                    raise ValueError("tensor %d is written again, or after it is read" % index)
                written[index] = 1

        write(self.inputs)
        for operator in self.operators:
            for index in operator.inputs:
                if index >= 0 and not tensors[index].variable:
                    read[index] = 1
            write(operator.outputs)
        for index in self.outputs:
            if not (written[index] or tensors[index].data_at or tensors[index].variable):
                raise ValueError("nothing writes the output tensor %d" % index)


def read(source: Source) -> Graph:
    """The main graph. A ValueError says what is wrong with the file, or what else it is."""
    if not is_tflite(source):
        from ml.tflite.sniff import describe

        raise ValueError("%s is not a .tflite model: %s" % (source.path, describe(source)))
    try:
        limit(source.size, MAX_FILE_BYTES, "bytes")
        return _Reader(source).model()
    except LimitError as error:
        problem = "is too large: %s" % error
    except ValueError as error:
        problem = "is truncated or damaged: %s; copy or export it again" % error
    finally:
        source.forget()
    raise ValueError("%s %s" % (source.path, problem))


def operator_codes(source: Source) -> list:
    """Those that a model uses, without reading its graph. Damage is for `read` to report."""
    try:
        return [code for code, _ in _Reader(source).operator_codes()]
    except ValueError:
        return []


def is_tflite(source: Source) -> bool:
    return source.size >= 8 and source.read(4, 4) == b"TFL3"


class _Reader:
    def __init__(self, source: Source) -> None:
        self.root = Table(source, 0)
        self.appended_weights = False
        # Tables may share a vector, so a small file could describe endless work. Count it all.
        self.totals: dict[str, int] = {}
        self.buffers_at, self.buffer_count = self.root.vector(4)

    def model(self) -> Graph:
        root = self.root
        if root.scalar(0, "I") != 3:
            raise ValueError("its schema version is %d, not 3" % root.scalar(0, "I"))
        root.vector(3, 1)
        self.codes = self.operator_codes()
        graphs = [Graph(self, table) for table in self.tables(root, 2, "subgraphs")]
        if not graphs or not graphs[0].outputs:
            raise ValueError("it has no graph with an output")
        main = graphs[0]
        main.others = graphs[1:]
        main.metadata = {
            entry.text(0): self.buffer(entry.scalar(1, "I"))
            for entry in self.tables(root, 6, "metadata entries")
        }
        main.appended_weights = self.appended_weights
        return main

    def operator_codes(self) -> list:
        return [
            (max(code.scalar(0, "b"), code.scalar(3, "i")), code.text(1))
            for code in self.tables(self.root, 1, "operator codes")
        ]

    def count(self, count: int, most: int, what: str) -> None:
        total = self.totals[what] = self.totals.get(what, 0) + count
        limit(total, most, what)

    def tables(self, parent: Table, field: int, what: str) -> "Any":
        at, count = parent.vector(field)
        self.count(count, MAX_ITEMS, what)
        for index in range(count):
            yield Table(parent.source, at + 4 * index)

    def indices(self, table: Table, field: int, tensors: list, lowest: int = 0) -> tuple:
        indices = table.ints(field, MAX_ITEMS, "tensors in one list")
        self.count(len(indices), 16 * MAX_ITEMS, "operands")
        for index in indices:
            if not lowest <= index < len(tensors):
                raise ValueError("it refers to tensor %d of %d" % (index, len(tensors)))
        return indices

    def buffer(self, index: int) -> "tuple[int, int]":
        if index >= self.buffer_count:
            raise ValueError("it refers to buffer %d of %d" % (index, self.buffer_count))
        table = Table(self.root.source, self.buffers_at + 4 * index)
        at, nbytes = table.vector(0, 1)
        if not nbytes and table.scalar(1, "Q") > 1:
            at, nbytes = table.scalar(1, "Q"), table.scalar(2, "Q")
            table.source.check(at, nbytes)
            self.appended_weights = True
        return at, nbytes

    def tensor(self, table: Table) -> TensorInfo:
        shape = table.ints(0, MAX_RANK, "dimensions in one tensor")
        tensor = TensorInfo(shape, table.scalar(1, "B"))
        if tensor.type >= len(_BITS):
            raise ValueError("a tensor has the unknown type %d" % tensor.type)
        if shape and (min(shape) < 0 or max(*shape, tensor.size, tensor.nbytes) >> 31):
            raise ValueError("a tensor has the impossible shape %s" % (shape,))
        table.vector(3, 1)
        if table.scalar(5, "B"):
            tensor.variable = True
        if table.table(6):
            tensor.sparse = True
        if -1 in table.ints(7, MAX_RANK, "dimensions in one tensor")[1:]:
            tensor.dynamic = True
        at, nbytes = self.buffer(table.scalar(2, "I"))
        if nbytes:
            if nbytes < tensor.nbytes and not tensor.sparse:
                raise ValueError("a constant of %d bytes has only %d" % (tensor.nbytes, nbytes))
            tensor.data_at = at
        quantization = table.table(4)
        if quantization:
            self.quantization(quantization, tensor)
        return tensor

    def quantization(self, table: Table, tensor: TensorInfo) -> None:
        source = table.source
        scales_at, scales = table.vector(2)
        zero_points_at, zero_points = table.vector(3, 8)
        if not (scales and zero_points):
            return
        self.count(scales, source.size, "scales")
        if zero_points not in (1, scales):
            raise ValueError("a tensor has %d scales and %d zero points" % (scales, zero_points))
        for first in range(0, scales, 64):
            bits = source.unpack("<%dI" % min(64, scales - first), scales_at + 4 * first)
            if max(bits) >> 23 >= 0xFF:
                raise ValueError("a tensor's scale is negative, infinite or NaN")
        tensor.scales_at, tensor.scale_count = scales_at, scales
        tensor.scale_bits = source.unpack("<I", scales_at)[0]
        tensor.zero_point = source.unpack("<q", zero_points_at)[0]
        if not -65536 < tensor.zero_point < 65536:
            raise ValueError("a tensor has the zero point %d" % tensor.zero_point)
        if table.where(6):
            tensor.quantized_dimension = table.scalar(6, "i")

    def operator(self, table: Table, tensors: list) -> Operator:
        index = table.scalar(0, "I")
        if index >= len(self.codes):
            raise ValueError("it refers to operator code %d of %d" % (index, len(self.codes)))
        code, custom = self.codes[index]
        operator = Operator(
            code, self.indices(table, 1, tensors, -1), self.indices(table, 2, tensors)
        )
        if code == 32:
            operator.custom = custom or "CUSTOM"
        table.vector(5, 1)  # custom options and intermediates are only a runtime's to read
        if table.where(8):
            self.indices(table, 8, tensors)
        options = table.table(4)
        if options:
            operator.options = options
            operator.options_type = table.scalar(3, "B")
            vectors = _OPTION_VECTORS.get(operator.options_type, ())
            for field in vectors[1:]:
                options.vector(field, vectors[0])
        return operator
