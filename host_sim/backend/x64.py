"""Runs the x86-64 blobs inside this process, under the names that `ml.native` has on a board."""

import ctypes
import importlib
import mmap
import platform
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from host_sim.boards import cpus, mpy

POINTER = "Q"

_Word = ctypes.c_ssize_t
_Start = ctypes.CFUNCTYPE(_Word, _Word, _Word, _Word, ctypes.POINTER(_Word))
_mappings: list[mmap.mmap] = []  # the code stays for as long as the process


@cache
def available() -> bool:
    """Whether this is an x86-64 PC with the blobs' calling convention, which lets us run code."""
    if sys.platform == "win32" or platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    try:
        return sys.maxsize > 2**32 and bool(targets())
    except OSError:
        return False


@cache
def features() -> cpus.Feature:
    """What the probe finds in this CPU."""
    return cpus.Feature(function(mpy.code_of("probe", "x64"))(bytearray(4)))


def targets() -> list[str]:
    """Those that this CPU can run, fastest first."""
    return [target.name for target in cpus.targets_for("x64", features())]


def target() -> str:
    """The fastest of them."""
    return targets()[0]


@cache
def load(name: str) -> Callable[[Any], int]:
    """The entry of the blob "engine" or "imaging", which takes a block of parameters."""
    if not available():
        if name == "postprocess":
            return importlib.import_module("host_sim.backend.numpy_postprocess").run
        raise ValueError(f"mlcam has no kernels for {platform.system()} on {platform.machine()}")
    return function(mpy.code_of(name, cpus.choose(name, "x64", features()).name))


def address(buffer: Any) -> int:
    """Where a buffer's first byte lies."""
    return np.frombuffer(buffer, np.uint8).__array_interface__["data"][0]


def function(code: bytes) -> Callable[[Any], int]:
    """Any blob's code as a function of a block. It is called just as MicroPython calls it."""
    start = _Start(install(code))
    return lambda block: start(0, 1, 0, _Word(address(block) >> 1 | 1)) >> 1


def install(code: bytes) -> int:
    """Put code in executable memory, and give its address."""
    memory = mmap.mmap(-1, len(code), flags=mmap.MAP_PRIVATE)
    memory.write(code)
    protect = ctypes.CDLL(None, use_errno=True).mprotect
    if protect(_Word(address(memory)), _Word(len(code)), mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError(ctypes.get_errno(), "this system does not allow executable memory")
    _mappings.append(memory)
    return address(memory)
