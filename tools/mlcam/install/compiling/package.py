"""The ml package, compiled for a board."""

import ast
import hashlib
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from host_sim.boards import cpus, mpy
from host_sim.paths import ML
from mlcam.errors import CommandError
from mlcam.install.compiling import squeeze
from mlcam.install.names import PACKAGE, TF

_TF = f"{TF}.py"
_SMALL_INTS = 2**30 - 1  # any larger would cost a board an allocation


def compile_for(mpy_arch: str, terse: bool = False) -> dict[str, bytes]:
    """Each file of the package by its path inside it: bytecode, and this CPU's kernels.

    `terse` bytecode has no line numbers for a traceback.
    """
    # MicroPython takes any folder for a package, so an __init__ that does nothing is left out.
    sources = [name for name, text in squeeze.sources().items() if name != _TF and _acts(text)]
    with ThreadPoolExecutor(4) as pool:
        names = [source.removesuffix(".py") + ".mpy" for source in sources]
        files = dict(zip(names, pool.map(partial(_compile, terse=terse), sources)))
    for path in mpy.files_for(mpy_arch):
        files[path.relative_to(ML).as_posix()] = path.read_bytes()
    return files


@cache
def build() -> int:
    """A digest of the whole package, blobs and all. A stored plan serves only its own."""
    digest = hashlib.sha256()
    for path in sorted([*ML.rglob("*.py"), *ML.rglob("*.mpy")]):
        digest.update(path.relative_to(ML).as_posix().encode() + path.read_bytes())
    return int.from_bytes(digest.digest()) % _SMALL_INTS + 1


def module_name(path: str) -> str:
    """Of a file of the package. A traceback shows it too, as a path would cost a board heap."""
    return f"{PACKAGE}/{path.partition('.')[0]}".removesuffix("/__init__").replace("/", ".")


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


def _acts(text: str) -> bool:
    """Whether a module has more than a docstring."""
    return not all(isinstance(node, ast.Expr) for node in ast.parse(text).body)


def _compile(source: str, terse: bool = False) -> bytes:
    if not find_spec("mpy_cross"):
        raise CommandError(
            "compiling the ml package needs mpy-cross; run `pip install mpy-cross`"
            " (on Windows it exists only for an x64 Python)"
        )
    import mpy_cross

    with tempfile.TemporaryDirectory() as folder:
        copy, output = Path(folder, "module.py"), Path(folder, "module.mpy")
        text = squeeze.sources()[source]
        copy.write_text(text.replace("\nBUILD = 0 ", f"\nBUILD = {build()} "), "utf-8")
        arguments = ["-s", module_name(source), "-o", str(output), str(copy)]
        process = mpy_cross.run(
            "-O3" if terse else "-O0", *arguments, stderr=subprocess.PIPE, text=True
        )
        errors = process.communicate()[1]
        if process.returncode:
            raise CommandError(f"mpy-cross refused {ML / source}: {' '.join(errors.split())}")
        return output.read_bytes()
