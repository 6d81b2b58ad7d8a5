"""Code for the ESP32, from Debian's compiler for the ESP8266, as no registry has Espressif's.

That GCC can emit the ESP32's windowed calls, but its assembler and linker know neither those nor
the newer instructions. So `instructions.inc` spells them as bytes, the assembly is edited on its
way, and what depends on the layout is patched after the link.
"""

import re
import shutil
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

from toolchains import KERNELS, LINKER_SCRIPT, BuildError, run

GCC_VERSION = "12.2.0"
INSTRUCTIONS = KERNELS / "arch" / "xtensa" / "instructions.inc"
USES_FPU = "-DXTENSA_FPU"  # GCC knows of none, so its calls to the library are replaced

_FLAGS = """-mabi=windowed -mtext-section-literals -mno-target-align -mno-serialize-volatile
    -fno-jump-tables -fno-tree-switch-conversion -fno-tree-loop-distribute-patterns
    -fno-schedule-insns -fno-schedule-insns2""".split()
# A function's literals lie before it, so the first bytes of a blob jump over those of `start`.
_HEAD = '.section .head, "ax"\n.begin no-transform\nj start\n.end no-transform\n'

_STORE = r"[ \t]*s(?:8|16|32)i(?:\.n)?\s+\w+, *(?!sp,|a1,)\w+,.*\n"
_SHIFT_UP_AND_DOWN = r"\tslli\t(\w+), (\w+), (16|24)\n\tsrai\t\1, \1, \3\n"
_FLOAT_CALL = r"\tcall8\t__(add|sub|mul)sf3\n"
_ADDRESS_LITERAL = r"\t\.literal (\.LC\d+), ([A-Za-z_.][^,\n]*)\n"
_NARROW_CONSTANTS = (
    r"\.section\t\.rodata.*\n(?:(?!\t\.section).*\n)*?\t\.(?:byte|short|string|ascii)"
)

_CALL8_BIT = 0x20  # all that tells it from call0
_ADDI, _ADDMI = 0xC002, 0xD002


def compile_all(folder: Path, flags: Sequence[str], sources: Sequence[Path]) -> list[str]:
    """The names of the object files."""
    if run(folder, _tool("gcc"), "-dumpfullversion").strip() != GCC_VERSION:
        sys.exit(f"the Xtensa blobs need gcc-xtensa-lx106 {GCC_VERSION}, as Debian 12 has it")
    run(folder, _tool("gcc"), *flags, *_FLAGS, "-S", *sources)
    units = {"head": _HEAD}
    for source in sources:
        assembly = (folder / f"{source.stem}.s").read_text()
        if re.search(_NARROW_CONSTANTS, assembly):
            raise BuildError(
                f"{source.name} has constants narrower than a word, which an ESP32 cannot read"
                " from executable RAM; make them int32_t"
            )
        if USES_FPU in flags:
            assembly = re.sub(_FLOAT_CALL, r"\tfloat_\1\n", assembly)
        units[source.stem] = _with_barriers(_with_sext(_with_relative_addresses(assembly)))
    options = ["--text-section-literals", "--no-target-align", f"-I{INSTRUCTIONS.parent}"]
    for name, assembly in units.items():
        (folder / f"{name}.s").write_text(assembly)
        run(folder, _tool("as"), *options, INSTRUCTIONS, f"{name}.s", "-o", f"{name}.o")
    return [f"{name}.o" for name in units]


def link(folder: Path, objects: Sequence[str], base: int, elf: Path | None = None) -> bytes:
    """The code as linked for an address. Its symbols may go to `elf`."""
    elf = elf or folder / "code.elf"
    options = [f"--defsym=BASE={base}", f"--script={LINKER_SCRIPT}", "--gc-sections", "--no-relax"]
    run(folder, _tool("ld"), *options, *objects, "-o", elf)
    run(folder, _tool("objcopy"), "-O", "binary", "-j", ".text", elf, "code")
    code = bytearray((folder / "code").read_bytes())
    for address, kind in re.findall(r"(\w+) t patch\.(\w+)", run(folder, _tool("nm"), elf)):
        at = int(address, 16) - base
        if kind == "call":
            code[at] |= _CALL8_BIT
        else:
            _patch_distance(code, at)
    return bytes(code)


def _with_barriers(assembly: str) -> str:
    """A `memw` after each run of stores that may reach PSRAM. The stack is never there.

    Without it, revisions 1.0 and 1.1 of the ESP32 can corrupt data (erratum CPU-3.9).
    """
    return re.sub(f"^({_STORE})(?!{_STORE})", r"\1\tmemw\n", assembly, flags=re.MULTILINE)


def _with_sext(assembly: str) -> str:
    """One instruction for the two with which an ESP8266 extends a sign."""
    return re.sub(_SHIFT_UP_AND_DOWN, r"\tsext\t\1, \2, 31-\3\n", assembly)


def _with_relative_addresses(assembly: str) -> str:
    """GCC loads the address of a table or a function from a literal, which no one would move."""
    for label, symbol in re.findall(_ADDRESS_LITERAL, assembly):
        load = rf"\tl32r\t(\w+), {re.escape(label)}\n"
        assembly = re.sub(load, rf"\taddress_of\t\1, {symbol}\n", assembly)
    return re.sub(_ADDRESS_LITERAL, "", assembly)


def _patch_distance(code: bytearray, at: int) -> None:
    """Turn the note that `address_of` left into three additions."""
    there, here, register = struct.unpack_from("<IIB", code, at)
    pages, rest = divmod(there - here + 128, 256)
    if abs(pages) > 254:
        raise BuildError("a table or function lies more than 63 KB from the code that names it")
    additions = (_ADDMI, pages // 2), (_ADDMI, pages - pages // 2), (_ADDI, rest - 128)
    code[at : at + 9] = b"".join(
        struct.pack("<Hb", opcode | register << 8 | register << 4, amount)
        for opcode, amount in additions
    )


def _tool(name: str) -> str:
    return shutil.which(f"xtensa-lx106-elf-{name}") or sys.exit(
        "the Xtensa blobs need Debian's compiler: apt install gcc-xtensa-lx106"
    )
