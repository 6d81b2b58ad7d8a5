"""Calibration: the range of values that each float tensor must hold."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mlcam.errors import CommandError
from mlcam.quantizing.floats import FloatRun
from mlcam.quantizing.network import Network, Op, Operator

_OUTLIERS = 0.01  # the share of samples that may overflow an inner tensor, at each end
_LEAST_STEPS = 16  # of 255, for each part of a joined output

# Beyond these, an activation gives the same int8 for every value.
_TOLD_APART = {
    Op.RELU: (0.0, np.inf),
    Op.RELU6: (0.0, 6.0),
    Op.LOGISTIC: (-8.0, 8.0),
    Op.TANH: (-4.0, 4.0),
}
# These pass integers on as they are, so their inputs and outputs have one scale.
_PASSING = (
    Op.CONCATENATION,
    Op.EXPAND_DIMS,
    Op.MAXIMUM,
    Op.MINIMUM,
    Op.PACK,
    Op.RESHAPE,
    Op.SQUEEZE,
    Op.TRANSPOSE,
)


class Range(NamedTuple):
    """It always takes in zero, as an int8 tensor's does."""

    low: float
    high: float

    @property
    def width(self) -> float:
        """From end to end."""
        return self.high - self.low


def measure(network: Network, samples: Iterable[Sequence[np.ndarray]]) -> dict[int, Range]:
    """The range of each float tensor that is not a constant."""
    graph, run = network.graph, FloatRun(network.pack())
    computed = [*graph.inputs, *(index for each in graph.operators for index in each.outputs)]
    indices = list(filter(network.is_float, computed))
    extremes = []
    for inputs in samples:
        run(inputs)
        tensors = map(run.tensor, indices)
        extremes.append([(each.min(initial=0), each.max(initial=0)) for each in tensors])
    if not np.isfinite(extremes).all():
        raise CommandError("it computes NaN or infinity on this data; check the data's range")

    ranges = {}
    for index, (lows, highs) in zip(indices, np.transpose(extremes, (1, 2, 0))):
        # A rare extreme of an output may be the very thing that the model is for.
        is_edge = index in graph.inputs or _reaches_output(network, index)
        share = 0 if is_edge else _OUTLIERS
        low, high = np.quantile(lows, share), np.quantile(highs, 1 - share)
        kinds = {reader and network.kind(reader) for reader in network.readers(index)}
        if len(kinds) == 1 and index not in graph.inputs:
            low, high = np.clip((low, high), *_TOLD_APART.get(kinds.pop(), (low, high)))
        ranges[index] = Range(float(low), float(high))
    return ranges


def crushing_joins(network: Network, ranges: dict[int, Range]) -> list[Operator]:
    """The operators from a join of very unlike ranges to the output that it makes.

    One scale for boxes in pixels and for scores of 0..1 would leave the scores 0 or 1.
    """
    found, spoilt = [], set[int]()
    for operator in network.graph.operators:
        joined = operator.outputs[0]
        widths = [ranges[index].width for index in operator.inputs if index in ranges]
        crushes = (
            network.kind(operator) == Op.CONCATENATION
            and any(0 < 255 * width < _LEAST_STEPS * ranges[joined].width for width in widths)
            and _reaches_output(network, joined)
        )
        if crushes or spoilt.intersection(operator.inputs):
            found.append(operator)
            spoilt.update(operator.outputs)
    return found


def share_scales(network: Network, ranges: dict[int, Range], floats: list[Operator]) -> None:
    """Have layers write in the scale of the join that they feed, which saves a QUANTIZE each."""
    for operator in reversed(network.operators(*_PASSING)):
        if operator not in floats and (joined := ranges.get(operator.outputs[0])):
            for index in set(operator.inputs).intersection(ranges) - set(network.graph.inputs):
                if network.readers(index) == [operator]:
                    ranges[index] = joined


def _reaches_output(network: Network, index: int) -> bool:
    """Whether a tensor's values come out of the model unchanged."""
    waiting = {index}
    for operator in network.operators(*_PASSING):
        if waiting.intersection(operator.inputs):
            waiting.update(operator.outputs)
    return not waiting.isdisjoint(network.graph.outputs)
