"""The instructions that OpenMV's own runtime takes for a graph, roughly.

Only its totals for whole models are known. The rates are their least squares, by relative error.
"""

from math import prod
from typing import NamedTuple

from host_sim.boards.cpus import Cpu, Feature
from host_sim.costs.layers import RESHAPES, Layer, layers
from ml.tflite import Graph

ERROR = 0.2  # by which it may miss a convolutional network's instructions

_CONVOLUTIONS = "CONV_2D", "FULLY_CONNECTED"


class _Rates(NamedTuple):
    product: float  # of an int8 convolution or dense layer
    output: float  # of the same
    depthwise_product: float
    element: float  # of the output of an operator that has no weights
    other_product: float = 6.0  # as of a float layer or an LSTM
    operator: float = 1300


_WITH_DSP = _Rates(product=2.0, output=34, depthwise_product=4.8, element=61)
_WITH_HELIUM = _Rates(product=0.2, output=18, depthwise_product=2.8, element=24)


def instructions(graph: Graph, cpu: Cpu) -> int:
    """Those of one inference."""
    rates = _WITH_HELIUM if Feature.HELIUM in cpu.features else _WITH_DSP
    return round(sum(rates.operator + _work(layer, rates) for layer in layers(graph)))


def _work(layer: Layer, rates: _Rates) -> float:
    outputs = sum(map(prod, layer.output_shapes))
    if not layer.macs:
        return 0 if layer.operator in RESHAPES else rates.element * outputs
    if layer.type == "int8" and layer.operator in _CONVOLUTIONS:
        return rates.product * layer.macs + rates.output * outputs
    if layer.type == "int8" and layer.operator == "DEPTHWISE_CONV_2D":
        return rates.depthwise_product * layer.macs
    return rates.other_product * layer.macs
