"""Our own engine, for int8 networks: Python checks and plans, and C runs the finished plan."""

import gc
import struct
import sys

from ml import _platform
from ml._platform import const
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.engine.planner import Plan
    from ml.source import Source
    from ml.tflite import Graph

# The memories that a buffer can lie in.
ARENA = const(0)
FILE = const(1)
PROGRAM = const(2)  # the steps, and the tables that they use
SPARE = const(3)  # tables needed only during the load; later, the floats of an input

# The block that C receives: a word for a profiler, the first step and the end, and then the
# addresses of the steps and of each memory.
_RANGE_AT = const(4)
_ADDRESSES_AT = const(20)
_BLOCK_BYTES = const(52)
_STEPS = const(-1)
_LONGEST_STEP = const(256)


def plan(graph: "Graph", stream: bool = False) -> "Plan":
    """How the engine would run a graph, and in how much `ram`. A ValueError says why not."""
    from ml.engine.planner import Plan

    return Plan(graph, stream)


def problems(graph: "Graph") -> list:
    """Every reason why this engine cannot run a graph."""
    from ml.engine.lowering import Lowering

    found: list = []
    try:
        Lowering(graph, False, found)
        if not found:
            plan(graph)
    except ValueError as error:
        return found or [str(error)]
    return found


class Engine:
    """A model that is ready to run. By default it streams its weights only if they do not fit.

    `native` stands in for `ml.native`, to run the kernels on an emulated CPU, say.
    """

    name = "mlcam"
    _source: "Any" = None  # open only while streaming
    _arena: "Any"
    _program: "Any"
    _floats: "Any" = b""
    _stand_in: "Any" = None
    _tensors: "Any" = None  # the views of the outputs, made once

    def __init__(
        self, source: "Source", graph: "Graph", stream: "bool | None" = None, native: "Any" = None
    ) -> None:
        host = None if native else _platform.host
        if not native:
            from ml import native as default

            native = default
        self._native = native
        self._call = None if host and not host.native.available() else native.load("engine")

        needs = []
        may_copy = stream is None and source.buffer is None
        for streaming in (False, True) if may_copy else (bool(stream),):
            needs.append(self._load(source, graph, streaming))
            if not needs[-1]:
                break
        else:
            raise ValueError(
                "not enough memory: %s needs %d bytes, most of them in one piece"
                % (source.path, min(needs))
            )
        self._stand_in = host and host.engine_stand_in(source)
        if streaming:
            self._source = source
            source.forget()
        else:
            source.close()

    def run(self, fills: list) -> list:
        """Fill each input by calling its function, and run. Returns views of the outputs."""
        if self._stand_in:
            return self._stand_in(fills, self._views())
        arena = memoryview(self._arena)
        for fill, (offset, end, shape, dtype, quantizer) in zip(fills, self._inputs):
            if not quantizer:
                fill(arena[offset:end], shape, dtype)
            elif hasattr(fill, "quantized"):
                fill.quantized(arena[offset:end], shape, quantizer[0], quantizer[1])
            else:
                fill(self._float_buffer(4 * (end - offset)), shape, dtype)
                self._run(quantizer[2], quantizer[3])
        for at in range(self._script[0], self._script[1], 12):
            count, first, second = struct.unpack_from("<3i", self._program, at)
            if count:
                self._fetch(first, arena[second : second + count])
            else:
                self._run(first, second)
        return self._views()

    def _load(self, source: "Source", graph: "Graph", stream: bool) -> int:
        """Returns 0, or if there is no room, the bytes that are needed."""
        self._weights = None if stream else source.buffer
        copied = 0 if stream or source.buffer is not None else source.size
        self._block = bytearray(_BLOCK_BYTES)
        self.ram = 0
        try:
            arena_bytes = self._prepare(graph, stream)
            if copied > arena_bytes:  # the larger has the harder task to find room
                self._weights = _platform.allocate(copied)
            self._arena = _platform.allocate(arena_bytes)
            if copied:
                self._weights = self._weights or _platform.allocate(copied)
        except MemoryError:
            if not self.ram:
                raise
            self._arena = self._program = self._weights = b""
            return self.ram + copied
        if copied:
            source.readinto(0, self._weights)
        self._point(_STEPS, self._program)
        self._point(ARENA, self._arena)
        if not stream:
            self._point(FILE, self._weights)
        return 0

    def _prepare(self, graph: "Graph", stream: bool) -> int:
        """Make the program, and return the size of the arena."""
        try:
            return self._install(plan(graph, stream), graph)
        except ValueError as error:
            raise ValueError("cannot run %s: %s" % (graph.source.path, error))
        finally:
            _forget_planner()

    def _install(self, plan: "Plan", graph: "Graph") -> int:
        """Keep what a run needs of the plan, and have C make the tables."""
        self.ram = plan.ram
        self._program = _platform.allocate(plan.program_bytes)
        self._script = plan.script_at, plan.script_end
        quantizers = plan.pack_into(self._program)
        self._inputs = []
        for index, buffer in enumerate(plan.inputs):
            tensor = graph.tensors[graph.inputs[index]]
            step = plan.quantizers.get(index)
            quantizer = step and step.parameters[1:] + quantizers[index]
            span = buffer.offset, buffer.offset + buffer.nbytes
            self._inputs.append(span + (tensor.shape, ord(tensor.dtype), quantizer))
        self._outputs = [
            (graph.tensors[index].shape, graph.tensors[index].dtype, None, buffer.offset)
            for index, buffer in zip(graph.outputs, plan.outputs)
        ]

        spare, packed = bytearray(plan.spare_bytes + 4), bytearray(_LONGEST_STEP)
        for table in plan.tables:
            view = memoryview(spare if table.memory == SPARE else self._program)[table.offset :]
            if table is plan.ramp:
                view[:256] = bytes(range(256))
            elif table.file_at:
                graph.source.readinto(table.file_at, view[: table.file_bytes])
        self._point(_STEPS, packed)
        self._point(PROGRAM, self._program)
        self._point(SPARE, spare)
        for step in plan.setup:
            self._run(0, step.pack_into(packed, 0))
        self._point(SPARE, self._program)  # the collector would keep whatever it points to
        return plan.arena_bytes

    @property
    def model_addr(self) -> int:
        return self._native.address(self._weights) if self._weights else 0

    @property
    def ram_addr(self) -> int:
        return self._native.address(self._arena)

    def _point(self, memory: int, buffer: "Any") -> None:
        at = _ADDRESSES_AT + 8 * memory
        struct.pack_into("<Q", self._block, at, self._native.address(buffer))

    def _run(self, first: int, end: int) -> None:
        if self._call:
            struct.pack_into("<2i", self._block, _RANGE_AT, first, end)
            self._call(self._block)

    def _float_buffer(self, nbytes: int) -> memoryview:
        if len(self._floats) < nbytes:
            self._floats = b""
            floats = _platform.allocate(nbytes)
            self._point(SPARE, floats)
            self._floats = floats
        return memoryview(self._floats)[:nbytes]

    def _fetch(self, at: int, into: memoryview) -> None:
        try:
            self._source.readinto(at, into)
        except OSError as error:
            raise OSError(
                error.args[0],
                "cannot stream the weights of %s: put its card back, and load it again"
                % self._source.path,
            )

    def _views(self) -> list:
        if not self._tensors:
            self._tensors = [Tensor(self._arena, *output) for output in self._outputs]
        return list(self._tensors)


def _forget_planner() -> None:
    """On a board, its code and its many small objects make way for the model's large ones."""
    if not _platform.host:
        names = [name for name in sys.modules if name.startswith("ml.engine.")]
        _platform.unload(*sorted(names, reverse=True))
        gc.collect()
