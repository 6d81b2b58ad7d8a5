"""ulab's operators, on NumPy arrays: the dtype of each result, and how it wraps or truncates."""

from collections.abc import Callable

import numpy as np

from host_sim.builtin.ulab.dtypes import BOOL, FLOAT, INT16, numeric, promote
from host_sim.emulator.context import current
from host_sim.emulator.release import is_before_5_0, written_for

Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]


def widened(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two operands as C computes with them: both as floats, or both as 32-bit integers."""
    if left.shape != right.shape:
        for first, second in zip(left.shape[::-1], right.shape[::-1]):
            if first != second and 1 not in (first, second):
                raise ValueError("operands could not be broadcast together")
    working = FLOAT if FLOAT in (left.dtype, right.dtype) else np.dtype(np.int32)
    return left.astype(working, copy=False), right.astype(working, copy=False)


def _signed_promotion(left: np.ndarray, right: np.ndarray) -> np.dtype:
    """Most operators make int16 of int8 with uint16, where functions make uint16."""
    return INT16 if left.dtype.char + right.dtype.char in ("bH", "Hb") else promote(left, right)


def _wrapping(
    compute: Operator, promotion: Callable[[np.ndarray, np.ndarray], np.dtype] = _signed_promotion
) -> Operator:
    def operator(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return compute(*widened(left, right)).astype(promotion(left, right), copy=False)

    return operator


def comparison(compute: Operator) -> Operator:
    """A comparison of the true values, whatever their dtypes."""
    return lambda left, right: compute(*widened(left, right))


def bitwise(compute: Operator) -> Operator:
    """One of `&`, `|` and `^`."""

    def operator(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if FLOAT in (left.dtype, right.dtype):
            raise TypeError("operation not supported for the input types")
        dtype = BOOL if left.dtype == right.dtype == BOOL else _signed_promotion(left, right)
        if dtype == FLOAT:
            raise TypeError("dtype of int32 is not supported")
        return compute(*widened(left, right)).astype(dtype)

    return operator


def _floor_quotient(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.floor(left / right) if left.dtype == FLOAT else left // right


add = _wrapping(np.add)
multiply = _wrapping(np.multiply)
subtract = _wrapping(
    np.subtract, lambda a, b: promote(a, b) if a.dtype.char == "H" else _signed_promotion(a, b)
)
floor_divide = _wrapping(_floor_quotient, promote)
maximum = _wrapping(lambda left, right: np.where(left > right, left, right), promote)
minimum = _wrapping(lambda left, right: np.where(left < right, left, right), promote)


def modulo(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The remainder, with the sign of the dividend."""
    if is_before_5_0():
        raise written_for("5.0", TypeError("unsupported types for __mod__: 'ndarray'"))
    return _wrapping(np.fmod)(left, right)


def divide(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A float result. Most boards divide integers as integers first, which truncates."""
    left, right = widened(left, right)
    session = current()
    if left.dtype == FLOAT or (session and session.board.ulab_true_division):
        return left.astype(FLOAT, copy=False) / right.astype(FLOAT, copy=False)
    return ((left - np.fmod(left, right)) // right).astype(FLOAT)  # a Cortex-M gives x / 0 = 0


def power(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Always a float result."""
    left, right = widened(left, right)
    return left.astype(FLOAT, copy=False) ** right.astype(FLOAT, copy=False)


def in_place(operator: Operator, target: np.ndarray, value: np.ndarray) -> None:
    """Apply an operator to `target`, which keeps its dtype and shape."""
    if target.dtype != FLOAT and (value.dtype == FLOAT or operator in (divide, power)):
        raise TypeError("cannot cast output with casting rule")
    result = operator(*widened(target, value))
    if result.shape != target.shape:
        raise ValueError("operands could not be broadcast together")
    target[...] = result


def negate(array: np.ndarray) -> np.ndarray:
    """Unary minus, which leaves a mask as it is."""
    return array.copy() if array.dtype == BOOL else -numeric(array)


def invert(array: np.ndarray) -> np.ndarray:
    """Unary `~`."""
    if array.dtype == FLOAT:
        raise ValueError("operation is not supported for given type")
    return ~array
