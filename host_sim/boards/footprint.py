"""The heap that the `ml` package's own code takes on a 32-bit board.

A blob takes what its file has. A module is reckoned from the size of its source, which
tests/analysis/test_true_verdicts.py holds against the emulated Cortex-M7.
"""

from functools import cache

from host_sim.boards import Board, cpus, mpy
from host_sim.paths import ML

ENGINE = "ml.engine"
POSTPROCESSING = "ml.postprocessing"

# What stays once a script has used each. The modules for pictures count for any model, since a
# load's own take as much while it lasts. BlazeFace stands for any postprocessor.
_MODULES = {
    ENGINE: "__init__ _platform tensor source model/__init__ model/edges engine/__init__"
    " blobs/__init__ native/__init__ native/imaging"
    " frame/__init__ preprocessing/__init__ preprocessing/sampling exact",
    POSTPROCESSING: "postprocessing/__init__ postprocessing/detector postprocessing/outputs"
    " postprocessing/mediapipe native/postprocess",
}
ENGINES_BLOBS = ("convert", "imaging")  # they count as a part of the module
_BLOBS = {ENGINE: ENGINES_BLOBS, POSTPROCESSING: ("postprocess",)}
_HEAP_PER_SOURCE_BYTE = 0.66
# `memory.resident` has counted this much already. The rest of it is for a short script, and
# for the gaps between small objects.
_IN_RESIDENT = {ENGINE: 21 * 1024}


def of_module(name: str, board: Board) -> int:
    """The bytes that importing a module brings with it; 0 for all but those named above."""
    if name not in _MODULES:
        return 0
    blobs = sum(of_blob(blob, board) for blob in _BLOBS[name])
    return max(_bytecode(name) + blobs - _IN_RESIDENT.get(name, 0), 0)


def of_blob(name: str, board: Board) -> int:
    """The bytes of the build that the board would load."""
    if not cpus.targets_for(board.mpy_arch):
        return 0
    features = board.core.features if board.core else ~cpus.Feature.NONE
    target = cpus.choose(name, board.mpy_arch, features)
    return (mpy.FOLDER / f"{name}_{target.name}.mpy").stat().st_size


@cache
def _bytecode(name: str) -> int:
    files = [ML / f"{stem}.py" for stem in _MODULES[name].split()]
    return round(_HEAP_PER_SOURCE_BYTE * sum(file.stat().st_size for file in files))
