"""What a new image is made from: a size, a script's buffer, or an array."""

from typing import Any

import numpy as np

from host_sim.builtin.image import codecs, formats, raw
from host_sim.builtin.image.storage import Storage
from host_sim.builtin.ulab.dtypes import integer
from host_sim.emulator.context import current
from host_sim.emulator.release import written_for


def check_format(pixformat: Any, *also_allowed: int) -> None:
    """Refuse a format that no new image can have."""
    if integer(pixformat) not in formats.NAMES:
        raise OSError("Invalid pixel format")
    if pixformat not in (*formats.DTYPES, *raw.DTYPES, *also_allowed):
        raise NotImplementedError(f"making a {formats.NAMES[pixformat]} image so is not emulated")


def blank(width: int, height: int, pixformat: Any, buffer: Any, in_frame_buffer: bool) -> Storage:
    """Zeroed memory for an image, or the script's own `buffer`."""
    if width < 1 or height < 1:
        raise OSError("Image width and height must be > 0")
    if pixformat in codecs.KINDS and buffer is not None:
        return Storage(width, height, pixformat, leading(buffer, memoryview(buffer).nbytes))
    check_format(pixformat)
    size = formats.row_bytes(width, pixformat) * height
    if buffer is not None:
        return Storage(width, height, pixformat, leading(buffer, size))
    if session := current():
        session.heap.lease(size, or_pool=in_frame_buffer)  # fail before the PC finds the memory
    pixels = np.zeros((height, width), formats.DTYPES.get(pixformat, bool))
    return Storage.of(pixels, pixformat, encoded=bytes(size), in_frame_buffer=in_frame_buffer)


def leading(buffer: Any, size: int) -> Any:
    """The first bytes of a script's buffer, shared with it if they can be written to."""
    view = memoryview(buffer).cast("B")
    if len(view) < size:
        raise ValueError(f"Buffer too small: it has {len(view)} bytes, and needs {size}")
    if view.readonly:
        return bytearray(view[:size])
    return buffer if isinstance(buffer, bytearray) and len(view) == size else view[:size]


def from_levels(values: np.ndarray) -> np.ndarray:
    """An array of floats from 0 to 255 as pixels."""
    if values.dtype != np.float32:
        # Up to 4.7 a callback got floats, so scripts of that time make images of its outputs.
        raise written_for("4.7", ValueError("Expected a ndarray with dtype float"))
    if values.shape[2:] not in ((), (3,)) or values.ndim < 2 or not values.size:
        raise ValueError("Expected a ndarray with shape (height, width) or (height, width, 3)")
    levels = np.rint(np.nan_to_num(values)).clip(0, 255).astype(np.uint8)
    return levels if levels.ndim == 2 else formats.narrow(levels)
