"""The one file that knows where it runs: on a board, in the emulator, or in plain CPython.

On a PC, `host` stands in for what only a board has. On a board it is None.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.tensor import Tensor


def const(value: int) -> int:
    """MicroPython's compiler knows this name, and puts the value in place of the constant."""
    return value


def _optional(name: str) -> "Any":
    try:
        return __import__(name)
    except ImportError:
        return None


def _find_host() -> "Any":
    import sys

    emulated = _optional("_host")  # only the emulator's importer answers to this name
    if emulated or sys.implementation.name == "micropython":
        return emulated
    from host_sim.host import Host

    return Host(None)


host = _find_host()
_ulab = None if host else _optional("ulab")


def firmware_runtime() -> "Any":
    """OpenMV's built-in `uml`, or None on a board without it."""
    return host.firmware_runtime() if host else _optional("uml")


def loads_compiled_networks() -> bool:
    """Whether the firmware takes ST's compiled networks, as the N6 does, and no flatbuffers."""
    omv = _optional("omv")
    return bool(omv) and "N6" in omv.board_type() + omv.arch()


def allocate(nbytes: int) -> bytearray:
    """Zeroed memory. The emulator charges it to the heap of the board that it plays."""
    return host.allocate(nbytes) if host else bytearray(nbytes)


def map_file(file: "Any", path: str) -> "Any":
    """The bytes of an open file if they can be read where they lie, as in ROMFS, else None."""
    if host:
        return host.map_file(file, path)
    try:
        return memoryview(file)
    except TypeError:
        return None


def imaging() -> "Any":
    """The module that resamples pictures and scans scores."""
    if host and not host.native.available():
        return host.imaging
    from ml import imaging

    return imaging


def array(tensor: "Tensor") -> "Any":
    """The platform's kind of array over a contiguous tensor's memory."""
    if host:
        return host.array(tensor)
    if not _ulab:
        return tensor
    # ulab keeps a buffer alive only through an array that begins where the buffer does.
    first = tensor.offset // tensor.itemsize
    whole = _ulab.numpy.frombuffer(tensor.buffer, dtype=ord(tensor.dtype))
    return whole[first : first + tensor.size].reshape(tensor.shape or (1,))


def tensor(value: "Any") -> "Tensor | None":
    """An array of any kind as a Tensor, over the same memory if it can be; None for the rest."""
    from ml.tensor import Tensor

    if isinstance(value, Tensor):
        return value
    if host:
        return host.tensor(value)
    if not (_ulab and isinstance(value, _ulab.numpy.ndarray)):
        return None
    view = Tensor.over(value, value.shape, chr(value.dtype))
    if view.strides != value.strides:
        view.buffer = value.copy()  # ulab lends no buffer for a strided array
    return view


def pixels(value: "Any") -> "Any":
    """A picture of the platform's as the arguments of a Frame; None for anything else."""
    if not hasattr(value, "to_rgb565"):
        return host.pixels(value) if host else None
    import image

    if value.format() == image.BINARY:
        value = value.to_grayscale(copy=True)
    elif value.format() not in (image.GRAYSCALE, image.RGB565):
        value = value.to_rgb565(copy=True)
    format = "GRAYSCALE" if value.format() == image.GRAYSCALE else "RGB565"
    return value.bytearray(), value.width(), value.height(), format
