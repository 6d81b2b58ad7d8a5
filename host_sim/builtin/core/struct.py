"""CPython's `struct`, as lenient as MicroPython's.

Text counts as bytes, a whole number keeps its low bits, values may be too few or too many, and a
buffer may be too long.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from struct import calcsize, unpack_from
from typing import Any

__all__ = ["calcsize", "pack", "pack_into", "unpack", "unpack_from"]
__all__ += ["Struct", "error", "iter_unpack"]

Struct, error, iter_unpack = struct.Struct, struct.error, struct.iter_unpack

_WHOLE_NUMBERS = "bBhHiIlLqQ"


def pack(format: str, *values: object) -> bytes:
    """The values as bytes."""
    return struct.pack(format, *_fitted(format, values))


def pack_into(format: str, buffer: Any, offset: int, *values: object) -> None:
    """As `pack`, into a buffer."""
    struct.pack_into(format, buffer, offset, *_fitted(format, values))


def unpack(format: str, data: Any) -> tuple[Any, ...]:
    """The values at the start of the bytes."""
    return unpack_from(format, data)


def _fitted(format: str | bytes, values: Sequence[object]) -> Iterator[object]:
    format = format if isinstance(format, str) else format.decode()
    order = format[0] if format.startswith(tuple("<>!=")) else ""
    given = iter(values)
    for count, code in re.findall(r"(\d*)([^\d\sx<>!=@])", format):  # x is padding
        for _ in range(1 if code in "sp" else int(count or 1)):
            value = next(given, b"" if code in "sp" else 0)
            if isinstance(value, int) and code in _WHOLE_NUMBERS:
                value = _low_bits(value, calcsize(order + code), signed=code.islower())
            yield value.encode() if isinstance(value, str) else value


def _low_bits(value: int, nbytes: int, *, signed: bool) -> int:
    return int.from_bytes((value % 256**nbytes).to_bytes(nbytes), signed=signed)
