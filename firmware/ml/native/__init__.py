"""Finds the machine code that suits this CPU, and calls it."""

import sys

from ml._platform import host, is_esp32, submodule
from ml.blobs import FAMILIES, TARGETS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_uctypes: "Any" = host or __import__("uctypes")


def targets() -> "list[str]":
    """The builds of the kernels that this board can run, fastest first."""
    architecture = getattr(sys.implementation, "_mpy", 0) >> 10 & 15
    loadable = [
        (name, needs) for name, first, last, needs in TARGETS if first <= architecture <= last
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


def load(name: str) -> "Any":
    """The entry of a blob, such as "imaging", which takes a word-aligned block."""
    if host:
        return host.native.load(name)
    run, addressof = _import(name, targets()), _uctypes.addressof
    # A long int stays long however small it gets, and C reads only small ints. hash() gives one.
    return lambda block: run(hash(addressof(block) >> 2))


def address(buffer: "Any") -> int:
    """Where a buffer's first byte lies. The caller keeps the buffer alive."""
    if host:
        return host.native.address(buffer)
    at = _uctypes.addressof(buffer)
    return at if at >= 0 else at & 0xFFFFFFFF  # older firmware gives it a sign


def _import(name: str, targets: "list[str]") -> "Any":
    """The first build of a blob that there is. It stays imported, and so is loaded only once."""
    for target in targets:
        module = "ml.blobs.%s_%s" % (name, target)
        try:
            __import__(module)
            return sys.modules[module].run
        except (ImportError, ValueError) as error:
            cause = str(error)
        except MemoryError:
            if is_esp32:
                submodule("ml.native", "esp32").check_room(module)
            raise
    raise ValueError("cannot load %s (%s); run `mlcam deploy` again" % (module, cause))
