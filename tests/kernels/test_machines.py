"""The machines are what the other tests take them for, and each picks its own blob."""

import pytest

from host_sim.backend import x64
from host_sim.boards.cpus import CPUS, targets_for
from support.machines import ESP32S, MACHINES, every_machine, run


@pytest.mark.parametrize("machine", ["m7", ESP32S[0]])
def test_microcontroller_has_short_words_and_floats(machine):
    script = "import sys; print(sys.maxsize, 1 + 2.0**-24 == 1, 1 + 2.0**-23 == 1, 3**40)"
    assert run(machine, script).split() == [str(2**31 - 1), "True", "False", str(3**40)]


@every_machine
def test_script_that_raises_fails_the_test(machine):
    with pytest.raises(AssertionError, match="KeyError: 7"):
        run(machine, "{}[7]")


@every_machine
def test_only_rom_files_are_mapped(machine):
    script = """
import os, sys
for folder in "/rom", "/sdcard":
    with open(folder + "/a", "rb") as file:
        file.seek(-3, 2)
        print(sorted(os.listdir(folder)), os.stat(folder + "/a")[6], file.read(2))
        try:
            print(bytes(memoryview(file)), bytes(memoryview(open("/rom/b", "rb"))))
        except TypeError:
            print(sys.argv[1:])
"""
    rom, sdcard = {"a": b"first", "b": b"second"}, {"a": b"on the card"}
    assert run(machine, script, "x, y", rom=rom, sdcard=sdcard).splitlines() == [
        "['a', 'b'] 5 b'rs'",
        "b'first' b'second'",
        "['a'] 11 b'ar'",
        "['x, y']",
    ]


@every_machine
def test_heap_has_the_size_asked_for(machine):
    assert run(machine, "print(len(bytearray(200_000)))", heap=256 << 10) == "200000\n"
    with pytest.raises(AssertionError, match="MemoryError"):
        run(machine, "bytearray(270_000)", heap=256 << 10)


def test_m7_counts_instructions():
    script = """
import machine
def cost(n):
    start = machine.instructions()
    for _ in range(n):
        pass
    return machine.instructions() - start
print(cost(1000), cost(2000), cost(3000))
"""
    one, two, three = map(int, run("m7", script).split())
    assert 20_000 < two - one == pytest.approx(three - two, abs=200)


@pytest.mark.parametrize("machine", [*MACHINES, *ESP32S])
def test_machine_picks_its_blob(machine):
    cpu = CPUS.get(machine)
    expected = [t.name for t in targets_for(cpu.architecture, cpu.features)] if cpu else None
    script = "import ml.native as native; print(*native.targets())"
    assert run(machine, script).split() == (expected or x64.targets())


@every_machine
def test_blob_that_lacks_the_fastest_build_takes_the_next(machine):
    script = """
import sys, ml.native as native
real = native.targets()
native.targets = lambda _: ["absent"] + real[-1:]
native.load("imaging")
print("ml.blobs.imaging_" + real[-1] in sys.modules)
"""
    assert run(machine, script) == "True\n"


@every_machine
@pytest.mark.parametrize(
    "damage, message",
    [
        ("native.TARGETS = ()", "mlcam has no kernels for this"),
        ("native.targets = lambda _: ['rv32']", "run `mlcam deploy` again"),
        ("native.targets = lambda _: ['absent']", "run `mlcam deploy` again"),
    ],
)
def test_board_without_its_blob_is_told_so(machine, damage, message):
    with pytest.raises(AssertionError, match=f"ValueError: .*{message}"):
        run(machine, f"import ml.native as native\n{damage}\nnative.load('imaging')")
