"""The one file that knows where it runs: on a board, in the emulator, or in plain CPython.

On a PC, `host` stands in for what only a board has. On a board it is None.
"""

import gc
import sys

from ml.tensor import Tensor, dense_maker, dense_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Constant = TypeVar("Constant")


def const(value: "Constant") -> "Constant":
    """MicroPython's compiler knows this name, and puts the value in place of the constant."""
    return value


def submodule(package: str, name: str) -> "Any":
    """For a package's `__getattr__`, which MicroPython also asks on `from package import name`."""
    path = package + "." + name
    try:
        return alone(__import__, path, None, None, ("__name__",))
    except ImportError as error:
        if path not in str(error):
            raise
    raise AttributeError("module '%s' has no attribute '%s'" % (package, name))


def alone(function: "Any", *args: "Any") -> "Any":
    """`function(*args)`, in one thread at a time. It is for whatever imports or unloads.

    MicroPython has no lock on imports, and shows other threads a module that is half made.
    """
    global _owner
    thread = _thread and _thread.get_ident()
    if thread == _owner:  # it has the lock already, or there are no threads
        return function(*args)
    with _lock:
        try:
            _owner = thread
            return function(*args)
        finally:
            _owner = None


def unload(*paths: str) -> None:
    """Give a board back the memory of these modules or packages, which only a load needs."""
    for path in () if host else paths:
        module = sys.modules.pop(path, None)
        if module:
            package, name = path.rsplit(".", 1)
            delattr(sys.modules[package], name)
            for name in list(sys.modules) if "__path__" in module.__dict__ else ():
                if name.startswith(path + "."):
                    # An import that ran out of memory leaves no value here, and `del` raises.
                    sys.modules.pop(name, None)


def _optional(name: str) -> "Any":
    try:
        return __import__(name)
    except ImportError:
        return None


def _find_host() -> "Any":
    emulated = _optional("_host")  # only the emulator's importer answers to this name
    if emulated or sys.implementation.name == "micropython":
        return emulated
    from host_sim.backend.host import Host

    return Host(None)


host = _find_host()
is_esp32 = not host and sys.platform == "esp32"
_imaging: "Any" = None
_ulab = None if host else _optional("ulab")
_uctypes: "Any" = None if host else _optional("uctypes")
_thread: "Any" = None if host else _optional("_thread")
_lock = _thread and _thread.allocate_lock()
_owner = None
# Zeroed memory. The emulator charges it to the heap of the board that it plays.
allocate: "Callable[[int], bytearray]" = host.allocate if host else bytearray
# Room on the heap until it is dropped, or MemoryError. A PC spends no memory on it.
reserve: "Callable[[int], object]" = host.reserve if host else bytearray


def absolute(package_path: "Any") -> "Any":
    """A `__path__` that outlasts `os.chdir`. MicroPython's is relative in the current folder."""
    if host or package_path.startswith("/") or package_path.startswith(".frozen/"):
        return package_path
    getcwd = getattr(_optional("os"), "getcwd", None)
    return getcwd().rstrip("/") + "/" + package_path if getcwd else package_path


def firmware_runtime() -> "Any":
    """OpenMV's built-in `uml`, or None on a board without it."""
    return host.firmware_runtime() if host else _optional("uml")


def camera() -> "tuple[str, str]":
    """What an OpenMV camera calls itself, and its firmware's version. Both are "" elsewhere."""
    omv = _optional("omv")
    return (omv.board_type() + omv.arch(), omv.version_string()) if omv else ("", "")


def collect() -> None:
    """Collect garbage on a board. A PC has freed it already."""
    if not host:
        gc.collect()


def free_bytes() -> int:
    """All free blocks together."""
    collect()
    return host.free_bytes() if host else gc.mem_free()  # type: ignore[attr-defined]


def tidily(function: "Any", *args: "Any", garbage: int = 0) -> "Any":
    """`function(*args)` with garbage collected early and often, on a board.

    Otherwise what it keeps ends up scattered all over the heap, and no arena fits between.
    `garbage` is how many bytes may gather; by default, that depends on how many are free.
    """
    if host or not hasattr(gc, "threshold"):
        return function(*args)
    before = gc.threshold()
    try:
        gc.threshold(garbage or max(free_bytes() // 8, 8192))
        return function(*args)
    finally:
        gc.threshold(before)


def map_file(file: "Any", path: str) -> "Any":
    """The bytes of an open file if they can be read where they lie, as in ROMFS, else None."""
    if host:
        return host.map_file(file, path)
    try:
        return memoryview(file)
    except TypeError:
        return None


def trusts_plans() -> bool:
    """A board runs a stored plan as it would a .mpy file. A PC runs only what it has just made."""
    return not host


def kernels() -> "Any":
    """What loads blobs and finds addresses for our engine, as `ml.native` does."""
    return host.kernels if host else submodule("ml", "native")


def bind(kernels: "Any", name: str, block: bytearray) -> "Callable[[], int]":
    """A blob's entry, for calling again and again with one block."""
    if not host:
        return kernels.bind(name, block)
    entry = kernels.load(name)
    return lambda: entry(block)


def stand_in(engine: "Any", source: "Any") -> "Any":
    """Our engine, or on a PC that cannot run its blobs, what gives the same numbers."""
    return host.stand_in(engine, source) if host else engine


def imaging() -> "Any":
    """The module that resamples pictures and converts arrays."""
    global _imaging
    if not _imaging:
        blob_runs = not host or host.native.available()
        _imaging = submodule("ml.native", "imaging") if blob_runs else host.imaging
    return _imaging


def pixels(value: object) -> "tuple[Any, int, int, str] | None":
    """A PC's kind of picture as a Frame's arguments; None for anything else."""
    return host and host.pixels(value)


def labels_inside(path: str) -> "list[str] | None":
    """The class names in a model's metadata. Only a PC reads them; a board is given a .txt."""
    return host and host.labels_inside(path)


def replacement(name: str) -> "Any":
    """The function that a PC supplies in place of a board's own of this name, or None."""
    return host and getattr(host, name)


def numpy() -> "Any":
    """The module that goes with the platform's arrays, or None where they are Tensors."""
    return host.numpy if host else _ulab and _ulab.numpy


def array(tensor: Tensor) -> "Any":
    """The platform's kind of array over a contiguous tensor's memory, if it has one for it."""
    if host:
        return host.array(tensor)
    if not _ulab or not 0 < len(tensor.shape) <= 4 or tensor.dtype in "iq":
        return tensor
    # ulab keeps a buffer alive only through an array that begins where the buffer does.
    first = tensor.offset // tensor.itemsize
    whole = _ulab.numpy.frombuffer(tensor.buffer, dtype=ord(tensor.dtype))
    flat = whole[first : first + tensor.size]
    return flat if len(tensor.shape) == 1 else flat.reshape(tensor.shape)


def float_arrays(shape: "tuple[int, ...]") -> "Callable[[bytearray], Any]":
    """Makes the platform's kind of array, of one shape, from buffers of floats."""
    make = dense_maker(shape, "f")
    return (lambda buffer: array(make(buffer))) if host or _ulab else make


def tensor(value: "Any") -> "Tensor | None":
    """An array of any kind as a Tensor, over the same memory if it can be; None for the rest."""
    if isinstance(value, Tensor):
        return value
    if host:
        return host.tensor(value)
    if not (_ulab and isinstance(value, _ulab.numpy.ndarray)):
        return None
    if value.strides != dense_strides(value.shape, value.itemsize):
        value = value.copy()  # ulab lends no buffer for a strided array
    return Tensor(value, value.shape, chr(value.dtype))


def buffer_of(array: "Any") -> "Any":
    """The buffer under a board's array, at next to no cost. A PC, which has time, gives None."""
    return None if host else getattr(array, "buffer", array)


def window(buffer: bytearray, offset: int, nbytes: int) -> "Any":
    """Part of a buffer that the caller keeps alive."""
    try:
        return memoryview(buffer)[offset : offset + nbytes]
    except OverflowError:  # on 32 bits, a memoryview cannot start 16 MiB in
        return _uctypes.bytearray_at(_uctypes.addressof(buffer) + offset, nbytes)


def fill_as_bytearray(fill: "Any", buffer: "Any", *args: "Any") -> None:
    """`fill(buffer, *args)` with a bytearray: over the same memory if it can be, else a copy."""
    if isinstance(buffer, bytearray):
        fill(buffer, *args)
    elif hasattr(_uctypes, "bytearray_at"):
        fill(_uctypes.bytearray_at(_uctypes.addressof(buffer), len(buffer)), *args)
    else:
        copy = bytearray(buffer)
        fill(copy, *args)
        buffer[:] = copy
