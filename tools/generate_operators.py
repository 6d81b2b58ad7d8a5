"""Writes the table in docs/operators.md, from the tables by which the two engines go."""

import argparse
import sys
from collections import defaultdict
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
    """A row for each set of types, with the operators that the two engines run on just those."""
    ours, theirs = our_types(), types_by_operator()
    groups = defaultdict(list)
    for name in sorted({*ours, *theirs}, key=str.upper):
        types = _cell(_OURS, ours.get(name, ())), _cell(_THEIRS, theirs.get(name, ()))
        groups[types].append(name)
    rows = [["Operators", "`mlcam`", "`openmv`"], ["---"] * 3]
    rows += [[", ".join(groups[types]), *types] for types in sorted(groups, reverse=True)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(names: dict[int, str], types: Collection[int] | None) -> str:
    if types is None:
        return "Untried"
    return ", ".join(name for type, name in names.items() if type in types) or "No"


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
