"""The firmware's `ulab`, on NumPy, and as strict as the real one."""

from host_sim.builtin import not_emulated
from host_sim.builtin.ulab import numpy, utils
from host_sim.builtin.ulab.array import ndarray as ndarray
from host_sim.builtin.ulab.array import unwrap as unwrap
from host_sim.builtin.ulab.array import wrap as wrap
from host_sim.emulator.release import is_before_5_0

__all__ = ["numpy", "utils"]  # the rest is for the emulator, not for scripts


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(not_emulated("ulab", name))
    return "6.7.3-4D" if is_before_5_0() else "6.12.0-4D"
