"""Finds a model's labels, and reads them however the file was saved."""

import os

from ml._platform import const, labels_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Shape

MAX_FILE_BYTES = const(1024 * 1024)
_MOST_DIGITS = const(6)  # of a class's number
_BOX = const(4)  # the fields of a record that come before its scores
_JOINT_FIELDS = const(3 * 17)
_YOLO_CELLS = const(16 + 4 + 1)  # of its three grids, for each cell of the coarsest

# (byte order mark, bytes per unit, byte order). The longer marks start like the shorter ones.
_WIDE = (
    (b"\xff\xfe\0\0", 4, "little"),
    (b"\0\0\xfe\xff", 4, "big"),
    (b"\xff\xfe", 2, "little"),
    (b"\xfe\xff", 2, "big"),
)
# Windows-1252 is Latin-1 with these in place of the control codes 128 to 159.
_WINDOWS = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ"  # noqa: RUF001


def find(
    model_path: str, output_shapes: "Sequence[Shape]", channels_first: bool
) -> "list[str] | None":
    """The model's own .txt, else a labels.txt with a line per class, else those inside it."""
    path = locate(model_path, output_shapes, channels_first)
    if not path:
        return labels_inside(model_path)
    counts = class_counts(output_shapes, channels_first)
    labels = by_number(read(path), counts)
    if not fits(labels, counts):
        from ml import warning

        warning.warn(
            "%s has the wrong count of labels: %s. Names may be shifted, so give each class one"
            " line, with no header or comment" % (path, miscount(labels, counts))
        )
    return labels


def miscount(labels: "list[str]", counts: "list[int]") -> str:
    """How many labels there are, and how many there should be."""
    wanted = " or ".join([str(count) for count in sorted(set(counts))])
    return "%d, where the outputs suggest %s" % (len(labels), wanted)


def locate(
    model_path: str, output_shapes: "Sequence[Shape]", channels_first: bool
) -> "str | None":
    cut = max(model_path.rfind("/"), model_path.rfind("\\")) + 1
    folder, name = model_path[:cut], model_path[cut:]
    # OpenMV cuts the name at its first dot, so files named for that rule are found too.
    for stem in (name.rsplit(".", 1)[0], name.split(".")[0]):
        path = _any_case(folder, stem + ".txt")
        if path:
            return path
    path = _any_case(folder, "labels.txt")
    if path:
        lines, counts = read(path), class_counts(output_shapes, channels_first)
        if fits(lines, counts) or fits(by_number(lines, counts), counts):
            return path
    return None


def class_counts(output_shapes: "Sequence[Shape]", channels_first: bool) -> "list[int]":
    """How many classes outputs of these shapes could stand for. None, if they give numbers."""
    if _give_class_numbers(output_shapes):
        return []
    counts: list[int] = []
    for shape in output_shapes:
        counts += shape[-1:]
        if len(shape) == 3:
            length = min(shape[1:])
            if length > _BOX:  # YOLO's records: a box, maybe a score, classes, maybe joints
                counts += [length - _BOX, length - _BOX - 1, length - _BOX - _JOINT_FIELDS]
            if length > _BOX + 1 + 3 and (length - _BOX - 1) % 3 == 0:
                counts.append(1)  # a pose of another skeleton
            if len(output_shapes) == 2:  # YOLOv8's scores, apart from its boxes
                counts.append(length)
        if len(shape) == 4:
            channels = shape[1 if channels_first else 3]
            counts.append(channels)
            for anchors in (5,) if len(output_shapes) == 1 else (3, 5):  # YOLOv2's, and YOLOv3's
                if channels % anchors == 0 and shape[2] > 1:
                    counts.append(channels // anchors - _BOX - 1)
    if len(output_shapes) == 1 and counts == [1] * len(counts):
        counts.append(2)  # a single sigmoid tells two classes apart
    return [count for count in counts if count > 0]


def fits(labels: "list[str]", counts: "list[int]") -> bool:
    return not counts or len(labels) in counts


def _give_class_numbers(shapes: "Sequence[Shape]") -> bool:
    """Whether they are an SSD's, or an end-to-end YOLO's."""
    if len(shapes) == 1 and len(shapes[0]) == 3:
        _, count, length = shapes[0]
        return length == _BOX + 2 and count % _YOLO_CELLS != 0
    return sorted([len(shape) for shape in shapes]) == [1, 2, 2, 3] and (1,) in shapes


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
    text = as_unicode(data)
    if text is None:
        text = _mixed(data.replace(b"\xef\xbb\xbf", b""))
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    labels = [
        label.strip(" \t\0\x1a")
        for line in text.split("\n")
        for label in line.rstrip("\r").split("\r")  # each copy as text on Windows adds a \r
    ]
    while labels and not labels[-1]:
        labels.pop()
    return labels


def by_number(lines: "list[str]", counts: "list[int]") -> "list[str]":
    """If each line starts with its class's number, as in "3  fox", put it at that index."""
    numbered = {}
    for line in lines:
        if line:
            number = _number(line)
            if number < 0 or number in numbered:
                return lines
            numbered[number] = line
    size = max(numbered) + 1 if numbered else 0
    # Names can start with numbers too, as "5 cents" does. So these must look like a count from 0,
    # or else be classes that the model has, in a file that does not fit it as it stands.
    from_zero = 0 in numbered and 1 in numbered and size <= 2 * len(numbered)
    if from_zero or (len(lines) not in counts and size <= max(counts + [0])):
        return [numbered.get(index, "") for index in range(size)]
    return lines


def _number(line: str) -> int:
    """The number that stands apart before a name, or -1. "3d" and "1.5 kg" have none."""
    rest = line.lstrip("0123456789")
    digits = len(line) - len(rest)
    name = rest.lstrip(":,;.)=")
    is_apart = name != rest or name != name.lstrip()
    if 0 < digits <= _MOST_DIGITS and is_apart and name and not name[0].isdigit():
        return int(line[:digits])
    return -1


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


def as_unicode(data: bytes) -> "str | None":
    """The text of a file in UTF-8, UTF-16 or UTF-32. None if it is in some older encoding."""
    for mark, width, order in _WIDE:
        if data.startswith(mark):
            return _decode_wide(data, width, order)
    if b"\0" in data[:2]:  # UTF-16 with no mark
        return _decode_wide(data, 2, "little" if data[0] else "big")
    return _utf8(data)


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
