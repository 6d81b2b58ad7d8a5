"""Arrays as ulab prints them."""

from weakref import WeakKeyDictionary

import numpy as np

from host_sim.emulator.context import current

_DEFAULTS = {"threshold": 10, "edgeitems": 3}
_OUTSIDE_A_SESSION = dict(_DEFAULTS)
_BY_SESSION: WeakKeyDictionary[object, dict[str, int]] = WeakKeyDictionary()


def options() -> dict[str, int]:
    """The print options of the running script, which the next script does not inherit."""
    session = current()
    if session is None:
        return _OUTSIDE_A_SESSION
    return _BY_SESSION.setdefault(session, dict(_DEFAULTS))


def text(array: np.ndarray) -> str:
    """What `print` shows."""
    return f"array({_nested(array) if array.size else '[]'}, dtype={array.dtype.name})"


def _nested(array: np.ndarray) -> str:
    if array.ndim > 1:
        gap = ",\n       " if array.ndim == 2 else ",\n\n       "
        return f"[{gap.join(map(_nested, array))}]"
    edge = options()["edgeitems"]
    if len(array) <= max(options()["threshold"], 2 * edge):
        return f"[{_row(array)}]"
    return f"[{_row(array[:edge])}, ..., {_row(array[len(array) - edge :])}]"


def _row(row: np.ndarray) -> str:
    # NumPy's text for a float32 is the shortest that reads back, as MicroPython's is.
    return ", ".join(repr(float(str(v))) if row.dtype.kind == "f" else str(v) for v in row)
