"""A stored plan: NAME.plan, in which the PC has put all that a load of NAME.tflite works out.

It is a cache. A board never writes one, and passes over any that does not match in every byte.
"""

import struct

import ml
from ml import native
from ml._platform import const
from ml.engine.format import BLOCK_BYTES, CHECKSUM_AT, MEMORIES_AT, READ_AT
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.engine.program import Program

BUILD = 0  # mlcam puts a digest of the package here as it compiles it

MAGIC = b"MLPL"
# The magic, and the checksum of all that follows. The package's version and BUILD. The model's
# size and checksum. The firmware's `ram`, and the most of ours. The pixel range. Where each
# section starts and ends.
HEADER = "<4s4s16sii4s4i6i"
SUMMED_FROM = const(8)
REFUSED = const(-1)  # in place of the firmware's `ram`
# The sections. Ours are for weights in memory and then for streamed ones, and may be empty.
_PROGRAMS = const(0)
_REFUSALS = const(2)
_FIRMWARE_CAUSE = const(4)

_READ_BYTES = const(2048)  # at a time, or of a large file four times as many
_LARGE_FILE_BYTES = const(256 * 1024)
_MAPPED_BYTES = const(512 * 1024)  # as much as one call into C may take


class StoredPlan:
    """Raises ValueError unless the file is whole, and was made by this package for this model."""

    def __init__(self, source: Source, model: Source) -> None:
        fields = source.unpack(HEADER, 0)
        magic, own_sum, version, build, model_bytes, model_sum = fields[:6]
        ram, self.most_ram, black, white = fields[6:10]
        if not (
            magic == MAGIC
            and version.rstrip(b"\0") == ml.__version__.encode()
            and BUILD in (build, 0)  # a package that is frozen, or run from source, has none
            and model_bytes == model.size
            and own_sum == _checksum(source, SUMMED_FROM)
            and model_sum == _checksum(model, 0)
        ):
            raise ValueError
        source.forget()
        self.source, self._bounds = source, fields[10:]
        self.firmware_ram = None if ram == REFUSED else ram
        self.pixel_range = (black, white) if white else None

    def refusal(self, streams: bool) -> str:
        """Why our engine cannot run the model, or ""."""
        return self._text(_REFUSALS + 1 if streams else _REFUSALS)

    def program(self, streams: bool) -> "Program":
        from ml.engine.program import Program

        return Program(self.source, self._bounds[_PROGRAMS + 1 if streams else _PROGRAMS])

    def firmware_cause(self) -> str:
        """Why the firmware cannot load the model whatever memory it has, or ""."""
        return self._text(_FIRMWARE_CAUSE)

    def _text(self, section: int) -> str:
        start, end = self._bounds[section : section + 2]
        return self.source.read(start, end - start).decode()


def read(path: str, model_path: str) -> "StoredPlan | None":
    """The plan, if it matches the model. The caller closes its `source`."""
    source = model = plan = None
    try:
        source = Source(path)
        model = Source(model_path)
        plan = StoredPlan(source, model)
    except (OSError, ValueError):
        pass
    finally:
        for unused in (model, None if plan else source):
            if unused:
                unused.close()
    return plan


def _checksum(source: Source, first: int) -> bytes:
    """The executor's, of the bytes from `first` on. With no steps, it only sums what was read."""
    block = bytearray(BLOCK_BYTES)
    execute = native.bind("engine", block)
    is_mapped = source.buffer is not None
    piece = _READ_BYTES if source.size < _LARGE_FILE_BYTES else 4 * _READ_BYTES
    piece = _MAPPED_BYTES if is_mapped else piece
    memory = source.buffer if is_mapped else bytearray(piece)
    struct.pack_into("<Q", block, MEMORIES_AT, native.address(memory))
    for at in range(first, source.size, piece):
        nbytes = min(piece, source.size - at)
        if not is_mapped:
            source.readinto(at, memory if nbytes == piece else memoryview(memory)[:nbytes])
        struct.pack_into("<3i", block, READ_AT, 0, 4 * at if is_mapped else 0, nbytes)
        execute()
    return bytes(block[CHECKSUM_AT : CHECKSUM_AT + 4])
