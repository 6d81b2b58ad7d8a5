"""What a board holds against a model, besides memory. The emulator and `check` both ask here."""

import re

from host_sim.boards import Board, mpy

_VELAS_DEFAULT = "ethos-u55-256"


def compiler(board: Board) -> str | None:
    """The compiler for the board's NPU."""
    return board.npu.compiler if board.npu else None


def ethos_u(board: Board) -> str:
    """The board's Ethos-U as Vela names it, or "" if it has none."""
    if not board.npu or board.npu.compiler != "vela":
        return ""
    named = re.search(r"ethos-u\d+-\d+", " ".join(board.npu.options))
    return named[0] if named else _VELAS_DEFAULT


def loads_only_networks(board: Board) -> bool:
    """Whether the firmware takes ST's compiled networks, and no .tflite file."""
    return compiler(board) == "stedgeai"


def lack_of_kernels(board: Board) -> str | None:
    """Why our engine runs nothing on this board, if that is so."""
    if board.mpy_arch and not mpy.files_for(board.mpy_arch):
        return f"the mlcam engine has no kernels for {board.mpy_arch}"
    return None
