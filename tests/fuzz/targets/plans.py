"""A board passes over a damaged or mismatched plan, and answers as it does with none."""

import collections
import functools
import random
import struct
import tempfile
from pathlib import Path
from unittest import mock

from fuzz.damage import damaged
from fuzz.on_board.plans import outcome
from mlcam.install import stored
from mlcam.install.compiling import package
from support import machines
from support.virtual import dense_model

CASES = 11_500  # a tenth have their true plan
_BATCH = 250
_MODELS = 12


@functools.cache
def model(number):
    """Those of one parity have the very same size, as a model has that was trained again."""
    return dense_model(number, edge="float32" if number % 2 else "int8")


def flipped(data, random):
    changed = bytearray(data)
    changed[random.randrange(len(data))] ^= 1 << random.randrange(8)
    return bytes(changed)


def of_another_package(data, random):
    with mock.patch.object(package, "build", lambda: random.randrange(1, 1 << 30)):
        return stored.make.__wrapped__(data)


def of_another_format(plan, random):
    """Whole and with the right checksum, but its programs have another version or other blobs."""
    word = random.choice([b"MLCP", b"int8\0", b"engine\0"])
    after = {b"MLCP": 4}.get(word, 12)  # where the version or the fingerprint lies
    changed, at = bytearray(plan), -1
    while (at := plan.find(word, at + 1)) >= 0:
        changed[at + after] ^= 2
    return stored.sealed(bytes(changed))


def case(number):
    """(a model, the file beside it, whether that is its true plan)."""
    chance = random.Random(number)
    data = model(which := chance.randrange(_MODELS))
    true_plan = stored.make(data)
    way = chance.choice(
        [
            lambda: (data, true_plan),
            lambda: (data, flipped(true_plan, chance)),
            lambda: (data, damaged(true_plan, chance)),
            lambda: (data, true_plan[: chance.randrange(len(true_plan))]),
            lambda: (data, true_plan + bytes(chance.randint(1, 9))),
            lambda: (data, stored.make(model((which + chance.randrange(1, _MODELS)) % _MODELS))),
            lambda: (data, chance.choice([data, chance.randbytes(200)])),
            lambda: (data, of_another_package(data, chance)),
            lambda: (data, of_another_format(true_plan, chance)),
            lambda: (_rescaled(data, chance), true_plan),
        ]
    )
    files = way()
    return *files, files == (data, true_plan)


def check(machine, first, count):
    """Counts how the loads went. Each must end as it does on the PC, which reads no plan."""
    ends = collections.Counter()
    for start in range(first, first + count, _BATCH):
        cases = [case(number) for number in range(start, min(start + _BATCH, first + count))]
        files = {f"{index}.tflite": each[0] for index, each in enumerate(cases)}
        files |= {f"{index}.plan": each[1] for index, each in enumerate(cases)}
        script = Path(__file__).parents[1] / "on_board" / "plans.py"
        printed = machines.run(machine, script, str(len(cases)), rom=files, sdcard=files)
        for index, (line, each) in enumerate(zip(printed.splitlines(), cases, strict=True)):
            data, _, is_true = each
            way = "stored" if is_true else "planned"
            assert line == f"{way} {_expected(data, index % 3 == 2)}", f"case {start + index}"
            ends[way] += 1
    return ends


def _rescaled(data, random):
    """With one bit of its input's scale changed, which the steps of its old plan depend on."""
    at = data.index(struct.pack("<f", 0.02))
    return data[:at] + flipped(data[at : at + 3], random) + data[at + 3 :]


@functools.cache
def _expected(data, stream):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.tflite").write_bytes(data)
        return outcome(f"{folder}/m.tflite", stream)
