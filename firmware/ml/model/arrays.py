"""Inputs that need work first: lists, tuples, `array.array`, and arrays of another shape."""

from array import array

from ml._platform import const
from ml.tensor import Tensor, count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Shape
    from ml.model.edges import Input

_MOST_AXES = const(8)


def tensor_of(values: "Any", input: "Input") -> Tensor:
    """Nested sequences have a shape of their own. A flat one takes the input's."""
    if not isinstance(values, (list, tuple, array)):
        from ml.frame import jpeg

        jpeg.refuse(values)
        raise ValueError(
            "Unsupported input type %s: expected an image, an array, a list of numbers or a"
            " callable" % type(values).__name__
        )
    shape, input_shape = _shape(values), input.shape
    if count(shape) != count(input_shape):
        raise ValueError(
            "Input shape does not match the model input shape: expected %s or a flat %d values,"
            " got %s" % (input_shape, count(input_shape), shape)
        )
    # MicroPython's array tells its type only in print, as in "array('h')".
    dtype = repr(values[:0]).split("'")[1] if isinstance(values, array) else None
    if dtype not in ("b", "B", "h", "H", "f"):
        dtype = "q" if input.dtype in "iq" and _are_whole(values) else "f"  # floats round them
        numbers = array(dtype, range(count(shape)))  # the one way to give a length on any platform
        _copy(values, shape, numbers, 0)
        values = numbers
    return Tensor(values, input_shape if len(shape) == 1 else shape, dtype)


def _shape(values: "Any") -> "Shape":
    """Going by the first item at each depth."""
    shape: Shape = ()
    while _is_row(values) and len(shape) < _MOST_AXES:
        shape += (len(values),)
        values = values[0] if len(values) else None
    return shape


def _copy(row: "Any", shape: "Shape", numbers: "array[Any]", at: int) -> None:
    if not _is_row(row) or len(row) != shape[0]:
        raise ValueError("the input's rows are uneven: each needs %d items" % shape[0])
    inner = shape[1:]
    step = count(inner)
    for item in row:
        if inner:
            _copy(item, inner, numbers, at)
        else:
            try:
                numbers[at] = item
            except TypeError:
                raise ValueError("the input has a %s where a number goes" % type(item).__name__)
        at += step


def _are_whole(value: "Any") -> bool:
    if _is_row(value):
        return all(map(_are_whole, value))
    return (isinstance(value, int) or hasattr(value, "__index__")) and not abs(value) >> 63


def _is_row(value: "Any") -> bool:
    return isinstance(value, (list, tuple, array)) or bool(getattr(value, "shape", None))


def fitted(array: Tensor, shape: "Shape", layout: "str | None") -> Tensor:
    """The elements in the order of an input of this shape, with no more axes than C takes."""
    given = array.shape
    if len(given) == len(shape) - 1:  # it lacks the batch axis
        strides = (0,) + array.strides
        array = Tensor(array.buffer, (1,) + given, array.dtype, strides, array.offset)
    if array.shape != shape and layout and array.ndim == 4:
        array = array.transpose((0, 3, 1, 2) if layout == "NCHW" else (0, 2, 3, 1))
    if array.shape != shape:
        raise ValueError(
            "Input shape does not match the model input shape: expected %s, got %s"
            % (shape, given)
        )
    return array.reshape(-1) if array.ndim > 4 else array
