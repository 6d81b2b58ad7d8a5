"""What the `ml` package needs of a PC, in the emulator or in plain CPython."""

import importlib
import mmap
import sys
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import IO, TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ml.contracts import Buffer
    from ml.tensor import Tensor


class Host:
    """Stands in for a board's memory, arrays and built-in runtime.

    With a session, it plays that session's board. With None, it has NumPy's arrays and no limits.
    """

    def __init__(self, session: Any) -> None:
        self._session = session

    @cached_property
    def native(self) -> ModuleType:
        """Runs the x86-64 blobs, where this PC can."""
        return importlib.import_module("host_sim.backend.x64")

    def load(self, name: str) -> Callable[[bytearray], int]:
        """A blob's entry, as `ml.native.load` gives on a board."""
        return self.native.load(name)

    def addressof(self, buffer: "Buffer") -> int:
        """As `uctypes.addressof`."""
        return self.native.address(buffer)

    @cached_property
    def imaging(self) -> ModuleType:
        """Does the imaging blob's work where this PC cannot run it."""
        return importlib.import_module("host_sim.backend.numpy_imaging")

    @cached_property
    def numpy(self) -> ModuleType | None:
        """NumPy, or the board's ulab if it has one."""
        return self._optional("ulab.numpy") if self._session else np

    @property
    def warn(self) -> Callable[[str], None] | None:
        """The emulator's way to warn, which keeps a run's warnings. None in plain CPython."""
        return self._session.warn if self._session else None

    def firmware_runtime(self) -> ModuleType | None:
        """The stand-in for OpenMV's `uml`, if the board has one."""
        return (
            self._optional("uml")
            if self._session
            else importlib.import_module("host_sim.builtin.uml")
        )

    @property
    def kernels(self) -> Any:
        """The x86-64 blobs. Where they cannot run, the engine does all but compute."""
        from host_sim.backend.stand_in import ChargedKernels, IdleKernels

        kernels = self.native if self.native.available() else IdleKernels()
        return ChargedKernels(kernels, self._session.heap) if self._session else kernels

    def stand_in(self, engine: Any, source: Any) -> Any:
        """The engine if its blobs give the numbers, else another runtime in its place."""
        from host_sim.backend.stand_in import stand_in

        return stand_in(self._session, engine, source)

    def allocate(self, nbytes: int) -> bytearray:
        """Zeroed memory, charged to the board's heap until it is dropped."""
        return self._session.heap.allocate(nbytes) if self._session else bytearray(nbytes)

    def reserve(self, nbytes: int) -> object:
        """Room on the board's heap with no bytes behind it, until it is dropped."""
        return self._session and self._session.heap.lease(nbytes)

    def free_bytes(self) -> int:
        """As `gc.mem_free()`."""
        return self._session.heap.free if self._session else 1 << 31

    def largest_free(self) -> int:
        """The most that one allocation could have now."""
        return self._session.heap.largest_free if self._session else 1 << 31

    def map_file(self, file: IO[bytes], path: str) -> Any:
        """The bytes of a file in `/rom`, which cost the board no memory; None for any other."""
        if not (self._session and self._session.files.is_rom(path)):
            return None
        with open(self._session.files.host_path(path), "rb") as real:
            if not real.read(1):
                return b""
            return mmap.mmap(real.fileno(), 0, access=mmap.ACCESS_COPY)

    def labels_inside(self, path: str) -> list[str] | None:
        """The class names in a model's metadata, which `mlcam deploy` would put beside it."""
        with suppress(OSError, ValueError):  # `mlcam check` says what is wrong with them
            real = self._session.files.host_path(path) if self._session else path
            if zipfile.is_zipfile(real):
                from host_sim import metadata

                return metadata.labels_in(real) or None
        return None

    def array(self, tensor: "Tensor") -> Any:
        """The board's kind of array over a tensor's memory."""
        if not self._session:
            return np.asarray(tensor)
        if not self.numpy or not 0 < tensor.ndim <= 4 or tensor.dtype in "iq":
            return tensor
        from host_sim.builtin.ulab import wrap

        return wrap(np.asarray(tensor))

    def tensor(self, value: Any) -> "Tensor | None":
        """A NumPy or ulab array as a Tensor, over the same memory if it can be."""
        ulab = sys.modules.get("host_sim.builtin.ulab")
        if ulab and isinstance(value, ulab.numpy.ndarray):
            value = ulab.unwrap(value)
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            return None
        dtype = _letter_for(value.dtype)
        dense = np.ascontiguousarray(value, dtype).reshape(-1).view(np.uint8)
        return self._tensor_class(dense.data, value.shape, dtype)

    def pixels(self, value: Any) -> tuple[Any, int, int, str] | None:
        """A Pillow image, or a uint8 array of (h, w, 3) or (h, w), as a Frame's arguments."""
        if isinstance(value, np.ndarray) and value.dtype == np.uint8:
            if value.ndim < 2 or value.shape[2:] not in ((), (3,)):
                return None
            format = "RGB888" if value.ndim == 3 else "GRAYSCALE"
            return np.ascontiguousarray(value), value.shape[1], value.shape[0], format
        pillow = sys.modules.get("PIL.Image")
        if not (pillow and isinstance(value, pillow.Image)):
            return None
        from host_sim.media.stills import eight_bits

        value = eight_bits(value)
        return self.pixels(np.asarray(value if value.mode == "L" else value.convert("RGB")))

    @cached_property
    def _tensor_class(self) -> "type[Tensor]":
        load = self._session.load if self._session else importlib.import_module
        return load("ml.tensor").Tensor

    def _optional(self, name: str) -> ModuleType | None:
        try:
            return self._session.load(name)
        except ImportError:
            return None


def _letter_for(dtype: np.dtype[Any]) -> str:
    """A Tensor's type for NumPy's. Wide integers stay whole, as floats would round them."""
    fitting = (letter for letter in "bBhHiq" if dtype.kind in "iu" and np.can_cast(dtype, letter))
    return next(fitting, "f")
