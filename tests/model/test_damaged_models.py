"""Files whose offsets are sound, but whose meaning is not; and the stated limits."""

import numpy as np
import pytest

from ml import tflite
from ml.source import Source
from support.graphs import GraphBuilder, pack


def chain(length=2):
    g = GraphBuilder()
    tensors = [g.tensor((1, 4), scale=0.5) for _ in range(length + 1)]
    constant = g.constant([[1, 2, 3, 4]], "int8", scale=0.25)
    for x, y in zip(tensors, tensors[1:]):
        g.operator("ADD", [x, constant], [y], "AddOptions")
    g.build(tensors[:1], tensors[-1:])
    return g


def read(g):
    return tflite.read(Source.of(pack(g.model)))


def test_the_undamaged_chain_is_read():
    graph = read(chain())
    assert [operator.inputs for operator in graph.operators] == [(0, 3), (1, 3)]
    assert graph.values(graph.tensors[3]) == (1, 2, 3, 4)


@pytest.mark.parametrize(
    "table, field, value, words",
    [
        (lambda g: g.model, "version", 2, "schema version is 2"),
        (lambda g: g.model, "subgraphs", [], "no graph"),
        (lambda g: g.graph, "inputs", [3], "constant, yet is written"),
        (lambda g: g.graph, "outputs", [4], "tensor 4 of 4"),
        (lambda g: g.graph, "operators", [], "nothing writes"),
        (lambda g: g.graph.operators[0], "inputs", [2, 3], "after it is read"),
        (lambda g: g.graph.operators[0], "outputs", [2], "written again"),
        (lambda g: g.graph.operators[0], "outputs", [-1], "tensor -1"),
        (lambda g: g.graph.operators[0], "opcodeIndex", 7, "operator code 7"),
        (lambda g: g.graph.tensors[1], "shape", [1, -4], "impossible shape"),
        (lambda g: g.graph.tensors[1], "shape", [65536, 65536], "impossible shape"),
        (lambda g: g.graph.tensors[1], "shape", [1] * 9, "limit is 8"),
        (lambda g: g.graph.tensors[1], "type", 99, "unknown type"),
        (lambda g: g.graph.tensors[1], "buffer", 9, "buffer 9"),
        (lambda g: g.graph.tensors[3], "shape", [1, 5], "has only 4"),
        (lambda g: g.graph.tensors[1].quantization, "scale", [np.nan], "NaN"),
        (lambda g: g.graph.tensors[1].quantization, "scale", [-1.0], "negative"),
        (lambda g: g.graph.tensors[1].quantization, "zeroPoint", [1, 2], "2 zero points"),
        (lambda g: g.graph.tensors[1].quantization, "zeroPoint", [1 << 40], "zero point"),
    ],
)
def test_damage_is_named(table, field, value, words):
    g = chain()
    setattr(table(g), field, value)
    with pytest.raises(ValueError, match=words):
        read(g)


def test_too_many_tensors():
    g = chain()
    g.graph.tensors += g.graph.tensors[:1] * 16381
    with pytest.raises(ValueError, match="16385 tensors, and the limit is 16384"):
        read(g)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with open(tmp_path / "m.tflite", "wb") as file:
        file.write(pack(chain().model))
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(ValueError, match=f"too large.*limit is {64 * 2**20}"):
        tflite.read(Source(str(tmp_path / "m.tflite")))
