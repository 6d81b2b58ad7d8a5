"""`ulab.numpy.fft`. A camera has no complex dtype, so the two parts travel as two arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from host_sim.builtin.ulab.array import exported
from host_sim.builtin.ulab.numpy.algebra import floats


def _transform(name: str) -> Callable[..., Any]:
    @exported
    def function(real: Any, imaginary: Any = None, /) -> tuple[np.ndarray, np.ndarray]:
        signal = floats(real, name) + (0 if imaginary is None else 1j * floats(imaginary, name))
        if signal.ndim != 1:
            raise TypeError("FFT is implemented for linear arrays only")
        if len(signal).bit_count() != 1:
            raise ValueError("input array length must be power of 2")
        spectrum = getattr(np.fft, name)(signal)
        return spectrum.real, spectrum.imag

    return function


fft = _transform("fft")
ifft = _transform("ifft")
