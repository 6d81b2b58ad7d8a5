"""FlatBuffers tables, with every offset checked before it is followed."""

import struct

from ml._platform import const
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_FIELDS = const(32)  # more than any table of the schema has
_VTABLE_HEAD = const(4)  # its own length and the table's, before the fields' offsets
_MOST_TEXT = const(120)


class Table:
    """The table that the offset at `link` points to. Fields are numbered as in the schema."""

    def __init__(self, source: Source, link: int) -> None:
        self.source = source
        self.at = at = _follow(source, link)
        vtable = at - source.unpack("<i", at)[0]
        length, size = source.unpack("<HH", vtable)
        if length < _VTABLE_HEAD or (length | vtable) & 1:
            raise ValueError("the table at byte %d is malformed" % at)
        source.check(vtable, length)
        count = min((length - _VTABLE_HEAD) // 2, _MOST_FIELDS)
        self.fields = source.unpack("<%dH" % count, vtable + _VTABLE_HEAD)
        # A runtime reads fields that we do not, so all of them must lie in the file.
        last_word_end = (max(self.fields) | 3) + 1 if self.fields else 0
        source.check(at, max(size, last_word_end))

    def where(self, field: int) -> int:
        """The field's place in the file, or 0 if it is absent."""
        offset = self.fields[field] if field < len(self.fields) else 0
        return offset and self.at + offset

    def scalar(self, field: int, letter: str, default: int = 0) -> "Any":
        at = self.where(field)
        if not at:
            return default
        if at % struct.calcsize(letter):
            raise ValueError("the number at byte %d is not aligned" % at)
        return self.source.unpack("<" + letter, at)[0]

    def table(self, field: int) -> "Table | None":
        at = self.where(field)
        return Table(self.source, at) if at else None

    def vector(self, field: int, itemsize: int = 4) -> "tuple[int, int]":
        """Where a vector's items start, and how many there are."""
        at = self.where(field)
        if not at:
            return 0, 0
        at = _follow(self.source, at)
        count = self.source.unpack("<I", at)[0]
        self.source.check(at + 4, count * itemsize)
        return at + 4, count

    def ints(self, field: int, most: int, what: str) -> "tuple[int, ...]":
        at, count = self.vector(field)
        limit(count, most, what)
        return self.source.unpack("<%di" % count, at) if count else ()

    def text(self, field: int) -> str:
        """The start of a string, as printable ASCII."""
        at, count = self.vector(field, 1)
        data = self.source.read(at, min(count, _MOST_TEXT))
        # Not through chr(), whose every result a board keeps for good.
        return bytes([byte if 32 <= byte < 127 else ord("?") for byte in data]).decode()


class LimitError(ValueError):
    """The file may be sound, but it is larger than anything we take."""


def limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise LimitError("it has %d %s, and the limit is %d" % (count, what, most))


def _follow(source: Source, link: int) -> int:
    offset = source.unpack("<I", link)[0]
    if not offset or (link | offset) & 3:
        raise ValueError("the offset at byte %d is malformed" % link)
    return link + offset
