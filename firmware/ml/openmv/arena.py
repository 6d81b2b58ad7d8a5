"""`model.ram` as OpenMV's firmware will report it, worked out from the file alone.

The figures are those of the Cortex-M7 builds: TFLite Micro with CMSIS-NN, of September 2024.
The arena has a plan, which tensors and scratch blocks share, and records, which stay:

    ram = up(plan + records) + 512, where up() rounds up to a multiple of 16

In the plan no operator works in place. The largest item goes first, each at the lowest offset
that is free throughout its lifetime. The records are one running total, in the order that the
runtime makes them. Their sizes are those of its structs on 32 bits, found by measurement.
"""

from ml._platform import const
from ml.openmv import operands
from ml.openmv.greedy import Placement
from ml.tflite import FLOAT32, INT8, INT16, Graph, Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_INT4 = const(17)  # TensorType.INT4
_ADJOINT_X = const(0)  # BatchMatMulOptions.adj_x
_ADJOINT_Y = const(1)  # BatchMatMulOptions.adj_y

_SLACK = const(512)  # the firmware adds this to what it measured
_ALIGNMENT = const(16)
_WORD = const(4)

# Bytes of the records that stay.
_ALLOCATOR_BYTES = const(132)  # the allocators, and the list of subgraphs
_TENSOR_BYTES = const(12)  # a TfLiteEvalTensor, which every tensor has
_OPERATOR_BYTES = const(32)  # a node and its registration
_EDGE_BYTES = const(32)  # a TfLiteTensor, which only an input or an output has
_QUANTIZATION_BYTES = const(16)  # of an edge, before its zero points
_SOFTMAX_TABLE_BYTES = const(2 * 513)
_REWRITTEN_SHAPE_BYTES = const(_WORD + 4 * _WORD)
_MATMUL_QUANTIZATION_BYTES = const(28)
_FFT_STATE_BYTES = const(276)
_UNMEASURED = (8, 64)  # a guess at the options and state of any other operator

# Bytes that the runtime's planner needs only while it plans.
_PLANNER_BYTES = const(148)
_REQUEST_BYTES = const(12)  # for each scratch block
_LIFETIME_BYTES = const(24)  # for each tensor and scratch block
_ITEM_BYTES = const(40)  # for each of those that it places

# Time 0 is for tensors that nothing touches. Each operator then has a time of its own.
_INPUTS_TIME = const(1)
_FIRST_OPERATOR_TIME = const(2)

_ANYWHERE = const(-1)  # as an offset
_OFFLINE_HEAD_WORDS = const(3)  # before the offsets that a compiler has fixed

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
        self.records = _ALLOCATOR_BYTES
        nested_plan = 0
        for other in graph.others:
            nested_plan = max(nested_plan, self._lay_out(other, {})[0])
        plan, blocks, items = self._lay_out(graph, _fixed_offsets(graph))
        self.plan = plan + nested_plan
        tables = _REQUEST_BYTES * blocks + _LIFETIME_BYTES * (len(graph.tensors) + blocks)
        while_planning = _up(self.records) + _up(_PLANNER_BYTES + tables) + _ITEM_BYTES * items

        for edges in (graph.inputs, graph.outputs):
            self._reserve(_WORD * len(edges))
            for index in edges:
                scales = graph.tensors[index].scale_count
                self.records += _EDGE_BYTES
                if scales:
                    self.records += _QUANTIZATION_BYTES + _WORD * scales
        self.ram = _up(self.plan + self.records) + _SLACK
        self.shortfall = max(0, while_planning - self.ram)

    def _reserve(self, nbytes: int) -> None:
        self.records = _up(self.records + nbytes)

    def _lay_out(self, graph: Graph, fixed: "dict[int, int]") -> "tuple[int, int, int]":
        """Add a subgraph's records. Gives its plan's bytes, its scratch blocks and its items."""
        scratch = self._record_operators(graph)
        if scratch:
            self.records = _up(self.records + _WORD * len(scratch), _WORD)
        lifetimes = _lifetimes(graph)
        times = _FIRST_OPERATOR_TIME + len(graph.operators)
        items = []  # (bytes, first time, last time, offset)
        for index, tensor in enumerate(graph.tensors):
            if tensor.variable and index not in fixed:
                self._reserve(tensor.nbytes)
            elif tensor.nbytes and not tensor.data_at:
                first, last = (0, times - 1) if tensor.variable else lifetimes[index]
                items.append((_up(tensor.nbytes), first, last, fixed.get(index, _ANYWHERE)))
        items += [(_up(nbytes), time, time, _ANYWHERE) for nbytes, time in scratch]

        live = [0] * (times + 1)
        for nbytes, first, last, _ in items:
            live[first] += nbytes
            live[last + 1] -= nbytes
        for time in range(1, times):
            live[time] += live[time - 1]
        self.live = live[_FIRST_OPERATOR_TIME:times]

        placement = Placement(times)
        # Fixed items go first, then the largest, and among equals the latest.
        order = [
            (offset == _ANYWHERE, -nbytes, -index)
            for index, (nbytes, _, _, offset) in enumerate(items)
        ]
        order.sort()
        for _, _, negated_index in order:
            placement.place(*items[-negated_index])
        return placement.end, len(scratch), len(items)

    def _record_operators(self, graph: Graph) -> "list[tuple[int, int]]":
        """Add what the operators keep. Gives their scratch blocks, as (bytes, time)."""
        table = {
            name: (options, state) for options, state, names in _RECORDS for name in names.split()
        }
        names = [operator.name for operator in graph.operators]
        self.records += _TENSOR_BYTES * len(graph.tensors) + _OPERATOR_BYTES * len(names)
        for name in names:
            if name not in table:
                self.unmeasured.add(name)
                table[name] = _UNMEASURED
            options, _ = table[name]
            self.records += options
            if options and not options % _WORD:  # such a struct is aligned to a word
                self.records = _up(self.records, _WORD)
        for name in names:
            _, state = table[name]
            if state:
                self._reserve(state)
        scratch = []
        for index, operator in enumerate(graph.operators):
            extras, blocks = _needs(names[index], operator, graph.tensors)
            for nbytes in extras:
                self._reserve(nbytes)
            scratch += [(nbytes, _FIRST_OPERATOR_TIME + index) for nbytes in blocks]
        return scratch


def _up(nbytes: int, multiple: int = _ALIGNMENT) -> int:
    return (nbytes + multiple - 1) // multiple * multiple


def _lifetimes(graph: Graph) -> "list[list[int]]":
    """Each tensor's first and last time."""
    lifetimes = [[0, 0] for _ in graph.tensors]
    for index in graph.inputs:
        lifetimes[index] = [_INPUTS_TIME, _INPUTS_TIME]
    for time, operator in enumerate(graph.operators, _FIRST_OPERATOR_TIME):
        for index in operator.inputs:
            if index >= 0:
                lifetimes[index][-1] = time
        for index in operator.outputs:
            lifetimes[index] = [time, time]
    for index in graph.outputs:
        lifetimes[index][-1] = _INPUTS_TIME + len(graph.operators)
    return lifetimes


def _fixed_offsets(graph: Graph) -> "dict[int, int]":
    """The places that a compiler such as Vela has chosen, by tensor."""
    at, nbytes = graph.metadata.get("OfflineMemoryAllocation", (0, 0))
    count = min(len(graph.tensors), nbytes // _WORD - _OFFLINE_HEAD_WORDS)
    if count <= 0:
        return {}
    offsets = graph.source.unpack("<%di" % count, at + _WORD * _OFFLINE_HEAD_WORDS)
    return {index: offset for index, offset in enumerate(offsets) if offset >= 0}


def _per_channel(channels: int) -> "list[int]":
    """The records of a multiplier and of a shift for each channel."""
    return [_WORD * channels] * 2


def _shape_bytes(tensor: TensorInfo) -> int:
    return _WORD + _WORD * len(tensor.shape)


def _needs(
    name: str, operator: Operator, tensors: "Sequence[TensorInfo]"
) -> "tuple[list[int], list[int]]":
    """The sizes of an operator's further records, and of its scratch blocks."""
    if not (operator.inputs and operator.outputs):
        return [], []
    inputs = [tensors[index] for index in operator.inputs]
    x, y = inputs[0], tensors[operator.outputs[0]]
    integer = x.type in (INT8, INT16)
    if name in ("CONV_2D", "DEPTHWISE_CONV_2D") and integer:
        return _per_channel(y.shape[3]), _convolution_scratch(name, operator, x, inputs[1], y)
    if name == "FULLY_CONNECTED" and x.type == inputs[1].type == INT8:
        if len(y.shape) > 2 and not inputs[1].shape[-1] % 4:
            return _per_channel(y.shape[-1]), []
    if name == "TRANSPOSE_CONV":
        weights, x = inputs[1].shape, inputs[2]
        columns = weights[0] * weights[1] * weights[2] * x.shape[1] * x.shape[2]
        blocks = {INT8: [4 * columns, 4 * y.size // y.shape[0]], INT16: [8 * y.size]}
        return _per_channel(weights[0]), blocks.get(x.type, [])
    if name == "BATCH_MATMUL":
        extras = ([_MATMUL_QUANTIZATION_BYTES] if integer else []) + [_shape_bytes(y)]
        for copied, side in (
            (not operator.option(_ADJOINT_Y, "B"), inputs[1]),
            (operator.option(_ADJOINT_X, "B"), x),
        ):
            if copied:
                extras += [_TENSOR_BYTES, _shape_bytes(side), side.nbytes]
        return extras, []
    if name == "AVERAGE_POOL_2D" and integer:
        return [], [4 * x.shape[3]]
    if name == "SOFTMAX" and x.type == INT16:
        return [_SOFTMAX_TABLE_BYTES] * 2, []
    if name in ("MEAN", "SUM") and integer:
        return [], [4 * y.size]
    if name == "REDUCE_MAX":
        return [], [4 * len(x.shape), 4 * inputs[1].size]
    if name == "CONCATENATION" and x.type == INT8:
        return [4 * len(inputs)] * 2, []
    if name == "MIRROR_PAD":
        return [], [4 * len(x.shape)] * 2
    if name == "GATHER":
        return [_shape_bytes(y)], []
    if name in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
        return [_REWRITTEN_SHAPE_BYTES], []
    if name == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        cell = inputs[operands.LSTM_CELL_STATE]
        if x.type == FLOAT32:
            return [], [cell.nbytes] * 4
        bias_bytes = (4 if x.type == INT8 else 8) * cell.shape[-1]
        return [bias_bytes] * 8, [cell.nbytes] * 3  # two for each of the four gates
    if name == "SignalRfft":
        nbytes = (y.shape[-1] - 2) * (y.nbytes // y.size)  # the output has fft_length + 2 items
        return [_FFT_STATE_BYTES + nbytes * 5 // 2], [nbytes]
    if name == "SignalFilterBank":
        return [8 * (y.size + 1)], []
    if name == "SignalFilterBankSpectralSubtraction":
        return [4 * y.size], []
    return [], []


def _convolution_scratch(
    name: str, operator: Operator, x: TensorInfo, weights: TensorInfo, y: TensorInfo
) -> "list[int]":
    kernel = weights.shape[1:3]
    patch = kernel[0] * kernel[1] * x.shape[3]
    undilated = operands.dilation(name, operator) == (1, 1)
    if name == "CONV_2D":
        if x.type == INT16:
            return [4 * patch]
        return [] if undilated and kernel == (1, 1) else [4 * _up(patch, 4)]
    simple = x.type == INT8 and x.shape[3] == y.shape[3] and x.shape[0] == 1 and undilated
    return [2 * patch] if simple and (kernel != (3, 3) or weights.type == _INT4) else []
