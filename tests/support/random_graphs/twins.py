"""Makes a float graph of an int8 one, so that each operator's generator is written once."""

import random
from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.graphs import GraphBuilder, pack, unpack

Operator, Type = schema.BuiltinOperator, schema.TensorType

_DTYPES = {Type.INT8: "b", Type.UINT8: "B", Type.INT32: "i"}
_HYBRID = Operator.CONV_2D, Operator.DEPTHWISE_CONV_2D, Operator.FULLY_CONNECTED
_CONVERSIONS = Operator.QUANTIZE, Operator.DEQUANTIZE


@dataclass(frozen=True)
class Twin:
    data: bytes  # some of its constants are float16 or int8
    plain: bytes  # the same with those widened, which tflite-micro can run


def float_twin(data, seed, mixed=False):
    """With `mixed`, stretches of the graph stay int8, and conversions join them to the rest."""
    return Twin(*(_Converter(data, seed, mixed, narrows).convert() for narrows in (True, False)))


class _Converter:
    def __init__(self, data, seed, mixed, narrows):
        self.random, self.mixed, self.narrows = random.Random(seed), mixed, narrows
        self.builder = GraphBuilder()
        self.builder.model = self.model = unpack(data)
        self.builder.graph = self.graph = self.model.subgraphs[0]
        self.floats = {}  # for a quantised tensor, the one that holds its real values
        self.unmade = set()  # quantised tensors that only have those so far

    def convert(self):
        graph = self.graph
        operators, graph.operators = graph.operators, []
        if not self.mixed:
            graph.inputs = [self.float_result(index) for index in graph.inputs]
        is_float = not self.mixed or self.random.random() < 0.5
        for operator in operators:
            (self.add_float if is_float else self.add_quantized)(operator)
            is_float ^= self.mixed and self.random.random() < 0.4
        graph.outputs = [self.floats[i] if i in self.unmade else i for i in graph.outputs]
        return pack(self.model)

    def add_quantized(self, operator):
        for index in sorted(self.unmade.intersection(operator.inputs)):
            self.builder.operator("QUANTIZE", [self.floats[index]], [index])
            self.unmade.remove(index)
        self.graph.operators.append(operator)

    def add_float(self, operator):
        code = self.model.operatorCodes[operator.opcodeIndex].builtinCode
        if self.mixed and code in _CONVERSIONS:
            return self.add_quantized(operator)
        inputs = [
            self.float_operand(index, code, position)
            for position, index in enumerate(operator.inputs)
        ]
        outputs = [self.float_result(index) for index in operator.outputs]
        if code in _CONVERSIONS:
            shape = self.builder.constant(self.graph.tensors[outputs[0]].shape)
            return self.builder.operator("RESHAPE", [*inputs, shape], outputs)
        operator.inputs, operator.outputs = inputs, outputs
        self.graph.operators.append(operator)

    def float_result(self, index):
        tensor = self.graph.tensors[index]
        if not _is_quantized(tensor):
            return index
        self.floats[index] = self.builder.tensor(tensor.shape, "float32")
        self.unmade.add(index)
        return self.floats[index]

    def float_operand(self, index, code, position):
        tensor = self.graph.tensors[index]
        if index < 0 or not _is_quantized(tensor):
            return index
        if tensor.buffer:
            forms = ["float32", "float32", "float16"]
            if tensor.type == Type.INT8:
                forms += ["int8", "hybrid"] if code in _HYBRID and position == 1 else ["int8"]
            return self.constant(index, self.random.choice(forms))
        if index not in self.floats:
            self.floats[index] = self.dequantized(index)
        return self.floats[index]

    def constant(self, index, form):
        values = real_values(self.model, self.graph.tensors[index])
        if form == "float16":
            values = values.astype(form)
        if form == "float32" or not self.narrows:
            return self.builder.constant(values, "float32")
        if form == "float16":
            index = self.builder.constant(values, form)
        return index if form == "hybrid" else self.dequantized(index)

    def dequantized(self, index):
        result = self.builder.tensor(self.graph.tensors[index].shape, "float32")
        self.builder.operator("DEQUANTIZE", [index], [result])
        return result


def real_values(model, tensor):
    """A quantised constant as float32."""
    stored = model.buffers[tensor.buffer].data.view(_DTYPES[tensor.type]).reshape(tensor.shape)
    quantization = tensor.quantization
    later_axes = len(tensor.shape) - 1 - quantization.quantizedDimension
    scales = np.float32(quantization.scale).reshape(-1, *[1] * later_axes)
    steps = np.float32(stored.astype(int) - quantization.zeroPoint[0])
    return (steps * scales).reshape(tensor.shape)


def _is_quantized(tensor):
    return bool(tensor.quantization) and tensor.quantization.scale is not None
