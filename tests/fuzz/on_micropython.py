"""The part of the campaign that runs on real MicroPython, whose ints and `struct` differ."""

import collections
import contextlib
import itertools
import tempfile
from pathlib import Path

from fuzz.campaign import case
from fuzz.on_board.cases import outcome
from fuzz.targets import plans
from fuzz.targets.models import MOST_BYTES
from ml import planner
from mlcam.install import stored
from support import engines, machines, recurrent
from support.random_graphs import GraphMaker

SCRIPTS = Path(__file__).with_name("on_board")

# The full campaign: the cases on each machine, and the moments at which each fault strikes.
CASES = {"reader": 3000, "diagnosis": 1000, "engine": 1500, "pictures": 2000, "labels": 2000}
FAULTS = {
    "allocations": 2000,
    "ctrl_c_in_a_load": 300,
    "ctrl_c_in_predict": 300,
    "scheduled_callbacks": 300,
    "collections": 20,
    "removed_card": 400,
}
_BATCH = 500


def campaign(share, first):
    """Yields a line for each part as it passes."""
    for machine, (target, cases) in itertools.product(machines.MACHINES, CASES.items()):
        compare(machine, target, first, count := round(share * cases))
        yield f"{target}, on {machine}: {count:,} cases end as on the PC"
    for machine, part in (("unix", 1), ("m7", 0.05)):
        ends = plans.check(machine, first, max(round(share * part * plans.CASES), 1))
        yield f"plans, on {machine}: {ends['planned']:,} passed over, and {ends['stored']:,} used"
    for fault, moments in FAULTS.items():
        # A cold package is imported again for each trial, which takes most of the time.
        ends = strike(fault, max(round(share * moments), 2))
        ends += strike(fault, max(round(share * moments / 10), 2), "cold")
        for model, method in itertools.product(STRUCK, ["predict", "predict_async"]):
            ends += strike(fault, max(round(share * moments / 5), 2), "warm", model, method)
        yield f"{fault}, on m7: " + ", ".join(f"{n:,} {end}" for end, n in sorted(ends.items()))


def compare(machine, target, first, count):
    """Each case must end as on the PC: in the same bytes, or the same words."""
    for start in range(first, first + count, _BATCH):
        numbers = range(start, min(start + _BATCH, first + count))
        cases = [_bearable(case(target, number)) for number in numbers]
        files = {str(index): data for index, data in enumerate(cases)}
        script = SCRIPTS / "cases.py"
        printed = machines.run(machine, script, target, str(len(cases)), rom=files, sdcard=files)
        with tempfile.TemporaryDirectory() as folder:
            for number, name, line in zip(numbers, files, printed.splitlines(), strict=True):
                Path(folder, name).write_bytes(files[name])
                expected = outcome(target, f"{folder}/{name}")
                assert line == expected, f"{target} {number} on {machine}:\n{line}\n{expected}"


def _bearable(data):
    """A valid model that is too large for the board gives way to its first bytes."""
    with contextlib.suppress(ValueError):
        plan = planner.plan(engines.read(data))
        if plan.ram > MOST_BYTES // 8 or plan.work > 1 << 21:
            return data[:100]
    return data


def strike(fault, count, start="warm", model="stateless", method="predict"):
    """Counts the ways in which a fault ends, at `count` moments. See on_board/faults.py."""
    data = STRUCK[model]()
    _, outputs = engines.read(data).edges()
    files = {"m.tflite": data, "m.txt": b"cat\n" * outputs[0].shape[-1]}
    if model != "stateless":  # planning would take nearly all the moments, and all the time
        files["m.plan"] = stored.make(data)
    arguments = SCRIPTS / "faults.py", fault, str(count), start, method
    printed = machines.run("m7", *arguments, sdcard=files, heap=400_000, timeout=1800)
    return collections.Counter(printed.splitlines())


def _convolution():
    maker = GraphMaker(1)
    x = maker.fresh((1, 4, 12, 3))
    y = maker.emit("TANH", [maker.conv(x, 2)], maker.value((1, 4, 12, 2), 1 / 128, 0))
    return maker.builder.build([x.index], [y.index])


STRUCK = {
    "stateless": _convolution,
    "variables": lambda: recurrent.streamer(26),  # which takes a picture
    "lstm": lambda: recurrent.lstm(2, "float32", 3, 4, 5),
}
