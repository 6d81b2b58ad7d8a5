"""Finds the cause behind the firmware's "Failed to allocate tensors". Imported only then."""

import gc

from ml._platform import host
from ml.openmv.support import LOAD, RUN, Problem, assess
from ml.source import Source
from ml.tflite import FLOAT32, Graph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def explain(graph: Graph, source: Source, free: int = 0) -> str:
    """Why the firmware has just failed to load this model, with the remedies.

    `free` is `largest_free()`, best taken before the graph is read, which cuts up the heap.
    """
    free = free or largest_free()
    problems, arena = assess(graph, _has_ethos_u())
    problems = [problem for problem in problems if problem.when == LOAD]
    if arena:
        copied = source.size if source.buffer is None else 0
        # The copy is made first, and may have taken the arena's room.
        if arena.ram > free or (not problems and arena.ram + copied > free):
            problems.append(lack_of_memory(graph, arena.ram, arena.live, free, copied))
        if not problems:
            return (
                "it needs %d bytes and %d are free, and it has no fault that is known; "
                "try `mlcam check` on the PC" % (arena.ram, free)
            )
    return _joined(problems)


def explain_run(graph: Graph) -> str:
    """Why the firmware has loaded this model but failed to run it, or "" if nothing is known."""
    return _joined([problem for problem in assess(graph, True)[0] if problem.when == RUN])


def lack_of_memory(graph: Graph, ram: int, live: "Any", free: int, copied: int) -> Problem:
    """`free` is the largest free block before a file of `copied` bytes is copied to the heap."""
    cause = "it needs %d bytes" % ram
    if copied:
        cause += " beside its file of %d" % copied
    cause += ", and the largest free block has %d" % free
    if ram <= free:
        return Problem("memory", cause, "put the model in /rom, where it needs no copy")
    return Problem("memory", cause, _shrink(graph, live))


def _shrink(graph: Graph, live: "Any") -> str:
    """How to lower the memory peak, given the bytes in use at each operator."""
    if not live:
        return "use a smaller input"
    peak = live.index(max(live))
    operator = graph.operators[peak]
    remedy = "use a smaller input or fewer channels at the peak, which is operator %d (%s)"
    if any(index >= 0 and graph.tensors[index].type == FLOAT32 for index in operator.inputs):
        remedy += ", or make its float32 data int8"
    return remedy % (peak, operator.name)


def _joined(problems: list) -> str:
    """One line, in which causes that share a remedy give it once."""
    parts = []
    for index, problem in enumerate(problems):
        shared = index + 1 < len(problems) and problems[index + 1].remedy == problem.remedy
        parts.append(problem.message + "; " if shared else str(problem) + ". Also, ")
    return "".join(parts)[: -len(". Also, ")]


def _has_ethos_u() -> bool:
    try:
        import omv
    except ImportError:
        return False
    return "AE3" in omv.board_type() + omv.arch()


def largest_free() -> int:
    """The largest free block. MicroPython tells only the total, so this tries sizes, to 1%."""
    if host:
        return host.largest_free()
    gc.collect()
    low, high = 0, gc.mem_free()  # type: ignore[attr-defined]
    while high - low > 16 + high // 100:
        middle = (low + high) // 2
        try:
            bytearray(middle)
            low = middle
        except MemoryError:
            high = middle
        gc.collect()
    return low
