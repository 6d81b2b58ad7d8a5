"""Builds small .tflite files with the schema's own generated classes."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


class GraphBuilder:
    """Tensors are indices. `model` is the schema's object, free to be damaged before `build`.

    g = GraphBuilder()
    x = g.tensor((1, 4), "int8", scale=0.5, zero_point=3)
    y = g.tensor((1, 4), "int8", scale=0.25)
    g.operator("ADD", [x, x], [y], "AddOptions", fusedActivationFunction=1)
    data = g.build([x], [y])
    """

    def __init__(self):
        self.graph = _new(schema.SubGraphT, tensors=[], operators=[])
        self.model = _new(
            schema.ModelT,
            version=3,
            operatorCodes=[],
            subgraphs=[self.graph],
            buffers=[schema.BufferT()],
        )

    def tensor(self, shape, dtype="int8", scale=None, zero_point=0, axis=0, **fields):
        """`scale` is one number, or one per position along `axis`."""
        tensor = _new(
            schema.TensorT,
            shape=[int(length) for length in shape],
            type=getattr(schema.TensorType, str(dtype).upper()),
            name=f"t{len(self.graph.tensors)}",
            **fields,
        )
        if scale is not None:
            scales = np.atleast_1d(np.float32(scale))
            tensor.quantization = _new(
                schema.QuantizationParametersT,
                scale=scales,
                zeroPoint=np.full(len(scales), zero_point, np.int64),
                quantizedDimension=axis,
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, values, dtype="int32", **quantization):
        values = np.asarray(values, dtype)
        data = np.frombuffer(values.tobytes(), np.uint8)
        self.model.buffers.append(_new(schema.BufferT, data=data))
        buffer = len(self.model.buffers) - 1
        return self.tensor(values.shape, dtype, buffer=buffer, **quantization)

    def operator(self, name, inputs, outputs, options=None, **fields):
        """`options` names the options table, and `fields` fill it. An unknown name is custom."""
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if code == schema.BuiltinOperator.CUSTOM else None
        codes = self.model.operatorCodes
        known = [(each.builtinCode, each.customCode) for each in codes]
        if (code, custom) not in known:
            known.append((code, custom))
            codes.append(
                _new(
                    schema.OperatorCodeT,
                    builtinCode=code,
                    deprecatedBuiltinCode=min(code, 127),
                    customCode=custom,
                )
            )
        operator = _new(
            schema.OperatorT,
            opcodeIndex=known.index((code, custom)),
            inputs=list(inputs),
            outputs=list(outputs),
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = _new(getattr(schema, options + "T"), **fields)
        self.graph.operators.append(operator)

    def build(self, inputs, outputs):
        self.graph.inputs, self.graph.outputs = list(inputs), list(outputs)
        return pack(self.model)


def pack(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def unpack(data):
    return schema.ModelT.InitFromPackedBuf(data, 0)


def identity(shape, dtype="float32", **quantization):
    """A model whose output is its input."""
    g = GraphBuilder()
    x, y = (g.tensor(shape, dtype, **quantization) for _ in range(2))
    g.operator("RESHAPE", [x, g.constant(shape)], [y])
    return g.build([x], [y])


def long_model(kind, count):
    """`count` operators: in a line, in a line that widens at its end, or all kept as outputs."""
    g = GraphBuilder()
    values = [g.tensor((1, 4, 12, 2), "int8", 0.1)]
    options = {"strideH": 1, "strideW": 1, "filterHeight": 3, "filterWidth": 3}
    for index in range(count):
        values.append(g.tensor((1, 4, 12, 2), "int8", 0.1))
        if index % 2:
            g.operator("ADD", values[-3:-1], values[-1:])
        else:
            g.operator("MAX_POOL_2D", values[-2:-1], values[-1:], "Pool2DOptions", **options)
    if kind == "widens":
        values.append(g.tensor((9, 4, 12, 2), "int8", 0.1))
        g.operator("CONCATENATION", values[-2:-1] * 9, values[-1:])
    return g.build(values[:1], values[1:] if kind == "outputs" else values[-1:])


def wide_model(dtype):
    """Large tensors with no rows: element-wise work, and dense layers with a batch and without."""
    g, numbers = GraphBuilder(), np.random.default_rng(0)
    is_float = dtype == "float32"
    depth, units = (16, 12) if is_float else (64, 96)

    def apply(name, inputs, shape, scale=0.1):
        y = g.tensor(shape, dtype, None if is_float else scale)
        g.operator(name, inputs, [y])
        return y

    def constant(*shape):
        if is_float:
            return g.constant(numbers.normal(0, 0.1, shape), dtype)
        return g.constant(numbers.integers(-127, 128, shape), dtype, scale=0.001)

    shape = (1, 1000, depth)
    x = g.tensor(shape, "float32")
    y = x if is_float else apply("QUANTIZE", [x], shape)
    y = apply("ADD", [y, apply("MUL", [y, constant(depth)], shape, 0.01)], shape)
    y = apply("FULLY_CONNECTED", [y, constant(2, depth)], (1000, 2))
    y = apply("FULLY_CONNECTED", [y, constant(units, 250)], (8, units))
    y = apply("FULLY_CONNECTED", [y, constant(800, 8 * units)], (1, 800))
    return g.build([x], [y])


def _new(kind, **fields):
    table = kind()
    for name, value in fields.items():
        assert hasattr(table, name), f"{kind.__name__} has no {name}"
        setattr(table, name, value)
    return table
