"""The blobs' float arithmetic on CPUs with no FPU, against this PC's FPU."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import build_blobs
from host_sim.boards.cpus import CPUS
from mlcam.bench.cpu import Cpu
from support.cpus import need_cpu

EDGES = [0, 1, 2, 0x7FFFFF, 0x800000, 0x800001, 0x33800000, 0x3F000000, 0x3F7FFFFF, 0x3F800000]
EDGES += [0x3F800001, 0x40400000, 0x4EFFFFFF, 0x4F000000, 0x7F7FFFFF, 0x7F800000, 0x7F800001]
EDGES += [0x1FFFFFFF, 0x20000000, 0x5EFFFFFF, 0x5F000000]  # the ends of the short ways
EDGES += [0x32FFFFFF, 0x33000000, 0x33000001]  # which just count beside 1, or just do not


def pairs(count=6000):
    """Edge cases, any bits, close neighbours, and short fractions, which make ties."""
    rng = np.random.default_rng(5)
    edges = EDGES + [bits | 1 << 31 for bits in EDGES]
    anything, close, short, tiny = rng.integers(0, 1 << 32, (4, count, 2), np.uint32)
    close[:, 1] = (
        close[:, 0] ^ close[:, 1] & 0x80000000 ^ close[:, 1] >> rng.integers(4, 32, count)
    )
    short = short & 0x8FFFF800 | 0x38000000
    tiny = tiny & 0x81FFFFFF | np.uint32([0, 0x3E000000]) * (tiny[:, :1] & 1)
    usual = anything & 0x8FFFFFFF | 0x30000000
    every_edge = np.uint32(list(itertools.product(edges, edges)))
    return np.concatenate([every_edge, anything, usual, close, short, tiny])


@pytest.mark.parametrize("name", ["m0", "m7", "rv32", "esp32s2"])
def test_every_operation_gives_an_fpus_bits(name):
    need_cpu(name)
    sources = [*build_blobs.SHARED.glob("*.c"), Path(__file__).with_name("soft_float_harness.c")]
    target = CPUS[name].target("harness").name
    code = build_blobs.machine_code(build_blobs.Blob("harness", target, sources))
    bits = pairs()
    block = np.zeros(2 + 16 * len(bits), np.uint32)
    block[1], cases = len(bits), block[2:].reshape(-1, 16)
    cases[:, :2] = bits
    cpu = Cpu(name)
    cpu.function(code)(block)

    a, b = bits.view("f").T
    with np.errstate(all="ignore"):
        floats = np.float32([a + b, a - b, a * b, a / b, a.view("i"), a.view("I")]).T
        tests = [a < b, a <= b, a == b, a >= b, a > b, np.isnan(a) | np.isnan(b)]
        signed, unsigned = abs(a) < 2.0**31, (a > -1) & (a < 2.0**32)
    expected = np.where(np.isnan(floats), 0x7FC00000, floats.view("I"))
    np.testing.assert_array_equal(cases[:, 2:8], expected)
    np.testing.assert_array_equal(cases[signed, 8].view("i"), a[signed].astype("i"))
    np.testing.assert_array_equal(cases[unsigned, 9], a[unsigned].astype("I"))
    np.testing.assert_array_equal(cases[:, 10:], np.transpose(tests))
