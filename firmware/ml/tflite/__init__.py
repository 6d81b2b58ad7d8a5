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
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ml.contracts import Shape
    from ml.tflite.refusal import Refusal

MAX_FILE_BYTES = const(64 * 1024 * 1024)
MAX_ITEMS = const(16384)  # tensors, or operators, in all subgraphs together
MAX_RANK = const(8)

FLOAT32 = const(0)  # TensorType.FLOAT32
FLOAT16 = const(1)  # TensorType.FLOAT16
INT32 = const(2)  # TensorType.INT32
UINT8 = const(3)  # TensorType.UINT8
INT64 = const(4)  # TensorType.INT64
BOOL = const(6)  # TensorType.BOOL
INT16 = const(7)  # TensorType.INT16
INT8 = const(9)  # TensorType.INT8
_UINT32 = const(15)  # TensorType.UINT32
_UINT16 = const(16)  # TensorType.UINT16
_CUSTOM = const(32)  # BuiltinOperator.CUSTOM

FIRMWARE_EDGE_TYPES = FLOAT32, INT8, UINT8, INT16, _UINT16
_EDGE_TYPES = FIRMWARE_EDGE_TYPES + (INT32, INT64, BOOL)

_MODEL_VERSION = const(0)  # Model.version
_MODEL_CODES = const(1)  # Model.operator_codes
_MODEL_SUBGRAPHS = const(2)  # Model.subgraphs
_MODEL_DESCRIPTION = const(3)  # Model.description
_MODEL_BUFFERS = const(4)  # Model.buffers
_MODEL_METADATA = const(6)  # Model.metadata
_METADATA_NAME = const(0)  # Metadata.name
_METADATA_BUFFER = const(1)  # Metadata.buffer
_CODE_SMALL = const(0)  # OperatorCode.deprecated_builtin_code
_CODE_CUSTOM = const(1)  # OperatorCode.custom_code
_CODE_LARGE = const(3)  # OperatorCode.builtin_code
_BUFFER_DATA = const(0)  # Buffer.data
_BUFFER_OFFSET = const(1)  # Buffer.offset
_BUFFER_SIZE = const(2)  # Buffer.size
_GRAPH_TENSORS = const(0)  # SubGraph.tensors
_GRAPH_INPUTS = const(1)  # SubGraph.inputs
_GRAPH_OUTPUTS = const(2)  # SubGraph.outputs
_GRAPH_OPERATORS = const(3)  # SubGraph.operators
_GRAPH_NAME = const(4)  # SubGraph.name
_TENSOR_SHAPE = const(0)  # Tensor.shape
_TENSOR_TYPE = const(1)  # Tensor.type
_TENSOR_BUFFER = const(2)  # Tensor.buffer
_TENSOR_NAME = const(3)  # Tensor.name
_TENSOR_QUANTIZATION = const(4)  # Tensor.quantization
_TENSOR_IS_VARIABLE = const(5)  # Tensor.is_variable
_TENSOR_SPARSITY = const(6)  # Tensor.sparsity
_TENSOR_SIGNATURE = const(7)  # Tensor.shape_signature
_SCALES = const(2)  # QuantizationParameters.scale
_ZERO_POINTS = const(3)  # QuantizationParameters.zero_point
_QUANTIZED_DIMENSION = const(6)  # QuantizationParameters.quantized_dimension
_OPERATOR_CODE = const(0)  # Operator.opcode_index
_OPERATOR_INPUTS = const(1)  # Operator.inputs
_OPERATOR_OUTPUTS = const(2)  # Operator.outputs
_OPERATOR_OPTIONS_TYPE = const(3)  # Operator.builtin_options_type
_OPERATOR_OPTIONS = const(4)  # Operator.builtin_options
_OPERATOR_CUSTOM_OPTIONS = const(5)  # Operator.custom_options
_OPERATOR_INTERMEDIATES = const(8)  # Operator.intermediates

# The options that hold vectors or strings.
_CONCAT_EMBEDDINGS = const(3)  # BuiltinOptions.ConcatEmbeddingsOptions
_COLUMNS = const(1)  # ConcatEmbeddingsOptions.num_columns_per_channel
_DIMENSIONS = const(2)  # ConcatEmbeddingsOptions.embedding_dim_per_channel
_RESHAPE = const(17)  # BuiltinOptions.ReshapeOptions
_NEW_SHAPE = const(0)  # ReshapeOptions.new_shape
_SQUEEZE = const(30)  # BuiltinOptions.SqueezeOptions
_SQUEEZED = const(0)  # SqueezeOptions.squeeze_dims
_VAR_HANDLE = const(111)  # BuiltinOptions.VarHandleOptions
_CONTAINER = const(0)  # VarHandleOptions.container
_SHARED_NAME = const(1)  # VarHandleOptions.shared_name
_BUCKETIZE = const(115)  # BuiltinOptions.BucketizeOptions
_BOUNDARIES = const(0)  # BucketizeOptions.boundaries

# For each of those: the bytes of an item, and the fields.
_OPTION_VECTORS = {
    _CONCAT_EMBEDDINGS: (4, (_COLUMNS, _DIMENSIONS)),
    _RESHAPE: (4, (_NEW_SHAPE,)),
    _SQUEEZE: (4, (_SQUEEZED,)),
    _VAR_HANDLE: (1, (_CONTAINER, _SHARED_NAME)),
    _BUCKETIZE: (4, (_BOUNDARIES,)),
}

# The bits of an element of each type, in the order of `names`; 0 where they vary.
_BITS = (32, 16, 32, 8, 64, 0, 8, 16, 64, 8, 64, 128, 64, 0, 0, 32, 16, 4, 16, 2, 4, 8, 8)
_LETTERS = {
    FLOAT32: "f",
    INT8: "b",
    UINT8: "B",
    BOOL: "B",
    INT16: "h",
    _UINT16: "H",
    INT32: "i",
    _UINT32: "I",
    INT64: "q",
}

_SCHEMA_VERSION = const(3)
_NO_OFFSET = const(1)  # a converter's placeholder, for weights that it did not append
_NOT_FINITE = const(0xFF)  # a float32's exponent; with a sign before it, any is larger
_SCALES_AT_ONCE = const(64)
_DATA = const(3)  # an operator's data is among so many of its first inputs


class TensorInfo:
    """What the file says of a tensor. Attributes that end in `_at` are places in the file."""

    data_at = 0  # non-zero for a constant
    variable = False
    sparse = False
    is_open = False  # its shape is only a guess, until its operator has worked it out
    dynamic = False  # an axis other than the batch is known only at run time
    scales_at = scale_count = scale_bits = 0
    zero_point = 0
    quantized_dimension = 0

    def __init__(self, shape: "Shape", type: int) -> None:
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
        return _LETTERS.get(self.type, "?")

    @property
    def scale(self) -> float:
        """The first scale, or 0. A board may round it: exact work starts from `scale_bits`."""
        return struct.unpack("<f", struct.pack("<I", self.scale_bits))[0]


class _OpenTensor(TensorInfo):
    is_open = True


class Operator:
    """One node. `code` is its number in the schema; an absent optional input is -1."""

    custom: "str | None" = None
    custom_options = 0, 0  # their place in the file, and their bytes
    options: "Table | None" = None
    options_type = 0

    def __init__(self, code: int, inputs: "tuple[int, ...]", outputs: "tuple[int, ...]") -> None:
        self.code = code
        self.inputs = inputs
        self.outputs = outputs

    @property
    def name(self) -> str:
        from ml.tflite.names import operator_name

        return self.custom or operator_name(self.code)

    def option(self, field: int, letter: str, default: int = 0) -> "Any":
        """A field of the options, of the type that has this letter in `struct`."""
        return self.options.scalar(field, letter, default) if self.options else default


class Graph:
    """A subgraph. `read` gives the main one; `inputs` and `outputs` index its `tensors`."""

    others: "Sequence[Graph]" = ()  # the subgraphs that IF, WHILE and CALL_ONCE run
    metadata: "dict[str, tuple[int, int]]"  # name: (place, bytes)
    appended_weights = False  # some lie after the flatbuffer, where TFLite Micro does not look

    def __init__(self, reader: "_Reader", table: Table) -> None:
        self.source = table.source
        table.vector(_GRAPH_NAME, 1)
        tensors = reader.tables(table, _GRAPH_TENSORS, "tensors")
        self.tensors = [reader.tensor(each) for each in tensors]
        self.inputs = reader.indices(table, _GRAPH_INPUTS, self.tensors)
        self.outputs = reader.indices(table, _GRAPH_OUTPUTS, self.tensors)
        operators = reader.tables(table, _GRAPH_OPERATORS, "operators")
        self.operators = [reader.operator(each, self.tensors) for each in operators]
        self._check_order()

    def values(self, tensor: TensorInfo) -> "tuple[Any, ...]":
        """The elements of a small constant, such as a shape or a list of axes."""
        if not tensor.data_at or tensor.sparse or tensor.dtype == "?" or tensor.size > MAX_ITEMS:
            raise ValueError("expected a small constant tensor")
        return self.source.unpack("<%d%s" % (tensor.size, tensor.dtype), tensor.data_at)

    def edges(self) -> "tuple[list[TensorInfo], list[TensorInfo]]":
        """The inputs and the outputs. It raises unless a script can be handed each of them."""
        refusal = self.edge_refusal()
        if refusal:
            raise ValueError(str(refusal))
        return [self.tensors[i] for i in self.inputs], [self.tensors[i] for i in self.outputs]

    def edge_refusal(self) -> "Refusal | None":
        for side, indices in (("input", self.inputs), ("output", self.outputs)):
            for tensor in [self.tensors[index] for index in indices]:
                if tensor.type not in _EDGE_TYPES:
                    from ml.tflite.names import type_name
                    from ml.tflite.refusal import Refusal

                    what = "%s data type %d (%s)" % (side, tensor.type, type_name(tensor.type))
                    return Refusal("edge-type", "Unsupported " + what)
        return None

    def _check_order(self) -> None:
        """Each tensor is written once, before it is read. That rules out cycles."""
        tensors = self.tensors
        written, read = bytearray(len(tensors)), bytearray(len(tensors))

        def write(indices: "tuple[int, ...]") -> None:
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


def operator_uses(source: Source) -> "list[tuple[int | str, list[int]]]":
    """Each code or custom name in a model, and the types of its first use's inputs.

    This does not read the graph, or mind damage.
    """
    try:
        return list(_Reader(source).first_uses())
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
        self.buffers_at, self.buffer_count = self.root.vector(_MODEL_BUFFERS)

    def model(self) -> Graph:
        root = self.root
        version = root.scalar(_MODEL_VERSION, "I")
        if version != _SCHEMA_VERSION:
            raise ValueError("its schema version is %d, not %d" % (version, _SCHEMA_VERSION))
        root.vector(_MODEL_DESCRIPTION, 1)
        self.codes = self.operator_codes()
        graphs = [Graph(self, table) for table in self.tables(root, _MODEL_SUBGRAPHS, "subgraphs")]
        if not graphs or not graphs[0].outputs:
            raise ValueError("it has no graph with an output")
        main = graphs[0]
        main.others = graphs[1:]
        main.metadata = {
            entry.text(_METADATA_NAME): self.buffer(entry.scalar(_METADATA_BUFFER, "I"))
            for entry in self.tables(root, _MODEL_METADATA, "metadata entries")
        }
        main.appended_weights = self.appended_weights
        return main

    def operator_codes(self) -> "list[tuple[int, str]]":
        """Each number, and a custom operator's name. Older files have only the small field."""
        codes = []
        for table in self.tables(self.root, _MODEL_CODES, "operator codes"):
            code = max(table.scalar(_CODE_SMALL, "b"), table.scalar(_CODE_LARGE, "i"))
            codes.append((code, table.text(_CODE_CUSTOM)))
        return codes

    def first_uses(self) -> "Iterator[tuple[int | str, list[int]]]":
        unseen = dict(enumerate(self.operator_codes()))
        for graph in self.tables(self.root, _MODEL_SUBGRAPHS, "subgraphs"):
            tensors_at, _ = graph.vector(_GRAPH_TENSORS)
            for operator in self.tables(graph, _GRAPH_OPERATORS, "operators"):
                if not unseen:
                    return
                number = operator.scalar(_OPERATOR_CODE, "I")
                if number in unseen:
                    code, custom = unseen.pop(number)
                    types = [
                        Table(graph.source, tensors_at + 4 * index).scalar(_TENSOR_TYPE, "B")
                        for index in operator.ints(_OPERATOR_INPUTS, MAX_ITEMS, "inputs")[:_DATA]
                        if index >= 0
                    ]
                    yield custom or code, types

    def count(self, count: int, most: int, what: str) -> None:
        total = self.totals[what] = self.totals.get(what, 0) + count
        limit(total, most, what)

    def tables(self, parent: Table, field: int, what: str) -> "Iterator[Table]":
        at, count = parent.vector(field)
        self.count(count, MAX_ITEMS, what)
        for index in range(count):
            yield Table(parent.source, at + 4 * index)

    def indices(
        self, table: Table, field: int, tensors: "list[TensorInfo]", lowest: int = 0
    ) -> "tuple[int, ...]":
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
        at, nbytes = table.vector(_BUFFER_DATA, 1)
        if not nbytes and table.scalar(_BUFFER_OFFSET, "Q") > _NO_OFFSET:
            at, nbytes = table.scalar(_BUFFER_OFFSET, "Q"), table.scalar(_BUFFER_SIZE, "Q")
            table.source.check(at, nbytes)
            self.appended_weights = True
        return at, nbytes

    def tensor(self, table: Table) -> TensorInfo:
        shape = table.ints(_TENSOR_SHAPE, MAX_RANK, "dimensions in one tensor")
        signature = table.ints(_TENSOR_SIGNATURE, MAX_RANK, "dimensions in one tensor")
        at, nbytes = self.buffer(table.scalar(_TENSOR_BUFFER, "I"))
        # A tensor of unknown rank looks like a scalar.
        is_open = not nbytes and (-1 in signature or not shape)
        tensor = (_OpenTensor if is_open else TensorInfo)(shape, table.scalar(_TENSOR_TYPE, "B"))
        if tensor.type >= len(_BITS):
            raise ValueError("a tensor has the unknown type %d" % tensor.type)
        if shape and (min(shape) < 0 or max(*shape, tensor.size, tensor.nbytes) >> 31):
            raise ValueError("a tensor has the impossible shape %s" % (shape,))
        table.vector(_TENSOR_NAME, 1)
        if table.scalar(_TENSOR_IS_VARIABLE, "B"):
            tensor.variable = True
        if table.table(_TENSOR_SPARSITY):
            tensor.sparse = True
        if -1 in signature[1:]:
            tensor.dynamic = True
        if nbytes:
            if nbytes < tensor.nbytes and not tensor.sparse:
                raise ValueError("a constant of %d bytes has only %d" % (tensor.nbytes, nbytes))
            tensor.data_at = at
        quantization = table.table(_TENSOR_QUANTIZATION)
        if quantization:
            self.quantization(quantization, tensor)
        return tensor

    def quantization(self, table: Table, tensor: TensorInfo) -> None:
        source = table.source
        scales_at, scales = table.vector(_SCALES)
        zero_points_at, zero_points = table.vector(_ZERO_POINTS, 8)
        if not (scales and zero_points):
            return
        self.count(scales, source.size, "scales")
        if zero_points not in (1, scales):
            raise ValueError("a tensor has %d scales and %d zero points" % (scales, zero_points))
        for first in range(0, scales, _SCALES_AT_ONCE):
            count = min(_SCALES_AT_ONCE, scales - first)
            if max(source.unpack("<%dI" % count, scales_at + 4 * first)) >> 23 >= _NOT_FINITE:
                raise ValueError("a tensor's scale is negative, infinite or NaN")
        tensor.scales_at, tensor.scale_count = scales_at, scales
        tensor.scale_bits = source.unpack("<I", scales_at)[0]
        tensor.zero_point = source.unpack("<q", zero_points_at)[0]
        if not -65536 < tensor.zero_point < 65536:
            raise ValueError("a tensor has the zero point %d" % tensor.zero_point)
        if table.where(_QUANTIZED_DIMENSION):
            tensor.quantized_dimension = table.scalar(_QUANTIZED_DIMENSION, "i")

    def operator(self, table: Table, tensors: "list[TensorInfo]") -> Operator:
        index = table.scalar(_OPERATOR_CODE, "I")
        if index >= len(self.codes):
            raise ValueError("it refers to operator code %d of %d" % (index, len(self.codes)))
        code, custom = self.codes[index]
        inputs = self.indices(table, _OPERATOR_INPUTS, tensors, lowest=-1)
        operator = Operator(code, inputs, self.indices(table, _OPERATOR_OUTPUTS, tensors))
        custom_options = table.vector(_OPERATOR_CUSTOM_OPTIONS, 1)
        if code == _CUSTOM:
            operator.custom, operator.custom_options = custom or "CUSTOM", custom_options
        if table.where(_OPERATOR_INTERMEDIATES):
            self.indices(table, _OPERATOR_INTERMEDIATES, tensors)
        options = table.table(_OPERATOR_OPTIONS)
        if options:
            operator.options = options
            operator.options_type = table.scalar(_OPERATOR_OPTIONS_TYPE, "B")
            itemsize, fields = _OPTION_VECTORS.get(operator.options_type, (0, ()))
            for field in fields:
                options.vector(field, itemsize)
        return operator
