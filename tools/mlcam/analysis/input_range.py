"""What a model's file says of the pixels that its float input wants."""

from contextlib import suppress
from typing import Any, NamedTuple

from host_sim import metadata
from ml.model.edges import infer_layout
from ml.tflite import FLOAT32, Graph, pixel_range

_CHANNELS = 3
_WHITE = 255


class Wanted(NamedTuple):
    """The keywords for `Normalization`, and why."""

    keywords: dict[str, Any]
    evidence: str

    @property
    def call(self) -> str:
        """As a script would write it."""
        pairs = (f"{name}=({_listed(values)})" for name, values in self.keywords.items())
        return f"Normalization({', '.join(pairs)})"


def wanted(graph: Graph) -> Wanted | None:
    """For the first input, if it is float, takes pictures, and the file gives a hint."""
    first = graph.tensors[graph.inputs[0]] if graph.inputs else None
    if not (first and first.type == FLOAT32 and infer_layout(first.shape)):
        return None
    with suppress(metadata.Damaged):
        if stated := _stated(metadata.read(graph)):
            return Wanted(stated, "its metadata says so")
    scale, layer = pixel_range.wanted(graph, guess=True), pixel_range.first_layer(graph)
    if not (scale and layer):
        return None
    if layer.name == "QUANTIZE":
        evidence = "its first QUANTIZE was calibrated on that range"
    elif layer.name in ("MUL", "DIV", "ADD", "SUB"):
        evidence = f"its first {layer.name} is made for that range"
    else:
        evidence = f"its first {layer.name} has weights as small as that range calls for"
    return Wanted({"scale": scale}, evidence)


def _stated(found: metadata.Metadata) -> dict[str, tuple[float, ...]] | None:
    if {len(found.mean), len(found.stdev)} - {1, _CHANNELS} or not all(found.stdev):
        return None
    means, stdevs = (each * (_CHANNELS // len(each)) for each in (found.mean, found.stdev))
    if len(set(zip(means, stdevs))) > 1:
        return {"scale": (0, _WHITE), "mean": means, "stdev": stdevs}
    return {"scale": ((0 - means[0]) / stdevs[0], (_WHITE - means[0]) / stdevs[0])}


def _listed(values: tuple[float, ...]) -> str:
    return ", ".join(f"{value:.6g}" for value in values)
