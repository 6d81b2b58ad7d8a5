"""Finds the machine code that suits this CPU, and calls it."""

import struct
import sys

from ml._platform import const, host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# MicroPython's numbers for architectures.
_X64 = const(2)
_ARMV6M = const(4)
_ARMV7EMDP = const(8)
_RV32IMC = const(11)

POINTER = "Q" if struct.calcsize("P") == 8 else "I"


def targets(architecture: int) -> tuple:
    """The blobs for an architecture: the plain one, then one for CPUs with vector instructions."""
    if architecture == _X64:
        return "x64", "avx2"
    if _ARMV6M <= architecture <= _ARMV7EMDP:
        return ("m0",) if architecture == _ARMV6M else ("m0", "m4")
    return ("rv32",) if architecture == _RV32IMC else ()


def target() -> str:
    """The blob that this CPU runs fastest."""
    if host:
        return host.native.target()
    choices = targets(getattr(sys.implementation, "_mpy", 0) >> 10 & 15)
    if not choices or sys.platform == "win32":
        raise ValueError(
            "mlcam has no kernels for this %s board: it needs firmware that loads native code,"
            " on a Cortex-M, rv32imc or x86-64 CPU" % sys.platform
        )
    # Under an operating system, an Arm CPU's feature registers are out of reach.
    if len(choices) == 1 or (choices[0] == "m0" and sys.platform == "linux"):
        return choices[0]
    return choices[_import("probe", choices[0])(0)]


def load(name: str) -> "Any":
    """The entry of the blob "engine" or "imaging", which takes a word-aligned block."""
    if host:
        return host.native.load(name)
    run = _import(name, target())
    # A long int stays long however small it gets, and C reads only small ints. hash() gives one.
    return lambda block: run(hash(address(block) >> 2))


def address(buffer: "Any") -> int:
    """Where a buffer's first byte lies. The caller keeps the buffer alive."""
    if host:
        return host.native.address(buffer)
    from uctypes import addressof

    at = addressof(buffer)
    return at if at >= 0 else at & 0xFFFFFFFF  # older firmware gives it a sign


def _import(name: str, target: str) -> "Any":
    module = "ml.blobs.%s_%s" % (name, target)
    try:
        __import__(module)
    except (ImportError, ValueError) as error:
        raise ValueError("cannot load %s (%s); run `mlcam deploy` again" % (module, error))
    return sys.modules[module].run
