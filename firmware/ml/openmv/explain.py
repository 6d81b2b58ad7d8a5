"""Finds the cause behind the firmware's "Failed to allocate tensors". Imported only then."""

from ml import _platform
from ml.model.shortage import largest_free
from ml.openmv.room import SPARE_BYTES
from ml.openmv.support import LOAD, RUN, Problem, assess
from ml.source import Source
from ml.tflite import FLOAT32, Graph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def explain(graph: Graph, source: Source, free: int = 0) -> str:
    """Why the firmware fails to load this model, with the remedies.

    `free` is `largest_free()`, best taken before the graph is read, which cuts up the heap.
    """
    free = free or largest_free()
    problems, arena = assess(graph, _ethos_u())
    problems = [problem for problem in problems if problem.when == LOAD]
    if arena:
        copied = source.size if source.buffer is None else 0
        # The copy is made first, and may have taken the arena's room.
        needed = arena.ram + SPARE_BYTES
        if needed > free or (not problems and needed + copied > free):
            problems.append(lack_of_memory(graph, arena.ram, arena.live, free, copied))
        if not problems:
            return (
                "it needs %d bytes and %d are free, and it has no fault that is known; "
                "try `mlcam check` on the PC" % (arena.ram, free)
            )
    return _joined(problems)


def lasting_cause(graph: Graph) -> str:
    """Why no camera loads this model, with any memory and any NPU. "" if one may."""
    problems = [problem for problem in assess(graph, "")[0] if problem.when == LOAD]
    return "" if any(problem.kind == "npu" for problem in problems) else _joined(problems)


def explain_run(graph: Graph) -> str:
    """Why the firmware has loaded this model but failed to run it, or "" if nothing is known."""
    problems = assess(graph, _ethos_u())[0]
    # An NPU may not look at what it was given until it has to run it.
    return _joined([each for each in problems if each.when == RUN or each.kind == "npu"])


def lack_of_memory(
    graph: Graph, ram: int, live: "Sequence[int]", free: int, copied: int
) -> Problem:
    """`free` is the largest free block before a file of `copied` bytes is copied to the heap."""
    cause = "it needs %d bytes" % ram
    if copied:
        cause += " beside its file of %d" % copied
    cause += ", and the largest free block has %d" % free
    if ram + copied <= free:
        cause += ", but the firmware can crash with less than %d to spare" % SPARE_BYTES
    if ram + SPARE_BYTES <= free:
        return Problem("memory", cause, "put the model in /rom, where it needs no copy")
    return Problem("memory", cause, shrink(graph, live))


def shrink(graph: Graph, live: "Sequence[int]") -> str:
    """How to lower the memory peak, given the bytes in use at each operator."""
    if not live:
        return "use a smaller input"
    peak = live.index(max(live))
    operator = graph.operators[peak]
    remedy = "use a smaller input or fewer channels at the peak, which is operator %d (%s)"
    if any(index >= 0 and graph.tensors[index].type == FLOAT32 for index in operator.inputs):
        remedy = "make its float32 data int8 with `mlcam quantize`, or " + remedy
    return remedy % (peak, operator.name)


def _joined(problems: "list[Problem]") -> str:
    """One line, in which causes that share a remedy give it once."""
    parts = []
    for index, problem in enumerate(problems):
        shared = index + 1 < len(problems) and problems[index + 1].remedy == problem.remedy
        parts.append(problem.message + "; " if shared else str(problem) + ". Also, ")
    return "".join(parts)[: -len(". Also, ")]


def _ethos_u() -> str:
    board, _ = _platform.camera()
    return "ethos-u55-256" if "AE3" in board else ""
