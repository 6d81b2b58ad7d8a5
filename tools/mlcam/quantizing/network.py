"""A .tflite file, open for editing with the schema's own classes."""

import struct
from collections.abc import Sequence
from typing import TypeAlias

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

Op = schema.BuiltinOperator
Type = schema.TensorType
Operator: TypeAlias = schema.OperatorT

TYPES: dict[int, np.dtype] = {
    Type.FLOAT32: np.dtype("<f4"),
    Type.FLOAT16: np.dtype("<f2"),
    Type.INT64: np.dtype("<i8"),
    Type.INT32: np.dtype("<i4"),
    Type.INT8: np.dtype("i1"),
    Type.UINT8: np.dtype("u1"),
    Type.BOOL: np.dtype("?"),
}
ABSENT = -1  # an optional operand

_ALIGNMENT = 16


class Network:
    """The main graph of a model. Tensors are named by their index."""

    def __init__(self, data: bytes) -> None:
        try:  # this reader also fetches weights that lie after the flatbuffer
            self.model = flatbuffer_utils.read_model_from_bytearray(bytearray(data))
        except (struct.error, TypeError):  # in a part that no runtime reads
            raise ValueError("it is damaged; copy or export it again") from None
        self.graph = self.model.subgraphs[0]
        for user in [self.graph, *self.graph.operators]:
            user.inputs, user.outputs = _plain(user.inputs), _plain(user.outputs)
        for tensor in self.graph.tensors:
            tensor.shape = _plain(tensor.shape)
        for code in self.model.operatorCodes:
            code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)

    def kind(self, operator: Operator) -> int:
        """The operator's builtin code."""
        return self.model.operatorCodes[operator.opcodeIndex].builtinCode

    def operators(self, *kinds: int) -> list[Operator]:
        """The operators of these kinds, in running order."""
        return [each for each in self.graph.operators if self.kind(each) in kinds]

    def readers(self, index: int) -> list[Operator | None]:
        """The operators that read a tensor, and None if it is an output of the model."""
        inside = [each for each in self.graph.operators if index in each.inputs]
        return [*inside, None] if index in self.graph.outputs else inside

    def is_constant(self, index: int) -> bool:
        """Whether the file holds the tensor's values."""
        data = self.model.buffers[self.graph.tensors[index].buffer].data
        return data is not None and len(data) > 0

    def is_float(self, index: int) -> bool:
        """Whether an operand is there, and is float32."""
        return index != ABSENT and self.graph.tensors[index].type == Type.FLOAT32

    def read(self, index: int) -> np.ndarray:
        """A constant's values, in double precision."""
        tensor = self.graph.tensors[index]
        data = bytes(self.model.buffers[tensor.buffer].data)
        values = np.frombuffer(data, TYPES[tensor.type], int(np.prod(tensor.shape)))
        return values.reshape(tensor.shape).astype(np.float64)

    def write(self, index: int, values: np.ndarray, kind: int = Type.FLOAT32) -> None:
        """Make a tensor a constant of this type."""
        tensor = self.graph.tensors[index]
        tensor.type, tensor.buffer = kind, len(self.model.buffers)
        data = np.frombuffer(values.astype(TYPES[kind]).tobytes(), np.uint8)
        self.model.buffers.append(_AlignedBuffer(data))

    def set_scale(
        self, index: int, scales: float | np.ndarray, zero_point: int = 0, axis: int = 0
    ) -> None:
        """Give a tensor one scale, or one for each position along `axis`."""
        quantization = self.graph.tensors[index].quantization = schema.QuantizationParametersT()
        quantization.scale = np.atleast_1d(scales).astype(np.float32)
        quantization.zeroPoint = np.full(len(quantization.scale), zero_point, np.int64)
        quantization.quantizedDimension = axis

    def add_tensor(self, shape: Sequence[int]) -> int:
        """A new float tensor."""
        self.graph.tensors.append(schema.TensorT(shape=list(shape), type=Type.FLOAT32))
        return len(self.graph.tensors) - 1

    def add_constant(self, values: np.ndarray, kind: int = Type.FLOAT32) -> int:
        """A new constant."""
        index = self.add_tensor(values.shape)
        self.write(index, values, kind)
        return index

    def prepend(self, kind: int, inputs: Sequence[int], output: int) -> Operator:
        """A new operator, which runs before all the others."""
        codes = self.model.operatorCodes
        if kind not in [code.builtinCode for code in codes]:
            codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=kind, builtinCode=kind))
        position = [code.builtinCode for code in codes].index(kind)
        operator = Operator(opcodeIndex=position, inputs=list(inputs), outputs=[output])
        self.graph.operators.insert(0, operator)
        return operator

    def prune(self) -> None:
        """Drop the tensors, buffers and operator codes that nothing uses, and the metadata."""
        model, graph = self.model, self.graph
        users = [graph, *graph.operators]
        used = sorted({i for each in users for i in [*each.inputs, *each.outputs]} - {ABSENT})
        renumbered = {ABSENT: ABSENT} | {old: new for new, old in enumerate(used)}
        codes = sorted({each.opcodeIndex for each in graph.operators})
        for user in users:
            user.inputs = [renumbered[i] for i in user.inputs]
            user.outputs = [renumbered[i] for i in user.outputs]
        for operator in graph.operators:
            operator.opcodeIndex = codes.index(operator.opcodeIndex)
            operator.intermediates = None
        model.operatorCodes = [model.operatorCodes[i] for i in codes]
        graph.tensors = [graph.tensors[i] for i in used]

        buffers = [schema.BufferT()]
        for index, tensor in enumerate(graph.tensors):
            data = bytes(model.buffers[tensor.buffer].data) if self.is_constant(index) else b""
            tensor.buffer = len(buffers) if data else 0
            if data:
                buffers.append(_AlignedBuffer(np.frombuffer(data, np.uint8)))
        model.buffers, model.metadata, model.metadataBuffer = buffers, None, None
        model.signatureDefs = None

    def pack(self) -> bytes:
        """The file's bytes."""
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


class _AlignedBuffer(schema.BufferT):
    """A buffer on the boundary that the schema asks for and its Python classes ignore."""

    def Pack(self, builder: flatbuffers.Builder) -> int:
        """Pad, then write the buffer."""
        if self.data is not None:
            builder.Prep(_ALIGNMENT, len(self.data))
        return super().Pack(builder)


def _plain(numbers: Sequence[int] | None) -> list[int]:
    return [] if numbers is None else [int(number) for number in numbers]
