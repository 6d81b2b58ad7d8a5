"""Writes the C headers and the planner's tables from the declarations in host_sim/program."""

import argparse
import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from host_sim.boards.cpus import USE_FLOATS
from host_sim.program import common
from host_sim.program.common import Block, Limit, Memory, Role, RowOperand, Status, Step, Use
from host_sim.program.kinds import blobs_of, families, fingerprint
from host_sim.program.structs import Field, Scalar, Struct

ROOT = Path(__file__).resolve().parents[1]
KERNELS = ROOT / "firmware" / "kernels"
ML = ROOT / "firmware" / "ml"
EXECUTOR = "engine"

_NOTICE = "Made by tools/generate_steps.py from host_sim/program. Do not edit."
_WIDTH = 99
# The block's fields that Python reads or writes.
_BLOCK_FIELDS = "cursor checksum budget read fingerprint memories".split()


def files() -> dict[Path, str]:
    """What each generated file should hold."""
    shared = [each for each in vars(common).values() if _is_struct(each) and each is not Struct]
    texts = {
        KERNELS / "blob" / "format.h": _format_header(shared),
        ML / "engine" / "format.py": _format_module(),
    }
    for family in families():
        folder = KERNELS / family if family == EXECUTOR else KERNELS / "ops" / family
        own = [each for each in _with_parts(_kinds(family)) if each not in shared]
        texts[folder / "steps.h"] = _steps_header(family, own)
        texts[folder / "steps.c"] = _dispatchers(family)
        texts[ML / "planner" / "kinds" / f"{family}.py"] = _kinds_module(family, own)
    return texts


def _kinds(family: str) -> dict[type[Step], int]:
    """Each with its number in its blob."""
    return {kind: n for kinds in blobs_of(family).values() for n, kind in enumerate(kinds)}


def _prefix(blob: str, family: str) -> str:
    """What tells the names of a family's further blobs from those of its first."""
    return "" if blob == family else blob.removeprefix(f"{family}_") + "_"


def _is_struct(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, Struct)


def _with_parts(structs: Iterable[type[Struct]]) -> list[type[Struct]]:
    """The structs, each after those that it contains or is another name for."""
    found: list[type[Struct]] = []
    for each in structs:
        parts = [field.type for field in each.fields if not isinstance(field.type, Scalar)]
        found += [*_with_parts([each.__bases__[0]] if _is_alias(each) else parts), each]
    return list(dict.fromkeys(found))


def _is_alias(struct: type[Struct]) -> bool:
    return struct.fields == getattr(struct.__base__, "fields", None)


def _c_name(declared: Scalar | type[Struct]) -> str:
    if isinstance(declared, Scalar):
        return declared.c_name
    is_kind = issubclass(declared, Step) and declared is not Step
    return declared.__name__ + "Step" if is_kind else declared.__name__


def _snake(kind: type[Step]) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", kind.__name__).lower()


def _use(field: Field) -> Use | None:
    return next((mark for mark in field.marks if isinstance(mark, Use)), None)


def _comment(declared: type) -> str:
    return textwrap.indent(inspect.getdoc(declared) or "", "// ", lambda _: True).replace(
        " \n", "\n"
    )


def _c_struct(struct: type[Struct]) -> Iterator[str]:
    name = _c_name(struct)
    yield _comment(struct)
    if _is_alias(struct):
        yield f"typedef {_c_name(struct.__bases__[0])} {name};\n"
        return
    yield "typedef struct {"
    fields = struct.fields
    if issubclass(struct, Step) and struct is not Step:
        yield "    Step step;"
        fields = fields[len(Step.fields) :]
    for field in fields:
        length = f"[{int(field.array.length or 0) or ''}]" if field.array else ""
        role = f"  // {use.role.value}" if (use := _use(field)) else ""
        yield f"    {_c_name(field.type)} {field.name}{length};{role}"
    yield f"}} {name};"
    yield f'_Static_assert(sizeof({name}) == {struct.nbytes}, "Python packs this many bytes");\n'


def _format_header(structs: list[type[Struct]]) -> str:
    lines = [f"// {_NOTICE}", "#pragma once\n", "#include <stdint.h>\n"]
    for enum in (Memory, Status, Limit):
        members = [f"    {name} = {each.value}," for name, each in enum.__members__.items()]
        if enum is Memory:  # FILE is C's own word
            members = [line.replace(" =", "_MEMORY =") for line in members]
        lines += [_comment(enum), "typedef enum {", *members, f"}} {enum.__name__};\n"]
    lines += [line for each in _with_parts(structs) for line in _c_struct(each)]
    return "\n".join(lines)


def _steps_header(family: str, structs: list[type[Struct]]) -> str:
    kinds = _kinds(family)
    marks = [(_prefix(blob, family).upper(), fingerprint(blob)) for blob in blobs_of(family)]
    return "\n".join(
        [
            f"// {_NOTICE}",
            "#pragma once\n",
            '#include "job.h"\n',
            *(f"enum {{ {prefix}FINGERPRINT = {mark:#x} }};" for prefix, mark in marks),
            "\ntypedef enum {",
            *(f"    {_snake(kind).upper()} = {number}," for kind, number in kinds.items()),
            "} Kind;\n",
            *(line for each in structs for line in _c_struct(each)),
            *(f"void run_{_snake(k)}(const Job *job, const {_c_name(k)} *p);" for k in kinds),
            "\nStatus run_step(const Job *job, const Step *step);\n",
        ]
    )


def _dispatchers(family: str) -> str:
    lines = [f"// {_NOTICE}", '#include "steps.h"\n']
    for blob, kinds in blobs_of(family).items():
        prefix = _prefix(blob, family)
        lines.append(f"Status run_{prefix}step(const Job *job, const Step *step) {{")
        lines.append("    switch (step->kind) {")
        for kind in kinds:
            lines.append(f"    case {_snake(kind).upper()}:")
            lines.append(f"        run_{_snake(kind)}(job, (const {_c_name(kind)} *)step);")
            lines.append("        return DONE;")
        lines += ["    default:", "        return UNKNOWN_STEP;", "    }", "}\n"]
        if blob != EXECUTOR:
            dearness = "FLOAT_DEARNESS" if blob in USE_FLOATS else "0"
            arguments = f"block, {prefix.upper()}FINGERPRINT, run_{prefix}step, {dearness}"
            lines.append(f"int32_t {blob}_entry(void *block) {{")
            lines += [f"    return enlist({arguments});", "}\n"]
    return "\n".join(lines)


def _format_module() -> str:
    offsets = {field.name: field.offset for field in Block.fields}
    enums = Memory, Status, Limit
    constants = {name: each.value for enum in enums for name, each in enum.__members__.items()}
    constants |= {f"{name.upper()}_AT": offsets[name] for name in _BLOCK_FIELDS}
    constants |= {"BLOCK_BYTES": Block.nbytes}
    lines = [f'"""{_NOTICE}"""\n', *(f"{name} = {value}" for name, value in constants.items())]
    return _formatted([*lines, f'STEP_LAYOUT = "<{Step.layout}"'])


def _kinds_module(family: str, structs: list[type[Struct]]) -> str:
    if family == EXECUTOR:
        structs = [common.Window, common.Axis, *structs]
    # A pair needs no names.
    named = [each for each in structs if not issubclass(each, Step) and len(each.fields) > 2]
    lines = [f'"""{_NOTICE}"""\n']
    lines += ["from collections import namedtuple\n"] if named else []
    lines.append("from ml.planner.steps import Kind\n")
    names = {blob: _prefix(blob, family).upper() + "BLOB" for blob in blobs_of(family)}
    lines += [f'{name} = "{blob}", {fingerprint(blob):#X}' for blob, name in names.items()] + [""]
    for each in named:
        lines.append(f'{each.__name__} = namedtuple("{each.__name__}", {_names(each)})')
    for blob, kinds in blobs_of(family).items():
        for number, kind in enumerate(kinds):
            texts = ", ".join(_literal(words) for words in _operands_and_parameters(kind))
            arguments = f"{names[blob]}, {number}, {kind.effort}, {texts}"
            lines.append(f"{_snake(kind).upper()} = Kind({arguments})")
    return _formatted(lines)


def _names(struct: type[Struct]) -> str:
    return _literal([field.name for field in struct.fields])


def _operands_and_parameters(kind: type[Step]) -> tuple[list[str], list[str], list[str]]:
    """The three lists of `ml.planner.steps.Kind`, in which the fields have to be declared."""
    groups: tuple[list[str], list[str], list[str]] = [], [], []
    rows, wholes, parameters = groups
    for field in kind.fields[len(Step.fields) :]:
        use = _use(field)
        if use and field.type is RowOperand:
            group, word = rows, f"{field.name}:{use.dtypes}"
            if wholes or parameters or (rows and use.role is not Role.READ):
                raise TypeError(f"{kind.__name__}: rows come first, and only the first is written")
        elif use:
            group, word = wholes, f"{field.name}:{use.dtypes}"
            if parameters or (field.name == "scratch") != (use.role is Role.SCRATCH):
                raise TypeError(f"{kind.__name__}: {field.name} is out of order or misnamed")
        else:
            repeats = "*" if field.array and not field.array.length else ""
            group, word = parameters, f"{field.name}:{field.layout or field.type.layout}{repeats}"
        group.append(word)
    return groups


def _literal(words: list[str]) -> str:
    lines = textwrap.wrap(" ".join(words), _WIDTH - 12, drop_whitespace=False) or [""]
    return "(" + "\n".join(f'"{line}"' for line in lines) + ")" if lines[1:] else f'"{lines[0]}"'


def _formatted(lines: list[str]) -> str:
    command = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(command, input="\n".join(lines), text=True, cwd=ROOT)


def main() -> int:
    """Write the files that have changed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on any change")
    is_check = parser.parse_args().check
    stale = {
        path: text
        for path, text in files().items()
        if not path.exists() or path.read_text() != text
    }
    for path, text in stale.items():
        if is_check:
            print(f"{path.relative_to(ROOT)} is out of date; run `make blobs`", file=sys.stderr)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return 1 if is_check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
