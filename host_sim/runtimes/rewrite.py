"""Rewrites a model so that LiteRT's reference kernels load it and give TFLite Micro's bytes.

LiteRT refuses a bias whose quantised axis is not 0, which old converters wrote, and a CONV_2D with
no bias. And it rounds once in an int8 FULLY_CONNECTED, where TFLite Micro and its own CONV_2D
round twice, so each such layer becomes a 1x1 convolution between two reshapes.
"""

import struct
from collections.abc import Sequence

import flatbuffers
import numpy as np

from ml import planner, tflite
from ml.source import Source
from ml.tflite import FLOAT32, INT8, INT16, INT32, INT64, Graph, Operator, TensorInfo
from ml.tflite.flatbuffer import Table

_CONV_2D = 3  # BuiltinOperator.CONV_2D
_DEPTH_TO_SPACE = 5  # BuiltinOperator.DEPTH_TO_SPACE
_TILE = 69  # BuiltinOperator.TILE
_FULLY_CONNECTED = 9  # BuiltinOperator.FULLY_CONNECTED
_RESHAPE = 22  # BuiltinOperator.RESHAPE
_NO_OPTIONS = 0  # BuiltinOptions.NONE
_CONV_OPTIONS = 1  # BuiltinOptions.Conv2DOptions
_DENSE_OPTIONS = 8  # BuiltinOptions.FullyConnectedOptions
_NO_ACTIVATION = 0  # ActivationFunctionType.NONE

_MODEL_VERSION = 0  # Model.version
_MODEL_CODES = 1  # Model.operator_codes
_MODEL_SUBGRAPHS = 2  # Model.subgraphs
_MODEL_BUFFERS = 4  # Model.buffers
_CODE_SMALL = 0  # OperatorCode.deprecated_builtin_code
_CODE_VERSION = 2  # OperatorCode.version
_CODE_LARGE = 3  # OperatorCode.builtin_code
_BUFFER_DATA = 0  # Buffer.data
_BUFFER_OFFSET = 1  # Buffer.offset
_GRAPH_TENSORS = 0  # SubGraph.tensors
_GRAPH_INPUTS = 1  # SubGraph.inputs
_GRAPH_OUTPUTS = 2  # SubGraph.outputs
_GRAPH_OPERATORS = 3  # SubGraph.operators
_TENSOR_SHAPE = 0  # Tensor.shape
_TENSOR_TYPE = 1  # Tensor.type
_TENSOR_BUFFER = 2  # Tensor.buffer
_TENSOR_QUANTIZATION = 4  # Tensor.quantization
_SCALES = 2  # QuantizationParameters.scale
_ZERO_POINTS = 3  # QuantizationParameters.zero_point
_QUANTIZED_DIMENSION = 6  # QuantizationParameters.quantized_dimension
_OPERATOR_CODE = 0  # Operator.opcode_index
_OPERATOR_INPUTS = 1  # Operator.inputs
_OPERATOR_OUTPUTS = 2  # Operator.outputs
_OPERATOR_OPTIONS_TYPE = 3  # Operator.builtin_options_type
_OPERATOR_OPTIONS = 4  # Operator.builtin_options
_CONV_STRIDE_W = 1  # Conv2DOptions.stride_w
_CONV_STRIDE_H = 2  # Conv2DOptions.stride_h
_CONV_ACTIVATION = 3  # Conv2DOptions.fused_activation_function
_DENSE_ACTIVATION = 0  # FullyConnectedOptions.fused_activation_function

# The reference kernels run these on int8, but claim only versions that do not.
_UNDERSTATED = _DEPTH_TO_SPACE, _TILE

_SCHEMA_VERSION = 3
_NO_OFFSET = 1  # a converter's placeholder, for weights that it did not append
_DATA_ALIGNMENT = 16
_ABSENT = -1  # as an operator's input


def for_litert(data: bytes) -> bytes:
    """The model with those fixes."""
    patched = bytearray(data)
    graph = planner.settle(tflite.read(Source.of(patched)))
    subgraphs = _tables(Table(graph.source, 0), _MODEL_SUBGRAPHS)
    for subgraph, table in zip((graph, *graph.others), subgraphs):
        for tensor, entry in zip(subgraph.tensors, _tables(table, _GRAPH_TENSORS)):
            quantization = entry.table(_TENSOR_QUANTIZATION)
            if quantization and tensor.quantized_dimension and len(tensor.shape) == 1:
                struct.pack_into("<i", patched, quantization.where(_QUANTIZED_DIMENSION), 0)
    for code in _tables(Table(graph.source, 0), _MODEL_CODES):
        if code.scalar(_CODE_SMALL, "b") in _UNDERSTATED and code.where(_CODE_VERSION):
            struct.pack_into("<i", patched, code.where(_CODE_VERSION), 1)
    if not any(_is_dense_int8(each, graph) or _lacks_bias(each) for each in graph.operators):
        return bytes(patched)
    return _Extension(graph).build()


def _is_dense_int8(operator: Operator, graph: Graph) -> bool:
    return operator.code == _FULLY_CONNECTED and all(
        graph.tensors[index].type == INT8 for index in (operator.inputs[0], operator.outputs[0])
    )


def _lacks_bias(operator: Operator) -> bool:
    return operator.code == _CONV_2D and _bias_index(operator) == _ABSENT


def _bias_index(operator: Operator) -> int:
    _data, _weights, *rest = operator.inputs
    return rest[0] if rest else _ABSENT


def _tables(parent: Table, field: int) -> list[Table]:
    at, count = parent.vector(field)
    return [Table(parent.source, at + 4 * index) for index in range(count)]


class _Extension:
    """A new root in front of the old file. Offsets point forward, so it can reuse the old tables.

    That needs no generated schema, which tflite-runtime does not have.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._builder = flatbuffers.Builder(graph.source.size + 4096)
        self._builder.Prep(_DATA_ALIGNMENT, graph.source.size)
        self._old_start = self._builder.CreateByteVector(bytes(graph.source.buffer)) - 4
        root = Table(graph.source, 0)
        self._main = _tables(root, _MODEL_SUBGRAPHS)[0]
        self._codes = self._kept(root, _MODEL_CODES)
        self._subgraphs = self._kept(root, _MODEL_SUBGRAPHS)
        self._buffers = self._kept(root, _MODEL_BUFFERS)
        self._tensors = self._kept(self._main, _GRAPH_TENSORS)
        self._code_index = {_CONV_2D: len(self._codes), _RESHAPE: len(self._codes) + 1}
        for code in self._code_index:
            self._codes.append(self._table({}, {_CODE_SMALL: code, _CODE_LARGE: code}))

    def build(self) -> bytes:
        graph, builder = self._graph, self._builder
        operators = []
        for operator, old in zip(graph.operators, self._kept(self._main, _GRAPH_OPERATORS)):
            if _is_dense_int8(operator, graph):
                operators += self._convolve(operator)
            elif _lacks_bias(operator) and operator.options:
                inputs = (*operator.inputs[:2], self._bias(operator))
                options = self._old_start - operator.options.at
                operators.append(self._operator(_CONV_2D, inputs, operator.outputs[0], options))
            else:
                operators.append(old)
        self._subgraphs[0] = self._table(
            {
                _GRAPH_TENSORS: self._list(self._tensors),
                _GRAPH_INPUTS: self._array(graph.inputs),
                _GRAPH_OUTPUTS: self._array(graph.outputs),
                _GRAPH_OPERATORS: self._list(operators),
            }
        )
        links = {
            _MODEL_CODES: self._list(self._codes),
            _MODEL_SUBGRAPHS: self._list(self._subgraphs),
            _MODEL_BUFFERS: self._list(self._buffers),
        }
        builder.Finish(self._table(links, {_MODEL_VERSION: _SCHEMA_VERSION}), b"TFL3")
        data = builder.Output()
        self._move_appended_weights(data, len(data) - self._old_start)
        return bytes(data)

    def _convolve(self, operator: Operator) -> list[int]:
        source, tensors = self._graph.source, self._graph.tensors
        x, weights, y = (tensors[i] for i in (*operator.inputs[:2], operator.outputs[0]))
        units, depth = weights.shape
        scales = self._scales(weights)
        rows = x.size // depth
        column = self._tensor((1, rows, 1, depth), INT8, [x.scale], x.zero_point)
        result = self._tensor((1, rows, 1, units), INT8, [y.scale], y.zero_point)
        values = source.read(weights.data_at, weights.nbytes) if weights.data_at else None
        shape = (units, 1, 1, depth)
        kernel = self._tensor(shape, weights.type, scales, weights.zero_point, values)
        activation = _NO_ACTIVATION
        if operator.options_type == _DENSE_OPTIONS:
            activation = operator.option(_DENSE_ACTIVATION, "b")
        fields = {_CONV_STRIDE_W: 1, _CONV_STRIDE_H: 1, _CONV_ACTIVATION: activation}
        options = self._table({}, fields)
        return [
            *([] if values else [self._reshape(operator.inputs[1], kernel, shape)]),
            self._reshape(operator.inputs[0], column, (1, rows, 1, depth)),
            self._operator(_CONV_2D, (column, kernel, self._bias(operator)), result, options),
            self._reshape(result, operator.outputs[0], y.shape),
        ]

    def _bias(self, operator: Operator) -> int:
        """The operator's own, or else zeros."""
        if (bias := _bias_index(operator)) != _ABSENT:
            return bias
        x, weights = (self._graph.tensors[index] for index in operator.inputs[:2])
        type, itemsize = {FLOAT32: (FLOAT32, 4), INT16: (INT64, 8)}.get(x.type, (INT32, 4))
        scales = [] if type == FLOAT32 else x.scale * self._scales(weights)
        return self._tensor(weights.shape[:1], type, scales, 0, bytes(itemsize * weights.shape[0]))

    def _scales(self, tensor: TensorInfo) -> np.ndarray:
        return np.frombuffer(
            self._graph.source.buffer, "<f4", tensor.scale_count, tensor.scales_at
        )

    def _reshape(self, x: int, y: int, shape: tuple[int, ...]) -> int:
        lengths = self._tensor((len(shape),), INT32, [], 0, np.array(shape, "<i4").tobytes())
        return self._operator(_RESHAPE, (x, lengths), y)

    def _operator(self, code: int, inputs: Sequence[int], output: int, options: int = 0) -> int:
        links = {
            _OPERATOR_INPUTS: self._array(inputs),
            _OPERATOR_OUTPUTS: self._array([output]),
            _OPERATOR_OPTIONS: options,
        }
        numbers = {
            _OPERATOR_CODE: self._code_index[code],
            _OPERATOR_OPTIONS_TYPE: _CONV_OPTIONS if options else _NO_OPTIONS,
        }
        return self._table(links, numbers)

    def _tensor(
        self,
        shape: tuple[int, ...],
        type: int,
        scales: Sequence[float] | np.ndarray,
        zero_point: int,
        values: bytes | None = None,
    ) -> int:
        links = {_TENSOR_SHAPE: self._array(shape)}
        if len(scales):
            zero_points = self._array([zero_point] * len(scales), "<i8")
            quantization = {_SCALES: self._array(scales, "<f4"), _ZERO_POINTS: zero_points}
            links[_TENSOR_QUANTIZATION] = self._table(quantization)
        buffer = {}
        if values:
            self._builder.Prep(_DATA_ALIGNMENT, len(values))
            buffer[_BUFFER_DATA] = self._builder.CreateByteVector(values)
        self._buffers.append(self._table(buffer))
        numbers = {_TENSOR_TYPE: type, _TENSOR_BUFFER: len(self._buffers) - 1}
        self._tensors.append(self._table(links, numbers))
        return len(self._tensors) - 1

    def _table(self, links: dict[int, int], numbers: dict[int, int] | None = None) -> int:
        """Numbers are written in 32 bits; a narrower field reads their low bytes."""
        numbers = numbers or {}
        self._builder.StartObject(1 + max([*links, *numbers], default=0))
        for field, offset in links.items():
            self._builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, number in numbers.items():
            self._builder.PrependInt32Slot(field, number, 0)
        return self._builder.EndObject()

    def _array(self, values: Sequence[float] | np.ndarray, dtype: str = "<i4") -> int:
        return self._builder.CreateNumpyVector(np.array(values, dtype))

    def _list(self, tables: list[int]) -> int:
        self._builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            self._builder.PrependUOffsetTRelative(table)
        return self._builder.EndVector()

    def _kept(self, parent: Table, field: int) -> list[int]:
        return [self._old_start - table.at for table in _tables(parent, field)]

    def _move_appended_weights(self, data: bytearray, shift: int) -> None:
        """Weights after the flatbuffer are found by their place in the file, which has moved."""
        for buffer in _tables(Table(self._graph.source, 0), _MODEL_BUFFERS):
            if (place := buffer.scalar(_BUFFER_OFFSET, "Q")) > _NO_OFFSET:
                struct.pack_into("<Q", data, shift + buffer.where(_BUFFER_OFFSET), shift + place)
