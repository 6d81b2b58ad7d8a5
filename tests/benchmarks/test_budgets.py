"""The figures that are the same on every machine stay within their limits."""

import pytest

from benchmarks import costs, cpus, figures, postprocessing

pytestmark = pytest.mark.slow


def misses(checked):
    return [figure for figure in checked if not figure.holds]


@pytest.mark.parametrize("name", figures.TARGETS)
def test_inference_takes_its_share_of_the_peers_instructions_and_ram(name):
    assert not misses(figures.inference(name))


def test_no_other_large_model_is_worse_than_on_the_peer():
    names = list(filter(figures.engine_runs, figures.OTHERS))
    assert len(names) >= 7
    assert not {name: found for name in names if (found := misses(figures.inference(name)))}


@pytest.mark.parametrize("table", [cpus.on_the_m7, cpus.on_the_m55, cpus.without_dsp])
def test_inference_on_arm_and_risc_v(table):
    assert not misses(table())


def test_inference_on_the_esp32():
    assert not misses(figures.on_esp32())


def test_a_tiny_float_model_on_each_cpu():
    assert not misses(figures.tiny_float_model())


def test_stages_around_the_inference():
    assert not misses(figures.stages())


@pytest.mark.parametrize("scene", postprocessing.SCENES, ids=lambda s: f"{s.model}-{s.photo}")
def test_postprocessing_takes_its_share_of_the_peers_instructions(scene):
    assert not misses([postprocessing.figure(scene)])


def test_the_costs_beside_the_inference():
    assert not misses(costs.table())


def test_loads_by_a_stored_plan():
    assert not misses(costs.loads())
