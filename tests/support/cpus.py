"""Which CPUs a test must run on to meet every build of the kernels."""

from types import SimpleNamespace

import pytest

from host_sim.backend import x64
from host_sim.boards import mpy
from host_sim.boards.cpus import CPUS, TARGETS, XTENSA, choose, targets_for
from mlcam.bench.cpu import Cpu
from mlcam.bench.on_qemu import PROGRAMS
from support import need

_by_builds = {}
for _cpu in CPUS.values():
    _by_builds.setdefault(tuple(targets_for(_cpu.architecture, _cpu.features)), _cpu.name)

EMULATED = list(_by_builds.values())  # the first CPU with each choice of targets
ON_THIS_PC = [target.name for target in targets_for("x64")]
EVERY_BUILD = EMULATED + ON_THIS_PC


def need_cpu(name):
    """Skips the test unless this PC can play that CPU, or run that x86-64 target."""
    if name in ON_THIS_PC:
        if not (x64.available() and name in x64.targets()):
            pytest.skip(f"this PC cannot run {name} code")
    elif CPUS[name].emulator == "qemu":
        need(PROGRAMS[CPUS[name].family].name)
        need("cc")
        if CPUS[name].family == XTENSA:
            need("xtensa-lx106-elf-gcc")  # for the tests that build a harness


def kernels(build):
    """What stands in for `ml.native` on one of EVERY_BUILD."""
    need_cpu(build)
    if build in CPUS:
        return Cpu(build)

    def load(name):
        return x64.function(mpy.code_of(name, choose(name, "x64", TARGETS[build].needs).name))

    return SimpleNamespace(load=load, address=x64.address)
