"""The kinds of step. Each module is a family, which has one folder of C.

It lists its kinds in `KINDS` if they make one blob of its own name, or else by blob in `BLOBS`.
"""

import importlib
import pkgutil
import zlib
from collections.abc import Iterator
from functools import cache

from host_sim.program.common import Block, Step
from host_sim.program.structs import Scalar, Struct


def families() -> list[str]:
    """The names of the modules."""
    return [module.name for module in pkgutil.iter_modules(__path__)]


def blobs_of(family: str) -> dict[str, tuple[type[Step], ...]]:
    """A family's blobs, with the kinds of each."""
    module = importlib.import_module(f"{__name__}.{family}")
    return getattr(module, "BLOBS", None) or {family: module.KINDS}


@cache
def blobs() -> dict[str, str]:
    """The names of the blobs that run steps, with the family of each."""
    return {blob: family for family in families() for blob in blobs_of(family)}


def kinds_of(blob: str) -> tuple[type[Step], ...]:
    """A blob's kinds. The position of each is its number."""
    return blobs_of(blobs()[blob])[blob]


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
