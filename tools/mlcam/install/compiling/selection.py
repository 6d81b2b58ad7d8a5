"""Which files of the compiled package a board gets: those that it can use, and has room for."""

import ast
import re
from collections.abc import Iterable
from functools import cache

from host_sim.boards import Board, cpus
from host_sim.paths import ML
from mlcam.install.compiling import squeeze
from mlcam.install.compiling.package import module_name

Files = dict[str, bytes]

USUAL_SCRIPT = b"edgeimpulse"  # stands in where there is none: every camera comes with a FOMO

_BLOB = re.compile(r"blobs/([a-z]\w*)_([a-z0-9]+)\.mpy")
_PROBE = "probe"
_FOR_OPENMV = re.compile(r"openmv/|model/choice\.|frame/images\.")
# What a stored plan stands in for. The numbers of the format are compiled into their users.
_FOR_PLANNING = re.compile(
    r"planner/|tflite/|engine/format|openmv/(arena|explain|greedy|operands|support)\."
)
# What only some scripts use, and the words by which one shows it, beside the module's own name.
_OPTIONAL = re.compile(
    r"apps\.|utils/|postprocessing/|native/(postprocess|scan)|frame/(canvas|files|saving|yuv)"
)
_OTHER_WORDS = {
    "frame/canvas.mpy": {"draw", "pixel"},
    "frame/files.mpy": {"load"},
    "frame/saving.mpy": {"save"},
    "postprocessing/classification.mpy": {"Classify"},
    "postprocessing/segmentation.mpy": {"Segment"},
    "postprocessing/ssd.mpy": {"SSD"},
}
_FOR_ESP32 = "native/esp32.mpy"  # `import ml` needs it there, on Xtensa and on RISC-V alike
_NO_ESP32_HAS = cpus.CORTEX_M.architectures + cpus.X86_64.architectures
_ALWAYS = {"engine", "convert", "imaging", _PROBE}  # blobs


def for_board(files: Files, board: Board) -> Files:
    """Without the adapter for a firmware that it lacks, and the kernels of other CPUs."""
    cpu = cpus.find_cpu(board.mpy_arch, board.arch, board.cpu)
    is_known = cpu and cpu.is_called(board.arch, board.cpu)
    if cpu and is_known:
        files = _one_build(files, cpus.targets_for(board.mpy_arch, cpu.features))
    return {name: files[name] for name in files if board.is_openmv or not _FOR_OPENMV.match(name)}


def runtime(files: Files, arch: str, blobs: set[str], scripts: Iterable[bytes] | None) -> Files:
    """For short flash: no planner, and the plainest build of the `blobs` that stored plans name.

    With `scripts`, the optional modules are left out too, but for those that their text names.
    """
    names = {name for name in files if not _FOR_PLANNING.match(name)}
    if arch in _NO_ESP32_HAS:
        names.discard(_FOR_ESP32)
    if scripts is not None:
        words = {word.decode() for word in re.findall(rb"[A-Za-z0-9]+", b" ".join(scripts))}
        optional = set(filter(_OPTIONAL.match, names))
        named = {name for name in optional if words & _words_for(name)}
        names -= optional - _with_imports(named, optional)
    needed = blobs | _ALWAYS | {blob for name in names for blob in _blobs_loaded_by(name)}
    kept = {name: files[name] for name in sorted(names) if _blob_in(name) in (None, *needed)}
    return _one_build(kept, cpus.targets_for(arch)[::-1])


def _one_build(files: Files, targets: list[cpus.Target]) -> Files:
    """With only the first build of each blob that there is among the targets."""
    kept = {name: files[name] for name in files if _blob_in(name) in (None, _PROBE)}
    for blob in sorted({_blob_in(name) or _PROBE for name in files} - {_PROBE}):
        builds = [f"blobs/{blob}_{target.name}.mpy" for target in targets]
        kept |= {name: files[name] for name in [name for name in builds if name in files][:1]}
    return kept


def _blob_in(name: str) -> str | None:
    return found[1] if (found := _BLOB.fullmatch(name)) else None


def _words_for(name: str) -> set[str]:
    return {module_name(name).rpartition(".")[2], *_OTHER_WORDS.get(name, ())}


def _with_imports(names: set[str], optional: set[str]) -> set[str]:
    """Those modules, and the optional ones that they import, however indirectly."""
    imported = [f"{module}." for name in names for module in (module_name(name), *_imports(name))]
    more = {
        name
        for name in optional
        if any(each.startswith(f"{module_name(name)}.") for each in imported)
    }
    return names if more == names else _with_imports(more, optional)


@cache
def _imports(name: str) -> list[str]:
    """Only the modules that are asked about get squeezed, since `check` has under a second."""
    nodes = ast.walk(ast.parse(squeeze.squeezed(_source(name))))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    return [f"{node.module}.{each.name}" for node in imports for each in node.names]


def _blobs_loaded_by(name: str) -> list[str]:
    return re.findall(r'native\.load\("(\w+)"\)', _source(name))


@cache
def _source(name: str) -> str:
    path = ML / (name.removesuffix(".mpy") + ".py")
    return path.read_text("utf-8") if path.is_file() else ""
