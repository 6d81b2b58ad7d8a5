"""Float and mixed graphs against tflite-micro."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import ml
from ml.planner import plan
from support import engines, machines
from support.cpus import EVERY_BUILD, kernels
from support.graphs import GraphBuilder
from support.random_graphs import OPERATORS, lone_operator, random_graph
from support.random_graphs.twins import Twin, float_twin
from support.virtual import dense_model


def assert_right(twin, seed):
    inputs = engines.random_inputs(twin.data, seed)
    results = []
    for options in ({"shift": seed % 4}, {"stream": True, "budget": 1}):
        engine = engines.load(twin.data, **options)
        engines.run(engine, [np.flip(x) for x in inputs])  # leaves stale bytes everywhere
        results.append(engines.run(engine, inputs))
    assert results[0] == results[1], seed
    engines.assert_as_reference(twin.plain, results[0], inputs, seed)


def seeds(quick, total):
    return pytest.mark.parametrize(
        "seeds", [range(quick), pytest.param(range(quick, total), marks=pytest.mark.slow)]
    )


@seeds(5, 30)
@pytest.mark.parametrize("method", sorted(set(OPERATORS)))
def test_each_operator_alone(method, seeds):
    for seed in seeds:
        assert_right(float_twin(lone_operator(method, seed), seed), seed)


@seeds(15, 90)
@pytest.mark.parametrize("mixed", [False, True])
def test_random_graphs(mixed, seeds):
    for seed in seeds:
        assert_right(float_twin(random_graph(seed), seed, mixed), seed)


def one_operator(name, shape, inputs=1, options=None, **fields):
    g = GraphBuilder()
    *operands, y = (g.tensor(shape, "float32") for _ in range(inputs + 1))
    g.operator(name, operands, [y], options, **fields)
    return g.build(operands, [y])


def floats_from(data, *inputs, **options):
    return np.frombuffer(engines.run(engines.load(data, **options), inputs)[0], "f")


def assert_same_but_for_the_bits_of_nans(data, inputs):
    ours, theirs = (
        floats_from(data, *inputs),
        np.frombuffer(engines.reference(data, inputs)[0], "f"),
    )
    np.testing.assert_array_equal(ours, theirs)
    assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(theirs)].all()


ODD = np.float32([0, 1e-45, 1e-38, 0.9, 1, 2.5, 3, 5.9, 6, 7, 3e38, np.inf])
ODD = np.r_[ODD, -ODD, np.float32(np.nan)]


@pytest.mark.parametrize("activation", range(4))
@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL"])
def test_zeros_infinities_and_nans_are_limited_as_in_the_reference(name, activation):
    options = {"options": name.title() + "Options", "fusedActivationFunction": activation}
    data = one_operator(name, (len(ODD), len(ODD)), 2, **options)
    assert_same_but_for_the_bits_of_nans(data, np.meshgrid(ODD, ODD))


@pytest.mark.parametrize("name", ["MAXIMUM", "MINIMUM"])
def test_extremes_keep_infinities(name):
    numbers = ODD[np.abs(ODD) > 0]
    data = one_operator(name, (len(numbers), len(numbers)), 2)
    assert_same_but_for_the_bits_of_nans(data, np.meshgrid(numbers, numbers))


@pytest.mark.parametrize("build", EVERY_BUILD)
def test_every_float16_is_widened_exactly(build):
    halves = np.arange(1 << 16, dtype="H").view("float16")
    g = GraphBuilder()
    y = g.tensor(halves.shape, "float32")
    g.operator("DEQUANTIZE", [g.constant(halves, "float16")], [y])
    ours = floats_from(g.build([], [y]), native=kernels(build), shift=1)
    is_number = ~np.isnan(halves)
    assert ours[is_number].tobytes() == halves[is_number].astype("f").tobytes()
    assert np.isnan(ours[~is_number]).all()


def widened(g, values):
    """A float32 tensor with these values, behind a DEQUANTIZE if they are float16."""
    constant = g.constant(values, values.dtype)
    if values.dtype == "float32":
        return constant
    result = g.tensor(values.shape, "float32")
    g.operator("DEQUANTIZE", [constant], [result])
    return result


def dense(form, units=96, depth=300, **options):
    """(the file, its weights as floats). They have a scale for each unit if they are int8."""
    numbers, g = np.random.default_rng(units), GraphBuilder()
    x, y = g.tensor((2, depth), "float32"), g.tensor((2, units), "float32")
    steps = numbers.integers(-127, 128, (units, depth))
    scales = np.float32(numbers.uniform(1e-4, 4e-4, units))
    values = np.float32(steps) * scales[:, None]
    if form == "int8":
        weights = g.constant(steps, form, scale=scales)
    else:
        values = values.astype(form)
        weights = widened(g, values)
    g.operator("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnectedOptions", **options)
    return g.build([x], [y]), np.float64(values)


@pytest.mark.parametrize("form", ["float32", "float16", "int8"])
def test_weights_have_no_float_copy_and_are_streamed_in_parts(form):
    data, weights = dense(form, units=400)
    (x,) = engines.random_inputs(data)
    ours = floats_from(data, x)
    np.testing.assert_allclose(ours, (x @ weights.T).ravel(), atol=1e-5)
    assert ours.tobytes() == floats_from(data, x, stream=True).tobytes()
    edges = x.nbytes + ours.nbytes
    assert plan(engines.read(data)).arena_bytes == edges
    assert plan(engines.read(data), stream=True).arena_bytes < edges + 17_000


def test_only_int8_weights_may_have_a_fused_tanh():
    tanh = schema.ActivationFunctionType.TANH
    data, weights = dense("int8", fusedActivationFunction=tanh)
    (x,) = engines.random_inputs(data)
    np.testing.assert_allclose(floats_from(data, x), np.tanh(x @ weights.T).ravel(), atol=1e-5)
    with pytest.raises(ValueError, match="fused activation 4"):
        engines.load(dense("float32", fusedActivationFunction=tanh)[0])


def test_weights_may_be_computed():
    g = GraphBuilder()
    x, weights, y = (g.tensor(shape, "float32") for shape in [(5, 7), (6, 7), (5, 6)])
    g.operator("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnectedOptions")
    data = g.build([x, weights], [y])
    assert_right(Twin(data, data), 1)


def test_any_operator_takes_a_constant_at_any_address():
    g = GraphBuilder()
    values = np.random.default_rng(2).normal(0, 1, (1, 4, 6, 3))
    x, pooled, y = (g.tensor(values.shape, "float32") for _ in range(3))
    window = {"strideH": 1, "strideW": 1, "filterHeight": 2, "filterWidth": 3}
    g.operator("MAX_POOL_2D", [g.constant(values, "float32")], [pooled], "Pool2DOptions", **window)
    g.operator("SUB", [x, pooled], [y], "SubOptions")
    data = g.build([x], [y])
    assert_right(Twin(data, data), 3)


def test_float_and_mixed_graphs_form_chains():
    for mixed in (False, True):
        twins = (float_twin(random_graph(seed), seed, mixed) for seed in range(0, 30, 3))
        stages = (stage for twin in twins for stage in plan(engines.read(twin.data)).stages)
        blobs = [{step.kind.blob[0] for step in stage} for stage in stages if len(stage) > 3]
        assert any("float32" in each and ("int8" in each) == mixed for each in blobs)


MODULES_OF_A_LOAD = """
import sys
import ml
from ml import _platform

seen, unload = set(), _platform.unload
_platform.unload = lambda *names: seen.update(sys.modules) or unload(*names)
ml.Model("/rom/m.tflite", engine="mlcam").predict([lambda *_: None])
print(*seen.union(sys.modules))
"""


def test_a_model_loads_nothing_of_the_other_type():
    def modules(data):
        return machines.run("unix", MODULES_OF_A_LOAD, rom={"m.tflite": data})

    quantized, in_float = modules(dense_model(edge="float32")), modules(dense("float16")[0])
    assert "ops.int8" in quantized and "blobs.int8" in quantized and "float" not in quantized
    assert "ops.float32" in in_float and "blobs.float32" in in_float and "int8" not in in_float


@pytest.mark.parametrize("form", ["float32", "float16"])
def test_a_picture_is_an_input(tmp_path, form):
    numbers, g = np.random.default_rng(6), GraphBuilder()
    x, y = g.tensor((1, 6, 8, 3), "float32"), g.tensor((1, 6, 8, 2), "float32")
    values = numbers.normal(0, 1, (2, 1, 1, 3)).astype(form)
    g.operator("CONV_2D", [x, widened(g, values)], [y], "Conv2DOptions", strideH=1, strideW=1)
    (tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    pixels = numbers.integers(0, 256, (6, 8, 3), np.uint8)
    model = ml.Model(tmp_path / "m.tflite", engine="mlcam")
    (output,) = model.predict([ml.Normalization(scale=(-1, 1))(pixels)])
    np.testing.assert_allclose(output[0], (pixels / 127.5 - 1) @ values[:, 0, 0].T, atol=1e-5)
