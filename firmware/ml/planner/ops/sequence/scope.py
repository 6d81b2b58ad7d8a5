"""Operators that are lowered as part of one of the main graph."""

from ml._platform import const
from ml.planner.checks import require
from ml.planner.lowering import Lowering
from ml.tflite import Graph, Operator, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_MAX_OPERATORS = const(32768)


class Scope(Graph):
    """A graph whose tensors may be changed for those of another. It has no subgraphs itself."""

    def __init__(self, outer: Graph, tensors: "Sequence[TensorInfo]") -> None:
        self.source = outer.source
        self.tensors = list(tensors)

    def lower(
        self,
        lowering: Lowering,
        operator: Operator,
        function: "Callable[[Lowering], None] | None" = None,
    ) -> None:
        """Lower one of its operators, with its usual function unless another is given."""
        try:
            lowering.apply(self, operator, function)
        except ValueError as error:
            from ml.tflite.refusal import Refusal, blame

            inner = blame(error)
            raise Refusal(inner.kind, "within it, at %s, %s" % (operator.name, inner.cause))


def subgraph(lowering: Lowering, field: int) -> Scope:
    """The one that a field of the operator's options names."""
    others, number = lowering.graph.others, lowering.option(field)
    require(others, "only the main graph may run a subgraph, which must be in the file")
    require(0 < number <= len(others), "it names a subgraph that is not there")
    graph = others[number - 1]
    # Many operators may name the same one, so a small file could describe endless work.
    total = lowering.shared.get(Scope, 0) + len(graph.operators) + len(graph.tensors)
    lowering.shared[Scope] = total
    require(total <= _MAX_OPERATORS, "its subgraphs pass the limit of 32768 operators and tensors")
    scope = Scope(graph, graph.tensors)
    scope.inputs, scope.outputs, scope.operators = graph.inputs, graph.outputs, graph.operators
    return scope
