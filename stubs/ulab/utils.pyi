# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from typing import Any
from ulab.numpy import ndarray

def from_int16_buffer(buffer: Any, /, *, count: int = -1, offset: int = 0, byteswap: bool = False) -> ndarray:
    """The integers in a buffer, as floats."""
def from_int32_buffer(buffer: Any, /, *, count: int = -1, offset: int = 0, byteswap: bool = False) -> ndarray:
    """The integers in a buffer, as floats."""
def from_uint16_buffer(buffer: Any, /, *, count: int = -1, offset: int = 0, byteswap: bool = False) -> ndarray:
    """The integers in a buffer, as floats."""
def from_uint32_buffer(buffer: Any, /, *, count: int = -1, offset: int = 0, byteswap: bool = False) -> ndarray:
    """The integers in a buffer, as floats."""
def spectrogram(real: Any, imaginary: Any = None, /, *, log: bool = False) -> ndarray:
    """The magnitudes of the Fourier transform, or their natural logarithms."""
