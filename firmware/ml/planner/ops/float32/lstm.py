"""A float LSTM, written out in the operators that it is made of, in TFLite Micro's order."""

from ml._platform import const
from ml.planner.lowering import Lowering
from ml.planner.ops.float32.activations import logistic, tanh
from ml.planner.ops.float32.binary import maximum, minimum, mul
from ml.planner.ops.float32.convolution import fully_connected
from ml.planner.ops.float32.operands import floats
from ml.planner.ops.float32.sums import add
from ml.planner.ops.sequence.lstm import Gate, Lstm
from ml.planner.ops.sequence.scope import Scope
from ml.planner.walk import copy, fill, full_view
from ml.tflite import FLOAT32, Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_NO_CODE = const(0)
_SIGN_BIT = 1 << 31


def unidirectional_sequence_lstm(lowering: Lowering) -> None:
    lstm = Lstm(lowering)
    floats(lstm.x, lstm.y, lstm.hidden, lstm.cell)
    shape = lstm.batch, lstm.units
    hidden, cell = TensorInfo(shape, FLOAT32), TensorInfo(shape, FLOAT32)
    lowering.bind(hidden, lstm.state(lstm.hidden))
    lowering.bind(cell, lstm.state(lstm.cell))
    limits = []
    if lstm.clip_bits:
        for function, sign in ((minimum, 0), (maximum, _SIGN_BIT)):
            limit = TensorInfo((1,), FLOAT32)
            fill(lowering, (1,), full_view(lowering.write(limit), (1,)), lstm.clip_bits | sign)
            limits.append((function, limit))

    def apply(function: "Callable[[Lowering], None]", *inputs: TensorInfo) -> TensorInfo:
        y = TensorInfo(shape, FLOAT32)
        operator = Operator(_NO_CODE, tuple(range(len(inputs))), (len(inputs),))
        lowering.apply(Scope(lowering.graph, inputs + (y,)), operator, function)
        return y

    def sums(gate: Gate, x: TensorInfo) -> TensorInfo:
        new = apply(fully_connected, x, gate.x_weights, gate.bias)
        return apply(add, new, apply(fully_connected, hidden, gate.hidden_weights))

    def turn(x: TensorInfo) -> TensorInfo:
        input_gate, forget_gate, cell_gate, output_gate = lstm.gates
        kept = apply(mul, apply(logistic, sums(forget_gate, x)), cell)
        added = apply(mul, apply(logistic, sums(input_gate, x)), apply(tanh, sums(cell_gate, x)))
        new_cell = apply(add, kept, added)
        for function, limit in limits:
            new_cell = apply(function, new_cell, limit)
        new_hidden = apply(mul, apply(tanh, new_cell), apply(logistic, sums(output_gate, x)))
        for state, value in ((cell, new_cell), (hidden, new_hidden)):
            views = [full_view(lowering.read(each), shape) for each in (state, value)]
            copy(lowering, shape, *views)
        return hidden

    lstm.run(turn)
