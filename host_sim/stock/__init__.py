"""`--stock`: OpenMV's own `ml` of a firmware version, faults and all."""

from host_sim.stock.hints import hint

__all__ = ["hint"]
