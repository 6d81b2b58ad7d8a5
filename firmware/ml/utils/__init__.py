"""Helpers for postprocessors, and for drawing their results."""

import struct

from ml import _platform
from ml.postprocessing.nms import NMS
from ml.tensor import Tensor
from ml.utils.drawing import draw_keypoints, draw_mask, draw_predictions, draw_skeleton

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.contracts import Array
    from ml.model import Model

__all__ = (
    "NMS",
    "dequantize",
    "draw_keypoints",
    "draw_mask",
    "draw_predictions",
    "draw_skeleton",
    "logit",
    "quantize",
    "sigmoid",
    "threshold",
)


def sigmoid(x: "Array") -> "Array":
    """1 / (1 + e**-x), of a number or an array."""
    from ml import postprocessing

    return _apply(postprocessing.logistic, x, lambda np: 1.0 / (1.0 + np.exp(x * -1.0)))


def logit(x: "Array") -> "Array":
    """ln(x / (1 - x)), of a number or an array."""
    from ml import postprocessing

    return _apply(postprocessing.log_odds, x, lambda np: np.log(x / (x * -1.0 + 1.0)))


def quantize(model: "Model", value: "Array", index: int = 0) -> "Array":
    """A real value on the scale of an output's raw values, not rounded."""
    if model.output_dtype[index] == "f":
        return value
    scale, zero_point = model.output_scale[index], model.output_zero_point[index]
    return _apply(lambda real: real / scale + zero_point, value)


def dequantize(model: "Model", value: "Array", index: int = 0) -> "Array":
    """The real value of an output's raw value."""
    if model.output_dtype[index] == "f":
        return value
    # As a float, so that the subtraction cannot wrap in the array's own type.
    scale, zero_point = model.output_scale[index], float(model.output_zero_point[index])
    return _apply(lambda raw: (raw - zero_point) * scale, value)


def threshold(
    scores: "Array", threshold: float, scale: float, find_max: bool = False, find_max_axis: int = 1
) -> "Array":
    """The indices of the raw scores above a raw threshold, or below it if `scale` is not positive.

    With `find_max`, a matrix is first reduced to its best score along `find_max_axis`.
    """
    matrix = _platform.tensor(scores)
    if matrix is None:
        raise TypeError("scores must be an array, not %s" % type(scores).__name__)
    if find_max:
        others = [axis for axis in range(matrix.ndim) if axis != find_max_axis % matrix.ndim]
        matrix = matrix.transpose(others + [find_max_axis])
    columns = matrix.shape[-1] if find_max else 1
    rows = []
    if matrix.size:
        from ml.postprocessing.outputs import Output

        sign = 1 if scale > 0 else -1
        rows = Output(matrix.reshape((-1, columns)), sign).above(sign * threshold, 0, columns)
    if rows and rows[-1] > 0xFFFF:
        raise ValueError("the index %d does not fit an array of uint16" % rows[-1])
    indices = bytearray(2 * len(rows) + 2)  # ulab refuses an empty buffer
    struct.pack_into("%dH" % len(rows), indices, 0, *rows)
    return _platform.array(Tensor(indices, (len(rows),), "H"))


def _apply(
    function: "Callable[[Any], Any]",
    value: "Array",
    vectorised: "Callable[[Any], Array] | None" = None,
) -> "Array":
    """A function of numbers, on a number or on any kind of array."""
    if isinstance(value, Tensor):
        result = bytearray(4 * value.size)
        for index, element in enumerate(value.flatten().tolist()):
            struct.pack_into("f", result, 4 * index, function(element))
        return Tensor(result, value.shape, "f")
    if vectorised and getattr(value, "shape", None):
        return vectorised(_platform.numpy())
    return function(value)
