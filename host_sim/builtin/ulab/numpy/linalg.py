"""`ulab.numpy.linalg`."""

from typing import Any

import numpy as np

from host_sim.builtin.ulab.array import exported
from host_sim.builtin.ulab.dtypes import operand
from host_sim.builtin.ulab.numpy.algebra import floats, square
from host_sim.builtin.ulab.ordering import checked_axis


def _symmetric(array: Any, function: str) -> np.ndarray:
    matrix = square(array, function).astype(np.float64)
    if not np.allclose(matrix, matrix.T):
        raise ValueError("input matrix is asymmetric")
    return matrix


@exported
def norm(source: Any, /, axis: Any = None) -> Any:
    """The Euclidean length."""
    values = operand(source).astype(np.float64)
    return np.sqrt((values**2).sum(None if axis is None else checked_axis(values, axis)))


@exported
def det(matrix: Any, /) -> Any:
    """The determinant."""
    return np.linalg.det(square(matrix, "det").astype(np.float64))


@exported
def inv(matrix: Any, /) -> np.ndarray:
    """The inverse."""
    if det(matrix) == 0:
        raise ValueError("input matrix is singular")
    return np.linalg.inv(floats(matrix, "inv"))


@exported
def cholesky(matrix: Any, /) -> np.ndarray:
    """The lower triangular factor of a positive definite matrix."""
    try:
        return np.linalg.cholesky(_symmetric(matrix, "cholesky"))
    except np.linalg.LinAlgError:
        raise ValueError("matrix is not positive definite") from None


@exported
def eig(matrix: Any, /) -> tuple[np.ndarray, ...]:
    """The eigenvalues and eigenvectors of a symmetric matrix."""
    return tuple(np.linalg.eigh(_symmetric(matrix, "eig")))


@exported
def qr(matrix: Any, /, *, mode: Any = "reduced") -> tuple[np.ndarray, ...]:
    """An orthonormal matrix and an upper triangular one, whose product is the given one."""
    return tuple(np.linalg.qr(floats(matrix, "qr"), mode))
