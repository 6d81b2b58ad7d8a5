"""CPython's `binascii`, but text and images count as bytes, as they do on a board."""

import binascii
from typing import Any

from host_sim.builtin import stream_bytes


def b2a_base64(data: Any, *, newline: bool = True) -> bytes:
    """The data in base 64."""
    return binascii.b2a_base64(stream_bytes(data), newline=newline)


def hexlify(data: Any, *separator: Any) -> bytes:
    """The data in hexadecimal."""
    return binascii.hexlify(stream_bytes(data), *separator)


def crc32(data: Any, value: int = 0) -> int:
    """The data's checksum, continued from `value`."""
    return binascii.crc32(stream_bytes(data), value)


def __dir__() -> list[str]:
    return dir(binascii)


def __getattr__(name: str) -> Any:
    return getattr(binascii, name)
