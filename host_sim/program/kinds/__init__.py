"""The kinds of step. Each module is one blob's, and lists them in `KINDS`."""

import importlib
import pkgutil
import zlib
from collections.abc import Iterator
from functools import cache

from host_sim.program.common import Block, Step
from host_sim.program.structs import Scalar, Struct


def blobs() -> list[str]:
    """The names of the blobs that run steps."""
    return [module.name for module in pkgutil.iter_modules(__path__)]


def kinds_of(blob: str) -> tuple[type[Step], ...]:
    """A blob's kinds. The position of each is its number."""
    return importlib.import_module(f"{__name__}.{blob}").KINDS


@cache
def fingerprint(blob: str) -> int:
    """Changes with any field of the blob's steps. It is never 0, and a small int on any board."""
    structs: list[type[Struct]] = [Block, *kinds_of(blob)]
    words = [word for each in structs for word in _spelled(each)]
    return zlib.crc32(" ".join(words).encode()) >> 3 | 1


def _spelled(declared: Scalar | type[Struct]) -> Iterator[str]:
    if isinstance(declared, Scalar):
        yield declared.c_name
        return
    yield declared.__name__ + declared.layout
    for field in declared.fields:
        yield field.name
        yield from _spelled(field.type)
