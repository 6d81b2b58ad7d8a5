"""The valid models that mutation starts from, each with a map of its parts."""

import functools
import random
import struct
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ml.source import Source
from ml.tflite.flatbuffer import Table
from support import GOLDEN, ROOT, graphs, one_operator, recurrent
from support.random_graphs import IMAGE_OPERATORS, OPERATORS, GraphMaker, lone_operator, rare
from support.random_graphs.twins import float_twin

_MOST_EXPORT_BYTES = 12_000


@dataclass
class Seed:
    """Tables are `ml.tflite.flatbuffer`'s, over the undamaged bytes."""

    data: bytes
    graphs: list
    owners: dict  # the graph of each operator
    tensors: list  # of every graph, from the main one on
    operators: list
    codes: list
    buffers: list
    tables: list  # all of them
    links: list  # the place of every offset


@functools.lru_cache(maxsize=4)
def engine_model(number):
    """One that our engine runs, from any of the generators that its tests use."""
    makers = [*[_usual] * 10, *[_rare] * 16, *[_recurrent] * 4, _exported]
    choose = random.Random(number).choice
    return _mapped(choose(makers)(number, choose))


def _rare(number, choose):
    twin, _ = rare.rare_graph(*choose(rare.CASES), number)
    return twin.data


def _recurrent(number, choose):
    return choose([*recurrent.KINDS.values()])(number)


def _exported(number, choose):
    """What real converters write, with shapes that are left open."""
    files = sorted(ROOT.glob("tests/cases/*/*.tflite"))
    files = [path for path in files if path.stat().st_size < _MOST_EXPORT_BYTES]
    return choose(files).read_bytes()


def _usual(number, choose):
    """An operator, a few, or a chain over an image. Every third is in float, or partly so."""
    maker = GraphMaker(number)
    side = maker.random.randint
    if number % 4 == 0:
        data = maker.build(maker.any_shape(), side(2, 3), OPERATORS)
    elif number % 8 == 1:
        data = maker.build((1, side(4, 12), side(12, 16), side(1, 4)), side(2, 4), IMAGE_OPERATORS)
    else:
        data = lone_operator(maker.random.choice(OPERATORS), number)
    if number % 3 == 2:
        data = float_twin(data, number, mixed=number % 4 == 0).data
    return data


@functools.lru_cache(maxsize=4)
def any_model(number):
    """One of any type, with operators and parts of the format that our engine has no use for."""
    choose = random.Random(number).choice
    if number % 8 == 0:
        return _mapped(_oddities(choose))
    if number % 8 < 3:
        return _mapped(choose(sorted((GOLDEN / "tiny_models").iterdir())).read_bytes())
    if number % 8 < 6:
        dtype = choose(["float32", "int8", "int8", "int16", "uint8"])
        return _mapped(one_operator.one_operator_model(choose(one_operator.NAMES), dtype, number))
    return engine_model(number // 8)


def _oddities(choose):
    """State, a custom operator, a second subgraph, a sparse tensor or an offline plan."""
    g = graphs.GraphBuilder()
    x, y = g.tensor((1, 2, 4), "float32"), g.tensor((1, 2, 4), "float32")
    kind = choose(["state", "custom", "subgraph", "sparse", "plan"])
    if kind == "state":
        weights, bias = g.constant(np.eye(4), "float32"), g.constant(range(4), "float32")
        state = [g.tensor((1, 4), "float32", isVariable=True) for _ in "hc"]
        inputs = [x, *[weights] * 8, -1, -1, -1, *[bias] * 4, -1, -1, *state, -1, -1, -1, -1]
        options = "UnidirectionalSequenceLSTMOptions"
        g.operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [y], options, fusedActivationFunction=4)
    elif kind == "custom":
        g.operator(choose(["SignalRfft", "SignalFilterBank", "ethos-u", "FlexErf"]), [x], [y])
        g.graph.operators[0].customOptions = list(range(9))
    elif kind == "subgraph":
        g.model.subgraphs.append(graphs.unpack(graphs.identity((1, 2, 4))).subgraphs[0])
        branches = {"thenSubgraphIndex": 1, "elseSubgraphIndex": 1}
        g.constant((1, 2, 4))  # the buffer that the other subgraph refers to
        g.operator("IF", [g.constant([True], "bool"), x], [y], "IfOptions", **branches)
    else:
        other = g.constant(range(4), "float32")
        g.operator("ADD", [x, other], [y], "AddOptions")
        if kind == "sparse":
            g.graph.tensors[other].sparsity = schema.SparsityParametersT()
        else:
            entry = schema.MetadataT()
            entry.name, entry.buffer = "OfflineMemoryAllocation", len(g.model.buffers)
            g.constant([0, 0, 4, 0, 32, -1, -1])
            g.model.metadata = [entry]
    return g.build([x], [y])


def _mapped(data):
    # A field that holds its default is usually left out, and then could not be changed in place.
    builder = flatbuffers.Builder()
    builder.ForceDefaults(True)
    builder.Finish(graphs.unpack(data).Pack(builder), b"TFL3")
    data = bytes(builder.Output())
    source, tables, links = Source.of(data), [], []

    def table(link, *offset_fields):
        tables.append(Table(source, link))
        links.extend([link, *filter(None, map(tables[-1].where, offset_fields))])
        return tables[-1]

    def each(parent, field, *offset_fields):
        at, count = parent.vector(field)
        return [table(at + 4 * index, *offset_fields) for index in range(count)]

    root = table(0, 1, 2, 3, 4, 6)
    subgraphs = each(root, 2, 0, 1, 2, 3)
    tensors = [tensor for graph in subgraphs for tensor in each(graph, 0, 0, 3, 7)]
    owners = {operator: graph for graph in subgraphs for operator in each(graph, 3, 1, 2, 5)}
    operators = list(owners)
    each(root, 6, 0)
    for parent in tensors:
        if parent.where(4):
            table(parent.where(4), 2, 3)
    for parent in operators:
        if parent.where(4):
            table(parent.where(4))
    codes, buffers = each(root, 1, 1), each(root, 4, 0)
    return Seed(data, subgraphs, owners, tensors, operators, codes, buffers, tables, links)


def float_bits(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]
