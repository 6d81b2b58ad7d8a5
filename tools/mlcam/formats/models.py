"""Opens a model that a user names, as a .tflite or as a C array."""

from os import PathLike, fspath

from ml import tflite
from ml.source import Source
from mlcam.formats import c_array


def open_source(path: str | PathLike[str]) -> Source:
    """The model's bytes, in memory."""
    if c_array.is_c(path):
        return Source.of(c_array.read(path), fspath(path))
    source = Source(fspath(path))
    try:
        if source.size > tflite.MAX_FILE_BYTES:
            tflite.read(source)  # raises, and says whether it is a model at all
        return Source.of(source.read(0, source.size), source.path)
    finally:
        source.close()


def read_graph(path: str | PathLike[str]) -> tflite.Graph:
    """The model's main graph. Raises ValueError or OSError if the file is no model."""
    return tflite.read(open_source(path))
