"""Functions that pick, join and reorder elements."""

from typing import Any

import numpy as np

from host_sim.builtin.ulab import arithmetic, ordering
from host_sim.builtin.ulab.array import exported, ndarray, required, unwrap, wrap
from host_sim.builtin.ulab.dtypes import integer, numeric, operand, promote
from host_sim.builtin.ulab.ordering import checked_axis


def _along(array: Any, axis: Any, function: str) -> tuple[np.ndarray, int]:
    """An array and one of its axes. With no axis, the array is flattened."""
    values = numeric(required(array, function))
    return (values.ravel(), 0) if axis is None else (values, checked_axis(values, axis))


def _positions(indices: Any, length: int) -> np.ndarray:
    positions = np.array([integer(index) for index in indices], np.intp)
    if ((positions < -length) | (positions >= length)).any():
        raise ValueError("index out of range")
    return positions


@exported
def take(
    array: Any, indices: Any, /, *, axis: Any = None, out: Any = None, mode: Any = "raise"
) -> Any:
    """The elements at some indices: ulab's only way to index with an array."""
    values, along = _along(array, axis, "take")
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError("mode should be raise, wrap or clip")
    positions = _positions(indices, values.shape[along] if mode == "raise" else 2**31)
    if mode == "clip" and (positions < 0).any():
        raise ValueError("index must not be negative")
    if out is None:
        return values.take(positions, along, mode=mode)
    values.take(positions, along, required(out, "out"), mode)
    return out


@exported
def compress(condition: Any, array: Any, /, *, axis: Any = None) -> np.ndarray:
    """The slices along an axis where a condition holds."""
    values, along = _along(array, axis, "compress")
    if len(condition) != values.shape[along]:
        raise ValueError("wrong length of condition array")
    return values.compress([bool(keep) for keep in condition], along)


@exported
def delete(array: Any, indices: Any, /, *, axis: Any = None) -> np.ndarray:
    """An array without some slices."""
    values, along = _along(array, axis, "delete")
    positions = _positions([indices] if isinstance(indices, int) else indices, values.shape[along])
    return np.delete(values, positions, along)


@exported
def concatenate(arrays: Any, /, *, axis: int = 0) -> np.ndarray:
    """Join a tuple of arrays of one dtype."""
    if not isinstance(arrays, tuple):
        raise TypeError("first argument must be a tuple of ndarrays")
    if not arrays or not all(isinstance(array, ndarray) for array in arrays):
        raise ValueError("only ndarrays can be concatenated")
    if len({array.dtype for array in arrays}) > 1:
        raise ValueError("input arrays are not compatible: their dtypes differ")
    parts = [numeric(unwrap(array)) for array in arrays]
    return np.concatenate(parts, checked_axis(parts[0], axis))


def flip(array: Any, /, *, axis: Any = None) -> ndarray:
    """A view in reverse order along an axis; with no axis, a flat copy."""
    flipped = wrap(np.flip(*_along(array, axis, "flip")))
    return flipped.copy() if axis is None else flipped


@exported
def roll(array: Any, distance: int, /, *, axis: Any = None) -> np.ndarray:
    """The elements shifted round along an axis."""
    values, along = _along(array, axis, "roll")
    return np.roll(values, integer(distance), along).reshape(array.shape)


@exported
def sort(array: Any, /, *, axis: Any = None) -> np.ndarray:
    """A sorted copy; with no axis, flattened."""
    return ordering.sort(required(array, "sort"), axis)


@exported
def argsort(array: Any, /, *, axis: Any = None) -> np.ndarray:
    """The indices that would sort an array along an axis."""
    values = required(array, "argsort")
    if axis is None:
        raise NotImplementedError("argsort is not implemented for flattened arrays")
    return ordering.argsort(values, axis)


@exported
def nonzero(array: Any, /) -> tuple[np.ndarray, ...]:
    """The indices of the elements that are not zero, as uint16, which wraps."""
    return tuple(indices.astype(np.uint16) for indices in operand(array).nonzero())


@exported
def where(condition: Any, chosen: Any, otherwise: Any, /) -> np.ndarray:
    """Elements of one array or of another."""
    first, second = operand(chosen), operand(otherwise)
    picked = np.where(operand(condition), *arithmetic.widened(first, second))
    return picked.astype(promote(first, second))
