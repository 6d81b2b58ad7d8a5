"""A program: all that the engine needs to run a model, but for the weights, as bytes.

They are a header, the blobs that the steps need, the inputs and outputs, the steps that stay in
memory, and the setup: steps that make the tables, once. Only a load imports this module, which
reads them; `ml.planner.assembly` writes them.
"""

import struct

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.source import Source

MAGIC = b"MLCP"
VERSION = const(1)
MAX_RANK = const(8)

NUMBERS = (
    "model_bytes ram streams arena_bytes kept_bytes spare_bytes"
    " run_end reset_end steps_bytes setup_bytes black white"
)
HEADER = "<4s4H12i"  # the magic, the version, the counts of blobs, inputs and outputs; NUMBERS
BLOB = "<12sI"  # its name, and the fingerprint of its kinds of step
EDGE = "<2HIiiIi2i8i"


class Edge:
    """An input or output, which lies at `offset` in the arena.

    A float input that is only ever quantised lies there as int8. Its `quantizer` is the bits of
    that scale, the zero point, and where the steps that quantise floats from SPARE start and end.
    """

    def __init__(
        self,
        shape: "tuple[int, ...]",
        dtype: str,
        scale_bits: int,
        zero_point: int,
        offset: int,
        quantizer: "tuple[int, ...] | None" = None,
    ) -> None:
        self.shape = shape
        self.dtype = dtype
        self.scale_bits = scale_bits
        self.zero_point = zero_point
        self.offset = offset
        self.quantizer = quantizer


class Program:
    """Reads a program's header. The steps stay where they are until the engine asks for them."""

    model_bytes: int
    ram: int
    streams: int  # whether its steps fetch the weights, or find them in the memory FILE
    arena_bytes: int
    kept_bytes: int  # the memory PROGRAM: the steps, and then their tables
    spare_bytes: int
    run_end: int  # one inference is the steps before this
    reset_end: int  # those from there to here clear the state; the quantizers follow
    steps_bytes: int
    setup_bytes: int
    black: int  # the range of pixels that the first input surely wants; else both are 0
    white: int

    def __init__(self, source: "Source", at: int = 0) -> None:
        self._source, self._at = source, at
        magic, version, blobs, inputs, outputs, *numbers = self._next(HEADER)
        if magic != MAGIC or version != VERSION:
            raise ValueError("%s holds no program of format %d" % (source.path, VERSION))
        for name, number in zip(NUMBERS.split(), numbers):
            setattr(self, name, number)
        self.blobs = [self._blob() for _ in range(blobs)]
        self.inputs = [self._edge() for _ in range(inputs)]
        self.outputs = [self._edge() for _ in range(outputs)]

    def read_steps(self, into: "bytearray | memoryview", first: int = 0) -> None:
        """Fill a buffer from `first` on. The setup begins at `steps_bytes`."""
        self._source.readinto(self._at + first, into)

    def _next(self, layout: str) -> "tuple[Any, ...]":
        data = self._source.read(self._at, struct.calcsize(layout))
        self._at += len(data)
        return struct.unpack(layout, data)

    def _blob(self) -> "tuple[str, int]":
        name, fingerprint = self._next(BLOB)
        return name.rstrip(b"\0").decode(), fingerprint

    def _edge(self) -> Edge:
        dtype, rank, scale_bits, zero_point, offset, *rest = self._next(EDGE)
        quantizer, shape = tuple(rest[:-MAX_RANK]), tuple(rest[-MAX_RANK:][:rank])
        is_quantized = any(quantizer)
        return Edge(
            shape, chr(dtype), scale_bits, zero_point, offset, quantizer if is_quantized else None
        )
