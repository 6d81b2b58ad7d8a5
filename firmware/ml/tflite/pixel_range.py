"""The range of pixels that a float input was trained on, where the first layer shows it."""

from ml._platform import const
from ml.tflite import FLOAT16, Graph, Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    Range = tuple[int, int]

_ADD = const(0)  # BuiltinOperator.ADD
_CONV_2D = const(3)  # BuiltinOperator.CONV_2D
_DEPTHWISE_CONV_2D = const(4)  # BuiltinOperator.DEPTHWISE_CONV_2D
_DEQUANTIZE = const(6)  # BuiltinOperator.DEQUANTIZE
_FULLY_CONNECTED = const(9)  # BuiltinOperator.FULLY_CONNECTED
_MUL = const(18)  # BuiltinOperator.MUL
_RESHAPE = const(22)  # BuiltinOperator.RESHAPE
_RESIZE_BILINEAR = const(23)  # BuiltinOperator.RESIZE_BILINEAR
_PAD = const(34)  # BuiltinOperator.PAD
_TRANSPOSE = const(39)  # BuiltinOperator.TRANSPOSE
_SUB = const(41)  # BuiltinOperator.SUB
_DIV = const(42)  # BuiltinOperator.DIV
_SHAPE = const(77)  # BuiltinOperator.SHAPE
_QUANTIZE = const(114)  # BuiltinOperator.QUANTIZE

_MOST_SAMPLED = const(251)  # a prime, so that the samples do not keep to one channel

_BYTES = (0, 255)
_WIDE = (_BYTES, (-128, 127))
# These hold the default of 0..1. Some models that were trained on it are calibrated on -1..1.
_NARROW = ((0, 1), (-1, 1))
_ROUNDING = 0.02
_MOST_UNSEEN = 0.25  # of a range, at each end: calibration may have seen neither black nor white

# A trained filter, taken as a vector, is 0.25 to 20 long for pixels that span 1 or 2. Converters
# fold a division by 255 into it, and training on whole bytes shrinks it nearly as much.
_SURELY_SHORT = 0.03
_LIKELY_SHORT = 0.1


def wanted(graph: Graph, guess: bool = False) -> "Range | None":
    """(black, white) for a float first input, if the file leaves no doubt that 0..1 is wrong.

    With `guess`, it is the likeliest range, whatever that is.
    """
    operator = first_layer(graph)
    if not operator:
        return None
    code = operator.code
    if code == _QUANTIZE:
        return _calibrated(graph.tensors[operator.outputs[0]], _WIDE + _NARROW if guess else _WIDE)
    if code in (_MUL, _DIV, _ADD, _SUB):
        values = [abs(value) for index in operator.inputs[:2] for value in _sample(graph, index)]
        if values and all(_suits_bytes(code, value) for value in values):
            return _BYTES
    if code in (_CONV_2D, _DEPTHWISE_CONV_2D, _FULLY_CONNECTED) and len(operator.inputs) > 1:
        if 0 < _filter_length(graph, operator) < (_LIKELY_SHORT if guess else _SURELY_SHORT):
            return _BYTES
    return None


def first_layer(graph: Graph) -> "Operator | None":
    """The first operator that does more to a float, 4-D first input than move it about."""
    index = graph.inputs[0] if graph.inputs else -1
    if index < 0 or graph.tensors[index].dtype != "f" or len(graph.tensors[index].shape) != 4:
        return None
    for operator in graph.operators:
        if index in operator.inputs and operator.outputs and operator.code != _SHAPE:
            if operator.code not in (_RESHAPE, _RESIZE_BILINEAR, _PAD, _TRANSPOSE):
                return operator
            index = operator.outputs[0]
    return None


def span(tensor: TensorInfo) -> "tuple[float, float]":
    """The real values of an 8-bit tensor's least and greatest integers."""
    low = ((-128 if tensor.dtype == "b" else 0) - tensor.zero_point) * tensor.scale
    return low, low + 255 * tensor.scale


def _calibrated(tensor: TensorInfo, ranges: "tuple[Range, ...]") -> "Range | None":
    if tensor.dtype in "bB":
        low, high = span(tensor)
        for black, white in ranges:
            shortfalls = ((low - black) / (white - black), (white - high) / (white - black))
            if all(-_ROUNDING < shortfall < _MOST_UNSEEN for shortfall in shortfalls):
                return black, white
    return None


def _suits_bytes(code: int, value: float) -> bool:
    """Whether a constant scales 0..255 down to a span of 1 or 2, or takes its middle away."""
    if code in (_ADD, _SUB):
        return 100 <= value <= 128
    divisor = 1 / value if code == _MUL and value else value
    return 126.5 < divisor < 128.5 or 254.5 < divisor < 256.5


def _filter_length(graph: Graph, operator: Operator) -> float:
    """The root mean square of the filters' lengths, or 0 if the weights are not floats."""
    weights = _sample(graph, operator.inputs[1])
    tensor = graph.tensors[operator.inputs[1]]
    if not (weights and tensor.shape):
        return 0
    filters = tensor.shape[-1 if operator.code == _DEPTHWISE_CONV_2D else 0]
    mean_square = sum(weight * weight for weight in weights) / len(weights)
    return (mean_square * tensor.size / filters) ** 0.5


def _sample(graph: Graph, index: int) -> "list[float]":
    """Some of a float constant's elements, evenly spread. Any other tensor has none."""
    for operator in graph.operators:
        if operator.code == _DEQUANTIZE and operator.inputs and index in operator.outputs:
            index = operator.inputs[0]
    tensor = graph.tensors[index]
    layout = "<f" if tensor.dtype == "f" else "<e" if tensor.type == FLOAT16 else None
    if index < 0 or not (layout and tensor.data_at and tensor.size) or tensor.sparse:
        return []
    count, itemsize = min(tensor.size, _MOST_SAMPLED), tensor.nbytes // tensor.size
    return [
        graph.source.unpack(layout, tensor.data_at + n * tensor.size // count * itemsize)[0]
        for n in range(count)
    ]
