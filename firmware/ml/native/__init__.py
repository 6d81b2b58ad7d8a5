"""Finds the machine code that suits this CPU, and calls it."""

import sys

from ml._platform import is_esp32, replacement, submodule
from ml.blobs import FAMILIES, TARGETS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# It may give a sign to an address of 2 GiB or more, which matters only in arithmetic.
addressof = replacement("addressof") or __import__("uctypes").addressof
_entries: "dict[str, Callable[[int], int]]" = {}


def targets(blob: str = "") -> "list[str]":
    """The builds that this board can run, of one blob or of any, fastest first."""
    architecture = getattr(sys.implementation, "_mpy", 0) >> 10 & 15
    loadable = [
        (name, needs)
        for name, first, last, needs, only in TARGETS
        if first <= architecture <= last and (not blob or not only or blob in only.split())
    ]
    if not loadable or sys.platform == "win32":
        raise ValueError(
            "mlcam has no kernels for this %s board: it needs firmware that loads native code,"
            " on a %s CPU" % (sys.platform, FAMILIES)
        )
    plainest, features = loadable[-1][0], 0
    # Under an operating system, only an x86 CPU tells a program what it has.
    if len(loadable) > 1 and (sys.platform != "linux" or plainest == "x64"):
        features = _import("probe", [plainest])(0)
    return [name for name, needs in loadable if needs & features == needs]


def load(name: str) -> "Callable[[bytes | bytearray], int]":
    """The entry of a blob, such as "imaging", which takes a word-aligned block."""
    run = _entries.get(name) or _import(name, targets(name))
    # A long int stays long however small it gets, and C reads only small ints. hash() gives one.
    return lambda block: run(hash(addressof(block) >> 2))


load = replacement("load") or load


def bind(name: str, block: bytearray) -> "Callable[[], int]":
    """A blob's entry for one block, which the caller keeps alive. A call allocates nothing."""
    run = _entries.get(name) or _import(name, targets(name))
    argument = hash(address(block) >> 2)
    return lambda: run(argument)


def address(buffer: "Any", offset: int = 0) -> int:
    """Where a byte of a buffer lies. The caller keeps the buffer alive."""
    at = addressof(buffer)
    if at < 0:
        at &= 0xFFFFFFFF
    return at + offset if offset else at  # even adding 0 may allocate


def _import(name: str, targets: "list[str]") -> "Callable[[int], int]":
    """The first build of a blob that there is. It stays imported, and so is loaded only once."""
    for target in targets:
        module = "ml.blobs.%s_%s" % (name, target)
        try:
            __import__(module)
            _entries[name] = sys.modules[module].run
            return _entries[name]
        except (ImportError, ValueError) as error:
            cause = str(error)
        except MemoryError:
            if is_esp32:
                submodule("ml.native", "esp32").check_room(module)
            raise
    raise ValueError("cannot load %s (%s); run `mlcam deploy` again" % (module, cause))
