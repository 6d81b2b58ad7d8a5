"""The clang inside one release of the `ziglang` package, so that any PC builds the same bytes."""

import importlib.metadata
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from toolchains import LINKER_SCRIPT, run

ZIG_VERSION = "0.17.1"


def compile_all(folder: Path, flags: Sequence[str], sources: Sequence[Path]) -> list[str]:
    """The names of the object files."""
    headers = ["-nostdinc", f"-isystem{_zig().parent / 'lib' / 'include'}"]
    run(folder, _zig(), "clang", *flags, *headers, "-c", *sources)
    return [f"{source.stem}.o" for source in sources]


def link(folder: Path, objects: Sequence[str], base: int, elf: Path | None = None) -> bytes:
    """The code as linked for an address. Its symbols may go to `elf`."""
    command = ["ld.lld", f"--script={LINKER_SCRIPT}", f"--defsym=BASE={base}", "--gc-sections"]
    run(folder, _zig(), *command, *objects, "--oformat=binary", "-o", "code")
    if elf:
        run(folder, _zig(), *command, *objects, "-o", elf)
    return (folder / "code").read_bytes()


def _zig() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if not (spec and spec.origin) or importlib.metadata.version("ziglang") != ZIG_VERSION:
        sys.exit(f"the blobs need their own compiler: pip install ziglang=={ZIG_VERSION}")
    return Path(spec.origin).with_name("zig")
