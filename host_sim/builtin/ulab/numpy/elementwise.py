"""Functions of each element."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from host_sim.builtin.ulab import arithmetic
from host_sim.builtin.ulab.arithmetic import Operator
from host_sim.builtin.ulab.array import exported, required
from host_sim.builtin.ulab.dtypes import (
    FLOAT,
    INT16,
    from_code,
    from_iterable,
    integer,
    operand,
    promote,
    round_away,
)


def of_floats(compute: Any) -> Callable[..., Any]:
    """A function that gives floats, of a number, a sequence or an array."""

    @exported
    def function(source: Any, /, *, out: Any = None) -> Any:
        result = compute(operand(source).astype(FLOAT, copy=False))
        if out is None:
            return result[0] if isinstance(source, Real) else result
        target = required(out, "out")
        if target.dtype != FLOAT or target.shape != result.shape:
            raise ValueError("out must be of float dtype, and have the shape of the input")
        target[...] = result
        return out

    return function


def of_pairs(operator: Operator) -> Callable[..., Any]:
    """A function of two numbers, sequences or arrays."""

    @exported
    def function(left: Any, right: Any, /) -> Any:
        result = operator(operand(left), operand(right))
        return result[0] if isinstance(left, Real) and isinstance(right, Real) else result

    return function


def of_bits(compute: Operator) -> Callable[..., Any]:
    """A function of two integer arrays."""

    def operator(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if FLOAT in (left.dtype, right.dtype):
            raise ValueError("not supported for input types")
        dtype = promote(left, right)
        return compute(*arithmetic.widened(left, right)).astype(INT16 if dtype == FLOAT else dtype)

    return of_pairs(operator)


def predicate(compute: Callable[[Any], Any]) -> Callable[..., Any]:
    """A test of a number or an array."""
    return exported(
        lambda value, /: compute(value if isinstance(value, Real) else required(value, "a test's"))
    )


maximum = of_pairs(arithmetic.maximum)
minimum = of_pairs(arithmetic.minimum)
arctan2 = of_pairs(lambda y, x: np.arctan2(*arithmetic.widened(y, x)))


def clip(source: Any, low: Any, high: Any, /) -> Any:
    """Values held between two limits, in the dtype that all three promote to."""
    if all(isinstance(value, Real) for value in (source, low, high)):
        return low if source < low else min(source, high)
    return maximum(low, minimum(source, high))


@exported
def around(array: Any, /, *, decimals: int = 0) -> np.ndarray:
    """Floats rounded to some decimals, halves away from zero."""
    unit = np.float32(10.0 ** integer(decimals))
    return round_away(required(array, "around").astype(FLOAT) * unit) / unit


def vectorize(function: Callable[[Any], Any], /, *, otypes: int = ord("f")) -> Callable[..., Any]:
    """A function of one number, made to take arrays."""

    @exported
    def vectorized(source: Any, /) -> np.ndarray:
        values = operand(source)
        items = source if isinstance(source, tuple | list | range) else values.ravel().tolist()
        results = from_iterable([function(item) for item in items], from_code(otypes))
        return results.reshape(values.shape)

    return vectorized
