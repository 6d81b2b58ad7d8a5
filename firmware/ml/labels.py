"""Finds a model's labels, and reads them however the file was saved."""

import os

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FILE_BYTES = const(1024 * 1024)

# (byte order mark, bytes per unit, byte order). The longer marks start like the shorter ones.
_WIDE = (
    (b"\xff\xfe\0\0", 4, "little"),
    (b"\0\0\xfe\xff", 4, "big"),
    (b"\xff\xfe", 2, "little"),
    (b"\xfe\xff", 2, "big"),
)
# Windows-1252 is Latin-1 with these in place of the control codes 128 to 159.
_WINDOWS = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ"  # noqa: RUF001


def find(model_path: str, output_shapes: tuple, channels_first: bool) -> "list[str] | None":
    """The model's own .txt, else a labels.txt beside it that has a line per class."""
    path = locate(model_path, output_shapes, channels_first)
    return read(path) if path else None


def locate(model_path: str, output_shapes: tuple, channels_first: bool) -> "str | None":
    cut = max(model_path.rfind("/"), model_path.rfind("\\")) + 1
    folder, name = model_path[:cut], model_path[cut:]
    # OpenMV cuts the name at its first dot, so files named for that rule are found too.
    for stem in (name.rsplit(".", 1)[0], name.split(".")[0]):
        path = _any_case(folder, stem + ".txt")
        if path:
            return path
    path = _any_case(folder, "labels.txt")
    if path and len(read(path)) in class_counts(output_shapes, channels_first):
        return path
    return None


def class_counts(output_shapes: tuple, channels_first: bool) -> list:
    """How many classes outputs of these shapes could stand for."""
    counts = []
    for shape in output_shapes:
        counts += shape[-1:]
        if len(shape) == 3 and min(shape[1:]) > 4:  # YOLO's records: a box, maybe a score, classes
            counts += [min(shape[1:]) - 4, min(shape[1:]) - 5]
        if len(shape) == 4:
            channels = shape[1 if channels_first else 3]
            counts.append(channels)
            if channels % 5 == 0 and shape[2] > 1:  # YOLOv2's, for five anchors
                counts.append(channels // 5 - 5)
    return [count for count in counts if count > 0]


def read(path: str) -> "list[str]":
    with open(path, "rb") as file:
        nbytes = file.seek(0, 2)
        if nbytes > MAX_FILE_BYTES:
            raise ValueError("%s has %d bytes, and the limit for labels is 1 MiB" % (path, nbytes))
        file.seek(0)
        try:
            return parse(file.read())
        except MemoryError:
            raise ValueError("not enough memory for the labels in %s" % path)


def parse(data: bytes) -> "list[str]":
    """One label a line. An inner blank line keeps its index."""
    text = _decode(data)
    for old, new in (("\ufeff", ""), ("\xa0", " "), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new)
    labels = [line.strip(" \t\0\x1a") for line in text.split("\n")]
    while labels and not labels[-1]:
        labels.pop()
    return labels


def _any_case(folder: str, name: str) -> "str | None":
    if _is_file(folder + name):
        return folder + name
    try:
        entries = os.listdir(folder or ".")
    except OSError:
        return None
    for entry in entries:
        if entry.lower() == name.lower() and _is_file(folder + entry):
            return folder + entry
    return None


def _is_file(path: str) -> bool:
    try:
        return os.stat(path)[0] & 0xF000 == 0x8000
    except OSError:
        return False


def _decode(data: bytes) -> str:
    for mark, width, order in _WIDE:
        if data.startswith(mark):
            return _decode_wide(data, width, order)
    if b"\0" in data[:2]:  # UTF-16 with no mark
        return _decode_wide(data, 2, "little" if data[0] else "big")
    return _utf8(data) or _mixed(data.replace(b"\xef\xbb\xbf", b""))


def _mixed(data: bytes) -> str:
    """Line by line, so that one which another editor has added does not spoil the others."""
    return "\n".join([_utf8(line) or _windows(line) for line in data.split(b"\n")])


def _utf8(data: bytes) -> "str | None":
    try:
        text = str(data, "utf-8")
    except UnicodeError:
        return None
    # MicroPython lets surrogates and overlong forms through.
    for character in text if len(text) < len(data) else "":
        code = ord(character)
        if 0xD800 <= code < 0xE000 or code > 0x10FFFF or chr(code) != character:
            return None
    return text


def _windows(data: bytes) -> str:
    return "".join([_WINDOWS[byte - 128] if 128 <= byte < 160 else chr(byte) for byte in data])


def _decode_wide(data: bytes, width: int, order: "Any") -> str:
    """MicroPython has no codec but UTF-8."""
    text = bytearray()
    high = 0
    for at in range(0, len(data) - width + 1, width):
        code = int.from_bytes(data[at : at + width], order)
        if 0xD800 <= code < 0xDC00:
            high = code
            continue
        if 0xDC00 <= code < 0xE000:
            code = 0x10000 + (high - 0xD800 << 10) + code - 0xDC00 if high else 0xFFFD
        high = 0
        text.extend(chr(code if code < 0x110000 else 0xFFFD).encode())
    return str(text, "utf-8")
