"""MicroPython's `gc`, over the emulated heap, which counts models and pictures."""

import gc as host_gc

from host_sim.emulator.context import running

__all__ = ["collect", "disable", "enable", "isenabled", "mem_alloc", "mem_free", "threshold"]


def collect() -> None:
    """Free what the script has dropped."""
    host_gc.collect()
    running().loans.reclaim()


def mem_free() -> int:
    """Free bytes, in all of the heap's blocks together."""
    return running().heap.free


def mem_alloc() -> int:
    """Bytes in use."""
    return running().heap.used


def enable() -> None:
    """Remembered only: the host's collector is left alone."""
    running().registers["gc.enabled"] = True


def disable() -> None:
    """As `enable`."""
    running().registers["gc.enabled"] = False


def isenabled() -> bool:
    """Whether `enable` came last."""
    return running().registers.get("gc.enabled", True)


def threshold(amount: int | None = None) -> int | None:
    """Remembered only."""
    if amount is None:
        return running().registers.get("gc.threshold", -1)
    running().registers["gc.threshold"] = amount
    return None
