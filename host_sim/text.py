"""Turns a user's text file into text, however an editor saved it."""

import os
from pathlib import Path

import chardet

MAX_BYTES = 16 * 1024 * 1024

# Among every encoding that there is, a file of a few lines would be guessed wrongly.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_text(path: str | os.PathLike[str], max_bytes: int = MAX_BYTES) -> str:
    """A file's text, with its line ends as they are and no byte order mark.

    Raises ValueError if it is too large or is not text. The caller adds the file's name.
    """
    with Path(path).open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"it is larger than the limit of {max_bytes} bytes")
    return decode(data)


def decode(data: bytes) -> str:
    """The text in these bytes. Raises ValueError if they are not text."""
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    if encoding is None:
        raise ValueError("it is not text; save it as UTF-8")
    return data.decode(encoding, "replace")
