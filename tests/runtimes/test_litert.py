"""LiteRT's reference kernels, with our rewriting, against tflite-micro."""

import os
import subprocess
import sys

import ai_edge_litert
import numpy as np
import pytest
from packaging.version import Version

from host_sim.runtimes import open_runtime
from host_sim.runtimes.seeded import seeded_bytes, seeded_input
from ml import tflite
from ml.openmv.support import assess
from ml.source import Source
from support import GOLDEN, ROOT, corpus, need
from support.graphs import GraphBuilder
from support.one_operator import NAMES, one_operator, one_operator_model


def results(data, choice):
    graph, runtime = tflite.read(Source.of(data)), open_runtime(data, choice)
    for seed, (index, buffer) in enumerate(zip(graph.inputs, runtime.inputs), 1):
        tensor = graph.tensors[index]
        buffer[:] = seeded_input(seed, tensor.shape, tensor.dtype).tobytes()
    runtime.invoke()
    return runtime.outputs


def assert_agree(data, choice="litert"):
    for ours, theirs in zip(results(data, choice), results(data, "tflite-micro"), strict=True):
        assert len(np.unique(theirs)) > 2
        np.testing.assert_allclose(ours, theirs, rtol=1e-5 * (ours.dtype == "f"), atol=1e-5)


def runnable(dtype):
    # Noise is outside the domain of an integer DIV or RSQRT.
    names = [name for name in NAMES if dtype == "float32" or name not in ("DIV", "RSQRT")]
    graphs = {name: tflite.read(Source.of(one_operator_model(name, dtype))) for name in names}
    return [name for name, graph in graphs.items() if not assess(graph)[0]]


@pytest.mark.parametrize(
    ("dtype", "choice"), [("float32", "litert"), ("int8", "litert"), ("int16", None)]
)
@pytest.mark.slow
def test_every_operator_that_the_firmware_runs(dtype, choice, subtests):
    names = [name for name in runnable(dtype) if (name, dtype) != ("SUM", "int8")]  # see below
    assert len(names) > 20
    for name in names:
        with subtests.test(name):
            assert_agree(one_operator_model(name, dtype), choice)


def test_an_int8_sum_is_right_or_else_left_to_another_runtime():
    data = one_operator_model("SUM", "int8")
    assert_agree(data, None)
    if Version(ai_edge_litert.__version__) < Version("2.4"):
        with pytest.raises(ValueError, match="gets an int8 SUM wrong"):
            open_runtime(data, "litert")
    else:
        assert_agree(data)


@pytest.mark.parametrize("name", ["CONV_2D", "FULLY_CONNECTED"])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_missing_bias(name, dtype):
    assert_agree(one_operator_model(name, dtype, bias=None))


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("activation", [0, 1, 3])
def test_fully_connected_rounds_twice(per_channel, activation):
    g, rng = GraphBuilder(), np.random.default_rng(activation)
    scales = np.float32(rng.uniform(0.01, 0.02, 300 if per_channel else 1))
    x = g.tensor((2, 100, 16), scale=0.003, zero_point=3)
    weights = g.constant(rng.integers(-127, 128, (300, 16)), "int8", scale=scales)
    bias = g.constant(rng.integers(-999, 999, 300), scale=scales * np.float32(0.003))
    y = g.tensor((2, 100, 300), scale=0.011, zero_point=-5)
    options = {"keepNumDims": True, "fusedActivationFunction": activation}
    g.operator("FULLY_CONNECTED", [x, weights, bias], [y], "FullyConnectedOptions", **options)
    assert_agree(g.build([x], [y]))


def test_bias_with_the_axis_of_its_weights():
    g, inputs, outputs = one_operator("DEPTHWISE_CONV_2D")
    g.graph.tensors[g.graph.operators[0].inputs[2]].quantization.quantizedDimension = 3
    assert_agree(g.build(inputs, outputs))


def test_weights_after_the_flatbuffer_are_found_in_the_rewritten_file():
    g, inputs, outputs = one_operator("FULLY_CONNECTED")
    expected = results(g.build(inputs, outputs), "tflite-micro")[0]
    bias = g.model.buffers[-1]
    values, bias.data, bias.offset, bias.size = bias.data.tobytes(), None, 8192, len(bias.data)
    data = g.build(inputs, outputs).ljust(8192, b"\0") + values
    np.testing.assert_array_equal(results(data, "litert")[0], expected)


def test_seeded_bytes_follow_the_recurrence():
    x, expected = 101, []
    for _ in range(1000):
        x = (1664525 * x + 1013904223) % 2**32
        expected.append(x >> 24)
    assert seeded_bytes(101, 1000) == bytes(expected)
    assert seeded_input(101, (2, 3), "f").ravel().tolist() == [b / 128 - 1 for b in expected[:6]]


ON_TFLITE_RUNTIME = """
import hashlib, importlib.util, json, sys
import ml
from host_sim.runtimes import open_runtime
from host_sim.runtimes.seeded import seeded_bytes

assert not importlib.util.find_spec("ai_edge_litert")
folder, *files = sys.argv[1:]
recorded = {name: each for file in files for name, each in json.load(open(file)).items()}
for name in ["person_detect", "mlperf_ad_int8", "fomo_face_detection", "mlperf_ic_resnet_int8"]:
    runtime = open_runtime(open(f"{folder}/{name}.tflite", "rb").read(), "litert")
    runtime.inputs[0][:] = seeded_bytes(1, len(runtime.inputs[0]))
    runtime.invoke()
    expected = recorded[name + ".tflite"]["seeded_run"][0]["first_call_raw_sha256"]
    print(hashlib.sha256(runtime.outputs[0]).hexdigest() == expected)
print(ml.Model(f"{folder}/mlperf_ic_resnet_float.tflite").ram)
"""


@pytest.mark.slow
def test_the_same_adapter_works_on_tflite_runtime(tmp_path):
    python = sys.executable if sys.version_info < (3, 12) else need("python3.11")  # its last wheel
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = tmp_path / "bin" / "python"
    packages = ["tflite-runtime", "numpy<2", "flatbuffers", "beautifulsoup4"]
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "-q", "--no-compile", *packages], check=True)
    output = subprocess.check_output(
        [python, "-c", ON_TFLITE_RUNTIME, corpus("models"), *GOLDEN.glob("models_*.json")],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "firmware")])},
        text=True,
    )
    assert output.split() == ["True"] * 4 + ["199616"]
