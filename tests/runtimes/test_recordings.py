"""Real models, against what OpenMV's firmware made of them under QEMU."""

import hashlib
import json

import numpy as np
import pytest

import ml
from host_sim.runtimes import open_runtime
from host_sim.runtimes.seeded import seed, seeded_fills, seeded_input
from support import GOLDEN, corpus

RECORDED = {
    name: record
    for file in sorted(GOLDEN.glob("models_*.json"))
    for name, record in json.loads(file.read_text()).items()
    if record["load"] == "ok"
}
MODELS = [
    pytest.param(name, marks=[pytest.mark.slow] * (record["file_bytes"] > 700_000))
    for name, record in RECORDED.items()
]


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def assert_recorded(name, first, second):
    for record, a, b in zip(RECORDED[name]["seeded_run"], first, second, strict=True):
        if "float" in name:  # float arithmetic throughout, where the order of sums shows
            np.testing.assert_allclose(a.ravel(), record["first_call_raw"], rtol=0, atol=1e-5)
        else:
            assert digest(a) == record["first_call_raw_sha256"]
            assert digest(b) == record["second_call_raw_sha256"]


@pytest.mark.parametrize("name", MODELS)
def test_model_has_the_recorded_properties_and_bytes(name, capfd):
    model = ml.Model(corpus(f"models/{name}"))
    for key, value in RECORDED[name]["values"].items():
        if key == "labels" and value:
            value = [label.strip() for label in value]
        assert json.loads(json.dumps(getattr(model, key))) == value, key

    def run(call):
        fills = seeded_fills(len(model.input_shape), call)
        return model.predict(fills, callback=lambda _, __, raw: [out.copy() for out in raw])

    assert model.engine == "openmv"
    assert_recorded(name, run(0), run(1))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", MODELS)
def test_litert_gives_the_recorded_bytes(name):
    if "audio" in name or "lstm_int8" in name:
        runtime = open_runtime(corpus(f"models/{name}").read_bytes())
        assert runtime.name == ("tflite-micro" if "audio" in name else "kernels")
        return
    runtime = open_runtime(corpus(f"models/{name}").read_bytes(), "litert")
    values = RECORDED[name]["values"]

    def run(call):
        for index, buffer in enumerate(runtime.inputs):
            shape, dtype = values["input_shape"][index], values["input_dtype"][index]
            buffer[:] = seeded_input(seed(index, call), shape, dtype).tobytes()
        runtime.invoke()
        return [output.copy() for output in runtime.outputs]

    assert_recorded(name, run(0), run(1))
