"""The last part of a load, whichever engine it was on: the model's edges and its labels."""

import math
import os

from ml import _platform
from ml._platform import const
from ml.model.edges import Input, Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Exact, Quantization
    from ml.model import Model

_FLOAT32_BITS = const(24)


def finish(model: "Model", path: str, layout: "str | None") -> None:
    facts = model._facts
    model._inputs = [
        Input(shape, dtype, quantization, layout)
        for shape, dtype, quantization in zip(
            model.input_shape, model.input_dtype, _quantizations(facts, "input_")
        )
    ]
    model._outputs = [Output(each) for each in _quantizations(facts, "output_")]
    facts["input_layout"] = tuple([input.layout for input in model._inputs])
    if wanted := facts.pop("pixel_range", None):
        model._inputs[0].caution = (
            "%s wants pixels of %d..%d, and is given 0..1, so its results are wrong; write"
            " predict([ml.Normalization(scale=%s)(picture)])" % ((path,) + wanted + (wanted,))
        )
    model.labels = _labels(model, path)


def _quantizations(facts: "dict[str, Any]", side: str) -> "list[Quantization]":
    edges = zip(facts[side + "dtype"], facts[side + "scale"], facts[side + "zero_point"])
    return [
        ((1, 0), 0) if dtype == "f" else (_exact(scale), zero_point)
        for dtype, scale, zero_point in edges
    ]


def _exact(scale: float) -> "Exact":
    """The value of `exact.from_float`, which would cost every load the import of that module."""
    fraction, exponent = math.frexp(scale)
    return int(fraction * (1 << _FLOAT32_BITS)), exponent - _FLOAT32_BITS


def _labels(model: "Model", path: str) -> "list[str] | None":
    """The reader of labels is large, so a board imports it only where there may be some."""
    try:
        names = os.listdir(path[: max(path.rfind("/"), path.rfind("\\")) + 1] or ".")
        if not any(name.lower().endswith(".txt") for name in names):
            return _platform.labels_inside(path)
    except OSError:
        pass
    from ml.model import labels

    return labels.find(path, model.output_shape, "NCHW" in model.input_layout)
