"""The `input_` and `output_` attributes of a model, as the firmware reports them."""

from ml import exact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.engine.program import Edge
    from ml.tflite import TensorInfo

    Edges = Sequence[Edge | TensorInfo]


def describe(size: int, inputs: "Edges", outputs: "Edges") -> "dict[str, Any]":
    facts: dict[str, Any] = {"len": size}
    for side, edges in (("input_", inputs), ("output_", outputs)):
        facts[side + "shape"] = tuple([edge.shape for edge in edges])
        facts[side + "dtype"] = tuple([edge.dtype for edge in edges])
        facts[side + "scale"] = tuple([exact.reported_scale(edge.scale_bits) for edge in edges])
        facts[side + "zero_point"] = tuple([edge.zero_point for edge in edges])
    return facts
