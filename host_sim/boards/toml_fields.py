"""Reads a TOML file, as people save one, into dataclasses. A mistake is reported by its key.

A field is annotated with a function that checks and converts its value, or is another dataclass.
"""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from host_sim.text import decode, read_bytes

MAX_BYTES = 64 * 1024

Converter = Callable[[object], Any]
T = TypeVar("T")

# TOML forbids these: a hard space, DOS's end of file, and the zeros of UTF-16 that has no mark.
_UNSEEN = str.maketrans({"\xa0": " ", "\x1a": None, "\0": None})
_SIZE = re.compile(r"(\d{1,10}(?:\.\d{1,10})?)\s*(?:([KMG])I?)?B?", re.IGNORECASE | re.ASCII)


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, with their keys in lower case and `_` for `-`."""
    text = decode(read_bytes(path, MAX_BYTES)).translate(_UNSEEN)
    text = re.sub(r"\r+\n?", "\n", text)
    try:
        return _plain_keys(tomllib.loads(text))
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip()[:60] if number else ""
        raise ValueError(f"it is not valid TOML: {error}" + (line and f": {line!r}")) from None


def build(kind: type[T], table: object, prefix: str = "") -> T:
    """An instance of the dataclass `kind`, from the table whose keys are its fields."""
    if not isinstance(table, dict):
        raise ValueError(f"{prefix[:-1]} must be a table, not {_shown(table)}")
    known = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    for key in table.keys() - known.keys():
        close = difflib.get_close_matches(key, known, 1)
        hint = f"did you mean {prefix}{close[0]}?" if close else f"use {', '.join(known)}"
        raise ValueError(f"unknown key {_shown(prefix + key)}; {hint}")
    values = {}
    for key, field in known.items():
        if key in table:
            values[key] = _convert(field.type, table[key], prefix + key)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise ValueError(f"the key {prefix}{key} is missing")
    return kind(**values)


def text(value: object) -> str:
    """A string, on one line."""
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    words = unicodedata.normalize("NFC", " ".join(value.split()))
    if any(unicodedata.category(character) == "Cc" for character in words):
        raise ValueError("text without control characters")
    return words


def flag(value: object) -> bool:
    """True or false."""
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def whole(value: object) -> int:
    """An integer of 32 bits at most."""
    if type(value) is not int or not 0 <= value < 1 << 32:
        raise ValueError("a whole number from 0 to 0xFFFFFFFF")
    return value


def byte_count(value: object) -> int:
    """A number of bytes, in which K, M and G are binary."""
    if isinstance(value, str) and (match := _SIZE.fullmatch(value.strip())):
        value = int(float(match[1]) * 1024 ** " KMG".index((match[2] or " ").upper()))
    if type(value) is not int or not 0 <= value <= 1 << 32:
        raise ValueError('a size up to 4G, such as 4096, "264K" or "8M"')
    return value


def one_of(*choices: str) -> Converter:
    """One of these words, in any letter case."""

    def convert(value: object) -> str:
        if not isinstance(value, str) or value.strip().lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value.strip().lower()

    return convert


def list_of(convert: Converter) -> Converter:
    """A tuple of such values. One alone needs no brackets."""
    return lambda value: tuple(map(convert, value if isinstance(value, list) else [value]))


def _convert(annotation: Any, value: object, key: str) -> Any:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and is_dataclass(kind):
            return build(kind, value, key + ".")
    try:
        return annotation.__metadata__[0](value)
    except ValueError as wanted:
        raise ValueError(f"{key} must be {wanted}, not {_shown(value)}") from None


def _shown(value: object) -> str:
    return "a very long number" if isinstance(value, int) and value >> 99 else f"{value!r:.60}"


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key in plain:
            raise ValueError(f"the key {_shown(key)} is given twice")
        plain[key] = _plain_keys(value) if isinstance(value, dict) else value
    return plain
