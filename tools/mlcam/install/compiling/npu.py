"""Prepares models for a board's neural accelerator."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from host_sim.boards import Board, Npu
from host_sim.boards.refusals import ethos_u
from host_sim.paths import BOARDS
from ml import tflite
from ml.openmv.support import assess
from ml.source import Source
from mlcam.advice import typed
from mlcam.errors import CommandError


def prepare(path: Path, data: bytes, board: Board) -> bytes:
    """The model as the board is to hold it. One that is already compiled stays as it is."""
    if not board.npu or not _operators(data) or is_for_ethos_u(data):
        return data
    if board.npu.compiler == "vela":
        print(f"Compiling {path} with Vela for the {board.npu.name}")
        return _vela(path, data, board.npu)
    print(
        f"The {board.npu.name} does not load a plain .tflite. Run ST's compiler, and give its"
        f" network_rel.bin the name {path.name}:\n  {stedgeai_advice(path, board.npu)}"
    )
    return data


def stedgeai_advice(model: Path | str, npu: Npu) -> str:
    """The command for ST's compiler, and where the files that it reads are to be had."""
    command = typed("stedgeai", "generate", "--model", model, *npu.options)
    return f"`{command}` ({npu.hint})" if npu.hint else f"`{command}`"


def is_for_ethos_u(data: bytes) -> bool:
    """Whether Vela has compiled this model."""
    return "ethos-u" in _operators(data)


def mismatch(data: bytes, board: Board) -> str | None:
    """Why the board cannot run a model that Vela has compiled, if it cannot."""
    if not is_for_ethos_u(data):
        return None
    problems = assess(tflite.read(Source.of(data)), ethos_u(board))[0]
    return next((problem.cause for problem in problems if problem.kind == "npu"), None)


def _operators(data: bytes) -> set[str]:
    try:
        return {operator.name for operator in tflite.read(Source.of(data)).operators}
    except ValueError:
        return set()


def _vela(path: Path, data: bytes, npu: Npu) -> bytes:
    config = ["--config", str(_config_file(npu))] if npu.config else []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.tflite")
        model.write_bytes(data)
        command = [*_vela_program(), *npu.options, *config, "--output-dir", folder, str(model)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        output = model.with_name("model_vela.tflite")
        if result.returncode or not output.is_file():
            lines = (result.stdout + result.stderr).strip().splitlines() or ["no output"]
            raise CommandError(
                f"Vela could not compile {path} ({lines[-1]}); --no-compile leaves it for the CPU"
            )
        return output.read_bytes()


def _config_file(npu: Npu) -> Path:
    bundled = BOARDS / npu.config
    return bundled if bundled.is_file() else Path(npu.config).resolve()


def _vela_program() -> list[str]:
    if program := shutil.which("vela"):
        return [program]
    if importlib.util.find_spec("ethosu"):
        return [sys.executable, "-m", "ethosu.vela"]
    raise CommandError(
        "this board's NPU needs Arm's Vela compiler; run `pip install ethos-u-vela`,"
        " or leave models for the CPU with --no-compile"
    )
