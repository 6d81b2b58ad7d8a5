"""A microcontroller's CPU, emulated, that runs blobs and counts their instructions."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from host_sim.boards import mpy
from host_sim.boards.cpus import CPUS
from mlcam.errors import CommandError


class Cpu:
    """Has the names of `ml.native`, and so can stand in for it.

    An entry may keep a 16-bit label at the start of its block, to say what it is working on.
    `by_label` and `by_halfword` hold the instructions executed so far. The latter is by address,
    with the blobs in the order of their loading, from `machine.FIRST_HALFWORD`.
    """

    POINTER = "I"

    def __init__(self, name: str) -> None:
        self.kind = CPUS[name]
        if self.kind.emulator == "unicorn" and not find_spec("unicorn"):
            raise CommandError(
                "bench needs a CPU emulator; run `pip install unicorn==2.1.4`"
                " (on Windows it exists only for an x64 Python)"
            )
        self.machine = import_module(f"mlcam.bench.on_{self.kind.emulator}").Machine(self.kind)
        self.by_label, self.by_halfword = self.machine.by_label, self.machine.by_halfword

    @property
    def instructions(self) -> int:
        """How many have been executed."""
        return int(self.by_label.sum())

    def reset_counts(self) -> None:
        """Count from zero again."""
        self.by_label[:] = self.by_halfword[:] = 0

    def load(self, name: str) -> Callable[[Any], int]:
        """The entry of a shipped blob, in the build that a board with this CPU would take."""
        return self.function(mpy.code_of(name, self.kind.target(name).name))

    def function(self, code: bytes) -> Callable[[Any], int]:
        """Any blob's code as a function of a block. As on a board, it is only word-aligned."""
        start = self.machine.install(code)
        return lambda block: self.machine.call(start, block)

    def address(self, buffer: Any) -> int:
        """Where the guest sees a buffer, which is kept alive from now on."""
        return self.machine.address(buffer)
