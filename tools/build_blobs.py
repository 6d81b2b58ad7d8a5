"""Compiles firmware/kernels into the .mpy files in firmware/ml/blobs.

The compiler is the clang inside one release of the `ziglang` package, which has every target, so
that any machine builds the same bytes.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from host_sim.boards import mpy

ZIG_VERSION = "0.17.1"
ROOT = Path(__file__).resolve().parents[1]
KERNELS = ROOT / "firmware" / "kernels"
SHARED = KERNELS / "blob"
PROBE = KERNELS / "probe"

FLAGS = """-std=c11 -Wall -Wextra -Werror -ffreestanding -nostdinc -fvisibility=hidden
    -fno-stack-protector -fno-unwind-tables -fno-asynchronous-unwind-tables -fomit-frame-pointer
    -fno-strict-aliasing -ffunction-sections -fdata-sections"""
_THUMB = "-Os -fropi -mfloat-abi=soft -meabi gnu"
_RISCV = "-Os -mcmodel=medany -mno-relax -fno-jump-tables"  # the tables hold addresses
_X64 = "--target=x86_64-none-elf -O2 -fPIE"

# Per target: MicroPython's name for the oldest architecture that may load it, and its flags.
TARGETS = {
    "m0": ("armv6m", f"--target=thumbv6m-none-eabi -mcpu=cortex-m0plus {_THUMB}"),
    "m4": ("armv7m", f"--target=thumbv7em-none-eabi -mcpu=cortex-m4 -munaligned-access {_THUMB}"),
    "rv32": ("rv32imc", f"--target=riscv32-none-elf -march=rv32imc {_RISCV}"),
    "x64": ("x64", _X64),
    "avx2": ("x64", f"{_X64} -mavx2"),
}


class BuildError(Exception):
    """The sources did not make a blob that can run anywhere in memory."""


@dataclass(frozen=True)
class Blob:
    """One .mpy file to be built."""

    name: str
    target: str
    sources: Sequence[Path]
    folder: Path = ROOT / "firmware" / "ml" / "blobs"

    @property
    def path(self) -> Path:
        """Where it is committed."""
        return self.folder / f"{self.name}_{self.target}.mpy"


def all_blobs() -> list[Blob]:
    """Every blob. Each has a folder of its own, named as it is, beside the shared `blob`."""
    folders = sorted({source.parent for source in KERNELS.glob("*/*.c")} - {SHARED, PROBE})
    bench = ROOT / "tools" / "mlcam" / "bench"
    return [
        *(Blob(each.name, target, sources_of(each)) for each in folders for target in TARGETS),
        *(Blob("probe", target, sources_of(PROBE)) for target in ("m0", "x64")),
        Blob("counter", "x64", [bench / "counter.c"], bench),
    ]


def sources_of(folder: Path) -> list[Path]:
    """The C files of a folder's blob. The linker drops the shared code that it never calls."""
    return [*sorted(SHARED.glob("*.c")), *sorted(folder.glob("*.c"))]


def include_flags(sources: Sequence[Path]) -> list[str]:
    """A header is named from the top of the kernels, or from the folder of any of the sources."""
    return [f"-I{each}" for each in dict.fromkeys([KERNELS, *(c.parent for c in sources)])]


def machine_code(blob: Blob, symbols: Path | None = None) -> bytes:
    """Compile and link. An ELF file of the same code, for a profiler, may go to `symbols`."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [*FLAGS.split(), *TARGETS[blob.target][1].split(), f"-DENTRY={blob.name}_entry"]
        includes = [f"-isystem{_zig_folder() / 'lib' / 'include'}", *include_flags(blob.sources)]
        _zig(folder, "clang", *flags, *includes, "-c", *blob.sources)
        objects = [f"{source.stem}.o" for source in blob.sources]

        def link(base: int, *options: str | Path) -> None:
            script = [f"--script={SHARED / 'blob.ld'}", f"--defsym=BASE={base}"]
            _zig(folder, "ld.lld", *script, "--gc-sections", *objects, *options)

        link(0, "--oformat=binary", "-o", "low")
        link(0x12345680, "--oformat=binary", "-o", "high")
        if symbols:
            symbols.mkdir(parents=True, exist_ok=True)
            link(0, "-o", symbols.resolve() / f"{blob.path.stem}.elf")
        code = Path(folder, "low").read_bytes()
        if code != Path(folder, "high").read_bytes():
            raise BuildError("the code depends on its address; is there a table of pointers?")
        return code


def build(blob: Blob, check: bool, symbols: Path | None) -> bool:
    """Write one blob, or compare it with the file that is there. True if all went well."""
    try:
        code = machine_code(blob, symbols)
    except BuildError as error:
        print(f"{blob.path.name}: {error}", file=sys.stderr)
        return False
    data = mpy.wrap(code, TARGETS[blob.target][0])
    if not (blob.path.exists() and blob.path.read_bytes() == data):
        if check:
            print(f"{blob.path.name} is out of date; run `make blobs`", file=sys.stderr)
            return False
        partial = blob.path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(blob.path)
    print(f"{blob.path.name}: {len(code):,} bytes of code")
    return True


def _zig_folder() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if not (spec and spec.origin) or importlib.metadata.version("ziglang") != ZIG_VERSION:
        sys.exit(f"the blobs need their own compiler: pip install ziglang=={ZIG_VERSION}")
    return Path(spec.origin).parent


def _zig(folder: str, *arguments: str | Path) -> None:
    command = [_zig_folder() / "zig", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise BuildError(result.stderr.strip())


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
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
