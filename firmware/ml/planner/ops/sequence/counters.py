"""A loop's integers, which are worked out at load, and so the number of its turns.

Each must change by the same amount at every turn. If only sums and moves lead from the counters
to it, then it does, and its values at the first two turns give all the others.
"""

from ml._platform import const
from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.scope import Scope
from ml.planner.ops.shapes import fold
from ml.tflite import Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    Values = dict[int, tuple[int, ...]]  # by their place among a loop's operands

_ADD = const(0)  # BuiltinOperator.ADD
_CONCATENATION = const(2)  # BuiltinOperator.CONCATENATION
_RESHAPE = const(22)  # BuiltinOperator.RESHAPE
_SUB = const(41)  # BuiltinOperator.SUB
_SQUEEZE = const(43)  # BuiltinOperator.SQUEEZE
_CAST = const(53)  # BuiltinOperator.CAST
_LESS = const(58)  # BuiltinOperator.LESS
_GREATER = const(61)  # BuiltinOperator.GREATER
_GREATER_EQUAL = const(62)  # BuiltinOperator.GREATER_EQUAL
_LESS_EQUAL = const(63)  # BuiltinOperator.LESS_EQUAL
_EXPAND_DIMS = const(70)  # BuiltinOperator.EXPAND_DIMS
_SHAPE = const(77)  # BuiltinOperator.SHAPE
_PACK = const(83)  # BuiltinOperator.PACK
_LOGICAL_AND = const(86)  # BuiltinOperator.LOGICAL_AND

_EVEN = _ADD, _SUB, _CONCATENATION, _PACK, _RESHAPE, _SQUEEZE, _EXPAND_DIMS, _CAST
# A comparison holds while sign * (b - a) + slack is above 0.
_COMPARISONS = {_LESS: (1, 0), _LESS_EQUAL: (1, 1), _GREATER: (-1, 0), _GREATER_EQUAL: (-1, 1)}
_FOR_EVER = 1 << 31


class Counters:
    """The integers of a loop's body or condition. Without `second`, it is the body."""

    def __init__(self, graph: Scope, first: "Values", second: "Values | None" = None) -> None:
        self._graph = graph
        self._first = _evaluate(graph, first)
        self.second = _results(self._first, first) if second is None else second
        self._second = _evaluate(graph, self.second)
        for operator in graph.operators:
            if operator.code not in _EVEN and self.works_out(operator) and self.drives(operator):
                _unbounded("it counts with %s" % operator.name)
        if second is None:
            third = _results(self._second, first)
            for place, values in first.items():
                if third[place] != _extended(values, self.second[place], 2):
                    _unbounded("a counter of its does not move evenly")

    def at(self, tensor: TensorInfo, turn: int) -> "tuple[int, ...]":
        return _extended(self._first.integers(tensor), self._second.integers(tensor), turn)

    def knows(self, tensor: TensorInfo) -> bool:
        return self._first.knows(tensor)

    def moves(self, tensor: TensorInfo) -> bool:
        return self.knows(tensor) and self.at(tensor, 0) != self.at(tensor, 1)

    def drives(self, operator: Operator) -> bool:
        """Whether an input of the operator changes from turn to turn."""
        return any(self.moves(self._graph.tensors[i]) for i in operator.inputs if i >= 0)

    def works_out(self, operator: Operator) -> bool:
        """Whether the operator's results are among these integers."""
        results = [self._graph.tensors[index] for index in operator.outputs]
        return bool(results) and all(y.dtype in "iq" and self.knows(y) for y in results)

    def turns(self) -> int:
        """For how many this condition holds."""
        tensors = self._graph.tensors
        holds: dict[int, int] = {}
        for operator in self._graph.operators:
            if self.works_out(operator):
                continue
            if len(operator.inputs) != 2 or len(operator.outputs) != 1:
                _unbounded("its condition has %s" % operator.name)
            a, b = operator.inputs
            if operator.code == _LOGICAL_AND and a in holds and b in holds:
                holds[operator.outputs[0]] = min(holds[a], holds[b])
            else:
                holds[operator.outputs[0]] = self._compare(operator, tensors[a], tensors[b])
        turns = holds.get(self._graph.outputs[0], _FOR_EVER)
        if turns >= _FOR_EVER:
            _unbounded("no counter brings it to an end")
        return turns

    def _compare(self, operator: Operator, a: TensorInfo, b: TensorInfo) -> int:
        is_counted = all(self.knows(x) and x.size == 1 for x in (a, b))
        if operator.code not in _COMPARISONS or not is_counted:
            _unbounded("its condition is not a comparison of counters")
        sign, slack = _COMPARISONS[operator.code]
        lead, then = [
            sign * (self.at(b, turn)[0] - self.at(a, turn)[0]) + slack for turn in (0, 1)
        ]
        if lead <= 0:
            return 0
        return -(lead // (then - lead)) if then < lead else _FOR_EVER


def _evaluate(graph: Scope, values: "Values") -> Lowering:
    """A lowering of its own, which knows every integer that follows from these inputs."""
    turn, inputs = Lowering(graph, False), [graph.tensors[index] for index in graph.inputs]
    for place, numbers in values.items():
        fold(turn, inputs[place], numbers)
    for operator in graph.operators:
        operands = [graph.tensors[index] for index in operator.inputs if index >= 0]
        if operator.code == _SHAPE:  # an open shape is a guess until the body has been lowered
            is_known = all(x in inputs or not x.is_open for x in operands)
        else:
            is_known = all(turn.knows(x) for x in operands)
        results = [graph.tensors[index].dtype in "iq" for index in operator.outputs]
        if is_known and operands and results and all(results):
            graph.lower(turn, operator)
    return turn


def _results(turn: Lowering, places: "Values") -> "Values":
    results = {place: turn.graph.tensors[turn.graph.outputs[place]] for place in places}
    for place, tensor in results.items():
        if not turn.knows(tensor) or tensor.size != len(places[place]):
            _unbounded("a counter of its depends on the data")
    return {place: turn.integers(tensor) for place, tensor in results.items()}


def _extended(first: "tuple[int, ...]", second: "tuple[int, ...]", turn: int) -> "tuple[int, ...]":
    return tuple([a + (b - a) * turn for a, b in zip(first, second)])


def _unbounded(cause: str) -> "NoReturn":
    raise ValueError("its work cannot be bounded at load, since " + cause)
