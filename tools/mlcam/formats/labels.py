"""A model's class names, wherever its exporter left them."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import yaml

from host_sim import metadata
from host_sim.class_names import NAME_KEYS, NUMBER_KEYS, in_order, is_number, names_in
from host_sim.text import read_text
from ml.model import labels as plain
from ml.model.edges import infer_layout
from ml.tflite import Graph
from mlcam.formats import tables
from mlcam.terminal import warn


@dataclass(frozen=True)
class Labels:
    """A name for each class, and the file that they came from, which may be the model itself."""

    names: list[str]
    path: Path

    def as_text(self) -> bytes:
        """The plain .txt that every `ml` reads."""
        return "".join(f"{name}\n" for name in self.names).encode(errors="replace")


def add_labels_option(parser: ArgumentParser) -> None:
    """Declare --labels."""
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE",
        help="class names as text, JSON, YAML or CSV (default: those beside or in the model)",
    )


def of_model(graph: Graph, given: str | PathLike[str] | None = None) -> Labels | None:
    """Those in the given file, else in the .txt that a board would find, else in the model."""
    if path := given or beside(graph):
        return Labels(read(path, class_counts(graph)), Path(path))
    names = metadata.read(graph).labels
    return Labels(names, Path(graph.source.path)) if names else None


def beside(graph: Graph) -> str | None:
    """The .txt that `ml.Model` would find."""
    return plain.locate(graph.source.path, *_outputs(graph))


def class_counts(graph: Graph) -> list[int]:
    """How many classes the model could have."""
    return plain.class_counts(*_outputs(graph))


def for_use(graph: Graph, given: str | PathLike[str] | None = None) -> Labels | None:
    """As `of_model`, for a command that can go on: it warns of damage or of a wrong count."""
    try:
        found = of_model(graph, given)
    except metadata.Damaged as error:
        warn(f"{error}; give its labels with --labels")
        return None
    if found and (problem := miscount(found, graph)):
        warn(
            f"{found.path} has the wrong count of labels: {problem}. Names may be shifted, so give"
            " each class one, in order"
        )
    return found


def miscount(labels: Labels, graph: Graph) -> str | None:
    """How many names there are and should be, if there is not one for each class."""
    counts = class_counts(graph)
    return None if plain.fits(labels.names, counts) else plain.miscount(labels.names, counts)


def read(path: str | PathLike[str], counts: Sequence[int] = ()) -> list[str]:
    """The names in a file, whose suffix tells its format. `counts` is from `class_counts`."""
    suffix = Path(path).suffix.lower()
    try:
        if suffix == ".json":
            return names_in(json.loads(read_text(path)), counts)
        if suffix in (".yaml", ".yml"):
            # This loader keeps every value as text, so classes named "no" and "on" survive.
            text = read_text(path, plain.MAX_FILE_BYTES)
            return names_in(yaml.load(text, yaml.BaseLoader), counts)
        if suffix in tables.SUFFIXES:
            return _from_table(tables.read(path, plain.MAX_FILE_BYTES), counts)
    except (ValueError, yaml.YAMLError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as labels: {_cause(error)}") from None
    return plain.by_number(plain.read(fspath(path)), list(counts))


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno} is not JSON ({error.msg}); correct it"
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1} is not YAML ({error.problem}); correct it"
    return str(error).splitlines()[0]


def _outputs(graph: Graph) -> tuple[tuple[tuple[int, ...], ...], bool]:
    """Their shapes, and whether channels come first."""
    layouts = [infer_layout(graph.tensors[index].shape) for index in graph.inputs]
    return tuple(graph.tensors[index].shape for index in graph.outputs), "NCHW" in layouts


def _from_table(rows: list[tables.Row], counts: Sequence[int]) -> list[str]:
    """A class a row, with or without its number and a header, or else all names in one row."""
    if len(rows) == 1:
        return names_in(rows[0].cells)
    headings, rows = _under_header(rows, counts)
    if not rows:
        raise ValueError("it has no class names; give each class a row")
    columns = range(len(rows[0].cells))
    for row in rows:
        if len(row.cells) != len(columns):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, and line {rows[0].line} has"
                f" {len(columns)}; give each class one row, and quote a name with a comma in it"
            )
    numeric = [at for at in columns if all(is_number(row.cells[at]) for row in rows)]
    worded = [at for at in columns if at not in numeric and any(row.cells[at] for row in rows)]
    named = [at for at in numeric if headings.get(at) in NAME_KEYS or not headings]
    if not (worded or named):
        raise ValueError("it has numbers but no names; add a column of them")
    name_at = _column(NAME_KEYS, headings, worded or named)
    if name_at is None:
        raise ValueError("several columns could hold the names; put `name` above the right one")
    names = [row.cells[name_at] for row in rows]
    numbers = {at: [int(row.cells[at]) for row in rows] for at in numeric if at != name_at}
    # Under some other heading, numbers may be sizes or prices, unless they count the rows.
    likely = [
        at
        for at, column in numbers.items()
        if headings.get(at, "") in ("", *NUMBER_KEYS, *NAME_KEYS)
        or sorted(column) in (list(range(len(rows))), list(range(1, len(rows) + 1)))
    ]
    if not likely:
        return names_in(names)
    number_at = _column(NUMBER_KEYS, headings, likely)
    if number_at is None:
        raise ValueError("several columns could be class numbers; put `index` above the right one")
    return in_order(zip(numbers[number_at], names), counts)


def _under_header(
    rows: list[tables.Row], counts: Sequence[int]
) -> tuple[dict[int, str], list[tables.Row]]:
    """The headings by column, and the rows of classes. Titles above the header are dropped."""
    has_columns = any(len(row.cells) > 1 for row in rows)
    numbered = [has_columns and any(map(is_number, row.cells)) for row in rows]
    if any(numbered):
        first = numbered.index(True)
    else:
        headers = [not {*_headings(row).values()}.isdisjoint(NAME_KEYS) for row in rows]
        first = headers.index(True) + 1 if any(headers) else 0
        if len(rows) in counts and len(rows) - first not in counts:  # a class named "label"
            first = 0
    return _headings(rows[first - 1]) if first else {}, rows[first:]


def _headings(row: tables.Row) -> dict[int, str]:
    return {at: "_".join(cell.lower().split()) for at, cell in enumerate(row.cells)}


def _column(keys: Sequence[str], headings: dict[int, str], candidates: list[int]) -> int | None:
    """The candidate under the best of these headings, or else the only one."""
    headed = (at for key in keys for at in candidates if headings.get(at) == key)
    return next(headed, candidates[0] if len(candidates) == 1 else None)
