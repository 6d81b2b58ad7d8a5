"""Reads what an exporter packed into a .tflite beside the graph.

TFLite metadata is a FlatBuffer of its own inside the model, and the files that it names are a zip
archive appended to the model. Ultralytics puts its settings in such an archive, as JSON or as a
Python literal, with or without the FlatBuffer.
"""

import ast
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from host_sim.class_names import names_in
from host_sim.text import decode
from ml import tflite
from ml.model import labels
from ml.source import Source
from ml.tflite import Graph
from ml.tflite.flatbuffer import Table

KEY = "TFLITE_METADATA"

_MOST_FILES = 64
_MOST_TABLES = 64
# zipfile unpacks the others whole, however small an entry claims to be. No exporter uses them.
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_END = b"PK\x05\x06"
_ZIP_END_BYTES = 22 + 65535  # the last record, with the longest comment

# Fields of the metadata schema's tables.
_MODEL_SUBGRAPHS = 3
_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS = 2, 3
_TENSOR_PROCESS_UNITS, _TENSOR_FILES = 4, 6
_FILE_NAME, _FILE_TYPE = 0, 2
_UNIT_TYPE, _UNIT_OPTIONS = 0, 1
_MEAN, _STDEV = 0, 1

_LABEL_FILE_TYPES = (2, 3)  # TENSOR_AXIS_LABELS, TENSOR_VALUE_LABELS
_NORMALIZATION_UNIT = 1


class Damaged(ValueError):
    """The model may be sound, but its metadata is not."""


@dataclass(frozen=True)
class Metadata:
    """Whatever the file does not say is empty."""

    labels: list[str] = field(default_factory=list)
    # Ultralytics' own, such as "task" ("detect", "pose", ...), "kpt_shape" and "end2end".
    settings: Mapping[str, object] = field(default_factory=dict)
    # The first input was trained on (p - mean) / stdev of a pixel p: one number, or one a channel.
    mean: tuple[float, ...] = ()
    stdev: tuple[float, ...] = ()


def read(graph: Graph) -> Metadata:
    """The metadata of a model whose file is still open. Raises `Damaged`."""
    try:
        return _read(graph)
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Damaged(f"the metadata in {graph.source.path} cannot be read: {error}") from None


def labels_in(path: str | PathLike[str]) -> list[str]:
    """The class names inside a .tflite file. Raises ValueError if any of it is damaged."""
    return read(tflite.read(Source.of(Path(path).read_bytes()))).labels


def _read(graph: Graph) -> Metadata:
    files = _packed_files(graph.source)
    inputs, outputs = _described_tensors(graph)
    mean, stdev = _normalization(inputs[0]) if inputs else ((), ())
    settings = next(filter(None, map(_settings, files.values())), {})
    if "names" in settings:
        return Metadata(names_in(settings), settings, mean, stdev)
    listings = [files[name] for name in _label_files(outputs) if name in files]
    return Metadata(labels.parse(listings[0]) if listings else [], settings, mean, stdev)


def _packed_files(source: Source) -> dict[str, bytes]:
    """Those that are small enough to be labels or settings."""
    tail = min(source.size, _ZIP_END_BYTES)
    if _ZIP_END not in source.read(source.size - tail, tail):
        return {}
    whole = io.BytesIO(source.read(0, source.size))
    if not zipfile.is_zipfile(whole):
        return {}
    with zipfile.ZipFile(whole) as archive:
        entries = archive.infolist()[:_MOST_FILES]
        small = [
            entry
            for entry in entries
            if entry.file_size <= labels.MAX_FILE_BYTES and entry.compress_type in _PACKINGS
        ]
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in small}


def _settings(data: bytes) -> dict[str, object]:
    text = decode(data).strip()
    if text.startswith("{"):
        for parse in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):  # of a backslash in a Windows path
                    settings = parse(text)
            except (ValueError, SyntaxError, TypeError, MemoryError):
                continue
            return settings if isinstance(settings, dict) else {}
    return {}


def _described_tensors(graph: Graph) -> tuple[list[Table], list[Table]]:
    """The tables about the main graph's inputs, and those about its outputs."""
    if KEY not in graph.metadata:
        return [], []
    root = Table(Source.of(graph.source.read(*graph.metadata[KEY])), 0)
    for main in _tables(root, _MODEL_SUBGRAPHS):
        return _tables(main, _SUBGRAPH_INPUTS), _tables(main, _SUBGRAPH_OUTPUTS)
    return [], []


def _label_files(outputs: list[Table]) -> Iterator[str]:
    for tensor in outputs:
        for file in _tables(tensor, _TENSOR_FILES):
            if file.scalar(_FILE_TYPE, "b") in _LABEL_FILE_TYPES:
                yield file.source.read(*file.vector(_FILE_NAME, 1)).decode(errors="replace")


def _normalization(tensor: Table) -> tuple[tuple[float, ...], tuple[float, ...]]:
    for unit in _tables(tensor, _TENSOR_PROCESS_UNITS):
        options = unit.table(_UNIT_OPTIONS)
        if options and unit.scalar(_UNIT_TYPE, "B") == _NORMALIZATION_UNIT:
            return _floats(options, _MEAN), _floats(options, _STDEV)
    return (), ()


def _tables(parent: Table, field: int) -> list[Table]:
    at, count = parent.vector(field)
    return [Table(parent.source, at + 4 * index) for index in range(min(count, _MOST_TABLES))]


def _floats(parent: Table, field: int) -> tuple[float, ...]:
    at, count = parent.vector(field)
    return parent.source.unpack(f"<{count}f", at)
