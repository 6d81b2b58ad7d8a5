"""An int8 LSTM, whose cell has 16 bits."""

from ml import _platform, exact, tflite
from ml._platform import const
from ml.planner.checks import quantized, require, typed
from ml.planner.factors import ONE, factor
from ml.planner.kinds.sequence import CELL, GATE
from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.lstm import Gate, Lstm
from ml.planner.steps import Buffer, Step
from ml.planner.walk import fill, full_view
from ml.tflite import INT8, INT16, INT32, TensorInfo

_GATE_BITS = const(12)  # of fraction, before a curve
_CURVE_BITS = const(15)  # and after it
_FRACTION_BITS = const(23)  # of a float32
_MAX_CELL_SHIFT = const(12)
_LARGEST_CELL = const(32767)
_STREAMED_BYTES = const(16384)  # the weights of a larger gate are streamed in parts


def unidirectional_sequence_lstm(lowering: Lowering) -> None:
    lstm = Lstm(lowering)
    quantized(lstm.x, lstm.hidden)
    typed(INT8, lstm.y)
    typed(INT16, lstm.cell)
    batch, units = lstm.batch, lstm.units
    if _forgets(lowering, lstm):
        hidden, cell = lowering.write(lstm.hidden), lowering.write(lstm.cell)
        for buffer, zero in ((hidden, lstm.hidden.zero_point), (cell, 0)):
            fill(lowering, (batch * units,), full_view(buffer, (batch * units,)), zero)
    else:
        hidden, cell = lstm.state(lstm.hidden), lstm.state(lstm.cell)
    result, parameters = TensorInfo((batch, units), INT8), _cell_parameters(lstm)
    lowering.bind(result, hidden)

    def turn(x: TensorInfo) -> TensorInfo:
        for item in range(batch):
            gates, own = Buffer(2 * units * len(lstm.gates), "h"), (hidden, item * units, 0)
            inputs = {"x": (lowering.read(x), item * lstm.depth, 0), "hidden": own}
            for number, gate in enumerate(lstm.gates):
                _gate(lowering, lstm, gate, gates, number * units, **inputs)
            step = Step(
                CELL, 1, hidden=own, cell=(cell, 2 * item * units, 0), gates=gates, **parameters
            )
            lowering.emit(step, units)
        return result

    lstm.run(turn)


def _forgets(lowering: Lowering, lstm: Lstm) -> bool:
    """Whether each run starts from zero, as on OpenMV's firmware: see `support.forgets_state`."""
    if lstm.turns > 1:
        return True
    if Lstm not in lowering.shared:
        try:
            from ml.openmv.support import forgets_state
        except ImportError:  # a board with no such firmware
            return False
        # Planning has used up some of the graph.
        lowering.shared[Lstm] = forgets_state(tflite.read(lowering.graph.source))
        _platform.unload("ml.openmv")
    return lowering.shared[Lstm]


def _gate(
    lowering: Lowering, lstm: Lstm, gate: Gate, gates: Buffer, at: int, **inputs: object
) -> None:
    """The steps that fill `gates` from the element `at` on."""
    typed(INT32, gate.bias)
    quantized(gate.x_weights, gate.hidden_weights)
    for tensor in (gate.x_weights, gate.hidden_weights, gate.bias):
        is_plain = tensor.data_at and not tensor.sparse and not tensor.zero_point
        require(is_plain, "its weights and biases must be dense constants, with no zero point")
    depth, units = lstm.depth, lstm.units
    part = max(_STREAMED_BYTES // (depth + units), 1) if lowering.stream else units
    for first in range(0, units, part):
        count = min(part, units - first)
        step = Step(
            GATE,
            count,
            y=(gates, 2 * (at + first), 2),
            x_weights=_rows(lowering, gate.x_weights, first, count),
            hidden_weights=_rows(lowering, gate.hidden_weights, first, count),
            bias=_rows(lowering, gate.bias, first, count),
            x_factor=factor(lstm.x.scale_bits, gate.x_weights.scale_bits, ONE, _GATE_BITS),
            hidden_factor=factor(
                lstm.hidden.scale_bits, gate.hidden_weights.scale_bits, ONE, _GATE_BITS
            ),
            x_count=depth,
            hidden_count=units,
            x_zero_point=lstm.x.zero_point,
            hidden_zero_point=lstm.hidden.zero_point,
            **inputs,
        )
        lowering.emit(step, count * (depth + units))


def _rows(lowering: Lowering, tensor: TensorInfo, first: int, count: int) -> Buffer:
    pitch = tensor.nbytes // tensor.shape[0]
    return lowering.constant(tensor.data_at + first * pitch, count * pitch, tensor.dtype)


def _cell_parameters(lstm: Lstm) -> "dict[str, object]":
    scale = lstm.cell.scale_bits
    power, fraction = divmod(scale - ONE, 1 << _FRACTION_BITS)
    is_usual = not fraction and abs(power + _GATE_BITS) <= _MAX_CELL_SHIFT
    require(is_usual, "its cell's scale must be a power of two, from 2**-24 to 1")
    limits = -_LARGEST_CELL - 1, _LARGEST_CELL
    if lstm.clip_bits:
        mantissa, exponent = exact.from_bits(lstm.clip_bits)
        clip = min(exact.floor((mantissa, exponent - power)), _LARGEST_CELL)
        limits = -clip, clip
    return {
        "units": lstm.units,
        "kept_factor": factor(ONE, ONE, ONE, -_CURVE_BITS),
        "added_factor": factor(ONE, ONE, scale, -2 * _CURVE_BITS),
        "hidden_factor": factor(ONE, ONE, lstm.hidden.scale_bits, -2 * _CURVE_BITS),
        "cell_limits": limits,
        "cell_shift": power + _GATE_BITS,
        "hidden_zero_point": lstm.hidden.zero_point,
    }
