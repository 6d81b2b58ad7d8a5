"""Each shipped blob gives tflite-micro's bytes, and the C is clean under the sanitizers."""

from dataclasses import replace

import pytest

from host_sim.boards.cpus import CPUS, Feature
from host_sim.paths import MODELS
from support import engines, sanitized
from support.cpus import EVERY_BUILD, kernels
from support.random_graphs import OPERATORS, lone_operator, random_graph
from support.random_graphs.rare import CASES, rare_graph
from support.random_graphs.twins import float_twin

every_blob = pytest.mark.parametrize("blob", EVERY_BUILD)


def assert_exact(blob, data, label):
    inputs = engines.random_inputs(data)
    engine = engines.load(data, native=kernels(blob))
    assert engines.run(engine, inputs) == engines.reference(data, inputs), label


@every_blob
def test_each_operator(blob):
    for seed, method in enumerate(OPERATORS):
        assert_exact(blob, lone_operator(method, seed), method)


@every_blob
def test_convolutions_that_pause_after_every_row(blob):
    """Each call leaves to the next the pixels that fill no tile."""
    native = kernels(blob)
    for seed in range(8):
        data = lone_operator("conv", seed)
        inputs = engines.random_inputs(data)
        engine = engines.load(data, native=native, budget=1)
        assert engines.run(engine, inputs) == engines.reference(data, inputs), seed


@pytest.mark.slow
@every_blob
def test_random_graphs(blob):
    for seed in range(500, 600):
        assert_exact(blob, random_graph(seed), seed)


@pytest.mark.slow
@every_blob
def test_the_bundled_model(blob):
    assert_exact(blob, (MODELS / "blazeface_front_128.tflite").read_bytes(), "BlazeFace")


def assert_as_on_the_pc(native, data, label):
    """`test_floats.py` holds the PC's build to tflite-micro."""
    inputs = engines.random_inputs(data)
    outputs = engines.run(engines.load(data, native=native, shift=len(data) // 4 % 4), inputs)
    assert outputs == engines.run(engines.load(data), inputs), label


@every_blob
@pytest.mark.slow
def test_each_operator_gives_the_same_floats(blob):
    for seed, method in enumerate(OPERATORS):
        data = float_twin(lone_operator(method, seed), seed).data
        assert_as_on_the_pc(kernels(blob), data, method)


def with_other_rare_blobs():
    """Of those that run the same builds of them, only the first."""
    firsts = {}
    for name in EVERY_BUILD:
        cpu = CPUS.get(name)
        firsts.setdefault((cpu.target("general"), cpu.target("maths")) if cpu else name, name)
    return list(firsts.values())


@pytest.mark.slow
@pytest.mark.parametrize("blob", [*with_other_rare_blobs(), "m4 with its FPU off"])
def test_each_rare_operator_gives_the_same_bytes(blob, monkeypatch):
    if blob not in EVERY_BUILD:
        blob = "m4"
        monkeypatch.setitem(CPUS, blob, replace(CPUS[blob], features=Feature.DSP))
    for seed, case in enumerate(CASES):
        assert_as_on_the_pc(kernels(blob), rare_graph(*case, seed)[0].data, case)


def test_a_cortex_m4_whose_fpu_is_off_gives_the_same_floats(monkeypatch):
    monkeypatch.setitem(CPUS, "m4", replace(CPUS["m4"], features=Feature.DSP))
    assert CPUS["m4"].target("float32").name == "m4"
    test_each_operator_gives_the_same_floats("m4")


@pytest.mark.slow
@every_blob
def test_random_graphs_give_the_same_floats(blob):
    for seed in range(500, 520):
        data = float_twin(random_graph(seed), seed, mixed=seed % 4 == 0).data
        assert_as_on_the_pc(kernels(blob), data, seed)


UNDER_SANITIZERS = """
import pathlib, sys
from support import engines, sanitized
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    data = path.read_bytes()
    inputs = engines.random_inputs(data)
    expected = engines.run(engines.load(data), inputs)
    for stream in (False, True):
        engine = engines.load(data, stream, sanitized.Sanitized(), shift=int(path.stem) % 4)
        assert engines.run(engine, inputs) == expected
    print(path.name)
"""


@pytest.mark.slow
def test_the_sanitizers_find_nothing(tmp_path):
    models = [random_graph(seed) for seed in range(600, 750)]
    models += [lone_operator(method, seed) for method in OPERATORS for seed in range(100, 110)]
    models += [float_twin(data, seed, seed % 9 == 0).data for seed, data in enumerate(models[::3])]
    models += [rare_graph(*case, seed)[0].data for case in CASES for seed in (100, 101)]
    for number, data in enumerate(models):
        (tmp_path / f"{number}.tflite").write_bytes(data)
    assert len(sanitized.run("-c", UNDER_SANITIZERS, tmp_path).split()) == len(models)


OVERRUN = """
import ml.engine
from ml.planner import assembly
from support import engines, sanitized
from support.random_graphs import lone_operator
# The verifier and the outputs' views would find it first.
engines._verify_once = ml.engine.Tensor = lambda *_: None
place = assembly.place
assembly.place = lambda buffers: place(buffers) - 8
data = lone_operator("transpose", 0)
engine = engines.load(data, native=sanitized.Sanitized())
engines.infer(engine, [lambda *_: None])
"""


@pytest.mark.slow
def test_the_sanitizers_would_find_an_arena_that_is_too_small():
    with pytest.raises(AssertionError, match="AddressSanitizer"):
        sanitized.run("-c", OVERRUN)
