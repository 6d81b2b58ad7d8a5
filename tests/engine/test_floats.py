"""Float and mixed graphs against tflite-micro."""

import numpy as np
import pytest

from support import engines
from support.random_graphs import OPERATORS, lone_operator, random_graph
from support.random_graphs.twins import float_twin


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


@seeds(6, 40)
@pytest.mark.parametrize("method", sorted(set(OPERATORS)))
def test_each_operator_alone(method, seeds):
    for seed in seeds:
        assert_right(float_twin(lone_operator(method, seed), seed), seed)


@seeds(20, 150)
@pytest.mark.parametrize("mixed", [False, True])
def test_random_graphs(mixed, seeds):
    for seed in seeds:
        assert_right(float_twin(random_graph(seed), seed, mixed), seed)
