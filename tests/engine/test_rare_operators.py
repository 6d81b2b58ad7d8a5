"""The less usual operators, against tflite-micro, or LiteRT where that lacks one."""

import numpy as np
import pytest

import generate_operators
from ml.planner import plan, problems, settle
from ml.planner.kinds.engine import COPY
from ml.planner.ops.rare import RARE_OPERATORS
from ml.tflite import FLOAT32, INT8, INT32
from ml.tflite.names import operator_name
from support import engines
from support.graphs import GraphBuilder
from support.random_graphs.rare import CASES, DETECTION, RareMaker, rare_graph

EVERY_BYTE = np.arange(-128, 128).astype("b")


def assert_right(case, seed):
    twin, reference = rare_graph(*case, seed)
    inputs = engines.random_inputs(twin.data, seed)
    options = {"stream": True, "budget": 1} if seed % 2 else {"shift": 1 + seed % 3}
    engine = engines.load(twin.data, **options)
    engines.run(engine, [np.flip(x) for x in inputs])  # leaves stale bytes everywhere
    outputs, expected = engines.run(engine, inputs), reference(twin.plain, inputs)
    if DETECTION in case:  # the reference leaves the unused places unwritten
        used = np.frombuffer(outputs[0], "f").reshape(-1, 4).any(1).sum()
        for position, size in enumerate((16 * used, 4 * used, 4 * used)):
            assert not any(outputs[position][size:])
            outputs[position], expected[position] = (
                outputs[position][:size],
                expected[position][:size],
            )
    engines.assert_close(twin.data, outputs, expected, (case, seed))


@pytest.mark.parametrize("method", sorted({method for method, _, _ in CASES}))
@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 10), marks=pytest.mark.slow)])
def test_random_graphs(method, seeds):
    for number, case in enumerate(CASES):
        for seed in seeds if method in case else ():
            assert_right(case, 10 * number + seed + number % 2)


def test_every_operator_has_random_graphs():
    """Those with state have tests of their own."""
    names = {
        key if isinstance(key, str) else operator_name(key)
        for key, path in RARE_OPERATORS.items()
        if "sequence" not in path and "lstm" not in path and "svdf" not in path
    }
    assert not names - {name for _, name, _ in CASES}


def test_the_page_of_operators_is_up_to_date_and_has_the_types_that_are_tried():
    assert generate_operators.PAGE.read_text().endswith(generate_operators.table())
    listed = generate_operators.our_types()
    for method, name, dtype in CASES:
        is_integer = method in ("integers", "logic")
        assert (INT32 if is_integer else {"int8": INT8, "float32": FLOAT32}[dtype]) in listed[name]


@pytest.mark.parametrize("name", "NEG SQUARE SIN COS FLOOR CEIL ROUND SIGN".split())
def test_int8_functions_that_no_reference_has(name):
    data = lone(name, [(256,)] * 2, "int8", scales=[1 / 32, 1 / 16])
    real = getattr(np, "negative" if name == "NEG" else name.lower())(EVERY_BYTE / 32)
    assert np.abs(result(data, EVERY_BYTE) - np.clip(16 * real, -128, 127)).max() <= 0.5


def lone(name, shapes, dtype="float32", options=None, scales=(None,) * 3, **fields):
    """The last shape is the output's."""
    g = GraphBuilder()
    *inputs, y = (g.tensor(shape, dtype, scale) for shape, scale in zip(shapes, scales))
    g.operator(name, inputs, [y], options, **fields)
    return g.build(inputs, [y])


def result(data, *inputs):
    return np.frombuffer(engines.run(engines.load(data), inputs)[0], inputs[0].dtype)


@pytest.mark.parametrize("name", ["SIN", "COS", "FLOOR", "CEIL", "ROUND"])
def test_functions_far_from_zero_and_at_halves(name):
    x = np.float32([*np.random.default_rng(0).normal(0, 9000, 500), *np.arange(-9, 9) / 2])
    expected = getattr(np, name.lower())(x.astype(float))
    np.testing.assert_allclose(result(lone(name, [x.shape] * 2), x), expected, rtol=0, atol=5e-7)


def test_powers_of_negative_numbers_and_of_zero():
    a, b = np.float32([[-2, -2, -1.1, -1.1, -2, 0, 0, 0], [3, -2, 21, 20, 0.5, 0, 1.5, -1.5]])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(result(lone("POW", [a.shape] * 3), a, b), a**b, rtol=1e-6)


def test_an_int8_quotient_is_right_where_the_reference_shifts_too_far():
    a, b = np.meshgrid(EVERY_BYTE, EVERY_BYTE[EVERY_BYTE != 0])
    data = lone("DIV", [a.shape] * 3, "int8", "DivOptions", scales=[0.05] * 3)
    assert np.abs(result(data, a, b) - np.clip(a / b / 0.05, -128, 127).ravel()).max() < 0.51


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_indices_that_come_from_data_are_clamped(dtype):
    g, limits = GraphBuilder(), np.iinfo(dtype)
    indices, y = g.tensor([6], dtype), g.tensor([6], "float32")
    g.operator("GATHER", [g.constant([10, 11, 12], "float32"), indices], [y])
    engine = engines.load(g.build([indices], [y]))
    (output,) = engines.run(engine, [np.array([1, -1, 3, limits.min, limits.max, 2], dtype)])
    assert np.frombuffer(output, "f").tolist() == [11, 10, 12, 10, 12, 12]


def test_an_embedding_with_a_scale_for_each_row_widens_only_the_rows_that_it_takes():
    g, numbers = GraphBuilder(), np.random.default_rng(1)
    table, scales = numbers.integers(-127, 128, (500, 8)), numbers.random(500, "f")
    indices, y = g.tensor([3], "int32"), g.tensor([3, 8], "float32")
    g.operator("EMBEDDING_LOOKUP", [indices, g.constant(table, "int8", scale=scales)], [y])
    data, words = g.build([indices], [y]), np.int32([499, 0, 77])
    expected = np.float32(table[words]) * scales[words, None]
    assert engines.run(engines.load(data), [words]) == [expected.tobytes()]
    assert plan(engines.read(data)).arena_bytes < 200


@pytest.mark.parametrize("name", "TILE PACK CONCATENATION GATHER BROADCAST_TO".split())
def test_a_chain_that_only_upsamples_is_one_copy(name):
    maker = RareMaker(0)
    x = maker.fresh((1, 5, 7, 8))
    y = maker.upsample(x, name)
    planned = plan(engines.read(maker.builder.build([x.index], [y.index])))
    ((step,),) = planned.stages
    assert step.kind is COPY
    assert planned.arena_bytes == np.prod(x.shape) + np.prod(y.shape)


def test_an_output_may_be_a_constant_or_a_shape():
    g = GraphBuilder()
    x, shape = g.tensor((2, 3), "float32"), g.tensor([2], "int32")
    g.operator("SHAPE", [x], [shape])
    data = g.build([x], [g.constant([1.5, -2], "float32"), shape])
    outputs = engines.run(engines.load(data), engines.random_inputs(data))
    assert outputs == [np.float32([1.5, -2]).tobytes(), np.int32([2, 3]).tobytes()]


def test_open_shapes_are_worked_out_through_every_kind_of_reshape():
    g = GraphBuilder()
    x = g.tensor((1, 6), "float32")
    ranks = 2, 3, 2, 0
    a, b, c, y = (g.tensor([1] * rank, "float32", shapeSignature=[-1] * rank) for rank in ranks)
    g.operator("RESHAPE", [x, g.constant([-1, 2])], [a])
    g.operator("EXPAND_DIMS", [a, g.constant(-2)], [b])
    g.operator("SQUEEZE", [b], [c], "SqueezeOptions", squeezeDims=[1])
    g.operator("RESHAPE", [c], [y], "ReshapeOptions", newShape=[2, -1])
    graph = settle(engines.read(g.build([x], [y])))
    assert [graph.tensors[i].shape for i in (a, b, c, y)] == [(3, 2), (3, 1, 2), (3, 2), (2, 3)]


def test_open_shapes_after_a_refused_operator_bring_no_more_refusals():
    g = GraphBuilder()
    x = g.tensor((1, 6), "float32")
    middle, y = (g.tensor((1, 1), "float32", shapeSignature=[-1, -1]) for _ in range(2))
    g.operator("Mystery", [x], [middle])
    g.operator("RESHAPE", [middle, g.constant([2, 3])], [y])
    assert [each.name for each in problems(engines.read(g.build([x], [y])))] == ["Mystery"]
