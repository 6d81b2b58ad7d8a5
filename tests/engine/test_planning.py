"""What the planner folds away, how it schedules, and how its cost grows."""

import random
import sys

import numpy as np
import pytest

import ml
from host_sim.backend import x64
from host_sim.paths import MODELS
from host_sim.runtimes import open_runtime
from ml import _platform
from ml.planner import plan, program_for, schedule
from ml.planner.chain import Chain
from ml.planner.kinds import int8 as kinds
from ml.planner.kinds.engine import LOOK_UP
from ml.planner.placement import place
from ml.planner.steps import Buffer
from ml.source import Source
from support import engines
from support.graphs import GraphBuilder, long_model
from support.random_graphs import GraphMaker, random_graph

BLAZEFACE = MODELS / "blazeface_front_128.tflite"
IMAGE = 1, 20, 16, 4


def planned(grow, shape=IMAGE, stream=False):
    """The plan of a graph that is first shown to give tflite-micro's bytes."""
    maker = GraphMaker(4)
    x = maker.fresh(shape)
    data = maker.builder.build([x.index], [grow(maker, x).index])
    inputs = engines.random_inputs(data)
    assert engines.run(engines.load(data, stream), inputs) == engines.reference(data, inputs)
    return plan(engines.read(data), stream)


def kinds_of(plan):
    return [step.kind for stage in plan.stages for step in stage]


def padded(maker, x, pads):
    return maker.emit("PAD", [x, pads], maker.like(x, np.sum(pads, axis=1) + x.shape))


def test_a_reshape_after_a_chain_of_shape_operators_is_no_step_and_no_memory():
    result = planned(lambda m, x: m.emit("RESHAPE", [x, m.flattened(x)], m.like(x, (1, 1280))))
    assert (kinds_of(result), result.arena_bytes) == ([], 1280)


def test_a_pad_and_a_relu_fold_into_the_convolution_between_them():
    def grow(maker, x):
        y = maker.conv(padded(maker, x, [[0, 0], [1, 2], [3, 0], [0, 0]]), 5)
        return maker.emit("RELU6", [y], maker.like(y, y.shape))

    assert kinds_of(planned(grow)) == [kinds.CONV]


def test_a_pad_of_channels_folds_into_a_residual_sum():
    def grow(maker, x):
        shortcut = padded(maker, x, [[0, 0], [0, 0], [0, 0], [0, 3]])
        return maker.binary(shortcut, maker.conv(x, 7), "ADD")

    assert kinds_of(planned(grow)) == [kinds.CONV, kinds.ADD_ROWS]


def test_a_run_of_functions_of_one_byte_is_one_table_applied_in_place():
    def grow(maker, x):
        gate = maker.emit("LOGISTIC", [x], maker.value(x.shape, 1 / 256, -128))
        y = maker.binary(maker.binary(x, gate, "MUL"), maker.constant([1], 0.02, 5), "SUB")
        return maker.emit("HARD_SWISH", [y], maker.fresh(x.shape))

    result = planned(grow)
    assert (kinds_of(result), result.arena_bytes) == ([LOOK_UP], 1280)
    assert result.program_bytes < 2 * 256


def test_a_chain_never_holds_its_wide_tensors_whole_and_computes_each_row_once():
    def grow(maker, x):
        return maker.conv(maker.residual(maker.conv(x, 32)), 2)

    result = planned(grow, (1, 96, 24, 2))
    assert result.arena_bytes < 96 * 24 * 32 // 2
    assert {step.rows for stage in result.stages for step in stage} == {96}


def test_a_large_layer_is_streamed_in_parts():
    def grow(maker, x):
        y = maker.fresh((1, 501))
        return maker.emit(
            "FULLY_CONNECTED", [x, *maker.weights(x, y, (501, 999), 0, 999, 0, 1)], y
        )

    assert planned(grow, (1, 999), stream=True).ram < 32_000


def test_a_float_input_needs_its_floats_only_for_a_caller_who_gives_floats(tmp_path, monkeypatch):
    g = GraphBuilder()
    x, y = g.tensor((1, 40, 40, 3), "float32"), g.tensor((1, 40, 40, 3), "int8", 0.0041, -120)
    g.operator("QUANTIZE", [x], [y])
    (tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    frame = ml.Frame(np.random.default_rng(0).bytes(4800), 40, 40, "RGB888")
    expected = ml.Model(tmp_path / "m.tflite", engine="openmv").predict([frame])[0]
    model = ml.Model(tmp_path / "m.tflite", engine="mlcam")
    allocated = []
    monkeypatch.setattr(_platform, "allocate", lambda n: allocated.append(n) or bytearray(n))
    assert np.array_equal(model.predict([frame])[0], expected)
    assert model.ram < 2 * 4800 and not allocated
    for _ in range(2):
        assert np.array_equal(model.predict([expected])[0], expected)
    assert allocated == [4 * 4800]


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 200), marks=pytest.mark.slow)]
)
def test_any_chain_that_can_be_formed_is_exact_and_not_only_the_thriftiest(seeds, monkeypatch):
    chance, lengths = random.Random(0), []

    def at_random(steps, held, peak):
        starts, start = {}, 0
        while start < len(steps):
            chain = Chain(steps, start)
            while chain.grow() and chance.random() < 0.93:
                pass
            starts[chain.end], start = start, chain.end
            lengths.append(chain.end - chain.start)
        return peak, starts

    monkeypatch.setattr(schedule, "_search", at_random)
    for seed in seeds:
        data = random_graph(3000 + 3 * seed)
        inputs = engines.random_inputs(data)
        ours = engines.run(engines.load(data, stream=bool(seed % 2), budget=seed % 3), inputs)
        assert ours == engines.reference(data, inputs), seed
    assert sum(length >= 6 for length in lengths) > len(seeds) / 2


@pytest.mark.parametrize("longest_life", [3, 40, 2000])
def test_buffers_in_use_at_the_same_time_never_overlap(longest_life):
    chance = random.Random(longest_life)
    buffers = [Buffer(chance.randint(1, 5000)) for _ in range(900)]
    for time, buffer in enumerate(buffers):
        buffer.first, buffer.last = time // 2, time // 2 + chance.randrange(longest_life)
    size, peak = place(buffers), 0
    for time in range(450):
        live = sorted(
            (b.offset, b.offset + b.nbytes) for b in buffers if b.first <= time <= b.last
        )
        edges = [edge for span in live for edge in span]
        assert edges == sorted(edges) and edges[-1] <= size
        peak = max(peak, sum(end - start for start, end in live))
    assert size < 1.5 * peak


def lines_run(function, *arguments):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["line", "widens", "outputs"])
def test_ten_times_the_operators_take_about_ten_times_the_work(kind):
    short, long = (
        lines_run(program_for, Source.of(long_model(kind, count)), False) for count in (250, 2500)
    )
    assert long < 13 * short


@pytest.mark.slow
def test_the_longest_model_that_the_reader_takes_runs():
    data = long_model("line", 16_383)
    inputs = [-abs(engines.random_inputs(data)[0] // 2) - 1]  # these sums only ever fall
    assert engines.run(engines.load(data), inputs) == [b"\x80" * 96]


def test_live_bytes_are_given_for_every_operator():
    graph = engines.read(BLAZEFACE.read_bytes())
    result = plan(graph)
    live = result.live()
    assert len(live) == len(graph.operators)
    assert 0 < min(live) < 0.9 * result.arena_bytes < max(live) <= result.arena_bytes


def test_a_pc_that_cannot_run_the_kernels_gives_the_same_ram_and_numbers(monkeypatch):
    (picture,) = engines.random_inputs(BLAZEFACE.read_bytes())
    with_kernels = ml.Model(BLAZEFACE, engine="mlcam")
    expected = with_kernels.predict([picture])
    assert open_runtime(BLAZEFACE.read_bytes()).name == "kernels"

    monkeypatch.setattr(x64, "available", lambda: False)
    monkeypatch.setattr(_platform, "_imaging", None)  # which is chosen only once
    monkeypatch.setattr(x64, "load", x64.load.__wrapped__)
    without = ml.Model(BLAZEFACE, engine="mlcam")
    assert (without.engine, without.ram) == ("mlcam", with_kernels.ram)
    assert all(map(np.array_equal, without.predict([picture]), expected))
    assert open_runtime(BLAZEFACE.read_bytes()).name == "litert"
    with pytest.raises(ValueError, match="no kernels"):
        open_runtime(BLAZEFACE.read_bytes(), "kernels")
