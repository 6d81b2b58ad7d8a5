"""Recurrent models as users meet them: `reset`, interrupted calls, each engine, and `bench`."""

import pytest

from ml.openmv.support import assess
from mlcam.bench.measure import measure
from support import ROOT, engines, recurrent
from support.cpus import kernels

CASES = ROOT / "tests" / "cases" / "recurrent"

CALLS = """
import asyncio, ml
model = ml.Model("/rom/m.tflite", engine=%r)
shape = model.input_shape[0]
values = [i %% 7 / 5 - 0.5 for i in range(shape[0] * shape[1] * shape[2])]
def call():
    return model.predict([values])[0].tolist()
first = call()
print(model.engine, call() == first)
"""
RESETS = """
for _ in range(3):
    model.reset()
    print(call() == first, call() == first)
"""
CANCELS = """
async def main():
    task = asyncio.create_task(model.predict_async([values]))
    await asyncio.sleep(0)
    try:
        model.reset()
    except RuntimeError as error:
        print(error)
    task.cancel()
    await asyncio.sleep(0)
asyncio.run(main())
print(call() == first)
"""
REFUSED_INPUT = """
try:
    model.predict([[1, 2]])
except ValueError:
    print(call() == first)
"""


@pytest.fixture
def run(camera, tmp_path):
    def run(script, engine, dtype="float32", **options):
        (tmp_path / "rom").mkdir()
        (tmp_path / "rom" / "m.tflite").write_bytes(recurrent.lstm(2, dtype, 2, 40, 20))
        (tmp_path / "main.py").write_text(CALLS % engine + script)
        return camera.run(tmp_path / "main.py", rom=tmp_path / "rom", **options).lines

    return run


@pytest.mark.parametrize(
    "engine, options",
    [
        ("openmv", {}),
        ("mlcam", {}),
        ("mlcam", {"runtime": "litert"}),
    ],
)
def test_a_float_lstm_remembers_until_a_reset(run, engine, options):
    assert run(RESETS, engine, **options) == [f"{engine} False"] + ["True False"] * 3


@pytest.mark.parametrize("engine", ["openmv", "mlcam"])
def test_an_int8_lstm_forgets_on_both_engines(run, engine):
    assert run("", engine, "int8") == [f"{engine} True"]


@pytest.mark.parametrize("runtime", ["kernels", "litert"])
def test_a_cancelled_call_clears_the_state(run, runtime):
    lines = run(CANCELS, "mlcam", runtime=runtime)
    assert lines[1:] == ["reset was called while this model was still running", "True"]


@pytest.mark.parametrize("engine", ["openmv", "mlcam"])
def test_an_input_that_is_refused_leaves_the_state(run, engine):
    assert run(REFUSED_INPUT, engine)[1:] == ["False"]


def test_a_loop_that_builds_a_sequence_is_kept_from_the_firmware(camera):
    script = "import ml; print(ml.Model('/rom/keras3_stacked.tflite').engine)"
    assert camera.run_source(script, rom=CASES).lines == ["mlcam"]
    (problem,), _ = assess(engines.read((CASES / "keras3_stacked.tflite").read_bytes()))
    assert "WHILE builds a sequence" in problem.cause


@pytest.mark.parametrize(
    "data, judge, macs",
    [
        (CASES / "keras3_stacked.tflite", "LiteRT", 7 * (24 * 9 + 15 * 11 + 4 * 9) + 4 * 3),
        (CASES / "keras3_stateful.tflite", "LiteRT", 7 * 20 * 8 + 5 * 3),
        (recurrent.lstm(2, "int8", 5, 7, 6), "TFLite Micro", 5 * 24 * 13),
    ],
    ids=["sequences", "variables", "int8"],
)
def test_bench_counts_every_turn_and_finds_a_runtime_that_agrees(tmp_path, data, judge, macs):
    path = tmp_path / "m.tflite"
    path.write_bytes(data if isinstance(data, bytes) else data.read_bytes())
    result = measure(path, kernels("m0"))
    assert (result.judge, result.macs) == (judge, macs)
