"""How long one call into C lasts, and what it costs to come back to MicroPython so often."""

import struct
from functools import cache
from unittest.mock import patch

import numpy as np

import ml
from benchmarks.figures import BLAZEFACE, Figure, model_path, planned
from host_sim.runtimes.kernels import engine_for, infer
from host_sim.runtimes.seeded import seeded_fills
from ml.engine.format import BUDGET_AT
from ml.native import imaging
from ml.preprocessing.sampling import sampling
from mlcam.bench.cpu import Cpu
from support import engines, machines
from support.cpus import need_cpu
from support.graphs import wide_model

CPUS = "m7", "m0", "rv32", "esp32"
MODELS = "person_detect", "fomo_face_detection", "mlperf_kws_hybrid", "tflm_mnist_lstm_float"
WIDE = {"wide int8": "int8", "wide float32": "float32"}
LONGEST_CALL = 2_000_000
_EVERY_ROW, _NEVER = 1, 2**30  # as budgets
_ENTRY = 10  # the instructions by which a call with a budget of its own is shorter
_OTHERS_PYTHON = 2  # MicroPython is measured on the M7, and taken to need twice that elsewhere

_PAUSE = """
import machine, ml
engine = ml.Model("/rom/model.tflite")._engine
start = machine.instructions()
for _ in range(1000):
    engine.advance()  # it has no work, so this is only the way there and back
print((machine.instructions() - start) // 1000)
"""


class Recorder:
    """Stands in for `ml.native`, and keeps the instructions of each call."""

    def __init__(self, name):
        need_cpu(name)
        self._cpu, self.calls = Cpu(name), []
        self.load = cache(self._load)

    def address(self, buffer, offset=0):
        return self._cpu.address(buffer) + offset

    def _load(self, name):
        entry = self._cpu.load(name)

        def call(block):
            before = self._cpu.instructions
            status = entry(block)
            self.calls.append(self._cpu.instructions - before)
            return status

        return call


@cache
def python_per_pause():
    return int(machines.run("m7", _PAUSE, rom=planned(BLAZEFACE)))


def of_model(name, cpu):
    """The longest call of a load and a run, and what the pauses add in hundredths of a percent."""
    data = wide_model(WIDE[name]) if name in WIDE else model_path(name).read_bytes()
    graph, recorder = engines.read(data), Recorder(cpu)
    engine = engine_for(graph, recorder)
    setup = max(recorder.calls)

    def calls(budget):
        struct.pack_into("<i", engine._block, BUDGET_AT, budget)
        recorder.calls = []
        infer(engine, seeded_fills(len(graph.inputs)))
        return recorder.calls

    usual, unbroken = calls(0), calls(_NEVER)
    python = python_per_pause() * (1 if cpu in ("m7", "m55") else _OTHERS_PYTHON)
    added = sum(usual) - sum(unbroken) + python * (len(usual) - len(unbroken))
    longest, limit = max(setup, *usual), LONGEST_CALL
    if longest > limit and name not in WIDE:  # those are there to show that they are given rows
        limit = max(limit, max(calls(_EVERY_ROW)) + _ENTRY)
    return [
        Figure(f"{name} on {cpu}: longest call", longest, limit),
        Figure(f"{name} on {cpu}: added, in 0.01%", 10_000 * added // sum(unbroken), 99),
    ]


def of_imaging(cpu):
    """The dearest kind of picture, and an array that is quantised and then dequantised."""
    recorder, numbers, side = Recorder(cpu), np.random.default_rng(0), 160
    frame = ml.Frame(numbers.bytes(320 * 240 * 2), 320, 240, "YUV422")
    shape, size = (side, side, 3), side * side * 3
    floats, integers = ml.Tensor(bytearray(4 * size), shape, "f"), bytearray(size)
    tables = ml.Tensor(bytearray(numbers.normal(0, 99, 256).astype("f")), (1, 256), "f")
    guest = {"native": recorder, "addressof": recorder.address}
    with patch.multiple(imaging, **guest):
        imaging.resample(frame, sampling((0, 0, 320, 240), side, side), floats, tables)
        imaging.Converter(floats, "b", (3, -2), 1).fill(integers)
        imaging.Converter(ml.Tensor(integers, shape, "b"), "f", (3, -2), 1).copy()
    return [
        Figure(f"pictures and arrays on {cpu}: longest call", max(recorder.calls), LONGEST_CALL)
    ]


def on(cpu):
    return [figure for name in (*MODELS, *WIDE) for figure in of_model(name, cpu)] + of_imaging(
        cpu
    )
