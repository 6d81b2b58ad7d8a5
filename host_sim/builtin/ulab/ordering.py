"""ulab's order: a heap sort, so not stable, that compares signed integers as unsigned."""

import numpy as np

from host_sim.builtin.ulab.dtypes import integer


def checked_axis(array: np.ndarray, axis: object) -> int:
    """An axis of the array, counted from the front."""
    if not isinstance(axis, int):
        raise TypeError("axis must be None, or an integer")
    if not -array.ndim <= integer(axis) < array.ndim:
        raise ValueError("axis is out of bounds")
    return axis % array.ndim


def _keys(array: np.ndarray) -> np.ndarray:
    return array.view(array.dtype.char.upper()) if array.dtype.kind == "i" else array


def sort(array: np.ndarray, axis: object) -> np.ndarray:
    """A sorted copy; with no axis, a flat one."""
    if axis is None:
        array, axis = array.ravel(), 0
    return np.sort(_keys(array), checked_axis(array, axis)).view(array.dtype)


def argsort(array: np.ndarray, axis: object) -> np.ndarray:
    """The indices that would sort an array, with equal values where the camera leaves them."""
    along = checked_axis(array, axis)
    if array.shape[along] > 65535:
        raise ValueError("axis too long")
    if not array.size:
        return np.zeros(array.shape, np.uint16)
    order = np.apply_along_axis(lambda row: _heap_order(row.tolist()), along, _keys(array))
    return order.astype(np.uint16)


def _heap_order(keys: list[float]) -> list[int]:
    order = list(range(len(keys)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and keys[order[child + 1]] > keys[order[child]]:
                child += 1
            if not keys[order[child]] > keys[order[parent]]:
                return
            order[parent], order[child] = order[child], order[parent]
            parent = child

    for root in reversed(range(len(keys) // 2)):
        sift_down(root, len(keys))
    for end in reversed(range(1, len(keys))):
        order[0], order[end] = order[end], order[0]
        sift_down(0, end)
    return order
