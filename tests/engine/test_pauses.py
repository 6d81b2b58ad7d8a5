"""Steps that are cut into rows give the same numbers, and real MicroPython runs on meanwhile."""

import ast
import subprocess

import numpy as np
import pytest

import ml
from host_sim.paths import MODELS
from ml import planner
from ml.native import imaging
from support import engines, machines, need
from support.graphs import wide_model

BLAZEFACE = MODELS / "blazeface_front_128.tflite"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_tensors_without_rows_are_given_some(dtype, stream):
    data = wide_model(dtype)
    steps = [step for stage in planner.plan(engines.read(data)).stages for step in stage]
    assert all(step.rows > 1 for step in steps[:2]) and steps[-1].operator == steps[-2].operator
    inputs = engines.random_inputs(data)
    (expected,) = engines.reference(data, inputs)
    for budget in (0, 1):
        (found,) = engines.run(engines.load(data, stream, budget=budget), inputs)
        found, expected = np.frombuffer(found, dtype), np.frombuffer(expected, dtype)
        assert len(set(expected)) > 9
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_conversion_that_ctrl_c_left_midway_starts_afresh():
    values = np.random.default_rng(0).integers(-128, 128, (7, 999, 3)).astype("b")
    converter = imaging.Converter(ml.Tensor(bytearray(values), values.shape, "b"), "f", (1, -1), 0)
    call = converter._call

    def interrupted():
        assert call()
        raise KeyboardInterrupt

    converter._call = interrupted
    with pytest.raises(KeyboardInterrupt):
        converter.copy()
    converter._call = call
    assert converter.copy() == (values / 2).astype("f").tobytes()


ASYNC = """
import ml, sys
sys.path += %r
import asyncio
model = ml.Model("/sdcard/m.tflite", stream=sys.argv[1] == "True")
frames = [ml.Frame(bytes(range(n, n + 192)), 8, 8, "RGB888") for n in (0, 60)]
raw = lambda model, inputs, outputs: outputs[1].tolist()
expected = model.predict(frames[:1], callback=raw)
assert expected != model.predict(frames[1:], callback=raw)

async def main():
    for turns in (0, 1, 2, 9):
        task = asyncio.create_task(model.predict_async(frames[1:]))
        for _ in range(turns):
            await asyncio.sleep(0)
        assert task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            assert model.predict(frames[:1], callback=raw) == expected
            print("cancelled")
    task, refusals = asyncio.create_task(model.predict_async(frames[:1], callback=raw)), 0
    await asyncio.sleep(0)
    while not task.done():
        try:
            await model.predict_async(frames[1:])
        except RuntimeError:
            refusals += 1
        await asyncio.sleep(0)
    assert await task == expected and refusals > 10
    print("done")

asyncio.run(main())
"""


@pytest.mark.parametrize("stream", [False, True])
def test_predict_async_and_its_cancelling_on_micropython(stream):
    # The machine's own search path is replaced, and asyncio lies there.
    path = subprocess.check_output([need("micropython"), "-c", "import sys; print(sys.path)"])
    script = ASYNC % ast.literal_eval(path.decode())
    printed = machines.run("unix", script, str(stream), sdcard={"m.tflite": BLAZEFACE})
    assert printed.split() == ["cancelled"] * 4 + ["done"]
