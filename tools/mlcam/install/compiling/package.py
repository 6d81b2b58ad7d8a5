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
_PLANNER = "planner/__init__.py"
_FOR_USUAL_NETWORKS = (
    "planner/ops/int8/activations.py",
    "planner/ops/int8/binary.py",
    "planner/ops/int8/convolution.py",
    "planner/ops/int8/pooling.py",
    "planner/ops/conversion.py",
    "planner/ops/layout.py",
    "tflite/pixel_range.py",
)
_SMALL_INTS = 2**30 - 1  # any larger would cost a board an allocation


def compile_for(mpy_arch: str, terse: bool = False) -> dict[str, bytes]:
    """Each file of the package by its path inside it: bytecode, and this CPU's kernels.

    `terse` bytecode has no line numbers for a traceback.
    """
    # MicroPython takes any folder for a package, so an __init__ that does nothing is left out.
    sources = [name for name, text in squeeze.sources().items() if name != _TF and _acts(text)]
    with ThreadPoolExecutor(4) as pool:
        compiled = dict(zip(sources, pool.map(partial(_compile, terse=terse), sources)))
    # A board keeps names for good. Met one module at a time, they would lie scattered between the
    # planner's code, and cut up the heap once that is dropped. So its first module brings them.
    usual = _imported_with(_PLANNER, *_FOR_USUAL_NETWORKS)
    tables = [mpy.names_in(compiled[source]) for source in usual if source in compiled]
    compiled[_PLANNER] = mpy.with_names(compiled[_PLANNER], set().union(*tables))
    files = {source.removesuffix(".py") + ".mpy": data for source, data in compiled.items()}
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


def _imported_with(*first: str) -> list[str]:
    """Those source files, and the others that importing them is sure to import."""
    sources, found = squeeze.sources(), list(first)
    for path in found:
        imported = {
            module
            for node in ast.parse(sources[path]).body
            if isinstance(node, ast.ImportFrom)
            for module in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        } - {PACKAGE}
        found += [each for each in sources if module_name(each) in imported and each not in found]
    return found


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
