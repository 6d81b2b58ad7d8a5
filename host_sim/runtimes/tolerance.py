"""How closely two correct runtimes agree on a model."""

from dataclasses import dataclass

import numpy as np

from ml.tflite import FLOAT32, INT8, Graph, Operator

# These take floats, yet round alike everywhere, or only give them another shape.
_EXACT = {"QUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "SHAPE"}


@dataclass(frozen=True)
class Tolerance:
    """An output may differ by `share` of its range, or by a step if it is quantised."""

    share: float
    reason: str

    def allowed(self, expected: np.ndarray) -> float:
        """The most by which an element may differ.

        A range includes 0. A lone value shows no range, which is then taken to be 1 at least.
        """
        finite = expected[np.isfinite(expected)].astype(float)
        span = float(finite.max(initial=0) - finite.min(initial=0))
        allowed = self.share * (max(span, 1) if expected.size == 1 else span)
        is_quantized = expected.dtype.char in "bBhH"
        return float(np.ceil(allowed)) if is_quantized else allowed

    def __str__(self) -> str:
        return f"{self.share:g} of an output's range, since {self.reason}"

    def holds(self, actual: np.ndarray, expected: np.ndarray) -> bool:
        """Whether an output is as near to the expected one as this asks."""
        if not self.share:
            return actual.tobytes() == expected.tobytes()
        actual = actual.reshape(expected.shape)
        return np.allclose(actual, expected, rtol=0, atol=self.allowed(expected), equal_nan=True)


EXACT = Tolerance(0, "integer arithmetic is the same everywhere")
FLOAT = Tolerance(1e-5, "each runtime rounds floats in its own way")
HYBRID = Tolerance(0.1, "LiteRT rounds what meets int8 weights to 8 bits, and mlcam does not")


def tolerance_for(graph: Graph) -> Tolerance:
    """EXACT for an integer model, whatever the types of its inputs and outputs."""
    found = {
        _tolerance_of(operator, subgraph)
        for subgraph in (graph, *graph.others)
        for operator in subgraph.operators
    }
    return max(found, key=lambda tolerance: tolerance.share, default=EXACT)


def _tolerance_of(operator: Operator, graph: Graph) -> Tolerance:
    inputs = [graph.tensors[index] for index in operator.inputs if index >= 0]
    if operator.name in _EXACT or not any(x.type == FLOAT32 for x in inputs):
        return EXACT
    return HYBRID if any(x.type == INT8 and x.data_at for x in inputs) else FLOAT
