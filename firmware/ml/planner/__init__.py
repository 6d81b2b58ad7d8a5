"""Makes a program of a graph. Python proves every step here, so that C need check nothing."""

from ml import _platform, tflite
from ml.planner.assembly import Plan
from ml.planner.lowering import Lowering
from ml.planner.operators import function_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.source import Source
    from ml.tflite.refusal import Refusal


def plan(graph: tflite.Graph, stream: bool = False, consume: bool = False) -> Plan:
    """How the engine would run a graph, and in how much `ram`. A ValueError says why not.

    `consume` empties the graph on the way, which a board needs for the room.
    """
    pixel_range = _pixel_range(graph)
    _platform.unload("ml.tflite.pixel_range")
    lowering = Lowering(graph, stream)
    lowering.lower(consume=consume)
    return Plan(lowering, pixel_range)


def program_for(source: "Source", stream: bool) -> bytearray:
    """The program of a model's file, made with as little harm to a board's heap as can be."""
    # An import leaves names behind for good, so it must come before the graph, and lie low.
    for key, types in tflite.operator_uses(source):
        _platform.collect()
        function_for(key, types)
    __import__("ml.tflite.pixel_range")
    graph = tflite.read(source)
    graph.edges()  # refuses those of other types
    try:
        return plan(graph, stream, consume=True).program()
    except ValueError as error:
        raise ValueError("cannot run %s: %s" % (source.path, error))


def settle(graph: tflite.Graph) -> tflite.Graph:
    """The graph, with the shapes that its file leaves open worked out as far as we can."""
    if any(tensor.is_open for tensor in graph.tensors):
        try:
            Lowering(graph, False).lower([])
        except ValueError:
            pass  # `problems` tells of it
    return graph


def problems(graph: tflite.Graph) -> "list[Refusal]":
    """Every reason why the engine cannot run a graph."""
    from ml.tflite.refusal import blame

    found: list[Refusal] = []
    try:
        Lowering(graph, False).lower(found)
        if not found:
            plan(graph)
    except ValueError as error:
        return found or [blame(error)]
    refusal = None if found else graph.edge_refusal()
    return [refusal] if refusal else found


def _pixel_range(graph: tflite.Graph) -> "tuple[int, int] | None":
    from ml.tflite.pixel_range import wanted

    return wanted(graph)
