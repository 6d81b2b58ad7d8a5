"""How much of a board's flash a model takes on our engine, with its plan and the package.

The package is the smallest that `mlcam deploy` would settle for. Its size is reckoned from the
source, so that `check` needs no compiler.
"""

import posixpath
from functools import cache

from host_sim.boards import Board, mpy
from host_sim.paths import ML
from mlcam.install.compiling import selection

_BYTECODE_PER_SOURCE_BYTE = 0.36
_FAT_BLOCK, _LITTLEFS_BLOCK = 512, 4096
_LITTLEFS_LINKS = 8  # the bytes of each block that lead to earlier ones, on average
_BLOCKS_PER_FOLDER = 2
_OTHER_BLOCKS = 6  # a script, the record of the deploy, and what that keeps free


def with_package(board: Board, files: list[int], blobs: frozenset[str]) -> int:
    """The bytes of whole blocks, for files of these sizes and a package with these blobs."""
    block = _FAT_BLOCK if board.is_openmv else _LITTLEFS_BLOCK
    package = _package(board, blobs)
    folders = {posixpath.dirname(name) for name in package}
    held = block if board.is_openmv else block - _LITTLEFS_LINKS
    blocks = sum(-(-size // held) for size in [*files, *package.values()])
    return block * (blocks + _BLOCKS_PER_FOLDER * len(folders) + _OTHER_BLOCKS)


@cache
def _package(board: Board, blobs: frozenset[str]) -> dict[str, int]:
    sizes = {
        path.relative_to(ML).with_suffix(".mpy").as_posix(): path.stat().st_size
        for path in ML.rglob("*.py")
        if path.name != "tf.py"
    }
    sizes = {name: round(_BYTECODE_PER_SOURCE_BYTE * size) for name, size in sizes.items()}
    sizes |= {f"blobs/{path.name}": path.stat().st_size for path in mpy.files_for(board.mpy_arch)}
    whole = selection.for_board(dict.fromkeys(sizes, b""), board)
    smallest = selection.runtime(whole, board.mpy_arch, set(blobs), [selection.USUAL_SCRIPT])
    return {name: sizes[name] for name in smallest}
