"""Makes the stored plan of a model, which `ml.model.stored` reads on a board."""

import struct
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import ml
from ml import planner, tflite
from ml.engine.program import Program
from ml.model.stored import HEADER, MAGIC, REFUSED, SUMMED_FROM
from ml.openmv.engine import arena_bytes
from ml.openmv.explain import lasting_cause
from ml.openmv.room import SPARE_BYTES
from ml.source import Source
from ml.tflite import pixel_range
from mlcam.install.compiling import package

HEADER_BYTES = struct.calcsize(HEADER)

_MULTIPLIER = 0x9E3779B1  # as in kernels/engine/checksum.h
_WORD = 0xFFFFFFFF


class _Header(NamedTuple):
    """The fields of HEADER. The last six are where the sections begin, and the last one ends."""

    magic: bytes
    own_checksum: bytes
    version: bytes
    build: int
    model_bytes: int
    model_checksum: bytes
    firmware_ram: int
    most_ram: int
    black: int
    white: int
    program_at: int
    streamed_program_at: int
    refusal_at: int
    streamed_refusal_at: int
    firmware_cause_at: int
    end: int


@lru_cache(maxsize=16)
def make(model: bytes) -> bytes | None:
    """The plan's bytes, or None for a file that the reader refuses: a board will say why."""
    source = Source.of(model)
    try:
        graph = tflite.read(source)
        graph.edges()
    except ValueError:
        return None
    programs, refusals = zip(*(_program(source, streams) for streams in (False, True)))
    sections = [*programs, *(text.encode() for text in (*refusals, lasting_cause(graph)))]
    ram = arena_bytes(graph)
    header = struct.pack(
        HEADER,
        MAGIC,
        b"",
        *_stamp(),
        len(model),
        checksum(model),
        REFUSED if ram is None else min(ram, 2**31 - 1),
        max((Program(Source.of(each)).ram for each in programs if each), default=0),
        *(pixel_range.wanted(graph) or (0, 0)),
        *accumulate(map(len, sections), initial=HEADER_BYTES),
    )
    return sealed(b"".join([header, *sections]))


def sealed(plan: bytes) -> bytes:
    """With the checksum of its own contents put in."""
    return MAGIC + checksum(plan[SUMMED_FROM:]) + plan[SUMMED_FROM:]


def is_plan(data: bytes) -> bool:
    """Whether a file begins as the plans of every version do."""
    return data.startswith(MAGIC)


def is_current(plan: bytes) -> bool:
    """Whether a plan is whole, and was made by this very package."""
    if len(plan) < HEADER_BYTES or sealed(plan) != plan:
        return False
    header = _header(plan)
    return (header.version.rstrip(b"\0"), header.build) == _stamp()


def blobs_of(plan: bytes) -> set[str]:
    """Those that its programs name."""
    header = _header(plan)
    first, second, end = header.program_at, header.streamed_program_at, header.refusal_at
    programs = filter(None, (plan[first:second], plan[second:end]))
    return {name for each in programs for name, _ in Program(Source.of(each)).blobs}


def suits_firmware(plan: bytes, free: int) -> bool:
    """Whether OpenMV's runtime loads the model, where the largest free block has `free` bytes."""
    header = _header(plan)
    is_refused = header.firmware_ram == REFUSED or header.firmware_cause_at < header.end
    return not is_refused and header.firmware_ram + SPARE_BYTES <= free


def checksum(data: bytes) -> bytes:
    """The executor's, worked out here so that a PC which cannot run the blobs has it too."""
    whole = len(data) // 4
    total = 0
    for word in (*struct.unpack_from(f"<{whole}I", data), *data[4 * whole :]):
        total = ((total << 13 | total >> 19) ^ word) * _MULTIPLIER & _WORD
    return total.to_bytes(4, "little")


def _header(plan: bytes) -> _Header:
    return _Header._make(struct.unpack_from(HEADER, plan))


def _stamp() -> tuple[bytes, int]:
    return ml.__version__.encode(), package.build()


def _program(source: Source, streams: bool) -> tuple[bytes, str]:
    """The program, or else why there is none."""
    try:
        return bytes(planner.program_for(source, streams)), ""
    except ValueError as error:
        return b"", str(error).removeprefix(f"cannot run {source.path}: ")
