"""What a model costs the M7 beside its inference, when it is deployed with its stored plan."""

from bisect import bisect_left

from benchmarks.figures import BLAZEFACE, Figure, engine_runs, model_path, on_m7, planned
from support import corpus, machines

KB = 1024
_GRAIN = 256
# Prints the heap's size, and what is in use after a load. It prints nothing if that fails.
_LOAD = """
import gc, ml
try:
    model = ml.Model("/rom/model.tflite")
    gc.collect()
    print(gc.mem_alloc() + gc.mem_free(), gc.mem_alloc())
except (MemoryError, ValueError):
    pass
"""


def costs(model, given, volume="rom"):
    return on_m7("on_board_costs.py", f"/{volume}/model.tflite", given, **{volume: planned(model)})


def table():
    """BlazeFace's heap is held to what has been reached; docs/performance.md has its goal."""
    hello = model_path("tflm_hello_world_int8")
    small, large = costs(hello, "array"), costs(BLAZEFACE, "picture")
    return [
        Figure("import ml, bytes", small["import"], 20_768),
        Figure("load BlazeFace, instructions", large["load"], 12_000_000),
        Figure("heap beyond ram, hello_world", small["code"], 36 * KB),
        Figure("heap beyond ram, BlazeFace", large["code"], 74 * KB),
        Figure("heap that a load borrows, hello_world", borrowed(hello), 8 * KB),
        Figure("heap that a load borrows, BlazeFace", borrowed(BLAZEFACE), 8 * KB),
        Figure("predict([array]), instructions", small["predict"], 45_000),
        Figure("C stack, bytes", max(small["stack"], large["stack"]), 4.5 * KB),
    ]


def loads():
    """Each corpus model under 1 MB that our engine runs, from the volume where it takes longer."""
    paths = sorted(corpus("models").glob("*.tflite"))
    paths = [path for path in paths if path.stat().st_size < KB * KB and engine_runs(path.stem)]
    return [
        Figure(
            path.stem,
            max(costs(path, "nothing", volume)["load"] for volume in ("rom", "sdcard")),
            20_000_000,
        )
        for path in paths
    ]


def borrowed(model):
    """The least heap in which a load succeeds, less what is in use afterwards."""

    def attempt(heap):
        printed = machines.run("m7", _LOAD, rom=planned(model), heap=heap)
        return [int(word) for word in printed.split()]

    _, kept = attempt(machines.MOST_HEAP)
    heaps = range(kept, kept + 64 * KB, _GRAIN)
    size, kept = attempt(heaps[bisect_left(heaps, True, key=lambda heap: bool(attempt(heap)))])
    return size - kept
