"""Our engine against tflite-micro, bit for bit."""

import numpy as np
import pytest

from ml.planner import plan
from ml.planner.operators import OPERATORS as ENGINE_OPERATORS
from support import engines
from support.graphs import GraphBuilder
from support.random_graphs import OPERATORS, lone_operator, random_graph

EVERY_BYTE = np.arange(256).astype("b").reshape(1, 256)


def assert_exact(data, inputs, label=None):
    expected = engines.reference(data, inputs)
    for stream in (False, True):
        engine = engines.load(data, stream)
        engines.run(engine, [np.flip(x) for x in inputs])  # leaves stale bytes everywhere
        assert engines.run(engine, inputs) == expected, (label, stream)


def batches(quick, total):
    slow = [pytest.param(first, marks=pytest.mark.slow) for first in range(quick, total, 50)]
    return [*range(0, quick, 50), *slow]


@pytest.mark.parametrize("first", batches(100, 500))
def test_random_graphs(first):
    for seed in range(first, first + 50):
        data = random_graph(seed)
        assert_exact(data, engines.random_inputs(data, seed), seed)


@pytest.mark.parametrize("first", [0, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("method", sorted(set(OPERATORS)))
def test_each_operator_alone(method, first):
    for seed in range(first, 20 + 4 * first):
        data = lone_operator(method, seed)
        assert_exact(data, engines.random_inputs(data, seed), seed)


@pytest.mark.slow
def test_random_graphs_have_every_operator_long_chains_and_telling_outputs():
    codes, long_chains, telling = set(), 0, 0
    for seed in range(500):
        data = random_graph(seed)
        graph = engines.read(data)
        codes |= {operator.code for operator in graph.operators}
        long_chains += max(map(len, plan(graph).stages), default=0) >= 5
        outputs = engines.run(engines.load(data), engines.random_inputs(data))
        telling += len(set(b"".join(outputs))) >= min(20, sum(map(len, outputs)) // 3)
    assert codes == set(ENGINE_OPERATORS)
    assert long_chains > 25
    assert telling > 400  # the rest saturate, or end in a few classes


def one_operator(name, x, y, options=None, shape=(1, 256), **fields):
    """`x` and `y` are (type, scale, zero point)."""
    g = GraphBuilder()
    x, y = g.tensor(shape, *x), g.tensor(shape, *y)
    g.operator(name, [x], [y], options, **fields)
    return g.build([x], [y])


@pytest.mark.parametrize(
    "name",
    ["LOGISTIC", "TANH", "HARD_SWISH", "RELU", "RELU6", "LEAKY_RELU", "QUANTIZE", "SOFTMAX"],
)
def test_curves_over_every_byte_and_a_wide_range_of_scales(name):
    numbers = np.random.default_rng(len(name))
    fixed = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
    options = {
        "LEAKY_RELU": {"options": "LeakyReluOptions", "alpha": 0.2},
        "SOFTMAX": {"options": "SoftmaxOptions", "beta": 1.0},
    }
    for scale in 2.0 ** np.r_[numbers.uniform(-14, 6, 60), -8:6]:
        zero_points = numbers.integers(-128, 128, 2)
        y = fixed.get(name, (scale * 2 ** numbers.uniform(-3, 3), zero_points[1]))
        x = "int8", scale, zero_points[0]
        data = one_operator(name, x, ("int8", *y), **options.get(name, {}))
        assert_exact(data, [EVERY_BYTE], scale)


@pytest.mark.parametrize("alpha", [-2.0, -1.0, -0.5, -0.3, -0.25])
def test_a_negative_alpha_rounds_its_halves_as_the_reference_does(alpha):
    for ratio in (0.5, 1, 1.7, 2):
        x, y = ("int8", 0.05, 7), ("int8", 0.05 * ratio, -20)
        assert_exact(
            one_operator("LEAKY_RELU", x, y, "LeakyReluOptions", alpha=alpha), [EVERY_BYTE]
        )


def test_floats_are_quantised_alike_on_both_sides_of_every_half():
    for scale in np.float32([1 / 255, 0.007843, 0.5, 0.3, 1e-9, 1234.5, 1.0000001, 1.9999999]):
        halves = (np.arange(-300, 300, dtype="f") + 0.5) * scale
        near = (halves.view("i")[:, None] + np.arange(-3, 4, dtype="i")).view("f")
        values = np.r_[near.ravel(), np.float32([0, -0.0, 1e-44, scale / 4, 1e6 * scale])]
        for zero_point in (-128, 3, 127):
            y = "int8", scale, zero_point
            assert_exact(one_operator("QUANTIZE", ["float32"], y, None, values.shape), [values])


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_every_byte_is_dequantised_alike(dtype):
    numbers = np.random.default_rng(3)
    for scale in [*2 ** numbers.uniform(-40, 40, 40), 1.0, 1.9999999]:
        zero_point = numbers.integers(256) + np.iinfo(dtype).min
        data = one_operator("DEQUANTIZE", (dtype, scale, zero_point), ["float32"])
        assert_exact(data, [EVERY_BYTE.view(dtype)], scale)


@pytest.mark.parametrize("flags", [{}, {"alignCorners": True}, {"halfPixelCenters": True}])
def test_nearest_resizing_rounds_as_floats_do(flags):
    for length, out_length in np.random.default_rng(5).integers(1, 250, (150, 2)):
        g = GraphBuilder()
        x, y = (g.tensor((1, 1, n, 1), "int8", 0.1) for n in (length, out_length))
        inputs = [x, g.constant([1, out_length])]
        g.operator("RESIZE_NEAREST_NEIGHBOR", inputs, [y], "ResizeNearestNeighborOptions", **flags)
        positions = EVERY_BYTE[:, :length].reshape(1, 1, -1, 1)
        assert_exact(g.build([x], [y]), [positions], (length, out_length))


def test_upsampling_whose_size_keras_works_out_from_the_shape():
    def model(size):
        g = GraphBuilder()
        x, y = g.tensor((1, 3, 5, 2), "int8", 0.1), g.tensor((1, 6, 15, 2), "int8", 0.1)
        g.operator("RESIZE_BILINEAR", [x, size(g, x)], [y], "ResizeBilinearOptions")
        return g.build([x], [y])

    def worked_out(g, x):
        shape, sides, size = (g.tensor([n], "int32") for n in (4, 2, 2))
        g.operator("SHAPE", [x], [shape])
        g.operator("SLICE", [shape, g.constant([1]), g.constant([2])], [sides])
        g.operator("MUL", [sides, g.constant([2, 3])], [size])
        return size

    plain = model(lambda g, x: g.constant([6, 15]))
    inputs = engines.random_inputs(plain)
    assert engines.run(engines.load(model(worked_out)), inputs) == engines.reference(plain, inputs)


def test_softmax_of_thousands_of_equal_scores_is_zero_where_the_reference_aborts():
    x, y = ("int8", 0.1, 0), ("int8", 1 / 256, -128)
    data = one_operator("SOFTMAX", x, y, "SoftmaxOptions", (1, 9000), beta=1.0)
    assert engines.run(engines.load(data), [np.full(9000, 7, "b")]) == [b"\x80" * 9000]


@pytest.mark.parametrize("name", ["MUL", "PRELU", "ADD", "SUB"])
def test_every_pair_of_bytes_over_a_wide_range_of_scales(name):
    numbers = np.random.default_rng(len(name))
    lowest, highest = (-14, 24) if name in ("MUL", "PRELU") else (-10, 10)
    for exponent in [*numbers.uniform(lowest, highest, 12), *range(0, 9, 2)]:
        g = GraphBuilder()
        a, b, y = (
            g.tensor(shape, "int8", scale, numbers.integers(-128, 128))
            for shape, scale in [((256, 256), 0.5), ((256,), 1.0), ((256, 256), 2.0**exponent)]
        )
        g.operator(name, [a, b], [y])
        inputs = [np.repeat(EVERY_BYTE.T, 256, axis=1), EVERY_BYTE[0]]
        assert_exact(g.build([a, b], [y]), inputs, exponent)
