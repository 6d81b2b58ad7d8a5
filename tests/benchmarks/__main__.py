"""`make bench`: prints every figure of docs/performance.md, and fails if one misses its limit."""

import sys

import pytest

from benchmarks import costs, cpus, estimates, figures, growth, pauses, postprocessing
from benchmarks.figures import Figure
from host_sim.costs import ours
from mlcam.bench.cpu import Cpu
from mlcam.bench.measure import measure
from mlcam.terminal import show, table
from support.cpus import EMULATED, need_cpu

missed = []


def verdict(name, *checked):
    if all(figure.holds for figure in checked):
        return ""
    missed.append(name)
    return "MISSED"


def models():
    headings = ">M instr.", ">peer", ">ratio", ">limit", ">ram", ">peer", ">ratio", ">limit"
    listing = table("one inference on the M7", *headings, "")
    for name in [*figures.TARGETS, *filter(figures.engine_runs, figures.OTHERS)]:
        count, ram = figures.inference(name)
        listing.add_row(
            name,
            f"{count.ours / 1e6:.1f}",
            f"{count.peer / 1e6:.1f}",
            *shares(count),
            f"{ram.ours:,}",
            f"{ram.peer:,}",
            *shares(ram),
            verdict(name, count, ram),
        )
    return listing


def shares(figure):
    return f"{figure.ours / figure.peer:.2f}", f"{figure.limit / figure.peer:.2f}"


def on_xtensa():
    names = "esp32s2", "esp32"
    for name in names:
        need_cpu(name)
    listing = table("M instructions on Xtensa", *(f">{name}" for name in names))
    for path in cpus.three_models():
        counts = (measure(path, Cpu(name)).instructions for name in names)
        listing.add_row(path.stem, *(f"{count / 1e6:.1f}" for count in counts))
    return listing


def budgets(title, checked):
    listing = table(title, ">ours", ">peer", ">limit", "")
    for each in checked:
        peer = f"{each.peer:,}" if each.peer else ""
        listing.add_row(
            each.name, f"{each.ours:,}", peer, f"{each.limit:,}", verdict(each.name, each)
        )
    return listing


def estimated():
    for cpu in EMULATED:
        need_cpu(cpu)
    listing = table("error of the estimated instructions", *(f">{cpu}" for cpu in EMULATED), "")
    for name in estimates.corpus_models():
        errors = [estimates.error(name, cpu) for cpu in EMULATED]
        worst = Figure(name, max(map(abs, errors)), ours.ERROR)
        listing.add_row(name, *(f"{error:+.1%}" for error in errors), verdict(name, worst))
    return listing


def growths():
    listing = table("ten times the work", ">small", ">large", ">ratio")
    for name, small, large in growth.figures():
        listing.add_row(name, f"{small:,.0f}", f"{large:,.0f}", f"{large / small:.1f}")
    return listing


def this_pc():
    frame, litert = (round(1e6 * each) for each in figures.frame_and_litert_seconds())
    return [
        Figure("an emulated frame; the peer is LiteRT's inference", frame, litert // 4, litert),
        Figure("mlcam demo", round(1e6 * figures.demo_seconds()), 1_000_000),
    ]


for part in (
    lambda: budgets("microseconds on this PC", this_pc()),
    lambda: budgets("with a stored plan, on the M7", costs.table()),
    lambda: budgets("instructions to load, on the M7", costs.loads()),
    lambda: budgets("BlazeFace on the M7's MicroPython", figures.stages()),
    lambda: budgets("postprocessing on the M7", map(postprocessing.figure, postprocessing.SCENES)),
    models,
    lambda: budgets("all of those together", cpus.on_the_m7()),
    lambda: budgets("one inference on the M55", cpus.on_the_m55()),
    lambda: budgets("without DSP; the peer is our first release", cpus.without_dsp()),
    on_xtensa,
    lambda: budgets("one inference on the ESP32", figures.on_esp32()),
    lambda: budgets("instructions for a tiny float model", figures.tiny_float_model()),
    estimated,
    lambda: budgets("calls into C", [each for cpu in pauses.CPUS for each in pauses.on(cpu)]),
    growths,
):
    try:
        show(part(), "")
    except pytest.skip.Exception as absent:
        show(f"left out: {absent.msg}", "")
sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
