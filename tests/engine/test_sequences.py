"""LSTMs, loops and variables give the references' outputs, call after call."""

import hashlib
import json
import struct

import pytest

from host_sim.program.kinds.sequence import Loop, MovingCopy, Repeat
from host_sim.program.verifier import Unsound, verify
from host_sim.runtimes import seeded
from ml.openmv.support import assess
from ml.planner import plan, problems
from ml.planner.kinds.sequence import LOOP, MOVING_COPY, REPEAT
from support import GOLDEN, ROOT, corpus, engines, graphs, machines, recurrent, sanitized
from support.cpus import EVERY_BUILD, kernels

CASES = ROOT / "tests" / "cases"
CONVERTED = [
    *sorted((CASES / "recurrent").glob("*.tflite")),
    *(CASES / "exports" / f"{name}_unrolled_int8.tflite" for name in ("lstm", "gru")),
    CASES / "exports" / "lstm_b1_float.tflite",
]
# With whether each call starts from zero. The firmware cannot load the denoiser.
PUBLISHED = {
    "wild/wake_word_okay_computer": False,
    "models/tflm_dtln_lstm_int8": False,
    "models/tflm_mnist_lstm_float": False,
    "models/tflm_mnist_lstm_int8": True,
}


def results_of(engine, series):
    return [engines.run(engine, inputs) for inputs in series]


def assert_as_reference(data, label=None, forgets=False, calls=3):
    series = recurrent.series(data, calls)
    expected = recurrent.reference(data, series, forgets)
    engine = engines.load(data)
    results = results_of(engine, series)
    recurrent.assert_alike(data, results, expected, label)
    assert results_of(engines.load(data, stream=True, budget=1), series) == results, label
    engine.reset()
    assert results_of(engine, series) == results, label


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 50), marks=pytest.mark.slow)], ids=str
)
def test_random_models(seeds):
    for label, data in recurrent.models(seeds):
        assert_as_reference(data, label, forgets=label.startswith("int8"))


@pytest.mark.parametrize("path", CONVERTED, ids=lambda path: path.stem)
def test_what_the_converters_make(path):
    assert_as_reference(path.read_bytes())


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_models(name):
    assert_as_reference(corpus(f"{name}.tflite").read_bytes(), name, PUBLISHED[name], calls=30)


def test_the_int8_lstm_gives_the_firmwares_recorded_bytes():
    name = "tflm_mnist_lstm_int8.tflite"
    (record,) = json.loads((GOLDEN / "models_public.json").read_text())[name]["seeded_run"]
    engine = engines.load(corpus(f"models/{name}").read_bytes())
    for call, word in enumerate(("first", "second")):
        (output,) = engines.run(engine, [seeded.seeded_input(seeded.seed(0, call), (28, 28), "b")])
        assert hashlib.sha256(output).hexdigest() == record[f"{word}_call_raw_sha256"]


@pytest.mark.parametrize("blob", EVERY_BUILD)
def test_every_blob_gives_the_same_bytes(blob):
    for label, data in recurrent.models([3]):
        series = recurrent.series(data, 2)
        engine = engines.load(data, native=kernels(blob), shift=1)
        assert results_of(engine, series) == results_of(engines.load(data), series), label


UNDER_SANITIZERS = """
from support import engines, recurrent, sanitized
for label, data in recurrent.models(range(200, 215)):
    series = recurrent.series(data, 2)
    pair = engines.load(data), engines.load(data, label[-1] in "02468", sanitized.Sanitized())
    assert all(engines.run(pair[0], inputs) == engines.run(pair[1], inputs) for inputs in series)
    print(label)
"""


@pytest.mark.slow
def test_the_sanitizers_find_nothing():
    assert len(sanitized.run("-c", UNDER_SANITIZERS).splitlines()) == 60


# Prints the raw output for each input file, and then the same again after a reset.
RUN_TWICE = """
import sys, ml
def show(model, inputs, outputs):
    view = outputs[0]
    print(memoryview(view.buffer)[view.offset : view.offset + view.size * view.itemsize].hex())
for name in sys.argv[1:]:
    model = ml.Model("/sdcard/%s.tflite" % name, stream=name[-1] in "15")
    for call in "012012":
        with open("/sdcard/%s.%s" % (name, call), "rb") as file:
            model.predict([lambda buffer, shape, dtype: file.readinto(buffer)], callback=show)
        if call == "2":
            model.reset()
    del model
"""


@pytest.mark.slow
@machines.every_machine
def test_micropython_gives_the_pcs_bytes(machine):
    paths = CONVERTED + [corpus(f"{name}.tflite") for name in PUBLISHED]
    files, expected = {}, []
    for number, path in enumerate(paths):
        data = files[f"{number}.tflite"] = path.read_bytes()
        series = recurrent.series(data)
        files |= {f"{number}.{call}": inputs[0].tobytes() for call, inputs in enumerate(series)}
        expected += [outputs[0].hex() for outputs in results_of(engines.load(data), series)] * 2
    names = map(str, range(len(paths)))
    assert machines.run(machine, RUN_TWICE, *names, sdcard=files).split() == expected


@pytest.mark.parametrize("units, forgets", [(4, False), (200, True)])
def test_an_int8_lstm_of_one_moment_forgets_only_where_the_firmware_runs_it(units, forgets):
    data = recurrent.lstm(1, "int8", moments=1, depth=5, units=units)
    assert (not assess(engines.read(data))[0]) == forgets
    assert_as_reference(data, forgets=forgets)
    series = recurrent.series(data)
    assert recurrent.reference(data, series, True) != recurrent.reference(data, series, False)


def test_a_run_that_is_left_midway_clears_the_state():
    data = recurrent.streamer(2)
    first, second = recurrent.series(data, 2)
    engine, fresh = engines.load(data, budget=1), engines.run(engines.load(data), second)
    engines.run(engine, first)
    assert engines.run(engine, second) != fresh
    engine.start([lambda *_: None])
    assert engine.advance()
    assert engines.run(engine, second) == fresh


@pytest.mark.parametrize(
    "make", [recurrent.loop, lambda seed, length: recurrent.lstm(seed, "float32", length, 1, 1)]
)
def test_a_long_sequence_has_no_more_steps_and_still_pauses(make):
    short, long = (make(0, length) for length in (6, 3000))
    assert plan(engines.read(long)).program_bytes == plan(engines.read(short)).program_bytes
    engine = engines.load(long, budget=100_000)
    engine.start([lambda *_: None] * len(engines.read(long).inputs))
    assert sum(iter(engine.advance, False)) > 30


def test_reading_a_variable_makes_no_copy_where_none_is_needed():
    graph = engines.read(corpus("wild/wake_word_okay_computer.tflite").read_bytes())
    working = {graph.operators[step.operator].name for x in plan(graph).stages for step in x}
    assert "ASSIGN_VARIABLE" in working and "READ_VARIABLE" not in working


def test_weights_that_change_under_a_streamed_loop_are_noticed():
    data = recurrent.lstm(0, "int8")
    graph, engine = engines.read(data), engines.load(data, stream=True)
    at = graph.tensors[graph.operators[0].inputs[1]].data_at
    engine._source._file.getbuffer()[at] ^= 1
    engine._source.forget()
    with pytest.raises(OSError, match="has changed"):
        engines.run(engine, engines.random_inputs(data))


def counted(limit=5, step=1, counting="ADD", comparison="LESS", tests_data=False, body=2):
    """Adds up the items of a sequence of five."""
    g = graphs.GraphBuilder()

    def values():
        return [g.tensor((), "int32"), g.tensor((5, 1), "float32"), g.tensor((1,), "float32")]

    with recurrent.subgraph(g):
        index, _, total = g.graph.inputs = values()
        g.graph.outputs = [g.tensor((), "bool")]
        compared = [total, g.constant(9, "float32")] if tests_data else [index, g.constant(limit)]
        g.operator(comparison, compared, g.graph.outputs)
    with recurrent.subgraph(g):
        index, xs, total = g.graph.inputs = values()
        following, _, new_total = values()
        item = g.tensor((1,), "float32")
        g.operator(counting, [index, index if step is None else g.constant(step)], [following])
        g.operator("GATHER", [xs, index], [item])
        g.operator("ADD", [total, item], [new_total])
        g.graph.outputs = [following, xs, new_total]
    (_, xs, total), results = values(), values()
    options = {"condSubgraphIndex": 1, "bodySubgraphIndex": body}
    g.operator("WHILE", [g.constant(1), xs, total], results, "WhileOptions", **options)
    return g.build([xs, total], results[2:])


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"step": 0}, "no counter brings it to an end"),
        ({"step": -1}, "no counter brings it to an end"),
        ({"step": None}, "does not move evenly"),
        ({"counting": "MUL", "step": 2}, "it counts with MUL"),
        ({"tests_data": True}, "not a comparison of counters"),
        ({"comparison": "NOT_EQUAL"}, "not a comparison of counters"),
        ({"limit": 6}, "at GATHER, it reaches outside its input"),
        ({"body": 3}, "a subgraph that is not there"),
        ({"body": 1}, "do not suit its inputs"),
    ],
)
def test_a_loop_that_cannot_be_proved_is_refused(changes, cause):
    assert not problems(engines.read(counted()))
    (problem,) = problems(engines.read(counted(**changes)))
    assert problem.name == "WHILE" and cause in problem.cause


def test_every_turn_counts_towards_the_limit_on_work():
    (problem, *_) = problems(engines.read(recurrent.lstm(0, "int8", 50_000, 1, 200)))
    assert "2**34 operations" in problem.cause


def test_flex_operators_are_refused_with_the_way_to_export():
    found = problems(engines.read((CASES / "exports" / "lstm_flex.tflite").read_bytes()))
    assert found[0].name == "FlexTensorListReserve"
    assert all("batch_size=1" in problem.remedy for problem in found)


@pytest.mark.parametrize(
    "kind, declared, field, change, fault",
    [
        (LOOP, Loop, "turns", 1, "not those of its loop"),
        (LOOP, Loop, "turns", -4, "no turns"),
        (REPEAT, Repeat, "record", 16, "outside"),
        (MOVING_COPY, MovingCopy, "a_move", 400, "reaches outside"),
    ],
)
def test_the_verifier_finds_a_damaged_loop(kind, declared, field, change, fault):
    made = plan(engines.read(counted()))
    program = made.program()
    verify(program)
    (step,) = [step for stage in made.stages for step in stage if step.kind is kind]
    at = program.index(step.pack(1))
    at += next(each.offset for each in declared.fields if each.name == field)
    struct.pack_into("<i", program, at, struct.unpack_from("<i", program, at)[0] + change)
    with pytest.raises(Unsound, match=fault):
        verify(program)


def test_the_verifier_finds_a_record_that_the_body_writes_over():
    made = plan(engines.read(counted()))
    steps = {step.kind: step for stage in made.stages for step in stage}
    steps[MOVING_COPY].operands[0] = steps[LOOP].operands[0]
    with pytest.raises(Unsound, match="over"):
        verify(made.program())
