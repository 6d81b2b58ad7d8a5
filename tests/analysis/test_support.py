"""What the firmware refuses, and when."""

import pytest

from ml import tflite
from ml.openmv import operands
from ml.openmv.support import assess
from ml.source import Source
from support.graphs import GraphBuilder, identity
from support.one_operator import NAMES, one_operator, one_operator_model


def problems(data):
    return assess(tflite.read(Source.of(data)))[0]


def between(name, first, second, shape=(1, 256)):
    g = GraphBuilder()
    x, y = (g.tensor(shape, dtype, scale=0.5) for dtype in (first, second))
    g.operator(name, [x], [y])
    return g.build([x], [y])


def joining(count):
    g = GraphBuilder()
    x, y = g.tensor((1, 256), scale=0.5), g.tensor((count, 256), scale=0.5)
    g.operator("CONCATENATION", [x] * count, [y], "ConcatenationOptions")
    return g.build([x], [y])


def chain(length, width):
    g = GraphBuilder()
    tensors = [g.tensor((1, width)) for _ in range(length + 1)]
    for x, y in zip(tensors, tensors[1:]):
        g.operator("RESHAPE", [x], [y])
    return g.build(tensors[:1], tensors[-1:])


CASES = {
    "float conv": (one_operator_model("CONV_2D", "float32"), None, None),
    "uint8 add": (one_operator_model("ADD", "uint8"), "uint8", "load"),
    "uint8 mul": (one_operator_model("MUL", "uint8"), "uint8", "run"),
    "uint8 split": (one_operator_model("SPLIT", "uint8"), "uint8", "run"),
    "uint8 reshape": (one_operator_model("RESHAPE", "uint8"), None, None),
    "int16 gather": (one_operator_model("GATHER", "int16"), "type", "load"),
    "int16 transpose": (one_operator_model("TRANSPOSE", "int16"), "type", "run"),
    "int8 exp": (one_operator_model("EXP"), "type", "load"),
    "int8 log": (one_operator_model("LOG"), "type", "run"),
    "hybrid": (one_operator_model("TRANSPOSE_CONV", "float32", weights="int8"), "hybrid", "load"),
    "float16": (between("DEQUANTIZE", "float16", "float32"), "float16", "load"),
    "per-channel": (
        one_operator_model("FULLY_CONNECTED", per_channel=True),
        "per-channel",
        "load",
    ),
    "narrow bias": (one_operator_model("FULLY_CONNECTED", "int16", bias="int32"), "type", "wrong"),
    "float to uint8": (between("QUANTIZE", "float32", "uint8"), "type", "run"),
    "int8 to uint8": (between("QUANTIZE", "int8", "uint8"), None, None),
    "cast": (between("CAST", "float32", "uint8"), "type", "wrong"),
    "ten joined": (joining(10), None, None),
    "eleven joined": (joining(11), "operator", "load"),
    "unregistered": (between("TFLite_Detection_PostProcess", "int8", "int8"), "operator", "load"),
    "state": (between("VAR_HANDLE", "int8", "int8"), "operator", "load"),
    "int32 output": (between("CAST", "int8", "int32"), "edge-type", "load"),
    "rank 5": (identity((1, 2, 3, 4, 5)), "shape", "run"),
    "small plan": (chain(30, 4), "small-plan", "load"),
    "larger plan": (chain(30, 1024), None, None),
}


@pytest.mark.parametrize("case", CASES)
def test_first_problem(case):
    data, kind, when = CASES[case]
    assert [(each.kind, each.when) for each in problems(data)][:1] == [(kind, when)] * bool(kind)


def test_every_cause_is_given_once_with_its_layers():
    g = GraphBuilder()
    tensors = [g.tensor((1, 999), scale=0.5) for _ in range(5)]
    for name, x, y in zip(["GELU", "EXP", "GELU", "FlexErf"], tensors, tensors[1:]):
        g.operator(name, [x], [y])
    found = problems(g.build(tensors[:1], tensors[-1:]))
    assert [each.layers for each in found] == [[0, 2], [1], [3]]
    assert found[0].message == "the firmware has no operator GELU (operator 0 and 1 more)"
    assert "SELECT_TF_OPS" in found[2].remedy


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"GATHER", "BATCH_MATMUL"}))
def test_an_output_that_is_too_small_never_reaches_the_firmware(name):
    g, inputs, outputs = one_operator(name)
    assert not operands.would_crash(tflite.read(Source.of(g.build(inputs, outputs))))
    g.graph.tensors[outputs[0]].shape[-1] -= 1
    data = g.build(inputs, outputs)
    assert operands.would_crash(tflite.read(Source.of(data)))
    assert problems(data)[0].message.startswith(f"operator 0 ({name}) is malformed: ")
