"""`model.ram` as OpenMV's firmware will report it, worked out from the file alone.

The figures are those of the Cortex-M7 builds: TFLite Micro with CMSIS-NN, of September 2024.
The arena has a plan, which tensors and scratch blocks share, and records, which stay.
"""

from ml._platform import const
from ml.openmv import operands
from ml.openmv.greedy import Placement
from ml.tflite import FLOAT32, INT8, INT16, Graph, Operator, TensorInfo

_INT4 = const(17)
_SLACK = const(512)  # the firmware adds this to what it measured

# Bytes of options and of state that each operator keeps.
_RECORDS = (
    (28, 60, "CONV_2D DEPTHWISE_CONV_2D"),
    (5, 64, "FULLY_CONNECTED"),
    (16, 76, "TRANSPOSE_CONV"),
    (3, 16, "BATCH_MATMUL"),
    (40, 36, "AVERAGE_POOL_2D MAX_POOL_2D"),
    (4, 64, "SOFTMAX"),
    (1, 40, "MEAN SUM REDUCE_MAX"),
    (8, 24, "CONCATENATION"),
    (1, 20, "MIRROR_PAD"),
    (8, 0, "GATHER PACK UNPACK"),
    (4, 0, "DEPTH_TO_SPACE SPACE_TO_DEPTH SPLIT SPLIT_V"),
    (16, 912, "UNIDIRECTIONAL_SEQUENCE_LSTM"),
    (2, 60, "ADD"),
    (2, 52, "SUB"),
    (1, 36, "MUL"),
    (1, 28, "DIV"),
    (0, 112, "SQUARED_DIFFERENCE"),
    (0, 32, "QUANTIZE DEQUANTIZE SignalRfft"),
    (2, 0, "CAST RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"),
    (1, 0, "ARG_MAX"),
    (0, 28, "RELU PRELU"),
    (0, 2, "RELU6"),
    (4, 24, "LEAKY_RELU"),
    (0, 20, "HARD_SWISH ABS RSQRT"),
    (0, 16, "LOGISTIC TANH"),
    (1, 4, "L2_NORMALIZATION"),
    (36, 0, "RESHAPE SQUEEZE"),
    (0, 56, "PAD PADV2"),
    (24, 84, "STRIDED_SLICE"),
    (0, 36, "SignalFilterBank"),
    (0, 44, "SignalFilterBankSpectralSubtraction"),
    (0, 8, "SignalWindow SignalEnergy SignalFilterBankLog"),
    (0, 4, "SignalPCAN"),
    (0, 0, "TRANSPOSE SLICE EXPAND_DIMS MAXIMUM MINIMUM EXP LOG SQRT"),
    (0, 0, "SignalFftAutoScale SignalFilterBankSquareRoot"),
)


class Arena:
    """The firmware's memory for a graph that `operands.check` has passed.

    `live` has, per operator, the bytes of the tensors and scratch that are in use while it runs.
    `unmeasured` names what makes `ram` an estimate. `shortfall` is how many bytes the planner
    lacks for its own tables when the firmware loads the model in exactly `ram`.
    """

    def __init__(self, graph: Graph) -> None:
        self.unmeasured = {"several subgraphs"} if graph.others else set()
        self.records = 132
        self.plan = 0
        for other in graph.others:
            self._lay_out(other, {})
        nested = self.plan
        self.plan = 0
        blocks, items = self._lay_out(graph, _fixed_offsets(graph))
        self.plan += nested
        held = _up(self.records) + _up(148 + 12 * blocks + 24 * (len(graph.tensors) + blocks))

        for ends in (graph.inputs, graph.outputs):
            self._reserve(4 * len(ends))
            for index in ends:
                scales = graph.tensors[index].scale_count
                self.records += 32 + (16 + 4 * scales if scales else 0)
        self.ram = _up(self.plan + self.records) + _SLACK
        self.shortfall = max(0, held + 40 * items - self.ram)

    def _reserve(self, nbytes: int) -> None:
        self.records = _up(self.records + nbytes)

    def _lay_out(self, graph: Graph, fixed: dict) -> "tuple[int, int]":
        """Add a subgraph's records and plan. Gives how many scratch blocks and items it has."""
        scratch = self._record_operators(graph)
        if scratch:
            self.records = _up(self.records + 4 * len(scratch), 4)
        lifetimes = _lifetimes(graph)
        items = []
        for index, tensor in enumerate(graph.tensors):
            if tensor.variable and index not in fixed:
                self._reserve(tensor.nbytes)
            elif tensor.nbytes and not tensor.data_at:
                first, last = (
                    (0, len(graph.operators) + 1) if tensor.variable else lifetimes[index]
                )
                items.append((_up(tensor.nbytes), first, last, fixed.get(index, -1)))
        items += [(_up(nbytes), time, time, -1) for nbytes, time in scratch]

        times = len(graph.operators) + 2
        live = [0] * (times + 1)
        for nbytes, first, last, _ in items:
            live[first] += nbytes
            live[last + 1] -= nbytes
        for time in range(1, times):
            live[time] += live[time - 1]
        self.live = live[2:times]

        placement = Placement(times)
        # Fixed items go first, then the largest, and among equals the latest.
        order = [(item[3] < 0, -item[0], -index) for index, item in enumerate(items)]
        order.sort()
        for _, _, index in order:
            placement.place(*items[-index])
        self.plan = max(self.plan, placement.end)
        return len(scratch), len(items)

    def _record_operators(self, graph: Graph) -> list:
        """Add what the operators keep. Gives their scratch blocks, as (bytes, time)."""
        table = {name: (a, b) for a, b, names in _RECORDS for name in names.split()}
        names = [operator.name for operator in graph.operators]
        self.records += 12 * len(graph.tensors) + 32 * len(names)
        for name in names:
            if name not in table:
                self.unmeasured.add(name)
                table[name] = 8, 64
            options = table[name][0]
            self.records = _up(self.records + options, 4 if options and not options % 4 else 1)
        for name in names:
            if table[name][1]:
                self._reserve(table[name][1])
        scratch = []
        for index, operator in enumerate(graph.operators):
            extras, blocks = _needs(names[index], operator, graph.tensors)
            for nbytes in extras:
                self._reserve(nbytes)
            scratch += [(nbytes, index + 2) for nbytes in blocks]
        return scratch


def _up(nbytes: int, multiple: int = 16) -> int:
    return (nbytes + multiple - 1) // multiple * multiple


def _lifetimes(graph: Graph) -> list:
    """Per tensor, its first and last time: 0 if untouched, 1 for the inputs, then per operator."""
    lifetimes = [[0, 0] for _ in graph.tensors]
    for index in graph.inputs:
        lifetimes[index] = [1, 1]
    for time, operator in enumerate(graph.operators, 2):
        for index in operator.inputs:
            if index >= 0:
                lifetimes[index][1] = time
        for index in operator.outputs:
            lifetimes[index] = [time, time]
    for index in graph.outputs:
        lifetimes[index][1] = len(graph.operators) + 1
    return lifetimes


def _fixed_offsets(graph: Graph) -> dict:
    """The places that a compiler such as Vela has chosen, by tensor."""
    at, nbytes = graph.metadata.get("OfflineMemoryAllocation", (0, 0))
    count = min(len(graph.tensors), nbytes // 4 - 3)
    offsets = graph.source.unpack("<%di" % count, at + 12) if count > 0 else ()
    return {index: offset for index, offset in enumerate(offsets) if offset >= 0}


def _needs(name: str, operator: Operator, tensors: list) -> "tuple[list, list]":
    """The sizes of an operator's further records, and of its scratch blocks."""
    if not (operator.inputs and operator.outputs):
        return [], []
    inputs = [tensors[index] for index in operator.inputs]
    x, y = inputs[0], tensors[operator.outputs[0]]
    integer = x.type in (INT8, INT16)
    if name in ("CONV_2D", "DEPTHWISE_CONV_2D") and integer:
        return [4 * y.shape[3]] * 2, _convolution_scratch(name, operator, x, inputs[1], y)
    if name == "FULLY_CONNECTED" and x.type == inputs[1].type == INT8:
        if len(y.shape) > 2 and not inputs[1].shape[-1] % 4:
            return [4 * y.shape[-1]] * 2, []
    if name == "TRANSPOSE_CONV":
        weights, x = inputs[1].shape, inputs[2]
        columns = weights[0] * weights[1] * weights[2] * x.shape[1] * x.shape[2]
        blocks = {INT8: [4 * columns, 4 * y.size // y.shape[0]], INT16: [8 * y.size]}
        return [4 * weights[0]] * 2, blocks.get(x.type, [])
    if name == "BATCH_MATMUL":
        extras = ([28] if integer else []) + [4 + 4 * len(y.shape)]
        for copied, side in (
            (not operator.option(1, "B"), inputs[1]),
            (operator.option(0, "B"), x),
        ):
            if copied:
                extras += [12, 4 + 4 * len(side.shape), side.nbytes]
        return extras, []
    if name == "AVERAGE_POOL_2D" and integer:
        return [], [4 * x.shape[3]]
    if name == "SOFTMAX" and x.type == INT16:
        return [1026, 1026], []
    if name in ("MEAN", "SUM") and integer:
        return [], [4 * y.size]
    if name == "REDUCE_MAX":
        return [], [4 * len(x.shape), 4 * inputs[1].size]
    if name == "CONCATENATION" and x.type == INT8:
        return [4 * len(inputs)] * 2, []
    if name == "MIRROR_PAD":
        return [], [4 * len(x.shape)] * 2
    if name == "GATHER":
        return [4 + 4 * len(y.shape)], []
    if name in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
        return [20], []
    if name == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        cell = inputs[19]
        if x.type == FLOAT32:
            return [], [cell.nbytes] * 4
        return [(4 if x.type == INT8 else 8) * cell.shape[-1]] * 8, [cell.nbytes] * 3
    if name == "SignalRfft":
        nbytes = (y.shape[-1] - 2) * (y.nbytes // y.size)  # the output has fft_length + 2 items
        return [276 + nbytes * 5 // 2], [nbytes]
    if name == "SignalFilterBank":
        return [8 * (y.size + 1)], []
    if name == "SignalFilterBankSpectralSubtraction":
        return [4 * y.size], []
    return [], []


def _convolution_scratch(
    name: str, operator: Operator, x: TensorInfo, weights: TensorInfo, y: TensorInfo
) -> list:
    kernel = weights.shape[1:3]
    patch = kernel[0] * kernel[1] * x.shape[3]
    undilated = operands.dilation(name, operator) == (1, 1)
    if name == "CONV_2D":
        if x.type == INT16:
            return [4 * patch]
        return [] if undilated and kernel == (1, 1) else [4 * _up(patch, 4)]
    simple = x.type == INT8 and x.shape[3] == y.shape[3] and x.shape[0] == 1 and undilated
    return [2 * patch] if simple and (kernel != (3, 3) or weights.type == _INT4) else []
