"""Our own engine, for int8 networks: Python checks and plans, and C runs the finished plan."""

import gc
import struct

from ml import _platform
from ml._platform import const
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.planner.assembly import Plan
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


def plan(graph: "Graph", stream: bool = False) -> "Plan":
    """How the engine would run a graph, and in how much `ram`. A ValueError says why not."""
    from ml.planner.assembly import Plan
    from ml.planner.lowering import Lowering

    return Plan(Lowering(graph, stream))


def problems(graph: "Graph") -> list:
    """Every reason why this engine cannot run a graph."""
    from ml.planner.lowering import Lowering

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

    A board lets it read the graph itself: whatever is made after the graph, and outlasts it, cuts
    up the room that the graph leaves to the arena. `native` stands in for `ml.native`, to run the
    kernels on an emulated CPU, say.
    """

    name = "mlcam"
    facts: "Any"  # the model's read-only attributes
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
        self,
        source: "Source",
        graph: "Graph | None" = None,
        stream: "bool | None" = None,
        native: "Any" = None,
    ) -> None:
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

    def _load(self, source: "Source", graph: "Graph | None", stream: bool) -> int:
        """Returns 0, or if there is no room, the bytes that are needed."""
        copied = 0 if stream or source.buffer is not None else source.size
        self._weights = None if stream else source.buffer
        self._block = bytearray(_BLOCK_BYTES)
        self.ram, self.facts = 0, None
        self._inputs = self._outputs = self._script = self._arena = self._program = None
        try:
            try:
                arena_bytes = self._plan(source, graph, stream)
            finally:
                source.forget()
                _forget_planner()
            self._move_down()
            self._write_program(source)
            _collect()
            if copied > arena_bytes:  # the larger has the harder task to find room
                self._weights = _platform.allocate(copied)
            self._arena = _platform.allocate(arena_bytes)
            if copied:
                self._weights = self._weights or _platform.allocate(copied)
        except MemoryError:
            if not self.ram:
                raise ValueError(
                    "not enough memory to read and plan %s: load it before anything else, or use"
                    " a model with fewer layers" % source.path
                )
            self._arena = self._program = self._weights = None
            return self.ram + copied
        if copied:
            source.readinto(0, self._weights)
        self._point(ARENA, self._arena)
        if not stream:
            self._point(FILE, self._weights)
        return 0

    def _plan(self, source: "Source", graph: "Graph | None", stream: bool) -> int:
        """Leave the plan's draft in place of the program, and return the size of the arena."""
        from ml import tflite
        from ml.model import loader
        from ml.planner import lowering
        from ml.planner.assembly import Plan

        is_ours = not graph
        if not graph:
            # An import leaves names behind for good, so it too must come before the graph.
            for code in tflite.operator_codes(source):
                lowering.function_for(code)
            graph = tflite.read(source)
        self.facts = loader.describe(graph)
        inputs = [graph.tensors[index] for index in graph.inputs]
        outputs = [graph.tensors[index] for index in graph.outputs]
        try:
            plan = Plan(lowering.Lowering(graph, stream, consume=is_ours))
        except ValueError as error:
            raise ValueError("cannot run %s: %s" % (source.path, error))
        self.ram = plan.ram
        self.facts.update(ram=plan.ram, engine=self.name)
        self._program, quantizers = plan.draft()
        self._inputs = [
            (buffer.offset, buffer.nbytes, tensor.shape, ord(tensor.dtype), quantizers.get(index))
            for index, (tensor, buffer) in enumerate(zip(inputs, plan.inputs))
        ]
        self._outputs = [
            (tensor.shape, tensor.dtype, None, buffer.offset)
            for tensor, buffer in zip(outputs, plan.outputs)
        ]
        return plan.arena_bytes

    def _move_down(self) -> None:
        """These were made when the heap was at its fullest. Copies fall into its first gaps."""
        self._inputs, self._outputs, self.facts = _copy((self._inputs, self._outputs, self.facts))
        self._program = bytearray(self._program)
        _collect()

    def _write_program(self, source: "Source") -> None:
        """Replace the draft: copy its steps, and have C make the tables."""
        draft = self._program
        first, end, setup_end, nbytes, spare_bytes = struct.unpack("<5i", draft[-20:])
        self._script = first, end
        self._program, spare = _platform.allocate(nbytes), bytearray(spare_bytes + 4)
        memoryview(self._program)[:end] = memoryview(draft)[:end]
        for at in range(setup_end, len(draft) - 20, 12):
            count, file_at, place = struct.unpack_from("<3i", draft, at)
            table = memoryview(spare if place & 3 == SPARE else self._program)[place >> 2 :]
            if file_at:
                source.readinto(file_at, table[:count])
            else:
                table[:256] = bytes(range(256))
        self._point(_STEPS, draft)
        self._point(PROGRAM, self._program)
        self._point(SPARE, spare)
        self._run(end, setup_end)
        for memory in (_STEPS, SPARE):  # the collector keeps whatever the block points to
            self._point(memory, self._program)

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
    _platform.unload("ml.planner")
    _collect()


def _collect() -> None:
    if not _platform.host:
        gc.collect()


def _might_fit(nbytes: int) -> bool:
    """False saves a board from making a plan that it cannot use."""
    if _platform.host:
        return True
    gc.collect()
    return nbytes < gc.mem_free()  # type: ignore[attr-defined]


def _copy(value: "Any") -> "Any":
    if isinstance(value, dict):
        return {key: _copy(value[key]) for key in value}
    if isinstance(value, (list, tuple)):
        return tuple([_copy(item) for item in value])
    return value * 1 if isinstance(value, float) else value
