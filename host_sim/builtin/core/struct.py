"""CPython's `struct`, but text counts as bytes, as it does in MicroPython."""

import struct
from struct import calcsize, unpack, unpack_from
from typing import Any

__all__ = ["calcsize", "pack", "pack_into", "unpack", "unpack_from"]
__all__ += ["Struct", "error", "iter_unpack"]

Struct, error, iter_unpack = struct.Struct, struct.error, struct.iter_unpack


def pack(format: str, *values: object) -> bytes:
    """The values as bytes."""
    return struct.pack(format, *map(_encoded, values))


def pack_into(format: str, buffer: Any, offset: int, *values: object) -> None:
    """As `pack`, into a buffer."""
    struct.pack_into(format, buffer, offset, *map(_encoded, values))


def _encoded(value: object) -> object:
    return value.encode() if isinstance(value, str) else value
