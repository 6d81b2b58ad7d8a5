"""Our own engine. It takes a program and the weights, and C runs the program's steps."""

from struct import calcsize, pack, pack_into, unpack_from

from ml import _platform
from ml._platform import const
from ml.engine.format import (
    ARENA,
    BLOCK_BYTES,
    CHECKSUM_AT,
    CURSOR_AT,
    DONE,
    FILE,
    FINGERPRINT_AT,
    MEMORIES_AT,
    PAUSED,
    PROGRAM,
    READ_AT,
    SPARE,
    WANTS_READ,
)
from ml.tensor import Tensor, count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ml.contracts import Fill, Kernels, Shape
    from ml.engine.program import Program
    from ml.source import Source

_STEPS = const(-1)  # their address lies just before those of the memories
_EIO = const(5)
_CURSOR_BYTES = const("36s")


class Engine:
    """Making one prepares the steps and tables. Then `allocate` makes it ready to run.

    In between, a board lets go of the program, so that its room is there for the arena.
    `kernels` stands in for `ml.native`, to run the blobs on an emulated CPU, say.
    """

    name = "mlcam"
    _is_midway = False

    def __init__(
        self, program: "Program", weights: "Source", kernels: "Kernels | None" = None
    ) -> None:
        self._kernels: Kernels = kernels or _platform.kernels()
        self._block = bytearray(BLOCK_BYTES)
        link(program.blobs, self._kernels, self._block)
        self._execute = _platform.bind(self._kernels, "engine", self._block)
        self._source: Any = weights
        self._streams = program.streams
        self._arena_bytes = program.arena_bytes
        self._run_end, self._reset_end = program.run_end, program.reset_end
        self._inputs: Any = [(x.offset, x.shape, x.dtype, x.quantizer) for x in program.inputs]
        self.outputs: Any = [(y.shape, y.dtype, None, y.offset) for y in program.outputs]
        self._memories: list[Any] = [None] * 4
        self._point(FILE, weights.buffer)
        self._beginning = _cursor(0, self._run_end)

        kept = _platform.allocate(program.kept_bytes)
        program.read_steps(memoryview(kept)[: program.steps_bytes])
        self._point(PROGRAM, kept)
        setup = bytearray(program.setup_bytes)
        program.read_steps(setup, program.steps_bytes)
        self._point(_STEPS, setup)
        self._point(SPARE, bytearray(program.spare_bytes))
        self._run(0, len(setup))
        self._point(_STEPS, kept)
        self._point(SPARE, None)

    def allocate(self, copies: bool = False) -> None:
        """Make the arena. Weights in a file must be copied, unless the program streams them."""
        source = self._source
        copied = source.size if copies else 0
        # The larger has the harder task to find room.
        weights = copied > self._arena_bytes and _platform.allocate(copied)
        arena = _platform.allocate(self._arena_bytes)
        self._point(ARENA, arena)
        if copies:
            weights = weights or _platform.allocate(copied)
            source.readinto(0, weights)
            self._point(FILE, weights)
        self.outputs = [Tensor(arena, *output) for output in self.outputs]
        self._inputs = [_view_of(arena, *edge) for edge in self._inputs]
        if self._streams:
            self._run(0, self._run_end, skims=True)
            self._checksum = self._read_checksum()
        else:
            self._source = None
        self.reset()

    @property
    def model_addr(self) -> int:
        return 0 if self._streams else self._kernels.address(self._memories[FILE])

    @property
    def ram_addr(self) -> int:
        return self._kernels.address(self._memories[ARENA])

    def reset(self) -> None:
        """Give any state its first values."""
        self._is_midway = True
        self._run(self._run_end, self._reset_end)
        self._is_midway = False

    def start(self, fills: "Iterable[Fill]") -> None:
        """Fill each input by calling its function. A run that was left midway spoils the state."""
        if self._is_midway:
            self.reset()
        index = 0  # `enumerate` would allocate
        for fill in fills:
            self._fill(fill, index)
            index += 1
        self._is_midway = True
        pack_into(_CURSOR_BYTES, self._block, CURSOR_AT, self._beginning)

    def advance(self) -> bool:
        """Do the next short stretch of work, and tell whether more is left."""
        status = self._execute()
        if status == PAUSED:
            return True
        if status == DONE:
            return False
        if status != WANTS_READ:
            raise RuntimeError("the kernels do not know a step; run `mlcam deploy` again")
        self._read()
        return True

    def finish(self) -> "list[Tensor]":
        """Views of the outputs, once `advance` has done all the work."""
        if self._streams and self._read_checksum() != self._checksum:
            path = self._source.path
            raise OSError(_EIO, "%s has changed since it was loaded; load it again" % path)
        self._is_midway = False
        return self.outputs

    def _point(self, memory: int, buffer: "Any") -> None:
        if memory != _STEPS:
            self._memories[memory] = buffer
        address = self._kernels.address(buffer) if buffer else 0
        pack_into("<Q", self._block, MEMORIES_AT + 8 * memory, address)

    def _fill(self, fill: "Fill", index: int) -> None:
        view, shape, dtype, quantizer = self._inputs[index]
        if quantizer:
            self._quantize(fill, index)
        else:
            fill(view, shape, dtype)

    def _quantize(self, fill: "Any", index: int) -> None:
        view, shape, dtype, quantizer = self._inputs[index]
        scale_bits, zero_point, first, end = quantizer
        if hasattr(fill, "quantized"):
            fill.quantized(view, shape, scale_bits, zero_point)
            return
        nbytes = 4 * len(view)
        if len(self._memories[SPARE] or b"") < nbytes:
            self._point(SPARE, None)
            self._point(SPARE, _platform.allocate(nbytes))
        fill(memoryview(self._memories[SPARE])[:nbytes], shape, dtype)
        self._run(first, end)

    def _run(self, first: int, end: int, skims: bool = False) -> None:
        pack_into(_CURSOR_BYTES, self._block, CURSOR_AT, _cursor(first, end, skims))
        while self.advance():
            pass

    def _read(self) -> None:
        at, place, nbytes = unpack_from("<3i", self._block, READ_AT)
        offset, memory = divmod(place, len(self._memories))
        try:
            self._source.readinto(at, _platform.window(self._memories[memory], offset, nbytes))
        except OSError as error:
            raise OSError(
                error.args[0],
                "cannot stream the weights of %s: put its card back, and load it again"
                % self._source.path,
            )

    def _read_checksum(self) -> bytearray:
        return self._block[CHECKSUM_AT : CHECKSUM_AT + 4]


def link(blobs: "list[tuple[str, int]]", kernels: "Kernels", block: bytearray) -> None:
    """Enter each blob in a block."""
    for slot, (name, fingerprint) in enumerate(blobs):
        pack_into("<2i", block, FINGERPRINT_AT, fingerprint, slot)
        if kernels.load(name)(block) != DONE:
            raise ValueError(
                "the blob %s belongs to another version; run `mlcam deploy` again" % name
            )
    pack_into("<i", block, FINGERPRINT_AT, 0)


def _cursor(first: int, end: int, skims: bool = False) -> bytes:
    # The zeros are the tick, the position and the checksum, and then a read.
    return pack("<9i", first, end, 0, 0, 0, skims, 0, 0, 0)


def _view_of(
    arena: bytearray, offset: int, shape: "Shape", dtype: str, quantizer: "Any"
) -> "tuple[memoryview, Shape, int, Any]":
    nbytes = count(shape) * (1 if quantizer else calcsize(dtype))
    return _platform.window(arena, offset, nbytes), shape, ord(dtype), quantizer
