"""The ml package, compiled for a board."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from host_sim.boards import cpus, mpy
from host_sim.paths import ML
from mlcam.errors import CommandError
from mlcam.install.names import PACKAGE, TF

_TF = Path(f"{TF}.py")


def compile_for(mpy_arch: str) -> dict[str, bytes]:
    """Each file of the package by its path inside it: bytecode, and this CPU's kernels."""
    sources = sorted(path.relative_to(ML) for path in ML.rglob("*.py"))
    sources.remove(_TF)
    with ThreadPoolExecutor(4) as pool:
        names = [source.with_suffix(".mpy").as_posix() for source in sources]
        files = dict(zip(names, pool.map(_compile, sources)))
    for path in mpy.files_for(mpy_arch):
        files[path.relative_to(ML).as_posix()] = path.read_bytes()
    return files


def compile_tf() -> bytes:
    """The `tf` module, which is not part of the package on a board."""
    return _compile(_TF)


def missing_kernels(mpy_arch: str) -> str | None:
    """A warning for a CPU on which the package can do little."""
    if mpy.files_for(mpy_arch):
        return None
    return (
        f"mlcam has no kernels for {mpy_arch or 'this CPU'}, so its engine cannot run here;"
        f" it needs a {cpus.families()} board"
    )


def _compile(source: Path) -> bytes:
    if not find_spec("mpy_cross"):
        raise CommandError(
            "compiling the ml package needs mpy-cross; run `pip install mpy-cross`"
            " (on Windows it exists only for an x64 Python)"
        )
    import mpy_cross

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "module.mpy")
        arguments = ["-s", f"{PACKAGE}/{source.as_posix()}", "-o", str(output), str(ML / source)]
        process = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
        errors = process.communicate()[1]
        if process.returncode:
            raise CommandError(f"mpy-cross refused {ML / source}: {' '.join(errors.split())}")
        return output.read_bytes()
