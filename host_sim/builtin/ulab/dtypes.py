"""ulab's six dtypes, and its rules for turning Python values and other dtypes into them.

Everything here takes and gives NumPy arrays.
"""

from collections.abc import Iterable, Sized
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from host_sim.emulator.release import is_before_5_0

MAX_DIMENSIONS = 4
UINT8, INT8, UINT16, INT16, FLOAT, BOOL = (np.dtype(letter) for letter in "BbHhf?")

_BY_CODE = {ord(dtype.char): dtype for dtype in (UINT8, INT8, UINT16, INT16, FLOAT, BOOL)}
_MIXED = {"Bb": INT16, "BH": UINT16, "Bh": INT16, "Hb": UINT16, "bh": INT16, "Hh": FLOAT}


def integer(value: Any) -> int:
    """A value where MicroPython wants an int."""
    if not isinstance(value, Integral):
        raise TypeError(f"can't convert {type(value).__name__} to int")
    return int(value)


def real(value: Any) -> float:
    """A value where MicroPython wants a float."""
    if not isinstance(value, Real):
        raise TypeError(f"can't convert {type(value).__name__} to float")
    return float(value)


def from_code(code: Any) -> np.dtype:
    """The dtype that a script names with an int such as `np.uint8`."""
    if integer(code) not in _BY_CODE:
        raise ValueError("bad typecode")
    return _BY_CODE[code]


def numeric(array: np.ndarray) -> np.ndarray:
    """A mask as the uint8 array that it is underneath; any other array as it is."""
    return array.view(UINT8) if array.dtype == BOOL else array


def promote(left: np.ndarray, right: np.ndarray) -> np.dtype:
    """The dtype in which two arrays meet. With no 32-bit integers, it may not hold them both."""
    first, second = numeric(left).dtype, numeric(right).dtype
    if first == second:
        return first
    return _MIXED.get("".join(sorted(first.char + second.char)), FLOAT)


def round_away(array: np.ndarray) -> np.ndarray:
    """Round halves away from zero, as C does."""
    return np.trunc(array.astype(np.float64) + np.copysign(0.5, array))


def cast(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A dense copy in another dtype. Floats are rounded, and integers wrap."""
    if array.dtype.kind == "f" and dtype.kind in "iu":
        array = np.nan_to_num(round_away(array)).clip(-(2**31), 2**31 - 1).astype(np.int32)
    return array.astype(dtype, order="C")


def operand(value: Any, beside: np.dtype | None = None) -> np.ndarray:
    """Any value as an array. An int takes the smallest dtype, signed if `beside` is."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if not isinstance(value, Real):
        return from_iterable(value, FLOAT)
    if not isinstance(value, Integral) or not -32768 <= int(value) <= 65535:
        return np.array([float(value)], FLOAT)
    number = int(value)
    if number < 0:
        dtype = INT8 if number >= (-127 if is_before_5_0() else -128) else INT16
    elif beside is not None and beside.kind == "i" and not isinstance(value, bool):
        dtype = INT8 if number < 128 else INT16
    else:
        dtype = UINT8 if number < 256 else UINT16
    return np.array([number]).astype(dtype)


def from_iterable(source: Any, dtype: np.dtype) -> np.ndarray:
    """Nested sequences as an array. The first row sets the length, and the rest are fitted."""
    if not isinstance(source, Iterable):
        raise TypeError(f"'{type(source).__name__}' object isn't iterable")
    shape: list[int] = []
    first: Any = source
    while isinstance(first, Iterable):
        if len(shape) == MAX_DIMENSIONS:
            raise ValueError("too many dimensions")
        shape.append(len(first) if isinstance(first, Sized) else 0)
        first = next(iter(first)) if shape[-1] else None
    array = np.zeros(shape, dtype)
    _fill(array, source)
    return array


def _fill(array: np.ndarray, source: Any) -> None:
    items = list(islice(source, len(array)))
    if array.ndim > 1:
        for row, item in zip(array, items):
            _fill(row, item)
    elif array.dtype == BOOL:
        array[: len(items)] = [bool(item) for item in items]
    elif array.dtype == FLOAT:
        array[: len(items)] = [item if type(item) is float else real(item) for item in items]
    else:
        array[: len(items)] = np.array([integer(item) & 0xFFFF for item in items], np.uint16)
