"""The blobs' own libm, against this PC's in double precision."""

import functools
import math
from pathlib import Path

import numpy as np
import pytest

import build_blobs
from host_sim.backend import x64
from host_sim.boards.cpus import CPUS
from mlcam.bench.cpu import Cpu
from support.cpus import need_cpu

# In the harness's order: the function, and its greatest relative error.
FUNCTIONS = {
    "exp": (np.exp, 2e-7),
    "expm1": (np.expm1, 3e-7),
    "log": (np.log, 3e-7),
    "logistic": (lambda x: 1 / (1 + np.exp(-x)), 3e-7),
    "tanh": (np.tanh, 3e-7),
    "erfc": (np.vectorize(math.erfc), 6e-6),  # far out in its tail, where x * x has been rounded
    "sqrt": (np.sqrt, 0),
}


def arguments(count):
    """Any bits, numbers of a usual size, and the edges."""
    numbers = np.random.default_rng(8)
    anything = numbers.integers(0, 1 << 32, count, np.uint32).view("f")
    edges = np.float32([0, 1e-45, 1e-38, 1, 10, 16, 88.72, 88.73, 103, 105, 3e38, np.inf])
    usual = [numbers.uniform(-reach, reach, count).astype("f") for reach in (2, 20, 110)]
    return np.concatenate(
        [anything[~np.isnan(anything)], *usual, edges, -edges, [np.nan]], dtype="f"
    )


@functools.cache
def code_for(target):
    sources = [
        *sorted(build_blobs.SHARED.glob("*.c")),
        Path(__file__).with_name("float_math_harness.c"),
    ]
    return build_blobs.cached_code(build_blobs.Blob("harness", target, sources))


def results(function, x):
    block = np.zeros(2 + (1 + len(FUNCTIONS)) * len(x), "f")
    block.view("i")[1], cases = len(x), block[2:].reshape(len(x), -1)
    cases[:, 0] = x
    function(block)
    return cases[:, 1:].T


def test_each_function_is_near_the_true_one():
    need_cpu("x64")
    x = arguments(20_000)
    for name, ours in zip(FUNCTIONS, results(x64.function(code_for("x64")), x), strict=True):
        function, error = FUNCTIONS[name]
        with np.errstate(all="ignore"):
            expected = function(np.float64(x)).astype("f")
        denormals = np.finfo("f").tiny if error else 0
        np.testing.assert_allclose(ours, expected, rtol=error, atol=denormals, err_msg=name)


@pytest.mark.parametrize("name", ["m0", "m7", "rv32", "esp32s2"])
def test_every_cpu_gives_the_same_numbers(name):
    need_cpu("x64")
    need_cpu(name)
    x, code = arguments(200), code_for(CPUS[name].target("float32").name)
    expected = results(x64.function(code_for("x64")), x)
    np.testing.assert_array_equal(results(Cpu(name).function(code), x), expected)
