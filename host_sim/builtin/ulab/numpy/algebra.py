"""Products, polynomials and calculus."""

from numbers import Real
from typing import Any

import numpy as np

from host_sim.builtin.ulab.array import exported, required
from host_sim.builtin.ulab.dtypes import integer, numeric, operand, promote, real
from host_sim.builtin.ulab.ordering import checked_axis


def floats(array: Any, function: str) -> np.ndarray:
    """The values of an argument that must be an array."""
    return required(array, function).astype(np.float64)


def square(array: Any, function: str) -> np.ndarray:
    """The values of an argument that must be a square matrix."""
    matrix = required(array, function)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError("input must be square matrix")
    return matrix


@exported
def dot(left: Any, right: Any, /) -> Any:
    """The product of vectors or matrices, as floats."""
    first, second = floats(left, "dot"), floats(right, "dot")
    if max(first.ndim, second.ndim) > 2 or first.shape[-1] != second.shape[0]:
        raise ValueError("dimensions do not match")
    return first @ second


@exported
def cross(left: Any, right: Any, /) -> np.ndarray:
    """The cross product of two vectors of three elements."""
    first, second = required(left, "cross"), required(right, "cross")
    if first.shape != (3,) or second.shape != (3,):
        raise ValueError("cross is defined for 1D arrays of length 3")
    dtype = promote(first, second)
    return np.cross(first.astype(dtype), second.astype(dtype))


@exported
def trace(matrix: Any, /) -> Any:
    """The sum of the diagonal."""
    return square(matrix, "trace").trace()


@exported
def diff(array: Any, /, *, n: int = 1, axis: int = -1) -> np.ndarray:
    """Differences of neighbours, in the array's dtype."""
    values = numeric(required(array, "diff"))
    return np.diff(values, integer(n), checked_axis(values, axis)).copy()


@exported
def convolve(signal: Any, kernel: Any, /) -> np.ndarray:
    """The full convolution of two vectors."""
    return np.convolve(floats(signal, "convolve"), floats(kernel, "convolve"))


@exported
def interp(x: Any, xp: Any, fp: Any, /, *, left: Any = None, right: Any = None) -> Any:
    """Linear interpolation in a table."""
    return np.interp(operand(x), operand(xp), operand(fp), left, right)


@exported
def trapz(y: Any, /, *, x: Any = None, dx: float = 1.0) -> Any:
    """The integral by the trapezoidal rule."""
    heights = operand(y).astype(np.float64)
    widths = real(dx) if x is None else np.diff(operand(x).astype(np.float64))
    return ((heights[1:] + heights[:-1]) * widths).sum() / 2


@exported
def polyval(coefficients: Any, x: Any, /) -> Any:
    """The value of a polynomial, highest power first."""
    values = np.polyval(operand(coefficients), operand(x).astype(np.float64))
    return values[0] if isinstance(x, Real) else values


@exported
def polyfit(first: Any, second: Any, degree: int | None = None, /) -> np.ndarray:
    """The least-squares polynomial through `x, y, degree`, or through `y, degree`."""
    if degree is None:
        first, second, degree = range(len(first)), first, second
    if len(first) <= integer(degree):
        raise ValueError("more degrees of freedom than data points")
    return np.polyfit(operand(first).astype(float), operand(second).astype(float), degree)
