"""A model's operators, one by one: shapes, work, and the bytes that they only move."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.loop import Head
from ml.tflite import Graph, Operator, TensorInfo
from ml.tflite.names import type_name

_ADJOINT_X = 0  # BatchMatMulOptions.adj_x
_BODY = 1  # WhileOptions.body_subgraph_index

RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")


@dataclass(frozen=True)
class Layer:
    """One operator. Its inputs are those that are not constants."""

    index: int
    operator: str
    input_shapes: list[tuple[int, ...]]
    output_shapes: list[tuple[int, ...]]
    type: str
    macs: int
    bytes_copied: int  # by the firmware, for which even a RESHAPE is a copy
    bytes_reordered: int  # by any engine


def layers(graph: Graph) -> list[Layer]:
    """The main graph's, once `ml.openmv.operands` has passed it."""
    found = _own_layers(graph)
    for index, turns in _turns(graph).items():
        body = graph.others[graph.operators[index].option(_BODY, "i") - 1]
        found[index] = replace(found[index], macs=turns * sum(x.macs for x in _own_layers(body)))
    return found


def _own_layers(graph: Graph) -> list[Layer]:
    return [_layer(graph, index, operator) for index, operator in enumerate(graph.operators)]


def _turns(graph: Graph) -> dict[int, int]:
    """Those of each WHILE that our planner can count, by its place."""
    loops = {index for index, operator in enumerate(graph.operators) if operator.name == "WHILE"}
    lowering = Lowering(graph, False)
    if loops:
        with suppress(ValueError):
            lowering.lower([])
    heads = [step for step in reversed(lowering.steps) if isinstance(step, Head)]
    return {head.operator: head.turns for head in heads if head.operator in loops}


def _layer(graph: Graph, index: int, operator: Operator) -> Layer:
    name = operator.name
    inputs = [graph.tensors[i] for i in operator.inputs if i >= 0]
    outputs = [graph.tensors[i] for i in operator.outputs]
    copied = outputs[0].nbytes if name in (*RESHAPES, "TRANSPOSE") else 0
    return Layer(
        index,
        name,
        [tensor.shape for tensor in inputs if not (tensor.data_at or tensor.variable)],
        [tensor.shape for tensor in outputs],
        type_name(outputs[0].type) if outputs else "",
        _macs(name, operator, inputs, outputs[0]) if len(inputs) > 1 and outputs else 0,
        copied,
        copied if name == "TRANSPOSE" and _reorders(graph, *inputs[:2]) else 0,
    )


def _reorders(graph: Graph, x: TensorInfo, order: TensorInfo) -> bool:
    """Moving only axes of length 1 leaves the bytes in their order."""
    if not order.data_at:
        return True
    axes = [axis % len(x.shape) for axis in graph.values(order) if x.shape[axis] > 1]
    return axes != sorted(axes)


def _macs(name: str, operator: Operator, inputs: list[TensorInfo], y: TensorInfo) -> int:
    """Multiply-accumulates, those on padding included."""
    x, weights = inputs[:2]
    if name in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        return _rows(y) * weights.size
    if name == "TRANSPOSE_CONV":
        return _rows(inputs[2]) * weights.size
    if name == "BATCH_MATMUL" and len(x.shape) > 1:
        return y.size * x.shape[-2 if operator.option(_ADJOINT_X, "B") else -1]
    if name in ("UNIDIRECTIONAL_SEQUENCE_LSTM", "SVDF"):
        return _rows(x) * sum(t.size for t in inputs[1:] if not t.variable and len(t.shape) == 2)
    return 0


def _rows(tensor: TensorInfo) -> int:
    return tensor.size and tensor.size // (tensor.shape or (1,))[-1]
