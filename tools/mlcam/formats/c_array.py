"""A model as a C array, as `xxd -i` and the TensorFlow Lite Micro tutorials write it."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from host_sim.text import read_text
from ml import tflite
from ml.source import Source

MAX_FILE_BYTES = 64 * 2**20  # a model of 10 MiB, at six characters a byte

_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".ino")
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_STRING_OR_REMARK = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|^[ \t]*#.*", re.M)
_INITIALISER = re.compile(rf"(?:{_STRING}\s*)++|\{{[^{{}}\"]*+(?:\}}|\Z)")
_DECORATION = re.compile(r"\([\w ]*\)|(?<=[0-9a-fA-F])[uU]")  # (char)0x1c, 0x1cU
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|([0-3]?[0-7]{1,2})|(.))")
_CONTROL_CODES = bytes.maketrans(b"abfnrtv", b"\a\b\f\n\r\t\v")
_HEAD_ITEMS = 8  # a model's identifier ends here


class NoModel(ValueError):
    """The file is C, with no model in it."""


def is_c(path: str | PathLike[str]) -> bool:
    """Whether a file is named as C or C++."""
    return Path(path).suffix.lower() in _SUFFIXES


def model_name(path: str | PathLike[str]) -> str:
    """The name of the .tflite that a C file stands for."""
    return Path(path).stem.removesuffix(".tflite") + ".tflite"


def read(path: str | PathLike[str]) -> bytes:
    """The one model among the file's arrays. A ValueError says why there is none."""
    try:
        text = "\n".join(read_text(path, MAX_FILE_BYTES).splitlines())
        models = set(_models(_STRING_OR_REMARK.sub(lambda match: match[1] or " ", text)))
    except ValueError as error:
        raise ValueError(f"{path} cannot be read as a C array: {error}") from None
    if not models:
        raise NoModel(
            f"{path} has no array that holds a .tflite model; give the file with the bytes,"
            " such as model_data.cc"
        )
    if len(models) > 1:
        raise ValueError(f"{path} holds {len(models)} models; put each in a file of its own")
    return models.pop()


def _models(code: str) -> Iterator[bytes]:
    for initialiser in _INITIALISER.findall(code):
        if initialiser.startswith('"'):
            if _is_model(data := _string_bytes(initialiser)):
                yield data
            continue
        items = _DECORATION.sub("", initialiser.strip("{}")).replace(",", " ").split()
        if _starts_model(items):
            if not initialiser.endswith("}"):
                raise ValueError("it ends in the middle of the model; copy it again")
            yield _item_bytes(items)


def _starts_model(items: list[str]) -> bool:
    try:
        return _is_model(_item_bytes(items[:_HEAD_ITEMS]))
    except ValueError:
        return False


def _is_model(data: bytes) -> bool:
    return tflite.is_tflite(Source.of(data))


def _item_bytes(items: list[str]) -> bytes:
    values = {item: _byte(item) for item in dict.fromkeys(items)}
    return bytes(map(values.__getitem__, items))


def _byte(item: str) -> int:
    try:
        value = int(item, 8 if re.fullmatch(r"0\d+", item) else 0)
        if -128 <= value <= 255:  # an array of signed char has negative ones
            return value % 256
    except ValueError:
        pass
    raise ValueError(f"{item[:20]!r} in the model is not a byte; export it again")


def _string_bytes(literals: str) -> bytes:
    pieces = re.findall(_STRING, literals)
    return b"".join(_ESCAPE.sub(_unescaped, piece[1:-1].encode()) for piece in pieces)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    hexadecimal, octal, letter = escape.groups()
    if letter:
        return letter.translate(_CONTROL_CODES)
    return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])
