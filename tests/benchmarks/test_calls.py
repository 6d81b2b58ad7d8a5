"""MicroPython gets its turn often enough, and at little cost."""

import pytest

from benchmarks import pauses

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("cpu", pauses.CPUS)
def test_calls_into_c_are_short_and_cheap(cpu):
    assert not [figure for figure in pauses.on(cpu) if not figure.holds]
