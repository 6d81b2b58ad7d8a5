"""`ulab.numpy`: the names that a camera has, and no others."""

# ruff: noqa: F401

import math as _math
from typing import Any as _Any

import numpy as _np

from host_sim.builtin.ulab import arithmetic as _arithmetic
from host_sim.builtin.ulab import printing as _printing
from host_sim.builtin.ulab.array import array, ndarray
from host_sim.builtin.ulab.numpy import elementwise as _each
from host_sim.builtin.ulab.numpy import fft, linalg
from host_sim.builtin.ulab.numpy.algebra import (
    convolve,
    cross,
    diff,
    dot,
    interp,
    polyfit,
    polyval,
    trace,
    trapz,
)
from host_sim.builtin.ulab.numpy.creation import (
    arange,
    asarray,
    diag,
    eye,
    frombuffer,
    full,
    linspace,
    logspace,
    meshgrid,
    ones,
    zeros,
)
from host_sim.builtin.ulab.numpy.elementwise import (
    arctan2,
    around,
    clip,
    maximum,
    minimum,
    vectorize,
)
from host_sim.builtin.ulab.numpy.reduction import (
    all,
    any,
    argmax,
    argmin,
    bincount,
    max,
    mean,
    median,
    min,
    size,
    std,
    sum,
)
from host_sim.builtin.ulab.numpy.selection import (
    argsort,
    compress,
    concatenate,
    delete,
    flip,
    nonzero,
    roll,
    sort,
    take,
    where,
)

uint8, int8, uint16, int16, float, bool = b"BbHhf?"
e, pi, inf, nan = _math.e, _math.pi, _math.inf, _math.nan
empty = zeros

sin, cos, tan = map(_each.of_floats, (_np.sin, _np.cos, _np.tan))
asin, acos, atan = map(_each.of_floats, (_np.arcsin, _np.arccos, _np.arctan))
sinh, cosh, tanh = map(_each.of_floats, (_np.sinh, _np.cosh, _np.tanh))
asinh, acosh, atanh = map(_each.of_floats, (_np.arcsinh, _np.arccosh, _np.arctanh))
degrees, radians, sinc = map(_each.of_floats, (_np.degrees, _np.radians, _np.sinc))
exp, expm1, sqrt = map(_each.of_floats, (_np.exp, _np.expm1, _np.sqrt))
log, log2, log10 = map(_each.of_floats, (_np.log, _np.log2, _np.log10))
floor, ceil = map(_each.of_floats, (_np.floor, _np.ceil))
isfinite, isinf = map(_each.predicate, (_np.isfinite, _np.isinf))
equal = _each.of_pairs(_arithmetic.comparison(_np.equal))
not_equal = _each.of_pairs(_arithmetic.comparison(_np.not_equal))
bitwise_and, bitwise_or = map(_each.of_bits, (_np.bitwise_and, _np.bitwise_or))
bitwise_xor = _each.of_bits(_np.bitwise_xor)
left_shift, right_shift = map(_each.of_bits, (_np.left_shift, _np.right_shift))


def get_printoptions() -> dict[str, int]:
    """How much of a long row is printed."""
    return dict(_printing.options())


def set_printoptions(*, threshold: int | None = None, edgeitems: int | None = None) -> None:
    """Print rows whole up to `threshold` elements, and `edgeitems` at each end of longer ones."""
    given = {"threshold": threshold, "edgeitems": edgeitems}
    _printing.options().update({name: n for name, n in given.items() if n is not None})


_PARTS = ("algebra", "creation", "elementwise", "reduction", "selection")
_NOT_EMULATED = ("load", "loadtxt", "ndinfo", "random", "save", "savetxt")
__all__ = [name for name in dir() if name[0].isalpha() and name not in _PARTS]


def __getattr__(name: str) -> _Any:
    if name in _NOT_EMULATED:
        raise AttributeError(f"ulab.numpy.{name} is not emulated")
    raise AttributeError(f"'module' object has no attribute '{name}': ulab.numpy lacks it")
