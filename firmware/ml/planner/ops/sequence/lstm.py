"""The geometry of UNIDIRECTIONAL_SEQUENCE_LSTM, whatever its type: a loop over time."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.loop import Loop, along
from ml.planner.steps import Buffer
from ml.planner.walk import copy_of
from ml.tflite import TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_OPTIONS = const(71)  # BuiltinOptions.UnidirectionalSequenceLSTMOptions
_ACTIVATION = const(0)  # UnidirectionalSequenceLSTMOptions.fused_activation_function
_CELL_CLIP = const(1)  # UnidirectionalSequenceLSTMOptions.cell_clip
_TIME_MAJOR = const(3)  # UnidirectionalSequenceLSTMOptions.time_major
_TANH = const(4)  # ActivationFunctionType.TANH

# Places among its inputs. Those that come in fours are for the gates: input, forget, cell, output.
_X_WEIGHTS = const(1)
_HIDDEN_WEIGHTS = const(5)
_BIASES = const(12)
_HIDDEN = const(18)
_CELL = const(19)
_INPUTS = const(24)
_GATES = const(4)
_INFINITY_BITS = const(0x7F800000)


class Gate:
    def __init__(self, inputs: "list[TensorInfo]", number: int) -> None:
        self.x_weights = inputs[_X_WEIGHTS + number]
        self.hidden_weights = inputs[_HIDDEN_WEIGHTS + number]
        self.bias = inputs[_BIASES + number]


class Lstm:
    """Its tensors, with their shapes proved. `clip_bits` is the cell's limit as a float, or 0."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        *inputs, self.y = lowering.operands(1, _INPUTS - 1, _OPTIONS)
        self.x, self.hidden, self.cell = inputs[0], inputs[_HIDDEN], inputs[_CELL]
        self.gates = [Gate(inputs, number) for number in range(_GATES)]
        needed = inputs[: _HIDDEN_WEIGHTS + _GATES] + inputs[_BIASES : _BIASES + _GATES]
        needed += [self.hidden, self.cell]
        is_plain = all(needed) and inputs.count(None) == _INPUTS - len(needed)
        require(is_plain, "it needs four gates, and no peepholes, projection or normalisation")
        require(lowering.option(_ACTIVATION, "b") == _TANH, "its activation must be tanh")
        self.clip_bits = lowering.option(_CELL_CLIP, "I")
        require(self.clip_bits < _INFINITY_BITS, "its cell's limit is out of range")

        shape = self.x.shape
        require(len(shape) == 3 and self.x.size, "its input needs three dimensions")
        self._time = 0 if lowering.option(_TIME_MAJOR, "B") else 1
        self.turns, self.batch, self.depth = shape[self._time], shape[1 - self._time], shape[2]
        self.units = self.gates[0].bias.size
        shaped(self.y, shape[:2] + (self.units,))
        for gate in self.gates:
            shaped(gate.x_weights, (self.units, self.depth))
            shaped(gate.hidden_weights, (self.units, self.units))
            shaped(gate.bias, (self.units,))
        for state in (self.hidden, self.cell):
            require(
                state.variable and self.hidden is not self.cell, "its states must be variables"
            )
            if state.is_open:
                shaped(state, (self.batch, self.units))
            require(state.size == self.batch * self.units, "its states do not suit its weights")

    def state(self, tensor: TensorInfo) -> Buffer:
        """The buffer of a variable. It outlasts a run, unless an operator has just made it."""
        lowering = self._lowering
        if not lowering.read(tensor).is_state:
            lowering.bind(tensor, copy_of(lowering, lowering.read(tensor)))
        return lowering.read(tensor)

    def run(self, turn: "Callable[[TensorInfo], TensorInfo]") -> None:
        """`turn` emits the steps for one moment's input, and returns that moment's output."""
        lowering, x, y, last = self._lowering, self.x, self.y, self.turns - 1
        lowering.read(x)  # so that a deferred one is made only once
        loop, moment = Loop(lowering, self.turns), TensorInfo((self.batch, self.depth), x.type)
        loop.take(moment, x, along(x.shape, self._time, 0, last))
        result = turn(moment)
        loop.put(lowering.write(y), y.shape, along(y.shape, self._time, 0, last), result)
        loop.end()
