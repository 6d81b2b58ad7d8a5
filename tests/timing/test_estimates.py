"""The cost models, against counted instructions. `make bench` has the whole corpus."""

import json
from dataclasses import replace

import pytest

from benchmarks import estimates
from benchmarks.figures import BLAZEFACE, model_path
from host_sim.boards import load_board
from host_sim.boards.cpus import CPUS
from host_sim.costs import firmware, ours
from host_sim.costs.estimate import Timing
from ml import tflite
from ml.source import Source
from support import GOLDEN, recurrent
from support.cpus import EMULATED, need_cpu
from support.one_operator import one_operator_model
from timing.counting import Counter, Planned

STALE = "if a kernel has changed, run `make costs`"
# Millions of instructions of OpenMV's library for the M55, counted on QEMU.
WITH_HELIUM = {
    "blazeface_front_128": 46.4,
    "fomo_face_detection": 14.9,
    "person_detect": 6.8,
    "mlperf_vww_int8": 6.5,
    "mlperf_kws_int8": 1.8,
    "mlperf_ic_resnet_int8": 4.9,
    "yolo_lc_192": 22.8,
}


def graph_of(path):
    return tflite.read(Source.of(path.read_bytes()))


@pytest.mark.parametrize("cpu", EMULATED)
@pytest.mark.parametrize("name", ["mlperf_kws_int8", "micro_speech", "tflm_mnist_lstm_float"])
def test_the_estimate_is_near_the_count(name, cpu):
    assert abs(estimates.error(name, cpu)) < ours.ERROR, STALE


@pytest.mark.parametrize("cpu", EMULATED)
def test_the_budget_is_the_executors(cpu):
    need_cpu(cpu)
    assert ours.cost_model(cpu).budget == pytest.approx(Counter(cpu).usual_budget(), rel=0.02), (
        STALE
    )


@pytest.mark.parametrize("cpu", CPUS.values(), ids=CPUS)
def test_every_cpu_has_rates_and_cycles(cpu):
    assert {"int8.Conv", "float32.Conv"} <= ours.cost_model(cpu.name).kinds.keys()
    assert 0 < cpu.cycles[0] < cpu.cycles[1]


def test_a_loop_costs_its_turns():
    short, long = (Planned(recurrent.lstm(7, "int8", turns, 30, 20)) for turns in (3, 30))
    model = ours.cost_model("m7")
    assert model.instructions(long.tasks) / model.instructions(short.tasks) > 9
    counted = sum(Counter("m7").count(long))
    assert model.instructions(long.tasks) == pytest.approx(counted, rel=ours.ERROR)


@pytest.mark.parametrize("name, dtype", [("MUL", "int8"), ("MEAN", "int8"), ("TANH", "float32")])
@pytest.mark.parametrize("cpu", ["m0", "m7"])
def test_a_kind_without_rates_goes_by_its_cost(name, dtype, cpu):
    planned = Planned(one_operator_model(name, dtype))
    estimate = replace(ours.cost_model(cpu), kinds={}).instructions(planned.tasks)
    assert 1 / 4 < estimate / sum(Counter(cpu).count(planned)) < 4


def test_the_firmwares_estimate_is_near_its_recorded_counts():
    recorded = json.loads((GOLDEN / "instructions.json").read_text())
    counts = [(name, "m7", x["inference"]) for name, x in recorded.items() if x["macs"] > 200_000]
    counts += [(name, "m55", 1e6 * millions) for name, millions in WITH_HELIUM.items()]
    assert len(counts) > 25
    for name, cpu, count in counts:
        estimate = firmware.instructions(graph_of(model_path(name)), CPUS[cpu])
        assert estimate == pytest.approx(count, rel=firmware.ERROR), (name, cpu)


def test_milliseconds_follow_from_the_clock_and_the_cycles():
    timing, pico = Timing(graph_of(BLAZEFACE)), load_board("pico")
    estimate = timing.on(pico, "mlcam")
    assert estimate.least_ms == pytest.approx(estimate.instructions * 1.25 / 125_000)
    assert estimate.most_ms == pytest.approx(estimate.instructions * 1.5 / 125_000)
    assert timing.on(replace(pico, mhz=250), "mlcam").most_ms == estimate.most_ms / 2
    assert timing.on(replace(pico, mhz=0), "mlcam") is None
    assert timing.on(load_board("unix"), "mlcam") is None
