"""What a model takes of a real MicroPython heap, and how it fares when memory or files fail."""

import pytest

import ml
from host_sim.paths import MODELS
from ml import _platform
from ml.planner import plan
from support import engines, machines
from support.graphs import long_model
from support.machines import every_machine
from support.random_graphs import GraphMaker, lone_operator

BLAZEFACE = (MODELS / "blazeface_front_128.tflite").read_bytes()

PRELUDE = """
import gc, sys, ml
def used():
    gc.collect()
    return gc.mem_alloc()
def pattern(buffer, shape, dtype):
    for at in range(len(buffer)):
        buffer[at] = at * 37 % 61
def raw(model):
    return model.predict([pattern], callback=lambda model, inputs, outputs: outputs)
def result(model):
    return [output.tolist() for output in raw(model)]
"""


def small_network():
    """Chains, tables and weights, with one input."""
    maker = GraphMaker(1)
    x = y = maker.fresh((1, 6, 12, 3))
    for method in ("residual", "unary", "residual", "fully_connected"):
        y = getattr(maker, method)(y)
    return maker.builder.build([x.index], [y.index])


SMALL = small_network()


def on(machine, script, *arguments, data=SMALL, **options):
    files = {"m.tflite": data}
    return machines.run(machine, PRELUDE + script, *arguments, rom=files, sdcard=files, **options)


def many_tables():
    """Each is made from the one before, and only the last outlasts the load."""
    maker = GraphMaker(1)
    x = y = maker.fresh((1, 99))
    for _ in range(12):
        y = maker.unary(y)
    return maker.builder.build([x.index], [y.index])


@pytest.mark.slow
@every_machine
@pytest.mark.parametrize("data", [BLAZEFACE, many_tables()], ids=["blazeface", "tables"])
def test_the_heap_bears_ram_out_and_only_a_copy_costs_len(machine, data):
    # The collector takes any word for a pointer. A multiplier or an instruction that happens to
    # equal the address of some garbage keeps it, so the least of three loads is the true cost.
    script = """
models = [ml.Model("/sdcard/m.tflite", stream=True)] * 10  # does the imports
def held(index, path, stream):
    before = used()
    models[index] = ml.Model(path + "/m.tflite", stream=stream)
    return used() - before
for first, path, stream in ((1, "/rom", None), (4, "/sdcard", None), (7, "/sdcard", True)):
    print(min([held(first + n, path, stream) for n in range(3)]), models[first].ram)
"""
    lines = on(machine, script, data=data).splitlines()
    graph = engines.read(data)
    slack = {"m7": 512, "unix": 2048}[machine]  # Python's objects are larger on 64 bits
    for line, copied, stream in zip(lines, (0, len(data), 0), (False, False, True), strict=True):
        held, ram = map(int, line.split())
        assert ram == plan(graph, stream).ram
        assert abs(held - copied - ram) <= slack, lines


@pytest.mark.slow
def test_loading_blazeface_on_the_m7_keeps_to_its_budgets():
    script = """
import machine
from ml.postprocessing.mediapipe import BlazeFace
start = machine.instructions()
model = ml.Model("/rom/m.tflite", postprocess=BlazeFace())
print(machine.instructions() - start)
model.predict([ml.Frame(bytes(128), 8, 8, "RGB565")])
print(used() - model.ram)
"""
    for heap in (320 << 10, 3 << 20):
        instructions, code = map(int, on("m7", script, data=BLAZEFACE, heap=heap).split())
        assert instructions < 320_000_000
        assert code < 96 * 1024


@pytest.mark.slow
@every_machine
def test_a_thousand_predictions_leave_the_heap_flat(machine):
    script = """
frame = ml.Frame(bytes(range(240)), 10, 8, "RGB888")
for stream in (False, True):
    model = ml.Model("/sdcard/m.tflite", stream=stream)
    levels = [0, 0]
    for index, count in enumerate((10, 1000)):
        for _ in range(count):
            model.predict([frame])
        levels[index] = used()
    print(levels[1] - levels[0])
"""
    growth = [int(line) for line in on(machine, script).split()]
    assert len(growth) == 2 and max(growth) < 500  # a stale word can keep a dead object or two


@pytest.mark.slow
@every_machine
def test_any_shortage_of_memory_is_a_clean_error_that_leaves_nothing_behind(machine):
    script = """
expected = result(ml.Model("/sdcard/m.tflite"))
before, outcomes = used(), set()
for room in range(0, 130_000, int(sys.argv[1])):
    ballast = [None] * 1000
    for index in range((gc.mem_free() - room) // 512):
        try:
            ballast[index] = bytes(480)
        except MemoryError:
            break
    try:
        model = ml.Model("/sdcard/m.tflite")
    except MemoryError:
        model = None
    except ValueError as error:
        model, problem = None, error
        ballast = None
        assert "not enough memory" in str(problem), problem
    ballast = problem = None
    assert not model or result(model) == expected
    outcomes.add(not model)
    model = None
    gc.collect()
assert outcomes == {True, False}, outcomes
assert result(ml.Model("/sdcard/m.tflite")) == expected
assert used() - before < 8000, used() - before
"""
    on(machine, script, {"unix": "500", "m7": "11000"}[machine], heap=300_000)


@pytest.mark.slow
@every_machine
def test_garbage_may_be_collected_at_any_point(machine):
    script = """
from ml.model import own_engine
expected = result(ml.Model("/rom/m.tflite"))
for path, stream in (("/rom", None), ("/sdcard", None), ("/sdcard", True)):
    gc.threshold(int(sys.argv[1]))
    engine, _ = own_engine.load(path + "/m.tflite", stream)
    engine.start([pattern])
    while engine.advance():
        pass
    views, engine = engine.finish(), None
    gc.threshold(-1)
    gc.collect()
    litter = [bytes([255]) * 64 for _ in range(300)]
    assert [view.tolist() for view in views] == expected
    litter = None
"""
    on(machine, script, {"unix": "0", "m7": "1000"}[machine], heap=300_000)


def test_a_heap_too_small_for_the_plan_or_the_labels_is_named():
    script = """
import ml
for name in ("long", "wordy"):
    try:
        ml.Model("/sdcard/%s.tflite" % name)
    except ValueError as error:
        print(error)
print(ml.Model("/sdcard/m.tflite").engine)
"""
    files = {"long.tflite": long_model("line", 1000), "m.tflite": SMALL}
    files |= {"wordy.tflite": SMALL, "wordy.txt": b"label\n" * 100_000}
    plan, labels, after = machines.run("unix", script, sdcard=files, heap=300_000).splitlines()
    assert plan.startswith("not enough memory to read and plan /sdcard/long.tflite")
    assert (labels, after) == ("not enough memory for the labels in /sdcard/wordy.txt", "mlcam")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "m.tflite").write_bytes(SMALL)
    return tmp_path / "m.tflite"


def result(model):
    (values,) = engines.random_inputs(SMALL)
    return model.predict([values.astype("f") / 30])[0].tolist()


def limit_memory(monkeypatch, nbytes):
    def allocate(count):
        if count > nbytes:
            raise MemoryError
        return bytearray(count)

    monkeypatch.setattr(_platform, "allocate", allocate)


def test_it_streams_when_the_copy_does_not_fit_unless_told_not_to(path, monkeypatch):
    expected, graph = result(ml.Model(path, engine="mlcam")), engines.read(SMALL)
    path.write_bytes(SMALL + bytes(50_000))
    limit_memory(monkeypatch, 40_000)
    model = ml.Model(path, engine="mlcam")
    assert (model.ram, result(model)) == (plan(graph, stream=True).ram, expected)
    with pytest.raises(ValueError, match=f"needs {plan(graph).ram + len(SMALL) + 50_000} bytes"):
        ml.Model(path, engine="mlcam", stream=False)
    limit_memory(monkeypatch, 100)
    with pytest.raises(ValueError, match=f"not enough memory: .*m.tflite needs {model.ram} bytes"):
        ml.Model(path, engine="mlcam")


def test_a_file_that_goes_away_while_streaming_is_named_and_may_come_back(path):
    path.write_bytes(BLAZEFACE)
    model, (picture,) = ml.Model(path, stream=True), engines.random_inputs(BLAZEFACE)
    expected = model.predict([picture])[1].tolist()
    path.write_bytes(BLAZEFACE[:90_000])
    with pytest.raises(OSError, match=r"cannot stream the weights of .*m\.tflite"):
        model.predict([picture])
    path.write_bytes(BLAZEFACE)
    assert model.predict([picture])[1].tolist() == expected


def test_ctrl_c_between_any_two_reads_leaves_the_model_usable(monkeypatch):
    engine, inputs = engines.load(SMALL, stream=True), engines.random_inputs(SMALL)
    expected, readinto = engines.reference(SMALL, inputs), engine._source.readinto
    for reads in range(8):
        countdown = iter(range(reads, -1, -1))

        def interrupted(*arguments, countdown=countdown):
            if not next(countdown):
                raise KeyboardInterrupt
            readinto(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(engine._source, "readinto", interrupted)
            engines.run(engine, [~inputs[0]])
        assert engines.run(engine, inputs) == expected


@pytest.mark.parametrize("shift", [1, 2, 3])
def test_weights_are_read_in_place_at_any_alignment(shift):
    for data in (SMALL, lone_operator("transpose_conv", 1), lone_operator("fully_connected", 1)):
        moved, inputs = memoryview(bytes(shift) + data)[shift:], engines.random_inputs(data)
        engine = engines.load(moved)
        assert engine.model_addr % 4 == shift
        assert engines.run(engine, inputs) == engines.reference(data, inputs)
