"""Rows of a CSV file, whichever separator a spreadsheet saved it with."""

import csv
import io
import re
from os import PathLike
from typing import NamedTuple

from host_sim.text import read_text

SUFFIXES = (".csv", ".tsv")

# The comma comes last: beside another separator, it is part of a name or a number.
_SEPARATORS = "\t;|,"


class Row(NamedTuple):
    """The cells of a row, without spaces around them, and its line in the file."""

    line: int
    cells: list[str]


def read(path: str | PathLike[str], max_bytes: int) -> list[Row]:
    """The rows that are neither empty nor comments. The caller names the file in a ValueError."""
    text = re.sub(r"\Asep=.(?=[\r\n])", "", read_text(path, max_bytes))  # a hint for Excel
    unquoted = re.sub(r'"[^"]*"', '""', text).splitlines()
    lines = [line.strip() for line in unquoted if line.strip()]
    usual = (each for each in _SEPARATORS if 2 * sum(each in line for line in lines) > len(lines))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=next(usual, ","), skipinitialspace=True
    )
    try:
        rows = [Row(reader.line_num, _trimmed(cells)) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not CSV ({error}); save it again") from None
    return [row for row in rows if row.cells and not row.cells[0].startswith("# ")]


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
