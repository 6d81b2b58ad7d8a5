"""Turns a user's text file into text, however an editor saved it."""

import logging
import os
from pathlib import Path

from bs4 import UnicodeDammit

MAX_BYTES = 16 * 1024 * 1024

# A byte order mark decides, or else the first of these that fits. A statistical guess would
# garble some files of a few lines.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it complains of empty files


def read_text(path: str | os.PathLike[str], max_bytes: int = MAX_BYTES) -> str:
    """A file's text, with its line ends as they are and no byte order mark.

    Raises ValueError if it is too large or is not text. The caller adds the file's name.
    """
    text = decode(read_bytes(path, max_bytes))
    if "\0" in text:
        raise ValueError("it is not text; save it as UTF-8")
    return text


def read_bytes(path: str | os.PathLike[str], max_bytes: int) -> bytes:
    """A file's bytes. Raises ValueError if there are too many."""
    with Path(path).open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"it is larger than the limit of {max_bytes} bytes")
    return data


def decode(data: bytes) -> str:
    """The text in these bytes."""
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
