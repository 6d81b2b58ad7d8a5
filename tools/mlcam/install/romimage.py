"""MicroPython's ROMFS image format, with models aligned as OpenMV aligns them.

An integer is big-endian base 128, with the top bit set on all its bytes but the last, so leading
0x80 bytes stretch it without changing it. A record is a kind, a length and a payload. The image
is one record, whose kind is the format's signature and version.
"""

from collections.abc import Iterator, Mapping

MAGIC = b"\xd2\xcd\x31"
SUFFIXES = (".img", ".romfs")
HEADER_BYTES = 16
MAX_DEPTH = 64
MAX_CONTENTS = 256 * 2**20  # files may share their data, so an image can hold more than its size

# The contents of an image by path. An empty folder is a path that ends in a slash.
Files = dict[str, bytes]

_DATA, _DATA_POINTER, _FOLDER, _FILE = 2, 3, 4, 5
_ENTRY_BYTES = 8  # an entry's kind and length, stretched so that offsets are known in advance
_DEFAULT_ALIGNMENT = 4
_MODEL_SUFFIXES = (".tflite", ".lite", ".onnx", ".bin")


class DamagedImage(ValueError):
    """Bytes that are not a whole ROMFS image."""


def build(files: Mapping[str, bytes], alignment: int) -> bytes:
    """An image of the files, in which each model starts on a multiple of `alignment`."""
    body = _entries(files, HEADER_BYTES, alignment, 0)
    # The size must be even. An empty padding record with a stretched length takes three bytes.
    if len(body) % 2:
        body += b"\x01\x80\x00"
    return MAGIC + _integer(len(body), HEADER_BYTES - len(MAGIC)) + body


def image_size(header: bytes) -> int:
    """The length of the whole image that starts with these bytes."""
    if not header.startswith(MAGIC):
        raise DamagedImage("it does not start with the ROMFS signature")
    length, start = _read_integer(header, len(MAGIC), len(header))
    return start + length


def read(image: bytes) -> Files:
    """The files of an image. Every path that it returns stays inside the folder it is put in."""
    return {path: image[span.start : span.stop] for path, span in locate(image).items()}


def locate(image: bytes) -> dict[str, range]:
    """Where each file's data lies in an image."""
    end = image_size(image)
    if end > len(image):
        raise DamagedImage(f"it is cut short, at {len(image):,} of {end:,} bytes")
    whole = range(_read_integer(image, len(MAGIC), end)[1], end)
    spans = {}
    total = 0
    for path, span in _walk(image, whole, whole, ""):
        total += len(span) + len(path)
        if total > MAX_CONTENTS:
            raise DamagedImage(f"its files add up to more than {MAX_CONTENTS >> 20} MiB")
        spans[path] = span
    return spans


def is_model(path: str) -> bool:
    """Whether the firmware expects this file to start on the board's alignment."""
    return path.lower().endswith(_MODEL_SUFFIXES)


def unaligned(image: bytes, alignment: int) -> list[str]:
    """The models of an image that do not start on a multiple of `alignment`."""
    spans = locate(image)
    return [path for path in spans if is_model(path) and spans[path].start % alignment]


def _integer(value: int, width: int = 1) -> bytes:
    count = max(width, -(-value.bit_length() // 7))
    return bytes(value >> 7 * i & 0x7F | (0x80 if i else 0) for i in reversed(range(count)))


def _entries(files: Mapping[str, bytes], offset: int, alignment: int, depth: int) -> bytes:
    if depth > MAX_DEPTH:
        raise ValueError(f"ROMFS folders nest at most {MAX_DEPTH} deep; flatten them")
    folders: dict[str, Files] = {}
    for path, data in files.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders.setdefault(name, {}).update({rest: data} if rest else {})
    if clash := folders.keys() & files.keys():
        raise ValueError(f"{min(clash)} would be both a file and a folder in ROMFS; rename one")

    records = bytearray()
    for name in sorted({path.partition("/")[0] for path in files}):
        if not _is_plain(name):
            raise ValueError(f"ROMFS cannot take the name {name!r}; rename it")
        payload = _integer(len(name.encode())) + name.encode()
        here = offset + len(records) + _ENTRY_BYTES + len(payload)
        if name in folders:
            payload += _entries(folders[name], here, alignment, depth + 1)
        else:
            multiple = alignment if is_model(name) else _DEFAULT_ALIGNMENT
            payload += _data(files[name], here, multiple)
        records.append(_FOLDER if name in folders else _FILE)
        records += _integer(len(payload), _ENTRY_BYTES - 1) + payload
    return bytes(records)


def _data(data: bytes, offset: int, alignment: int) -> bytes:
    width = len(_integer(len(data)))
    width += -(offset + 1 + width) % alignment
    return bytes([_DATA]) + _integer(len(data), width) + data


def _is_plain(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name


def _read_integer(image: bytes, offset: int, end: int) -> tuple[int, int]:
    value = 0
    for at in range(offset, end):
        value = value << 7 | image[at] & 0x7F
        if value >> 32:
            break
        if image[at] < 0x80:
            return value, at + 1
    raise DamagedImage(f"the number at byte {offset:,} does not end")


def _records(image: bytes, span: range) -> Iterator[tuple[int, range]]:
    offset = span.start
    while offset < span.stop:
        kind, start = _read_integer(image, offset, span.stop)
        length, start = _read_integer(image, start, span.stop)
        if kind == 0 or start + length > span.stop:
            raise DamagedImage(f"the record at byte {offset:,} is not valid")
        offset = start + length
        yield kind, range(start, offset)


def _walk(image: bytes, whole: range, span: range, folder: str) -> Iterator[tuple[str, range]]:
    if folder.count("/") > MAX_DEPTH:
        raise DamagedImage(f"its folders nest more than {MAX_DEPTH} deep")
    seen = set()
    for kind, payload in _records(image, span):
        if kind not in (_FOLDER, _FILE):
            continue
        name, inside = _name(image, payload)
        if name in seen:
            raise DamagedImage(f"it holds {folder + name!r} twice")
        seen.add(name)
        if kind == _FOLDER:
            yield from _walk(image, whole, inside, f"{folder}{name}/")
        else:
            yield folder + name, _contents(image, whole, inside, folder + name)
    if folder and not seen:
        yield folder, range(0)


def _name(image: bytes, payload: range) -> tuple[str, range]:
    length, start = _read_integer(image, payload.start, payload.stop)
    try:
        name = image[start : start + length].decode()
    except UnicodeDecodeError:
        name = ""
    if start + length > payload.stop or not _is_plain(name):
        raise DamagedImage(f"the name at byte {start:,} is not that of a file")
    return name, range(start + length, payload.stop)


def _contents(image: bytes, whole: range, span: range, path: str) -> range:
    for kind, payload in _records(image, span):
        if kind == _DATA:
            return payload
        if kind == _DATA_POINTER:
            size, at = _read_integer(image, payload.start, payload.stop)
            first = whole.start + _read_integer(image, at, payload.stop)[0]
            if first + size <= whole.stop:
                return range(first, first + size)
            break
    raise DamagedImage(f"the data of {path!r} is missing")
