"""How closely an int8 model, on a camera's kernels, follows its original."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from host_sim.runtimes import open_runtime
from ml import tflite
from ml.source import Source
from mlcam.quantizing.conversion import Conversion
from mlcam.quantizing.floats import FloatRun

_LEAST_SAME_CLASS = 0.85
_MOST_NOISE = 0.25  # the error's standard deviation, over that of the output itself


@dataclass
class Agreement:
    """The tally for one output."""

    has_classes: bool
    count: int = 0
    same_class: int = 0
    largest_error: float = 0.0
    # For each sample, of the original's values and of the errors.
    _means: list[float] = field(default_factory=list)
    _squares: list[float] = field(default_factory=list)
    _errors: list[float] = field(default_factory=list)
    _squared_errors: list[float] = field(default_factory=list)
    _extremes: list[float] = field(default_factory=list)

    def add(self, original: np.ndarray, result: np.ndarray) -> None:
        """Count one sample."""
        original = original.astype(np.float64)
        errors = np.abs(result.reshape(original.shape) - original)
        self.count += 1
        self.largest_error = max(self.largest_error, errors.max())
        self._means.append(original.mean())
        self._squares.append(np.square(original).mean())
        self._errors.append(errors.mean())
        self._squared_errors.append(np.square(errors).mean())
        self._extremes += [original.min(), original.max()]
        if original.argmax() == result.argmax():
            self.same_class += 1

    @property
    def is_poor(self) -> bool:
        """Whether the two differ by more than quantising should cost."""
        variance = np.mean(self._squares) - np.mean(self._means) ** 2
        if self.has_classes and self.same_class < _LEAST_SAME_CLASS * self.count:
            return True
        return bool(np.mean(self._squared_errors) > _MOST_NOISE**2 * variance > 0)

    def __str__(self) -> str:
        errors = (
            f"values of {min(self._extremes):.3g}..{max(self._extremes):.3g} differ by"
            f" {np.mean(self._errors):.2g} on average, and by {self.largest_error:.2g} at most"
        )
        if not self.has_classes:
            return errors
        share = self.same_class / self.count
        return f"{share:.1%} have the same top class ({self.same_class} of {self.count}); {errors}"


def compare(
    original: bytes, result: Conversion, samples: Iterable[Sequence[np.ndarray]]
) -> list[Agreement]:
    """One for each output."""
    graph = tflite.read(Source.of(result.data))
    tallies = [Agreement(_has_classes(graph, index)) for index in graph.outputs]
    float_run, runtime = FloatRun(original), open_runtime(result.data)
    for inputs in samples:
        for buffer, data in zip(runtime.inputs, _quantized(graph, result.adapted(inputs))):
            buffer[:] = data
        runtime.invoke()
        pairs = zip(float_run(inputs), runtime.outputs)
        for tally, index, (expected, raw) in zip(tallies, graph.outputs, pairs):
            tensor = graph.tensors[index]
            tally.add(expected, (raw.astype(np.float64) - tensor.zero_point) * (tensor.scale or 1))
    return tallies


def _has_classes(graph: tflite.Graph, index: int) -> bool:
    """Whether an output is a row of scores, and no other could be taken for that."""
    outputs = {each: graph.tensors[each] for each in graph.outputs}
    rows = [
        each for each, tensor in outputs.items() if tensor.size > 1 and tensor.size in tensor.shape
    ]
    return rows == [index] and (len(outputs) == 1 or len(outputs[index].shape) <= 2)


def _quantized(graph: tflite.Graph, inputs: Sequence[np.ndarray]) -> Iterator[bytes]:
    for index, values in zip(graph.inputs, inputs):
        tensor = graph.tensors[index]
        if tensor.type == tflite.INT8:
            values = np.clip(np.rint(values / tensor.scale + tensor.zero_point), -128, 127)
        yield values.astype(tensor.dtype).tobytes()
