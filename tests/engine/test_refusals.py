"""What the engine cannot prove safe and exact, it refuses, and names the operator."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from ml.planner import plan, problems
from support import engines
from support.graphs import GraphBuilder, pack, unpack
from support.machines import every_machine, run
from support.random_graphs import GraphMaker


def changed(method, change):
    """A graph of one operator, after `change(operator, its inputs, its output)`."""
    maker = GraphMaker(2)
    x = maker.fresh((1, 9, 8, 4))
    while not (y := getattr(maker, method)(x)):
        pass
    model = unpack(maker.builder.build([x.index, *maker.inputs], [y.index]))
    assert not problems(engines.read(pack(model)))
    operator, tensors = model.subgraphs[0].operators[-1], model.subgraphs[0].tensors
    change(operator, [tensors[index] for index in operator.inputs], tensors[operator.outputs[0]])
    return pack(model)


def option(**fields):
    return lambda operator, inputs, y: vars(operator.builtinOptions).update(fields)


def operator_with(**fields):
    return lambda operator, inputs, y: vars(operator).update(fields)


def output(**fields):
    return lambda operator, inputs, y: vars(y).update(fields)


def operand(position, **fields):
    return lambda operator, inputs, y: vars(inputs[position]).update(fields)


def quantization(scales, zero_point=0):
    table = schema.QuantizationParametersT()
    table.scale, table.zeroPoint = np.float32(scales), [zero_point] * len(scales)
    return table


CASES = [
    ("conv", option(strideW=0), "above 0"),
    ("conv", option(dilationHFactor=-1), "above 0"),
    ("conv", option(dilationWFactor=2**31 - 1), "too large"),
    ("conv", option(padding=7), "SAME"),
    ("conv", option(fusedActivationFunction=4), "fused activation 4"),
    ("conv", operator_with(inputs=[0]), "number of inputs"),
    ("conv", operator_with(inputs=[0, -1, -1]), "number of inputs"),
    ("conv", operator_with(builtinOptionsType=5), "another operator's"),
    ("conv", output(shape=[1, 50, 50, 1]), "needs the shape"),
    ("conv", output(shape=[72]), "needs the shape"),
    ("conv", output(quantization=None), "scale above 0"),
    ("conv", output(quantization=quantization([0])), "scale above 0"),
    ("conv", output(quantization=quantization([1], 128)), "zero point"),
    ("conv", output(type=schema.TensorType.INT16), "int16"),
    ("conv", operand(2, buffer=0), "constants"),
    ("conv", operand(1, type=schema.TensorType.INT4), "int4"),
    ("conv", operand(1, quantization=quantization([1] * 99)), "one per channel"),
    ("depthwise", operand(2, shape=[1]), "bias"),
    ("fully_connected", option(weightsFormat=1), "shuffled"),
    ("fully_connected", output(shape=[1, 1000]), "do not suit"),
    ("transpose_conv", option(strideH=9), "needs the shape"),
    ("pool", option(filterWidth=0), "above 0"),
    ("prelu", output(shape=[1, 9, 8, 5]), "needs the shape"),
    ("prelu", operand(1, shape=[3]), "broadcast"),
    ("residual", output(quantization=quantization([1e-12])), "too far apart"),
    ("softmax", option(beta=float("nan")), "beta"),
    ("softmax", option(beta=0.0), "beta"),
    ("softmax", output(quantization=quantization([0.5], -128)), "1/256"),
    ("mean", output(shape=[7]), "axes"),
    ("mean", operand(1, buffer=0), "constant integers"),
    ("pad", operand(1, shape=[2]), "paddings"),
    ("concatenation", option(axis=4), "axis"),
    ("concatenation", output(quantization=quantization([0.77], 3)), "scale or zero point"),
    ("concatenation", operator_with(inputs=[]), "number of inputs"),
    ("slice", operand(1, shape=[3]), "each axis"),
    ("strided_slice", option(ellipsisMask=3), "ellipsis"),
    ("transpose", operand(1, shape=[3]), "permutation"),
    ("reshape", output(shape=[5]), "size"),
    ("resize", output(shape=[1, 70, 70, 4]), "needs the shape"),
    ("unary", output(shape=[1, 0, 8, 4]), "empty"),
]


@pytest.mark.parametrize("method, change, words", CASES, ids=[f"{c[0]}: {c[2]}" for c in CASES])
def test_a_malformed_operator(method, change, words):
    data = changed(method, change)
    name = engines.read(data).operators[-1].name
    with pytest.raises(ValueError, match=rf"operator \d+ \({name}\): .*{words}"):
        engines.load(data)


def test_every_problem_is_listed_and_sound_operators_are_not_blamed():
    g = GraphBuilder()
    tensors = [g.tensor((2, 5), "int8", 0.1) for _ in range(5)]
    for index, name in enumerate(["DENSIFY", "RELU", "Mystery", "MAXIMUM"]):
        g.operator(name, [tensors[index], tensors[0]][: 1 + index // 3], [tensors[index + 1]])
    found = problems(engines.read(g.build(tensors[:1], tensors[-1:])))
    assert [(each.operator, each.name, each.kind) for each in found] == [
        (0, "DENSIFY", "operator"),
        (2, "Mystery", "operator"),
    ]
    assert "mlcam quantize" in found[0].remedy and "replace that layer" in found[1].remedy


@every_machine
def test_a_board_raises_a_plain_error_with_the_cause_and_the_remedy(machine):
    g = GraphBuilder()
    first, last = (g.tensor((2, 5), "int8", 0.1) for _ in range(2))
    g.operator("DENSIFY", [first], [last])
    script = "import ml\ntry: ml.Model('/rom/m.tflite')\nexcept Exception as e: print(repr(e))"
    printed = run(machine, script, rom={"m.tflite": g.build([first], [last])})
    assert printed.startswith("ValueError(") and "operator 0 (DENSIFY): the mlcam" in printed
    assert "; run `mlcam quantize`" in printed


def pools(shape, count, size=1):
    g = GraphBuilder()
    x, *outputs = (g.tensor(shape, "int8", 0.1) for _ in range(count + 1))
    options = {"strideH": 1, "strideW": 1, "filterHeight": size, "filterWidth": size}
    for y in outputs:
        g.operator("MAX_POOL_2D", [x], [y], "Pool2DOptions", **options)
    return engines.read(g.build([x], outputs))


@pytest.mark.parametrize(
    "graph, words",
    [
        (((1, 9000, 9000, 1), 1), "a tensor has 81000000 bytes, and the limit is 64 MiB"),
        (((1, 4096, 4096, 1), 4), "its arena has 83886080 bytes, and the limit is 64 MiB"),
        (((1, 2000, 2000, 1), 1, 100), r"limit of 2\*\*34 operations"),
        (((5_000_000, 1, 1, 1), 1), "limit of 65536 steps"),
    ],
)
def test_each_limit_is_named(graph, words):
    with pytest.raises(ValueError, match=words):
        plan(pools(*graph))
