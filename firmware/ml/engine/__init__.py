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
    from ml.engine.lowering import Lowering
    from ml.engine.planner import Plan

    return Plan(Lowering(graph, stream))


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

    On a board, loading empties the graph, to make room. `native` stands in for `ml.native`, to
    run the kernels on an emulated CPU, say.
    """

    name = "mlcam"
    _source: "Any" = None  # open only while streaming
    _arena: "Any"
    _program: "Any"
    _script: "Any"  # where it starts and ends in the program
    _inputs: "Any"
    _outputs: "Any"
    _floats: "Any" = b""
    _stand_in: "Any" = None
    _tensors: "Any" = None  # the views of the outputs, made once

    def __init__(
        self, source: "Source", graph: "Graph", stream: "bool | None" = None, native: "Any" = None
    ) -> None:
        from ml import tflite

        host = None if native else _platform.host
        if not native:
            from ml import native as default

            native = default
        self._native = native
        self._call = None if host and not host.native.available() else native.load("engine")

        choices = [bool(stream)]
        if stream is None and source.buffer is None:
            choices = [False, True] if _might_fit(source.size) else [True]
        needs = []
        for streaming in choices:
            needs.append(self._load(graph if graph.tensors else tflite.read(source), streaming))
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
        else:
            source.close()

    def run(self, fills: list) -> list:
        """Fill each input by calling its function, and run. Returns views of the outputs."""
        if self._stand_in:
            return self._stand_in(fills, self._views())
        arena = memoryview(self._arena)
        for fill, (offset, nbytes, shape, dtype, quantizer) in zip(fills, self._inputs):
            end = offset + nbytes
            if not quantizer:
                fill(arena[offset:end], shape, dtype)
            elif hasattr(fill, "quantized"):
                fill.quantized(arena[offset:end], shape, quantizer[0], quantizer[1])
            else:
                fill(self._float_buffer(4 * nbytes), shape, dtype)
                self._run(quantizer[2], quantizer[3])
        for at in range(self._script[0], self._script[1], 12):
            count, first, second = struct.unpack_from("<3i", self._program, at)
            if count:
                self._fetch(first, arena[second : second + count])
            else:
                self._run(first, second)
        return self._views()

    def _load(self, graph: "Graph", stream: bool) -> int:
        """Returns 0, or if there is no room, the bytes that are needed."""
        source = graph.source
        copied = 0 if stream or source.buffer is not None else source.size
        self._weights = None if stream else source.buffer
        self._block = bytearray(_BLOCK_BYTES)
        self.ram, self._program = 0, b""
        self._inputs = self._outputs = self._script = self._arena = None
        try:
            arena_bytes = self._prepare(graph, stream)
            if not _platform.host:
                self._move_down()
                gc.collect()
            if copied > arena_bytes:  # the larger has the harder task to find room
                self._weights = _platform.allocate(copied)
            self._arena = _platform.allocate(arena_bytes)
            if copied:
                self._weights = self._weights or _platform.allocate(copied)
        except MemoryError:
            if not self.ram:
                raise
            self._arena = self._program = self._weights = None
            return self.ram + copied
        if copied:
            source.readinto(0, self._weights)
        self._point(_STEPS, self._program)
        self._point(PROGRAM, self._program)
        self._point(ARENA, self._arena)
        if not stream:
            self._point(FILE, self._weights)
        return 0

    def _prepare(self, graph: "Graph", stream: bool) -> int:
        """Make the program, and return the size of the arena."""
        try:
            return self._install(graph, stream)
        except ValueError as error:
            raise ValueError("cannot run %s: %s" % (graph.source.path, error))
        finally:
            self._block[:] = bytes(_BLOCK_BYTES)  # the collector would keep what it points to
            graph.source.forget()
            _forget_planner()

    def _move_down(self) -> None:
        """These were made when the heap was at its fullest. Copies fall into its first gaps."""
        self._inputs, self._outputs = _copy(self._inputs), _copy(self._outputs)
        self._script = _copy(self._script)
        self._program = bytearray(self._program)

    def _install(self, graph: "Graph", stream: bool) -> int:
        """Keep what a run needs of the plan, and have C make the tables."""
        from ml.engine.lowering import Lowering
        from ml.engine.planner import Plan

        inputs = [graph.tensors[index] for index in graph.inputs]
        outputs = [graph.tensors[index] for index in graph.outputs]
        plan = Plan(Lowering(graph, stream, consume=not _platform.host))
        self.ram = plan.ram
        self._program = _platform.allocate(plan.program_bytes)
        self._script = plan.script_at, plan.script_end
        quantizers = plan.pack_into(self._program)
        self._inputs = [
            (buffer.offset, buffer.nbytes, tensor.shape, ord(tensor.dtype), quantizers.get(index))
            for index, (tensor, buffer) in enumerate(zip(inputs, plan.inputs))
        ]
        self._outputs = [
            (tensor.shape, tensor.dtype, None, buffer.offset)
            for tensor, buffer in zip(outputs, plan.outputs)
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


def _might_fit(nbytes: int) -> bool:
    """False saves a board from making a plan that it cannot use."""
    if _platform.host:
        return True
    gc.collect()
    return nbytes < gc.mem_free()  # type: ignore[attr-defined]


def _copy(value: "Any") -> "Any":
    return tuple([_copy(item) for item in value]) if isinstance(value, (list, tuple)) else value
