"""The firmware's `ulab`, on NumPy, and as strict as the real one."""

from host_sim.ulab import numpy
from host_sim.ulab.array import ndarray, unwrap, wrap

__all__ = ["ndarray", "numpy", "unwrap", "wrap"]
