"""Quantised graphs held against their float originals, both on tflite-micro."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from host_sim import metadata
from host_sim.runtimes import open_runtime
from ml.openmv.support import assess
from ml.tflite import FLOAT32
from mlcam.formats.models import read_graph
from support.graphs import GraphBuilder

SHAPE = (1, 6, 8, 3)
PIXELS = np.random.default_rng(0).integers(0, 256, (24, *SHAPE[1:]), np.uint8)
MEAN, STDEV = (0.485, 0.456, 0.2), (0.229, 0.5, 0.225)
IMAGENET = ["--mean", *MEAN, "--stdev", *STDEV]


class Floats(GraphBuilder):
    def __init__(self, shape=SHAPE):
        super().__init__()
        self.random = np.random.default_rng(2)
        self.x = self.tensor(shape, "float32")

    def weights(self, *shape):
        return self.constant(self.random.normal(0, 0.3, shape), "float32")

    def layer(self, name, inputs, shape, *options, **fields):
        y = self.tensor(shape, "float32")
        self.operator(name, inputs, [y], *options, **fields)
        return y

    def conv(self, x, weights=None, bias=None):
        inputs = [x, weights or self.weights(4, 3, 3, 3), bias or self.weights(4)]
        return self.layer("CONV_2D", inputs, (1, 6, 8, 4), "Conv2DOptions", strideW=1, strideH=1)

    def dense(self, x, depth, units):
        inputs = [x, self.weights(units, depth), -1]
        return self.layer("FULLY_CONNECTED", inputs, (1, units), "FullyConnectedOptions")

    def save(self, *outputs):
        Path("float.tflite").write_bytes(self.build([self.x], outputs))


def outputs_of(path, inputs):
    graph, runtime = read_graph(path), open_runtime(Path(path).read_bytes(), "tflite-micro")
    tensor = graph.tensors[graph.outputs[0]]
    results = []
    for values in inputs:
        runtime.inputs[0][:] = values.tobytes()
        runtime.invoke()
        results.append(
            (runtime.outputs[0].astype(float) - tensor.zero_point) * (tensor.scale or 1)
        )
    return np.array(results)


def errors(mlcam, real, *options, pixels=PIXELS, warning="", is_all_int8=True):
    """Of the int8 model given `pixels - 128`, as a share of the original output's spread."""
    np.save("pixels.npy", PIXELS)
    printed = mlcam("quantize", "float.tflite", "--data", "pixels.npy", "-o", "q.tflite", *options)
    assert warning in printed.err and bool(warning) == bool(printed.err), printed.err
    graph = read_graph("q.tflite")
    assert [str(problem) for problem in assess(graph)[0]] == []
    assert (FLOAT32 not in {tensor.type for tensor in graph.tensors}) == is_all_int8
    expected = outputs_of("float.tflite", real.astype("f"))
    actual = outputs_of("q.tflite", (pixels - 128.0).astype("b"))
    return np.abs(actual - expected) / np.ptp(expected, axis=tuple(range(expected.ndim - 1)))


@pytest.mark.parametrize(
    ("options", "real"),
    [
        ([], PIXELS / 255),
        (["--scale", -1, 1], PIXELS / 127.5 - 1),
        (["--scale", 1, 0], 1 - PIXELS / 255),
        (["--scale", 2, 3], PIXELS / 255 + 2),
        (IMAGENET, (PIXELS / 255 - MEAN) / STDEV),
    ],
)
def test_the_normalisation_is_built_in_up_to_the_padded_edge(mlcam, options, real):
    g = Floats()
    g.save(g.conv(g.x))
    assert errors(mlcam, real, *options).max() < 0.03


@pytest.mark.parametrize("keeps_planes", [False, True])
def test_an_nchw_input_becomes_nhwc_unless_an_output_has_planes(mlcam, keeps_planes):
    g = Floats((1, 3, 6, 8))
    y = g.conv(g.layer("TRANSPOSE", [g.x, g.constant([0, 2, 3, 1])], SHAPE))
    g.save(y if keeps_planes else g.dense(y, 192, 5))
    real = ((PIXELS / 255 - MEAN) / STDEV).transpose(0, 3, 1, 2)
    pixels = PIXELS.transpose(0, 3, 1, 2) if keeps_planes else PIXELS
    assert errors(mlcam, real, *IMAGENET, pixels=pixels).max() < 0.04
    names = [operator.name for operator in read_graph("q.tflite").operators]
    assert names.count("TRANSPOSE") == int(keeps_planes)


def first_half(g, x):
    halves = [g.tensor((1, 6, 8, 2), "float32") for _ in range(2)]
    g.operator("SPLIT", [g.constant(3), x], halves, "SplitOptions", numSplits=2)
    return halves[0]


LAYERS = {
    "SPLIT": first_half,
    "RELU6": lambda g, x: g.layer("RELU6", [x], (1, 6, 8, 4)),
    "ABS": lambda g, x: g.layer("ABS", [x], (1, 6, 8, 4)),
    "ELU": lambda g, x: g.layer("ELU", [x], (1, 6, 8, 4)),
    "LEAKY_RELU": lambda g, x: g.layer(
        "LEAKY_RELU", [x], (1, 6, 8, 4), "LeakyReluOptions", alpha=0.2
    ),
    "PRELU": lambda g, x: g.layer("PRELU", [x, g.weights(1, 1, 4)], (1, 6, 8, 4)),
    "MINIMUM": lambda g, x: g.layer("MINIMUM", [x, g.conv(g.x)], (1, 6, 8, 4)),
    "L2_NORMALIZATION": lambda g, x: g.layer(
        "L2_NORMALIZATION", [g.dense(x, 192, 8)], (1, 8), "L2NormOptions"
    ),
    "REDUCE_MAX": lambda g, x: g.layer(
        "REDUCE_MAX", [x, g.constant([1])], (1, 8, 4), "ReducerOptions"
    ),
    "DEPTH_TO_SPACE": lambda g, x: g.layer(
        "DEPTH_TO_SPACE", [x], (1, 12, 16, 1), "DepthToSpaceOptions", blockSize=2
    ),
    "SQUEEZE": lambda g, x: g.layer("SQUEEZE", [x], (6, 8, 4), "SqueezeOptions", squeezeDims=[0]),
    "CONCATENATION": lambda g, x: g.layer(
        "CONCATENATION",
        [x, g.layer("LOGISTIC", [x], (1, 6, 8, 4)), g.x],
        (1, 6, 8, 11),
        "ConcatenationOptions",
        axis=3,
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers_stay_int8(mlcam, name):
    g = Floats()
    g.save(LAYERS[name](g, g.conv(g.x)))
    assert errors(mlcam, PIXELS / 127.5 - 1, "--scale", -1, 1).mean() < 0.02


def test_a_layer_with_no_int8_form_is_named_and_left_in_float(mlcam):
    g = Floats()
    g.save(g.layer("SQRT", [g.layer("LOGISTIC", [g.conv(g.x)], (1, 6, 8, 4))], (1, 6, 8, 4)))
    found = errors(mlcam, PIXELS / 255, warning="SQRT cannot be int8", is_all_int8=False)
    assert found.max() < 0.03


def test_boxes_in_pixels_do_not_crush_the_scores_beside_them(mlcam):
    g = Floats()
    boxes = g.conv(g.x, bias=g.constant([300, 200, 100, 50], "float32"))
    scores = g.layer("LOGISTIC", [g.conv(g.x)], (1, 6, 8, 4))
    g.save(g.layer("CONCATENATION", [boxes, scores], (1, 6, 8, 8), "ConcatenationOptions", axis=3))
    found = errors(mlcam, PIXELS / 255, warning="very unlike ranges", is_all_int8=False)
    assert found[..., 4:].max() < 0.03


def test_the_empty_buffers_of_pytorchs_converter_are_no_constants(mlcam):
    g = Floats()
    g.model.buffers[0].data = np.zeros(0, np.uint8)
    g.save(g.conv(g.x))
    assert errors(mlcam, PIXELS / 255).max() < 0.03


def test_a_dead_channel_keeps_its_bias(mlcam):
    g = Floats()
    weights = g.random.normal(0, 0.3, (4, 3, 3, 3)) * np.reshape([1, 1e-12, 0, 1], (4, 1, 1, 1))
    y = g.conv(g.x, g.constant(weights, "float32"), g.constant([0, 2, -1, 0], "float32"))
    g.save(g.dense(y, 192, 5))
    assert errors(mlcam, PIXELS / 255).max() < 0.08


def test_large_weights_and_ultralytics_settings_stay_where_they_are_found(mlcam):
    g = Floats()
    g.save(g.dense(g.dense(g.conv(g.x), 192, 1500), 1500, 2))
    file = io.BytesIO(Path("float.tflite").read_bytes())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("metadata.json", json.dumps({"task": "classify", "names": ["a", "b"]}))
    Path("float.tflite").write_bytes(file.getvalue())
    assert errors(mlcam, PIXELS / 255).mean() < 0.03
    assert Path("q.txt").read_text() == "a\nb\n"
    graph = read_graph("q.tflite")
    assert metadata.read(graph).settings["task"] == "classify"
    assert {tensor.data_at % 16 for tensor in graph.tensors} == {0}


def test_poor_agreement_is_a_warning(mlcam):
    g = Floats((1, 2))
    picks_the_small_one = g.constant([[0, 1]], "float32")
    g.save(
        g.layer("FULLY_CONNECTED", [g.x, picks_the_small_one, -1], (1, 1), "FullyConnectedOptions")
    )
    np.save("rows.npy", g.random.uniform(0, 1, (30, 2)) * (5000, 1))
    printed = mlcam("quantize", "float.tflite", "--data", "rows.npy", "-o", "q.tflite")
    assert "agrees poorly" in printed.err


def test_each_input_has_its_data(mlcam):
    g = Floats((1, 3))
    other = g.tensor((1, 3), "float32")
    Path("float.tflite").write_bytes(
        g.build([g.x, other], [g.layer("SUB", [g.x, other], (1, 3), "SubOptions")])
    )
    np.save("a.npy", g.random.uniform(0, 10, (30, 3)))
    np.save("b.npy", g.random.uniform(0, 1, (30, 3)))
    command = ["quantize", "float.tflite", "-o", "q.tflite", "--data", "a.npy"]
    assert "give --data once for each" in mlcam(*command, status=1).err
    mlcam(*command, "--data", "b.npy")
    graph = read_graph("q.tflite")
    assert [round(255 * graph.tensors[index].scale) for index in graph.inputs] == [10, 1]
