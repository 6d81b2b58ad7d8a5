# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from typing import Any
from ulab.numpy import ndarray

def fft(real: Any, imaginary: Any = None, /) -> tuple[ndarray, ndarray]:
    ...
def ifft(real: Any, imaginary: Any = None, /) -> tuple[ndarray, ndarray]:
    ...
