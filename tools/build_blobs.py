"""Compiles firmware/kernels into firmware/ml/blobs, for the targets in host_sim/boards/cpus.py."""

import argparse
import hashlib
import importlib
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from host_sim.boards import cpus, mpy
from host_sim.boards.cpus import ARCHITECTURES, TARGETS, Feature
from toolchains import KERNELS, LINKER_SCRIPT, BuildError

ROOT = Path(__file__).resolve().parents[1]
BLOBS = ROOT / "firmware" / "ml" / "blobs"
BENCH = ROOT / "tools" / "mlcam" / "bench"
SHARED = KERNELS / "blob"
PROBE = KERNELS / "probe"
CACHE = platformdirs.user_cache_path("mlcam") / "blobs"

SMALLEST = ("postprocess",)  # it stays in a board's heap, and has only a few short hot loops
FLAGS = """-std=c11 -Wall -Wextra -Werror -ffreestanding -fvisibility=hidden
    -fno-stack-protector -fno-unwind-tables -fno-asynchronous-unwind-tables -fomit-frame-pointer
    -fno-strict-aliasing -ffunction-sections -fdata-sections -ffp-contract=off"""
_OTHER_BASE = 0x12345400

_LOADERS_TABLE = """\
# Written by tools/build_blobs.py, from host_sim/boards/cpus.py.

FAMILIES = "{families}"

# Fastest first: the name, the first and last architecture that loads it, its features, and the
# blobs that have such a build, unless all have.
TARGETS = (
{rows})
"""


@dataclass(frozen=True)
class Blob:
    """One .mpy file to be built."""

    name: str
    target: str
    sources: Sequence[Path]
    folder: Path = BLOBS

    @property
    def path(self) -> Path:
        """Where it is committed."""
        return self.folder / f"{self.name}_{self.target}.mpy"

    @property
    def flags(self) -> list[str]:
        """For the compiler, but for the folders to search."""
        features = [f"-DHAS_{feature.name}={feature.value}" for feature in Feature]
        own = [f"-DENTRY={self.name}_entry", *(features if self.name == PROBE.name else ())]
        flags = TARGETS[self.target].flags
        if self.name in SMALLEST:
            flags = flags.replace("-Os", "-Oz")
        return [*FLAGS.split(), *flags.split(), *own]


def all_blobs() -> list[Blob]:
    """Every blob. A folder makes one for each NAME_entry in it, of the code which that calls."""
    folders = sorted({source.parent for source in KERNELS.rglob("*.c")} - {SHARED, PROBE})
    probes = {target.name for target in map(cpus.probe_target, ARCHITECTURES) if target}
    on_qemu = [cpu for cpu in cpus.CPUS.values() if cpu.emulator == "qemu"]
    monitors = {cpu.target("monitor").name for cpu in on_qemu}
    return [
        *(
            Blob(name, target.name, sources_of(folder))
            for folder in folders
            for name in _entries(folder)
            for target in TARGETS.values()
            if target.has(name)
        ),
        *(Blob(PROBE.name, target, sources_of(PROBE)) for target in sorted(probes)),
        Blob("counter", "x64", [BENCH / "counter.c"], BENCH),
        *(Blob("monitor", target, [BENCH / "monitor.c"], BENCH) for target in sorted(monitors)),
    ]


def _entries(folder: Path) -> list[str]:
    text = "\n".join(source.read_text() for source in sorted(folder.glob("*.c")))
    return re.findall(r"^int32_t (\w+)_entry\(", text, re.MULTILINE)


def sources_of(folder: Path) -> list[Path]:
    """The C files of a folder's blob. The linker drops the shared code that it never calls."""
    return [*sorted(SHARED.glob("*.c")), *sorted(folder.glob("*.c"))]


def include_flags(sources: Sequence[Path]) -> list[str]:
    """A header is named from the top of the kernels, or from the folder of any of the sources."""
    return [f"-I{each}" for each in dict.fromkeys([KERNELS, *(c.parent for c in sources)])]


def machine_code(blob: Blob, symbols: Path | None = None) -> bytes:
    """Compile and link. An ELF file of the same code, for a profiler, may go to `symbols`."""
    toolchain = importlib.import_module(f"toolchains.{TARGETS[blob.target].family.toolchain}")
    elf = None
    if symbols:
        symbols.mkdir(parents=True, exist_ok=True)
        elf = symbols.resolve() / f"{blob.path.stem}.elf"
    with tempfile.TemporaryDirectory() as name:
        folder, flags = Path(name), [*blob.flags, *include_flags(blob.sources)]
        objects = toolchain.compile_all(folder, flags, blob.sources)
        code = toolchain.link(folder, objects, 0, elf)
        if code != toolchain.link(folder, objects, _OTHER_BASE):
            raise BuildError("the code depends on its address; is there a table of pointers?")
    return code


def cached_code(blob: Blob) -> bytes:
    """`machine_code`, which is compiled again only if something that it is made from changes."""
    tools = [Path(__file__), *sorted((ROOT / "tools" / "toolchains").glob("*.py"))]
    files = [*tools, LINKER_SCRIPT, *sorted(KERNELS.rglob("*.inc")), *_with_headers(blob.sources)]
    recipe = blob.flags, [(file.name, file.read_bytes()) for file in files]
    kept = CACHE / hashlib.sha256(repr(recipe).encode()).hexdigest()
    if not kept.exists():
        _write(kept, machine_code(blob))
    return kept.read_bytes()


def _with_headers(sources: Sequence[Path]) -> list[Path]:
    """The sources, and every header that has the name of one that they include."""
    beside = (header for source in sources for header in source.parent.glob("*.h"))
    headers, files = sorted({*KERNELS.rglob("*.h"), *beside}), list(sources)
    for file in files:  # which grows meanwhile
        names = re.findall(rb'#include "(?:.*/)?(.*)"', file.read_bytes())
        files += [each for each in headers if each.name.encode() in names and each not in files]
    return files


def loaders_table() -> str:
    """As much of the table of targets as a board needs, as the module `ml.blobs`."""
    rows = ""
    for target in TARGETS.values():
        numbers = [ARCHITECTURES.index(name) for name in target.architectures]
        needs, only = target.needs.value, " ".join(target.only)
        rows += f'    ("{target.name}", {numbers[0]}, {numbers[-1]}, {needs}, "{only}"),\n'
    return _LOADERS_TABLE.format(families=cpus.families(), rows=rows)


def build(blob: Blob, check: bool, symbols: Path | None) -> bool:
    """Write one blob, or compare it with the file that is there. True if all went well."""
    try:
        code = machine_code(blob, symbols) if check or symbols else cached_code(blob)
    except BuildError as error:
        print(f"{blob.path.name}: {error}", file=sys.stderr)
        return False
    print(f"{blob.path.name}: {len(code):,} bytes of code")
    return update(blob.path, mpy.wrap(code, TARGETS[blob.target].architecture), check)


def update(path: Path, data: bytes, check: bool) -> bool:
    """Make a built file hold these bytes, or only tell whether it does."""
    if path.exists() and path.read_bytes() == data:
        return True
    if check:
        print(f"{path.name} is out of date; run `make blobs`", file=sys.stderr)
        return False
    _write(path, data)
    return True


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(path)


def main() -> int:
    """Build the blobs that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", action="append", choices={blob.name for blob in all_blobs()})
    parser.add_argument("--target", action="append", choices=TARGETS)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on any change")
    parser.add_argument("--symbols", type=Path, metavar="DIR", help="also write ELF files there")
    args = parser.parse_args()
    chosen = [
        blob
        for blob in all_blobs()
        if blob.name in (args.name or [blob.name]) and blob.target in (args.target or TARGETS)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda blob: build(blob, args.check, args.symbols), chosen))
    results.append(update(BLOBS / "__init__.py", loaders_table().encode(), args.check))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
