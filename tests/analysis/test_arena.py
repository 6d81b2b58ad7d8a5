"""The firmware's `ram`, and the planner behind it."""

import json
import random
import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from ml import tflite
from ml.openmv.arena import Arena
from ml.openmv.greedy import Placement
from ml.source import Source
from support import GOLDEN, corpus
from support.graphs import GraphBuilder
from support.machines import every_machine, run
from support.one_operator import one_operator_model

RECORDED = {
    name: record["values"]["ram"]
    for file in GOLDEN.glob("models_*.json")
    for name, record in json.loads(file.read_text()).items()
    if record["load"] == "ok"
}


def graph_of(data):
    return tflite.read(Source.of(data))


def test_ram_is_the_recorded_to_the_byte():
    found = {name: Arena(graph_of(corpus(f"models/{name}").read_bytes())).ram for name in RECORDED}
    assert found == RECORDED and len(found) == 28


def test_placement_is_the_lowest_offset_that_clashes_with_nothing():
    for seed in range(60):
        rng = random.Random(seed)
        times = rng.randint(1, 40)
        placement, placed = Placement(times), []
        for _ in range(50):
            nbytes, first = rng.randint(1, 9), rng.randrange(times)
            last = min(times - 1, first + rng.choice([0, 1, 2, 5, 40]))
            taken = [(at, end) for at, end, a, b in placed if a <= last and first <= b]
            lowest = min(
                at
                for at in [0] + [end for _, end in taken]
                if all(at + nbytes <= start or end <= at for start, end in taken)
            )
            fixed = rng.randrange(99) if rng.random() < 0.1 else -1
            offset = placement.place(nbytes, first, last, fixed)
            assert offset == (lowest if fixed < 0 else fixed)
            placed.append((offset, offset + nbytes, first, last))
        assert placement.end == max(end for _, end, _, _ in placed)


@pytest.mark.parametrize(
    ("name", "dtype", "tensors", "scratch"),
    [
        ("CONV_2D", "int8", 960 + 720, 4 * 9 * 8),
        ("CONV_2D", "float32", 4 * (960 + 720), 0),
        ("DEPTHWISE_CONV_2D", "int8", 960 + 960, 2 * 15 * 8),
        ("TRANSPOSE_CONV", "int8", 960 + 2880, 4 * 9 * 6 * 120 + 4 * 2880),
        ("TRANSPOSE_CONV", "int16", 2 * (960 + 2880), 8 * 2880),
        ("AVERAGE_POOL_2D", "int8", 960 + 240, 4 * 8),
        ("SUM", "int8", 960 + 96, 4 * 96),
        ("MIRROR_PAD", "int8", 960 + 1328, 2 * 16),
        ("RESHAPE", "int8", 960 + 960, 0),
    ],
)
def test_scratch_blocks(name, dtype, tensors, scratch):
    arena = Arena(graph_of(one_operator_model(name, dtype)))
    assert (arena.plan, arena.live) == (tensors + scratch, [tensors + scratch])


def test_offsets_that_a_compiler_fixed_come_first():
    g = GraphBuilder()
    x, y = g.tensor((1, 1600)), g.tensor((1, 1600))
    g.operator("RESHAPE", [x], [y])
    table = np.frombuffer(struct.pack("<5i", 0, 0, 2, 800, -1), np.uint8)
    g.model.buffers.append(schema.BufferT(data=table))
    g.model.metadata = [schema.MetadataT(name="OfflineMemoryAllocation", buffer=1)]
    assert Arena(graph_of(g.build([x], [y]))).plan == 800 + 1600 + 1600


ON_A_BOARD = """
from ml import _platform, tflite
from ml.openmv.arena import Arena
from ml.openmv.explain import explain
from ml.source import Source

source = Source("/rom/face.tflite")
graph = _platform.tidily(tflite.read, source)  # as in a load
print(Arena(graph).ram)
print(explain(graph, source))
source = Source("/rom/hybrid.tflite")
print(explain(_platform.tidily(tflite.read, source), source))
"""


@every_machine
def test_a_board_explains_a_failed_load_itself(machine):
    rom = {
        "face.tflite": corpus("models/blazeface_front_128.tflite"),
        "hybrid.tflite": corpus("models/mlperf_kws_hybrid.tflite"),
    }
    heap = 264 * 1024 if machine == "m7" else 450 * 1024
    needed, memory, hybrid = run(machine, ON_A_BOARD, rom=rom, heap=heap).splitlines()
    assert needed == "470864"
    assert memory.startswith("it needs 470864 bytes, and the largest free block has ")
    assert 0 < int(memory.split("has ")[1].split(";")[0]) < heap
    assert hybrid.startswith("CONV_2D is hybrid: float32 data with int8 weights")
