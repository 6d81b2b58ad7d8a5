# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from typing import Any
from ulab.numpy import ndarray

def cholesky(matrix: Any, /) -> ndarray:
    """The lower triangular factor of a positive definite matrix."""
def det(matrix: Any, /) -> ndarray | Any:
    """The determinant."""
def eig(matrix: Any, /) -> tuple[ndarray, ...]:
    """The eigenvalues and eigenvectors of a symmetric matrix."""
def inv(matrix: Any, /) -> ndarray:
    """The inverse."""
def norm(source: Any, /, axis: Any = None) -> ndarray | Any:
    """The Euclidean length."""
def qr(matrix: Any, /, *, mode: Any = 'reduced') -> tuple[ndarray, ...]:
    """An orthonormal matrix and an upper triangular one, whose product is the given one."""
