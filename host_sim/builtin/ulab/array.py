"""`ulab.numpy.ndarray`: NumPy's memory behind ulab's few methods and strict rules."""

import dis
import functools
import math
import sys
import weakref
from collections.abc import Callable, Iterator
from numbers import Integral
from types import CodeType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from host_sim.builtin import Sealed
from host_sim.builtin.ulab import arithmetic, ordering, printing
from host_sim.builtin.ulab.arithmetic import Operator
from host_sim.builtin.ulab.dtypes import (
    BOOL,
    FLOAT,
    MAX_DIMENSIONS,
    cast,
    from_code,
    from_iterable,
    integer,
    numeric,
    operand,
)
from host_sim.emulator.context import current
from host_sim.emulator.heap import SMALLEST_CHARGED
from host_sim.emulator.release import is_before_5_0, written_for

# Scripts hand arrays to `bytes`, `struct` and `uart.write`, and before Python 3.12 a class can
# lend its memory only by inheritance. All else that NumPy's class offers is hidden, below.
_Memory: Any = object if TYPE_CHECKING else np.ndarray


def wrap(array: np.ndarray) -> "ndarray":
    """A NumPy array, in one of ulab's dtypes, as a ulab array over the same memory."""
    if array.dtype.char not in "BbHhf?" or not 1 <= array.ndim <= MAX_DIMENSIONS:
        raise ValueError(f"ulab has no array of {array.ndim} dimensions and dtype {array.dtype}")
    return array.view(ndarray)  # type: ignore[return-value]


def unwrap(array: "ndarray") -> np.ndarray:
    """A ulab array as a NumPy array over the same memory."""
    return np.asarray(array)


def exported(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that computes in NumPy return what ulab would, and warn of nothing."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"):
            return _for_script(function(*args, **kwargs))

    return call


def _for_script(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_for_script, result))
    if isinstance(result, ndarray) or not isinstance(result, np.ndarray | np.generic):
        return result
    if result.dtype.kind == "f":
        result = result.astype(FLOAT, copy=False)
    if not isinstance(result, np.ndarray) or result.ndim == 0:
        return result.item()
    result = np.ascontiguousarray(result)  # NumPy would keep the order of the operands
    if result.base is None and result.nbytes >= SMALLEST_CHARGED and (session := current()):
        weakref.finalize(
            result, id, session.heap.lease(result.nbytes)
        )  # holds the lease till then
    return wrap(result)


def required(value: Any, function: str) -> np.ndarray:
    """The argument of a function that takes no lists."""
    if not isinstance(value, ndarray):
        raise TypeError(f"{function} argument must be an ndarray")
    return unwrap(value)


@exported
def array(source: Any, /, *, dtype: int = ord("f")) -> np.ndarray:
    """A new array from another, or from nested sequences. It is float unless told otherwise."""
    if not isinstance(source, ndarray):
        return from_iterable(source, from_code(dtype))
    return (
        unwrap(source).copy() if dtype == source.dtype else cast(unwrap(source), from_code(dtype))
    )


def _binary(operator: Operator) -> Callable[..., Any]:
    return exported(lambda self, other: operator(a := unwrap(self), operand(other, a.dtype)))


def _reflected(operator: Operator) -> Callable[..., Any]:
    return exported(lambda self, other: operator(operand(other), unwrap(self)))


def _in_place(operator: Operator) -> Callable[..., Any]:
    @exported
    def method(self: "ndarray", other: Any) -> "ndarray":
        target = unwrap(self)
        arithmetic.in_place(operator, target, operand(other, target.dtype))
        return self

    return method


@functools.lru_cache(maxsize=64)
def _comparisons(code: CodeType) -> dict[int, str]:
    return {i.offset: i.argval for i in dis.get_instructions(code) if i.opname == "COMPARE_OP"}


def _ordering(compute: Operator, mirrored: str) -> Callable[..., Any]:
    """CPython turns `2 < a` into `a > 2`; MicroPython refuses. Only the caller's code tells."""
    compare = _binary(arithmetic.comparison(compute))

    def method(self: "ndarray", other: Any) -> Any:
        caller = sys._getframe(1)
        if _comparisons(caller.f_code).get(caller.f_lasti) == mirrored:
            raise TypeError(
                f"unsupported types for {mirrored}: '{type(other).__name__}', 'ndarray' "
                "(put the array on the left)"
            )
        return compare(self, other)

    return method


def _unsupported(self: "ndarray", *others: Any) -> Any:
    return NotImplemented


def _no_number(self: "ndarray") -> NoReturn:
    raise ValueError("invalid syntax for number: an array is none, even with one element")


class ndarray(_Memory, metaclass=Sealed):
    """An array of one to four dimensions."""

    __slots__ = ()
    __module__ = "builtins"  # so that its type prints as the camera's does

    def __new__(cls, source: Any, /, *, dtype: int = ord("f")) -> "ndarray":
        return array(source, dtype=dtype)

    @property
    def dtype(self) -> int:
        """The code of the element type. A mask says uint8."""
        return ord(numeric(unwrap(self)).dtype.char)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return unwrap(self).shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        _Memory.resize(self, self.reshape(shape).shape, refcheck=False)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        if is_before_5_0():
            raise written_for("5.0", AttributeError("'ndarray' object has no attribute 'ndim'"))
        return unwrap(self).ndim

    @property
    def T(self) -> "ndarray":
        """A view with the axes reversed."""
        return wrap(unwrap(self).T)

    @property
    def flat(self) -> Iterator[Any]:
        """An iterator over all elements."""
        return iter(unwrap(self).ravel().tolist())

    @exported
    def copy(self) -> np.ndarray:
        """A dense copy."""
        return unwrap(self).copy()

    @exported
    def flatten(self, *, order: Any = "C") -> np.ndarray:
        """A copy with one axis."""
        if order not in ("C", "F"):
            raise ValueError("flattening order must be either 'C', or 'F'")
        return unwrap(self).flatten(order)

    def reshape(self, shape: Any, /) -> "ndarray":
        """A view of a dense array, and a copy of any other."""
        if not isinstance(shape, int | tuple):
            raise TypeError("shape must be integer or tuple of integers")
        lengths = [max(integer(n), -1) for n in (shape if isinstance(shape, tuple) else (shape,))]
        if len(lengths) > MAX_DIMENSIONS:
            raise ValueError(f"maximum number of dimensions is {MAX_DIMENSIONS}")
        if not lengths or (-1 not in lengths and math.prod(lengths) != self.size):
            raise ValueError(f"cannot reshape array of shape {self.shape} to {shape}")
        dense = self if unwrap(self).flags.c_contiguous else self.copy()
        return wrap(unwrap(dense).reshape(lengths))

    def transpose(self, axes: Any = None) -> "ndarray":
        """A view with the axes reversed, or in the order of a tuple."""
        if axes is None:
            return self.T
        if is_before_5_0():
            raise written_for("5.0", TypeError("transpose takes no axes"))
        if not isinstance(axes, tuple):
            raise TypeError("keyword argument must be tuple of integers")
        if sorted(map(integer, axes)) != list(range(self.ndim)):
            raise ValueError("axes must name each axis once, counting from 0")
        return wrap(unwrap(self).transpose(axes))

    def tobytes(self) -> bytearray:
        """The bytes of a dense array."""
        if not unwrap(self).flags.c_contiguous:
            raise ValueError("tobytes can be invoked for dense arrays only")
        return bytearray(unwrap(self).tobytes())

    @exported
    def byteswap(self, *, inplace: bool = False) -> np.ndarray:
        """The elements with their bytes reversed."""
        return unwrap(self).byteswap(inplace)

    def sort(self, *, axis: int | None = -1) -> None:
        """Sort in place; with `axis=None`, flatten too."""
        ordered = ordering.sort(unwrap(self), axis)
        if axis is None:
            self.shape = ordered.shape
        unwrap(self)[...] = ordered

    def __getitem__(self, key: Any) -> Any:
        values = unwrap(self)
        if isinstance(key, ndarray):
            return _for_script(numeric(values)[_mask(values, key)])
        if not _is_index(key):
            return None  # the camera's answer to a float or a list
        item = values[_checked(key)]
        return item.view(ndarray) if isinstance(item, np.ndarray) else item.item()

    @exported
    def __setitem__(self, key: Any, value: Any) -> None:
        target, source = unwrap(self), operand(value)
        if isinstance(key, ndarray):
            _assign_masked(target, _mask(target, key), source)
        elif _is_index(key):
            region = target[(*_checked(key), ...)]
            source = cast(source, numeric(target).dtype)
            while source.ndim > region.ndim:  # the camera ignores what it has no room for
                source = source[0]
            region[...] = source

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return any(item == value for item in self)

    def __bool__(self) -> bool:
        return len(self) > 0

    def __repr__(self) -> str:
        return printing.text(unwrap(self))

    def __dir__(self) -> list[str]:
        return sorted(_PUBLIC)

    __str__ = __repr__
    __int__ = __float__ = _no_number

    __neg__ = exported(lambda self: arithmetic.negate(unwrap(self)))
    __pos__ = copy
    __abs__ = exported(lambda self: np.abs(unwrap(self)))
    __invert__ = exported(lambda self: arithmetic.invert(unwrap(self)))

    __add__, __radd__, __iadd__ = (
        form(arithmetic.add) for form in (_binary, _reflected, _in_place)
    )
    __sub__, __rsub__, __isub__ = (
        form(arithmetic.subtract) for form in (_binary, _reflected, _in_place)
    )
    __mul__, __rmul__, __imul__ = (
        form(arithmetic.multiply) for form in (_binary, _reflected, _in_place)
    )
    __truediv__, __rtruediv__, __itruediv__ = (
        form(arithmetic.divide) for form in (_binary, _reflected, _in_place)
    )
    __pow__, __rpow__, __ipow__ = (
        form(arithmetic.power) for form in (_binary, _reflected, _in_place)
    )
    __mod__, __imod__ = _binary(arithmetic.modulo), _in_place(arithmetic.modulo)
    __floordiv__ = _binary(arithmetic.floor_divide)
    __and__ = _binary(arithmetic.bitwise(np.bitwise_and))
    __or__ = _binary(arithmetic.bitwise(np.bitwise_or))
    __xor__ = _binary(arithmetic.bitwise(np.bitwise_xor))

    __eq__ = _binary(arithmetic.comparison(np.equal))
    __ne__ = _binary(arithmetic.comparison(np.not_equal))
    __lt__ = _ordering(np.less, mirrored=">")
    __le__ = _ordering(np.less_equal, mirrored=">=")
    __gt__ = _ordering(np.greater, mirrored="<")
    __ge__ = _ordering(np.greater_equal, mirrored="<=")

    __ifloordiv__ = __iand__ = __ior__ = __ixor__ = _unsupported  # so these make a new array
    __rfloordiv__ = __rmod__ = __rand__ = __ror__ = __rxor__ = _unsupported
    __lshift__ = __rlshift__ = __ilshift__ = __rshift__ = __rrshift__ = __irshift__ = _unsupported
    __matmul__ = __rmatmul__ = __imatmul__ = __divmod__ = __rdivmod__ = _unsupported


def _is_index(key: Any) -> bool:
    return isinstance(key, Integral | slice | tuple) and not isinstance(key, bool)


def _checked(key: Any) -> tuple[Any, ...]:
    keys = key if isinstance(key, tuple) else (key,)
    if not all(_is_index(item) and not isinstance(item, tuple) for item in keys):
        raise IndexError("indices must be integers, slices, or Boolean lists")
    return keys


def _mask(values: np.ndarray, key: ndarray) -> np.ndarray:
    mask = unwrap(key)
    if mask.dtype != BOOL or mask.ndim > 1:
        raise NotImplementedError("operation is implemented for 1D Boolean arrays only")
    if values.ndim > 1 or len(mask) != len(values):
        raise ValueError("array and index length must be equal")
    return mask


def _assign_masked(target: np.ndarray, mask: np.ndarray, source: np.ndarray) -> None:
    """Unlike any other assignment, this truncates, and repeats a value of the wrong length."""
    values = source.ravel() if source.size == mask.sum() else source.ravel()[:1]
    target[mask] = values if target.dtype == FLOAT else values.astype(np.int32)


def _hidden(name: str) -> property:
    def refuse(self: ndarray) -> NoReturn:
        raise AttributeError(f"'ndarray' object has no attribute '{name}'")

    return property(refuse)


_PUBLIC = {name for name in vars(ndarray) if not name.startswith("_")}
_PUBLIC |= {"itemsize", "size", "strides", "tolist"}  # NumPy's own will do
for _name in dir(np.ndarray):
    if not _name.startswith("_") and _name not in _PUBLIC:
        type.__setattr__(ndarray, _name, _hidden(_name))
