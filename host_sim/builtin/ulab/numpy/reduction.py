"""Functions that reduce an array, or one of its axes, to a number."""

import builtins
from collections.abc import Callable
from typing import Any

import numpy as np

from host_sim.builtin.ulab import ordering
from host_sim.builtin.ulab.array import exported, ndarray, required, unwrap
from host_sim.builtin.ulab.dtypes import FLOAT, integer, numeric, operand, real
from host_sim.builtin.ulab.ordering import checked_axis


def _values(source: Any) -> np.ndarray:
    if isinstance(source, ndarray):
        return numeric(unwrap(source))
    if not isinstance(source, tuple | list | range):
        raise TypeError("input must be tuple, list, range, or ndarray")
    return np.array([real(item) for item in source], FLOAT)


def _reduce(
    compute: Callable[[np.ndarray, int], Any], values: np.ndarray, axis: Any, keepdims: bool
) -> Any:
    if axis is None:
        return compute(values.ravel(), 0)
    along = checked_axis(values, axis)
    result = compute(values, along)
    return np.expand_dims(result, along) if keepdims else result


def _extreme(largest: bool, wants_index: bool) -> Callable[..., Any]:
    def compute(values: np.ndarray, axis: int) -> Any:
        ranked = values
        if values.dtype == FLOAT and np.isnan(values).any():
            # Nothing compares as better than NaN, nor NaN than anything: it wins if it is first.
            ranked = np.where(np.isnan(values), -np.inf if largest else np.inf, values)
            ranked.swapaxes(0, axis)[:1] = values.swapaxes(0, axis)[:1]
        index = (np.argmax if largest else np.argmin)(ranked, axis, keepdims=True)
        return (index if wants_index else np.take_along_axis(values, index, axis)).squeeze(axis)

    @exported
    def function(source: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
        values = _values(source)
        if not values.size:
            raise ValueError("attempt to get (arg)min/(arg)max of empty sequence")
        if not isinstance(source, ndarray):
            best = (builtins.max if largest else builtins.min)(source)
            return source.index(best) if wants_index else best
        result = _reduce(compute, values, axis, keepdims)
        return result.astype(np.int16) if wants_index and axis is not None else result

    return function


max = _extreme(largest=True, wants_index=False)
min = _extreme(largest=False, wants_index=False)
argmax = _extreme(largest=True, wants_index=True)
argmin = _extreme(largest=False, wants_index=True)


@exported
def sum(source: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    """The total. Along an axis it keeps the dtype, and wraps."""
    values = _values(source)
    total = _reduce(np.sum, values, axis, keepdims)
    return total if axis is None else total.astype(values.dtype)


def _mean(values: np.ndarray, axis: int) -> Any:
    return values.sum(axis, np.float64) / (values.shape[axis] or 1)


@exported
def mean(source: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    """The average."""
    return _reduce(_mean, _values(source), axis, keepdims)


@exported
def std(source: Any, /, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    """The standard deviation."""

    def compute(values: np.ndarray, along: int) -> Any:
        deviations = values - np.expand_dims(_mean(values, along), along)
        return np.sqrt((deviations**2).sum(along) / (values.shape[along] - integer(ddof)))

    return _reduce(compute, _values(source), axis, keepdims)


@exported
def median(array: Any, /, *, axis: Any = None) -> Any:
    """The middle value in ulab's order, which puts negative integers last."""

    def compute(values: np.ndarray, along: int) -> Any:
        length = values.shape[along]
        middle = [(length - 1) // 2, length // 2]
        return _mean(ordering.sort(values, along).take(middle, along), along)

    values = required(array, "median")
    return _reduce(compute, values, axis, keepdims=False) if values.size else float("nan")


def _logical(compute: Callable[..., Any]) -> Callable[..., Any]:
    @exported
    def function(source: Any, /, *, axis: Any = None) -> Any:
        result = _reduce(compute, operand(source), axis, keepdims=False)
        return result if axis is None else np.atleast_1d(result)

    return function


all = _logical(np.all)
any = _logical(np.any)


def size(array: Any, /, *, axis: Any = None) -> int:
    """The number of elements, in all or along an axis."""
    values = required(array, "size")
    return values.size if axis is None else values.shape[checked_axis(values, axis)]


@exported
def bincount(array: Any, /, *, weights: Any = None, minlength: int = 0) -> np.ndarray:
    """How often each value of an unsigned array occurs."""
    values = numeric(required(array, "bincount"))
    if values.dtype.kind != "u":
        raise TypeError("cannot cast array data from dtype")
    if weights is None:
        return np.bincount(values, minlength=minlength).astype(np.uint16)
    return np.bincount(values, required(weights, "weights"), minlength)
