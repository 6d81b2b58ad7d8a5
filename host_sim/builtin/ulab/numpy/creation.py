"""Functions that make arrays."""

import math
from numbers import Real
from typing import Any

import numpy as np

from host_sim.builtin.ulab.array import array, exported, ndarray, required
from host_sim.builtin.ulab.dtypes import (
    FLOAT,
    MAX_DIMENSIONS,
    from_code,
    from_iterable,
    integer,
    numeric,
    real,
)
from host_sim.emulator.context import current

_FLOAT = ord("f")


def asarray(source: Any, /, *, dtype: int | None = None) -> Any:
    """The array itself if it will do, else a new one."""
    if isinstance(source, Real) or (isinstance(source, ndarray) and dtype in (None, source.dtype)):
        return source
    return array(source, dtype=_FLOAT if dtype is None else dtype)


def _fitting(count: int, dtype: np.dtype) -> int:
    """Fail as the board would, before the PC tries to find that much memory."""
    if session := current():
        session.heap.lease(count * dtype.itemsize)
    return count


@exported
def full(shape: Any, value: Any, /, *, dtype: int = _FLOAT) -> np.ndarray:
    """An array of one value."""
    if not isinstance(shape, int | tuple | list):
        raise TypeError("input argument must be an integer, a tuple, or a list")
    lengths = [shape] if isinstance(shape, int) else [integer(n) for n in shape] or [0]
    if len(lengths) > MAX_DIMENSIONS:
        raise TypeError("too many dimensions")
    element = from_iterable([value], from_code(dtype))
    _fitting(math.prod(max(n, 0) for n in lengths), element.dtype)
    return np.full(lengths, element)


def zeros(shape: Any, /, *, dtype: int = _FLOAT) -> Any:
    """An array of zeros."""
    return full(shape, 0, dtype=dtype)


def ones(shape: Any, /, *, dtype: int = _FLOAT) -> Any:
    """An array of ones."""
    return full(shape, 1, dtype=dtype)


@exported
def eye(rows: int, /, *, M: int | None = None, k: int = 0, dtype: int = _FLOAT) -> np.ndarray:
    """Ones on a diagonal."""
    return np.eye(integer(rows), M, integer(k), from_code(dtype))


@exported
def diag(values: Any, /, *, k: int = 0) -> np.ndarray:
    """A matrix from its diagonal, or the reverse."""
    return np.diag(required(values, "diag"), integer(k)).copy()


def _truncated(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return (values if dtype == FLOAT else values.astype(np.int64)).astype(dtype)


@exported
def arange(first: Any, stop: Any = None, step: Any = 1, /, *, dtype: int | None = None) -> Any:
    """Evenly spaced values: int16 if the arguments fit that, else float."""
    limits = (0, first, step) if stop is None else (first, stop, step)
    if dtype is None:
        whole = all(isinstance(n, int) and -32768 <= n <= 32767 for n in limits)
        dtype = ord("h") if whole else _FLOAT
    start, end, stride = map(real, limits)
    if stride == 0:
        raise ZeroDivisionError("divide by zero")
    count = math.ceil((np.float32(end) - np.float32(start)) / np.float32(stride))
    steps = np.arange(_fitting(max(count, 0), from_code(dtype)))
    return _truncated(start + stride * steps, from_code(dtype))


@exported
def linspace(
    start: float,
    stop: float,
    /,
    num: int = 50,
    *,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: int = _FLOAT,
) -> Any:
    """A given number of evenly spaced values."""
    if integer(num) < 2:
        raise ValueError("number of points must be at least 2")
    values, step = np.linspace(real(start), real(stop), num, endpoint, retstep=True)
    values = _truncated(values, from_code(dtype))
    return (values, step) if retstep else values


@exported
def logspace(
    start: float,
    stop: float,
    /,
    num: int = 50,
    *,
    base: float = 10.0,
    endpoint: bool = True,
    dtype: int = _FLOAT,
) -> np.ndarray:
    """Values that are evenly spaced on a logarithmic scale."""
    exponents = np.asarray(linspace(start, stop, num, endpoint=endpoint), np.float64)
    return _truncated(real(base) ** exponents, from_code(dtype))


@exported
def meshgrid(*axes: Any, indexing: Any = "xy") -> tuple[np.ndarray, ...]:
    """Coordinate matrices from coordinate vectors."""
    return tuple(np.meshgrid(*(required(a, "meshgrid") for a in axes), indexing=indexing))


@exported
def frombuffer(buffer: Any, /, *, dtype: int = _FLOAT, count: int = -1, offset: int = 0) -> Any:
    """An array over a buffer's memory. The camera answers None to anything else."""
    try:
        view = memoryview(buffer)
    except TypeError:
        return None
    if view.readonly or not view.c_contiguous:  # MicroPython would let a script write to `bytes`
        view = memoryview(bytearray(view))
    whole = numeric(np.frombuffer(view, from_code(dtype), offset=integer(offset)))
    if integer(count) > len(whole):
        raise ValueError("buffer is smaller than requested size")
    return whole[:count] if count > 0 else whole
