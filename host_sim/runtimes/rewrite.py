"""Rewrites a model so that LiteRT's reference kernels load it and give TFLite Micro's bytes.

LiteRT refuses a bias whose quantised axis is not 0, which old converters wrote, and a CONV_2D with
no bias. And it rounds once in an int8 FULLY_CONNECTED, where TFLite Micro and its own CONV_2D
round twice, so each such layer becomes a 1x1 convolution between two reshapes.
"""

import struct
from collections.abc import Sequence

import flatbuffers
import numpy as np

from ml import tflite
from ml.source import Source
from ml.tflite import FLOAT32, INT8, INT16, INT32, INT64, Graph, Operator, TensorInfo
from ml.tflite.flatbuffer import Table

_CONV_2D, _FULLY_CONNECTED, _RESHAPE = 3, 9, 22
_CONV_OPTIONS, _FULLY_CONNECTED_OPTIONS = 1, 8


def for_litert(data: bytes) -> bytes:
    """The model with those fixes."""
    patched = bytearray(data)
    graph = tflite.read(Source.of(patched))
    subgraphs = _tables(Table(graph.source, 0), 2)
    for subgraph, table in zip((graph, *graph.others), subgraphs):
        for tensor, entry in zip(subgraph.tensors, _tables(table, 0)):
            quantization = entry.table(4)
            if quantization and tensor.quantized_dimension and len(tensor.shape) == 1:
                struct.pack_into("<i", patched, quantization.where(6), 0)
    if not any(_is_dense_int8(each, graph) or _lacks_bias(each) for each in graph.operators):
        return bytes(patched)
    return _Extension(graph).build()


def _is_dense_int8(operator: Operator, graph: Graph) -> bool:
    return operator.code == _FULLY_CONNECTED and all(
        graph.tensors[index].type == INT8 for index in (operator.inputs[0], operator.outputs[0])
    )


def _lacks_bias(operator: Operator) -> bool:
    return operator.code == _CONV_2D and (*operator.inputs, -1)[2] < 0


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
        self._builder.Prep(16, graph.source.size)
        self._old_start = self._builder.CreateByteVector(bytes(graph.source.buffer)) - 4
        root = Table(graph.source, 0)
        self._main = _tables(root, 2)[0]
        self._codes, self._subgraphs, self._buffers = (self._kept(root, n) for n in (1, 2, 4))
        self._tensors = self._kept(self._main, 0)
        self._code_index = {_CONV_2D: len(self._codes), _RESHAPE: len(self._codes) + 1}
        self._codes += [self._table({}, {0: code, 3: code}) for code in self._code_index]

    def build(self) -> bytes:
        graph, builder = self._graph, self._builder
        operators = []
        for operator, old in zip(graph.operators, self._kept(self._main, 3)):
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
                0: self._list(self._tensors),
                1: self._array(graph.inputs),
                2: self._array(graph.outputs),
                3: self._list(operators),
            }
        )
        lists = {1: self._codes, 2: self._subgraphs, 4: self._buffers}
        builder.Finish(self._table({n: self._list(v) for n, v in lists.items()}, {0: 3}), b"TFL3")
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
        has_options = operator.options_type == _FULLY_CONNECTED_OPTIONS
        options = self._table({}, {1: 1, 2: 1, 3: operator.option(0, "b") if has_options else 0})
        return [
            *([] if values else [self._reshape(operator.inputs[1], kernel, shape)]),
            self._reshape(operator.inputs[0], column, (1, rows, 1, depth)),
            self._operator(_CONV_2D, (column, kernel, self._bias(operator)), result, options),
            self._reshape(result, operator.outputs[0], y.shape),
        ]

    def _bias(self, operator: Operator) -> int:
        """The operator's own, or else zeros."""
        if (bias := (*operator.inputs, -1)[2]) >= 0:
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
        links = {1: self._array(inputs), 2: self._array([output]), 4: options}
        return self._table(links, {0: self._code_index[code], 3: _CONV_OPTIONS if options else 0})

    def _tensor(
        self,
        shape: tuple[int, ...],
        type: int,
        scales: Sequence[float] | np.ndarray,
        zero_point: int,
        values: bytes | None = None,
    ) -> int:
        links = {0: self._array(shape)}
        if len(scales):
            zero_points = self._array([zero_point] * len(scales), "<i8")
            links[4] = self._table({2: self._array(scales, "<f4"), 3: zero_points})
        buffer = {}
        if values:
            self._builder.Prep(16, len(values))
            buffer[0] = self._builder.CreateByteVector(values)
        self._buffers.append(self._table(buffer))
        self._tensors.append(self._table(links, {1: type, 2: len(self._buffers) - 1}))
        return len(self._tensors) - 1

    def _table(self, links: dict[int, int], numbers: dict[int, int] | None = None) -> int:
        """Numbers are written in 32 bits; a narrower field reads their low bytes."""
        self._builder.StartObject(5)
        for field, offset in links.items():
            self._builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, number in (numbers or {}).items():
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
        for buffer in _tables(Table(self._graph.source, 0), 4):
            if (place := buffer.scalar(1, "Q")) > 1:
                struct.pack_into("<Q", data, shift + buffer.where(1), shift + place)
