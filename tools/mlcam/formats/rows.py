"""Samples for a model's input, from .npy arrays and CSV rows."""

import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple, TypeVar

import numpy as np

from mlcam.formats import tables

T = TypeVar("T")

MAX_CSV_BYTES = 32 * 2**20

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Rows(NamedTuple):
    """Samples, each in the input's shape, and how many the files held."""

    values: np.ndarray
    total: int


def is_rows(path: Path) -> bool:
    """Whether a file is named as an array or a table."""
    return path.suffix.lower() in (".npy", *tables.SUFFIXES)


def read(paths: Sequence[Path], shape: tuple[int, ...], most: int) -> Rows:
    """At most so many samples, spread evenly over the files. A ValueError names a bad one."""
    parts, total = [], 0
    for path in paths:
        try:
            is_array = path.suffix.lower() == ".npy"
            samples = _shaped(_array(path) if is_array else _table(path, shape), shape)
            part = samples[spread(range(len(samples)), math.ceil(most / len(paths)))]
            if not np.isfinite(part).all():
                raise ValueError("it holds NaN or infinity; remove those rows")
        except (ValueError, EOFError) as error:
            raise ValueError(f"{path} cannot be read as rows: {error}") from None
        parts.append(part)
        total += len(samples)
    values = np.concatenate(parts)
    return Rows(values[spread(range(len(values)), most)], total)


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many of the items, from first to last."""
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]


def _array(path: Path) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError, SyntaxError, TokenError, TypeError):  # its header is Python
        raise ValueError("it is damaged, or holds objects; save numbers with numpy.save") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}; save plain numbers")
    if not array.size:
        raise ValueError(f"its shape is {array.shape}, which holds nothing; save some samples")
    return array


def _shaped(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """One sample, or a stack of them, either flat or in the input's shape but for axes of 1."""
    wanted = _without_ones(shape)
    forms = (wanted, _without_ones((math.prod(shape),)))
    if _without_ones(array.shape[1:]) in forms or _without_ones(array.shape) in forms:
        return array.reshape(-1, *shape)
    if len(shape) == 4 and array.shape[1:] == (*shape[2:], shape[1]):  # pictures, for NCHW
        return array.transpose(0, 3, 1, 2)[:, np.newaxis]
    stack = ", ".join(map(str, shape[1:] if shape[:1] == (1,) else shape))
    raise ValueError(f"its shape is {array.shape}; the model needs (N, {stack})")


def _without_ones(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)


def _table(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A sample a row, or for an input of (1, steps, channels), a step a row."""
    size, lengths = math.prod(shape), _without_ones(shape)
    numbers = _numbers(tables.read(path, MAX_CSV_BYTES))
    count, columns = numbers.shape
    if columns == size:
        return numbers
    if lengths and columns == math.prod(lengths[1:]):
        windows = count // lengths[0]
        if not windows:
            raise ValueError(f"it has {count} rows, and one sample is {lengths[0]}; give more")
        return numbers[: windows * lengths[0]].reshape(windows, size)
    raise ValueError(
        f"it has {columns} columns of numbers, and the model takes {size} values, shaped {shape};"
        " keep only the model's inputs, with no index, time or target"
    )


def _numbers(rows: list[tables.Row]) -> np.ndarray:
    """Titles, a header and any column with no numbers, such as one of labels, are left out."""
    first = next((at for at, row in enumerate(rows) if _is_data(row, rows[-1])), None)
    if first is None:
        raise ValueError("it has no rows of numbers; give a sample a row")
    rows = rows[first:]
    width = max(len(row.cells) for row in rows)
    cells = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    columns = [each for each in zip(*cells) if any(map(_NUMBER.fullmatch, each))]
    for column in columns:
        for row, cell in zip(rows, column):
            if not _NUMBER.fullmatch(cell):
                raise ValueError(f"line {row.line} has {cell[:20]!r} for a number; correct it")
    _check_commas([cell for column in columns for cell in column])
    return np.array([[float(cell.replace(",", ".")) for cell in each] for each in columns]).T


def _is_data(row: tables.Row, last: tables.Row) -> bool:
    """Whether it has numbers, and is not pandas' header of 0, 1, 2 and so on."""
    numbers = list(filter(_NUMBER.fullmatch, row.cells))
    is_count = len(numbers) > 2 and numbers == [str(n) for n in range(len(numbers))]
    return bool(numbers) and (row is last or not is_count)


def _check_commas(cells: list[str]) -> None:
    """A comma is a decimal mark, unless it could as well be setting thousands apart."""
    commas = [cell for cell in cells if "," in cell]
    if commas and (all(map(_THOUSANDS.fullmatch, commas)) or any("." in cell for cell in cells)):
        raise ValueError(f"the comma in {commas[0]} is ambiguous; write numbers as 1234.5")
