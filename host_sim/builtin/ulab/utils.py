"""`ulab.utils`, which scripts use on sound."""

from collections.abc import Callable
from typing import Any

import numpy as np

from host_sim.builtin.ulab.array import exported, unwrap
from host_sim.builtin.ulab.numpy import fft

__all__ = [
    "from_int16_buffer",
    "from_int32_buffer",
    "from_uint16_buffer",
    "from_uint32_buffer",
    "spectrogram",
]


def _reader(kind: str) -> Callable[..., Any]:
    @exported
    def function(
        buffer: Any, /, *, count: int = -1, offset: int = 0, byteswap: bool = False
    ) -> np.ndarray:
        """The integers in a buffer, as floats."""
        return np.frombuffer(buffer, (">" if byteswap else "<") + kind, count, offset).astype("f")

    return function


from_int16_buffer = _reader("i2")
from_uint16_buffer = _reader("u2")
from_int32_buffer = _reader("i4")
from_uint32_buffer = _reader("u4")


@exported
def spectrogram(real: Any, imaginary: Any = None, /, *, log: bool = False) -> np.ndarray:
    """The magnitudes of the Fourier transform, or their natural logarithms."""
    magnitudes = np.hypot(*map(unwrap, fft.fft(real, imaginary)))
    return np.log(magnitudes) if log else magnitudes
