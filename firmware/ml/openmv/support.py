"""Why OpenMV's firmware would refuse a model, or run it wrongly, and what to do about it.

The camera, the emulator and `mlcam check` all ask here. Memory is for `arena` and `explain`.
"""

import struct

from ml._platform import const
from ml.openmv import operands
from ml.openmv.arena import Arena
from ml.tflite import (
    FIRMWARE_EDGE_TYPES,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    UINT8,
    Graph,
    Operator,
)
from ml.tflite.names import type_name
from ml.tflite.refusal import ACCELERATORS, REPLACE, SAME_SCALE, TO_INT8, remedy_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ml.tflite import TensorInfo

# When a problem shows: as the model loads, in `predict`, or only as a wrong result.
LOAD, RUN, WRONG = "load", "run", "wrong"

_MOST_JOINED = const(10)
_MOST_AXES = {"STRIDED_SLICE": 4, "SLICE": 5}
_DATA_INPUT = {"TRANSPOSE_CONV": 2, "SPLIT": 1}  # in the others, the data comes first

# What happens with data of each type in _TRIED: it runs (.), or fails to load (L) or run (R).
_TRIED = (FLOAT32, INT8, INT16, UINT8, INT32)
_WEIGHTED = "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV BATCH_MATMUL"
_OPERATORS = (
    ("...LL", _WEIGHTED + " AVERAGE_POOL_2D MAX_POOL_2D SOFTMAX"),
    ("...L.", "ADD CONCATENATION"),
    (
        "...RR",
        "SUB LEAKY_RELU LOGISTIC TANH MEAN SUM EXPAND_DIMS RESIZE_NEAREST_NEIGHBOR RSQRT ABS",
    ),
    ("...R.", "MUL SQUARED_DIFFERENCE PAD PADV2 SLICE STRIDED_SLICE SPLIT SPLIT_V"),
    ("..RR.", "DIV MAXIMUM MINIMUM PACK UNPACK"),
    (
        "..RRR",
        "RELU RELU6 PRELU HARD_SWISH REDUCE_MAX ARG_MAX TRANSPOSE MIRROR_PAD RESIZE_BILINEAR",
    ),
    ("..LLL", "L2_NORMALIZATION GATHER DEPTH_TO_SPACE SPACE_TO_DEPTH"),
    ("L...L", "DEQUANTIZE"),
    (".LLLL", "EXP"),
    (".RRRR", "LOG SQRT"),
    (".....", "RESHAPE SQUEEZE CAST QUANTIZE"),
    # The firmware has these too, but their types were not tried.
    (
        ".....",
        "ADD_N ARG_MIN ASSIGN_VARIABLE BATCH_TO_SPACE_ND BROADCAST_ARGS BROADCAST_TO CALL_ONCE "
        "CEIL COS CUMSUM ELU EMBEDDING_LOOKUP EQUAL FILL FLOOR FLOOR_DIV FLOOR_MOD GATHER_ND "
        "GREATER GREATER_EQUAL IF L2_POOL_2D LESS LESS_EQUAL LOGICAL_AND LOGICAL_NOT LOGICAL_OR "
        "LOG_SOFTMAX NEG NOT_EQUAL READ_VARIABLE ROUND SELECT_V2 SHAPE SIN SPACE_TO_BATCH_ND "
        "SQUARE SVDF UNIDIRECTIONAL_SEQUENCE_LSTM VAR_HANDLE WHILE ZEROS_LIKE CIRCULAR_BUFFER "
        "SignalDelay SignalEnergy SignalFftAutoScale SignalFilterBank SignalFilterBankLog "
        "SignalFilterBankSpectralSubtraction SignalFilterBankSquareRoot SignalFramer SignalIrfft "
        "SignalOverlapAdd SignalPCAN SignalRfft SignalStacker SignalWindow",
    ),
)
_QUANTIZE_TO = {
    FLOAT32: (INT8, INT16),
    INT8: (INT8, UINT8, INT16, INT32),
    INT16: (INT8, INT16, INT32),
    UINT8: (INT8,),
    INT32: (INT8, INT16),
}
# These pass on their input's integers as they are, whatever the output's scale says.
_NEVER_RESCALE = (
    "RELU6 AVERAGE_POOL_2D MAX_POOL_2D MAXIMUM MINIMUM PAD PADV2 MIRROR_PAD RESHAPE SQUEEZE "
    "EXPAND_DIMS TRANSPOSE SLICE STRIDED_SLICE SPLIT SPLIT_V PACK UNPACK GATHER DEPTH_TO_SPACE "
    "SPACE_TO_DEPTH RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"
)
_TIME_MAJOR = const(3)  # UnidirectionalSequenceLSTMOptions.time_major
_ETHOS_U_HEAD = "<4sII"
_ETHOS_U_PRODUCTS = {0: "u55", 1: "u65", 2: "u85"}

_FIX_BATCH = "export the model again with a batch size of 1, and every other dimension fixed"
EXPORT_AGAIN = "export the model again, with every input dimension fixed"


class Problem:
    """One cause. `kind` is a stable word for it, and `layers` are the operators that have it."""

    def __init__(self, kind: str, cause: str, remedy: str, when: str = LOAD) -> None:
        self.kind = kind
        self.cause = cause
        self.remedy = remedy
        self.when = when
        self.layers: list[int] = []

    @property
    def message(self) -> str:
        if not self.layers:
            return self.cause
        more = " and %d more" % (len(self.layers) - 1) if len(self.layers) > 1 else ""
        return "%s (operator %d%s)" % (self.cause, self.layers[0], more)

    def __str__(self) -> str:
        return "%s; %s" % (self.message, self.remedy)


def assess(graph: Graph, ethos_u: str = "") -> "tuple[list[Problem], Arena | None]":
    """Every problem but a lack of memory, and the arena, which a malformed model has not.

    `ethos_u` is the board's NPU as Vela names it, such as "ethos-u55-256".
    """
    try:
        operands.check(graph)
        arena = Arena(graph)
        problems = _operator_problems(graph, ethos_u)
    except ValueError as error:
        is_open = isinstance(error, operands.OpenShape)
        kind, remedy = ("open-shape", _FIX_BATCH) if is_open else ("malformed", EXPORT_AGAIN)
        if isinstance(error, operands.ResizingLoop):
            remedy = "export a layer that has return_sequences with unroll=True"
        problems = [Problem(kind, str(error), remedy)]
        return problems + _operator_problems(graph, ethos_u, names_only=True), None
    if graph.appended_weights:
        cause = "its weights lie after the flatbuffer, where the firmware does not look"
        problems.append(Problem("weights", cause, "convert it without buffer offsets"))
    if arena.shortfall and not arena.unmeasured:
        cause = (
            "its tensors are so small that the firmware's planner lacks %d bytes for its own "
            "tables, however much memory is free" % arena.shortfall
        )
        remedy = "make one tensor that much larger, as with an extra output or a longer input"
        problems.append(Problem("small-plan", cause, remedy))
    return problems + list(_edge_problems(graph)), arena


def types_by_operator() -> "dict[str, list[int] | None]":
    """The types of data that each of the firmware's operators runs. None if none was tried."""
    found: dict[str, list[int] | None] = {}
    for row in _OPERATORS:
        cells, names = row
        for name in names.split():
            runs = [type for type, cell in zip(_TRIED, cells) if cell == "."]
            is_broken = any(_faults(name, Operator(0, (), ()), [], cells))
            found[name] = [] if is_broken else None if row is _OPERATORS[-1] else runs
    return found


def forgets_state(graph: Graph) -> bool:
    """Whether it has an integer LSTM that starts from zero on every call, on any engine.

    The firmware's always does. But one that is given a single moment at a time is of no use
    without its state, so it keeps that where the firmware cannot run the model.
    """
    lstms = [each for each in graph.operators if each.name == "UNIDIRECTIONAL_SEQUENCE_LSTM"]
    for lstm in lstms:
        x = graph.tensors[lstm.inputs[0]]
        if x.type != FLOAT32:
            moments = x.shape[:1] if lstm.option(_TIME_MAJOR, "B") else x.shape[1:2]
            return moments != (1,) or all(each.when == WRONG for each in assess(graph)[0])
    return False


def _operator_problems(graph: Graph, ethos_u: str, names_only: bool = False) -> "list[Problem]":
    table = {name: cells for cells, names in _OPERATORS for name in names.split()}
    problems, by_cause = [], {}
    for subgraph in [graph] + list(graph.others):
        for index, operator in enumerate(subgraph.operators):
            name = operator.name
            if name == "ethos-u" and ethos_u:
                found = _ethos_u_faults(subgraph, operator, ethos_u)
            elif name not in table:
                found = [_missing(name)]
            elif names_only:
                continue
            else:
                found = list(_faults(name, operator, subgraph.tensors, table[name]))
            for problem in found:
                if problem.cause not in by_cause:
                    by_cause[problem.cause] = problem
                    problems.append(problem)
                if subgraph is graph:
                    by_cause[problem.cause].layers.append(index)
    return problems


def _missing(name: str) -> Problem:
    if name in ACCELERATORS:
        cause = "it is compiled for %s (the operator %s), which this board lacks"
        return Problem("npu", cause % (ACCELERATORS[name][0], name), remedy_for(name))
    return Problem("operator", "the firmware has no operator " + name, remedy_for(name))


def _ethos_u_faults(graph: Graph, operator: Operator, ethos_u: str) -> "list[Problem]":
    """An Ethos-U runs only what was compiled for its product and its number of MACs.

    The first input is the command stream: "COP1", a tag, and a word that has the MACs' log2 in
    its low four bits, and the product in its high four.
    """
    commands = graph.tensors[operator.inputs[0]] if operator.inputs else None
    if not (commands and commands.data_at and commands.nbytes >= struct.calcsize(_ETHOS_U_HEAD)):
        return []
    magic, _, config = graph.source.unpack(_ETHOS_U_HEAD, commands.data_at)
    wanted = "ethos-%s-%d" % (_ETHOS_U_PRODUCTS.get(config >> 28, "u"), 1 << (config & 15))
    if magic != b"COP1" or wanted == ethos_u:
        return []
    cause = "it is compiled for an %s, and this board's NPU is an %s" % (wanted, ethos_u)
    return [Problem("npu", cause, remedy_for("ethos-u") + ", which `mlcam deploy --rom` compiles")]


def _faults(
    name: str, operator: Operator, tensors: "list[TensorInfo]", cells: str
) -> "Iterator[Problem]":
    """The problems of an operator that the firmware has."""
    if name == "SVDF":
        yield Problem("operator", "SVDF crashes the firmware", REPLACE)
    if name == "VAR_HANDLE":
        cause = "the firmware cannot keep state in resource variables (VAR_HANDLE)"
        yield Problem("operator", cause, "export it with its state as extra inputs and outputs")
    inputs = [tensors[index] for index in operator.inputs if index >= 0]
    if not (inputs and operator.outputs):
        return
    x = inputs[_DATA_INPUT.get(name, 0)]
    y = tensors[operator.outputs[0]]

    cell = cells[_TRIED.index(x.type)] if x.type in _TRIED else "."
    if cell != ".":
        yield _wrong_type(name, x.type, cells, LOAD if cell == "L" else RUN)
    if any(tensor.type == FLOAT16 for tensor in inputs):
        yield Problem("float16", "it has float16 weights, which the firmware refuses", TO_INT8)
    if any(tensor.sparse for tensor in inputs):
        yield Problem("weights", name + " has sparse weights", remedy_for("DENSIFY"))
    if name in _WEIGHTED.split() or name == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        yield from _weight_faults(name, x, inputs)

    if name == "QUANTIZE" and y.type not in _QUANTIZE_TO.get(x.type, ()):
        cause = "QUANTIZE does not go from %s to %s" % (type_name(x.type), type_name(y.type))
        yield Problem("type", cause, TO_INT8, RUN)
    if name == "CAST" and UINT8 in (x.type, y.type):
        cause = "CAST from or to uint8 never writes its output"
        yield Problem("type", cause, "set converter.inference_input_type in its place", WRONG)
    if name == "RSQRT" and x.type == INT16:
        yield Problem("type", "RSQRT on int16 gives other values than LiteRT's", TO_INT8, WRONG)
    if name == "CONCATENATION" and len(inputs) > _MOST_JOINED:
        cause = "CONCATENATION has %d inputs, and the firmware takes 10" % len(inputs)
        yield Problem("operator", cause, "join them in stages")
    if name == "CONCATENATION" and operands.changes_scale(operator, tensors):
        yield Problem("scale", "CONCATENATION joins tensors of unlike scales", SAME_SCALE)
    if name in _NEVER_RESCALE.split() and operands.changes_scale(operator, tensors):
        cause = "%s gives wrong values: its output has another scale than its input" % name
        yield Problem("scale", cause + ", and it never rescales", SAME_SCALE, WRONG)
    most = _MOST_AXES.get(name)
    if most and len(x.shape) > most:
        cause = "%s has %d dimensions, and the firmware takes %d" % (name, len(x.shape), most)
        yield Problem("operator", cause, "merge some axes with a reshape first")


def _wrong_type(name: str, type: int, cells: str, when: str) -> Problem:
    cause = "%s does not take %s" % (name, type_name(type))
    if type == UINT8:
        return Problem("uint8", cause + ", as in legacy quantisation", TO_INT8, when)
    if cells[_TRIED.index(INT8)] == ".":
        return Problem("type", cause, TO_INT8, when)
    remedy = "keep that layer in float32 (allow tf.lite.OpsSet.TFLITE_BUILTINS), or replace it"
    return Problem("type", cause, remedy, when)


def _weight_faults(name: str, x: "TensorInfo", inputs: "list[TensorInfo]") -> "Iterator[Problem]":
    weights = inputs[1] if len(inputs) > 1 else x
    if x.type == FLOAT32 and weights.type not in (FLOAT32, FLOAT16):
        cause = "%s is hybrid: float32 data with %s weights" % (name, type_name(weights.type))
        yield Problem("hybrid", cause, TO_INT8)
    elif name == "FULLY_CONNECTED" and weights.scale_count > 1:
        yield Problem(
            "per-channel",
            "FULLY_CONNECTED has per-channel scales, and the firmware takes one per tensor",
            "run `mlcam quantize` on its float original, or "
            "set converter._experimental_disable_per_channel_quantization_for_dense_layers = True",
        )
    if x.type != INT16:
        return
    if name == "CONV_2D" and weights.shape[3] != x.shape[3]:
        yield Problem("type", "grouped CONV_2D on int16 gives wrong values", TO_INT8, WRONG)
    if name in ("FULLY_CONNECTED", "DEPTHWISE_CONV_2D") and inputs[-1].type == INT32:
        cause = "%s on int16 with an int32 bias gives wrong values" % name
        remedy = "set converter._experimental_full_integer_quantization_bias_type = tf.int64"
        yield Problem("type", cause, remedy, WRONG)


def _edge_problems(graph: Graph) -> "Iterator[Problem]":
    for side, indices in (("input", graph.inputs), ("output", graph.outputs)):
        for position, index in enumerate(indices):
            tensor = graph.tensors[index]
            if tensor.type not in FIRMWARE_EDGE_TYPES:
                cause = "%s %d is %s, " % (side, position, type_name(tensor.type))
                cause += "and the firmware takes only float32 and 8- or 16-bit integers"
                remedy = (
                    "set converter.inference_%s_type, or cut the model at another layer" % side
                )
                yield Problem("edge-type", cause, remedy)
            if side == "output" and not 1 <= len(tensor.shape) <= 4:
                cause = "output %d has %d dimensions" % (position, len(tensor.shape))
                yield Problem("shape", cause + ", and ulab takes 1 to 4", "reshape it", RUN)
