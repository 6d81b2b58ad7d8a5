"""Writes the table in docs/operators.md, from the tables by which the two engines go."""

import argparse
import sys
from collections.abc import Collection
from pathlib import Path

from ml.openmv.support import types_by_operator
from ml.planner.operators import OPERATORS
from ml.planner.ops.rare import FOR_INTEGERS, RARE_OPERATORS
from ml.tflite import FLOAT32, INT8, INT16, INT32
from ml.tflite.names import operator_name

PAGE = Path(__file__).resolve().parents[1] / "docs" / "operators.md"

_MARK = "<!-- The rest is made by tools/generate_operators.py. -->\n"
_OURS = {INT8: "int8", FLOAT32: "float32", INT32: "integers"}
_THEIRS = {INT8: "int8", FLOAT32: "float32", INT16: "int16", INT32: "int32"}
# By how the path of an operator's function begins. Any other serves every type.
_SERVED = {
    "*.": {INT8, FLOAT32},
    "conversion.": {INT8, FLOAT32},
    "int8.": {INT8},
    "float32.": {FLOAT32},
    "general.detection.": {FLOAT32},
    "general.integers.": {INT32},
}


def our_types() -> dict[str, set[int]]:
    """The types of data that the mlcam engine runs, for each of its operators."""
    found = {}
    for key, path in (OPERATORS | RARE_OPERATORS).items():
        name = key if isinstance(key, str) else operator_name(key)
        types = next((_SERVED[start] for start in _SERVED if path.startswith(start)), set(_OURS))
        found[name] = types | {INT32} if name.lower() in FOR_INTEGERS.split() else types
    return found


def table() -> str:
    """A row for each operator that either engine has."""
    ours, theirs = our_types(), types_by_operator()
    head = [f"mlcam {name}" for name in _OURS.values()]
    head += [f"openmv {name}" for name in _THEIRS.values()]
    rows = [["Operator", *head], ["---"] * (1 + len(head))]
    for name in sorted({*ours, *theirs}, key=str.upper):
        cells = [_cell(type, ours.get(name, ())) for type in _OURS]
        cells += [_cell(type, theirs.get(name, ())) for type in _THEIRS]
        rows.append([name, *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(type: int, types: Collection[int] | None) -> str:
    if types is None:
        return "?"
    return "yes" if type in types else ""


def main() -> int:
    """Write the page, if it has changed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on any change")
    old = PAGE.read_text(encoding="utf-8")
    new = old.partition(_MARK)[0] + _MARK + "\n" + table()
    if not parser.parse_args().check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        print(f"docs/{PAGE.name} is out of date; run `make blobs`", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
