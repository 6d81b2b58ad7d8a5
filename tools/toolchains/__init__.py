"""Compilers for the blobs. Each module has `compile_all` and `link`, which work in one folder."""

import subprocess
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "firmware" / "kernels"
LINKER_SCRIPT = KERNELS / "blob" / "blob.ld"


class BuildError(Exception):
    """The sources did not make a blob that can run anywhere in memory."""


def run(folder: Path, *command: str | Path) -> str:
    """What a tool prints. Its complaint is a BuildError."""
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise BuildError(result.stderr.strip())
    return result.stdout
