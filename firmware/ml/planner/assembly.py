"""The whole plan for a model: its stages, where everything lies, and so its `ram`."""

import struct

from ml._platform import const
from ml.engine import program
from ml.engine.format import MAX_BLOBS, PROGRAM, SPARE
from ml.planner.kinds import engine as kinds
from ml.planner.lowering import Lowering
from ml.planner.placement import aligned, place, set_lifetimes
from ml.planner.schedule import stages
from ml.planner.steps import MAX_ARENA_BYTES, Buffer, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ml.planner.steps import Operand
    from ml.tflite import TensorInfo

# What the Python objects of a loaded model take on a 32-bit board.
_MODEL_BYTES = const(640)
_INPUT_BYTES = const(320)
_OUTPUT_BYTES = const(192)
_OPEN_FILE_BYTES = const(128)
_HEAP_BLOCK = const(16)
_SETUP_WORK = const(1 << 20)  # making a table is slow, so the executor pauses after each


class Plan:
    """Making one allocates no arena and runs no C, and it is the same on every platform."""

    def __init__(self, lowering: Lowering, pixel_range: "tuple[int, int] | None") -> None:
        self._lowering = lowering
        self._black, self._white = pixel_range or (0, 0)
        self.work = lowering.work
        self.inputs, self.outputs = lowering.inputs, lowering.outputs
        self._quantizers: dict[int, Step] = {}
        steps, states = self._lift_quantizers(lowering.steps), lowering.states
        self.stages = stages(steps, self.inputs, self.outputs, states)

        self._scratch: dict[int, Buffer] = {}
        times = (self._operands(time) for time in range(len(self.stages)))
        self._buffers = set_lifetimes(times, self.inputs + states, self.outputs + states)
        self.arena_bytes = place(self._buffers)
        if self.arena_bytes > MAX_ARENA_BYTES:
            raise ValueError("its arena has %d bytes, and the limit is 64 MiB" % self.arena_bytes)

        self._run_end = _total(steps) + _fetch_bytes(self._buffers)
        self._reset_end = self._run_end + _total(lowering.resets)
        self._steps_bytes = self._reset_end + _total(list(self._quantizers.values()))
        sizes = {PROGRAM: self._steps_bytes, SPARE: 0}
        for table in lowering.tables:
            table.offset = sizes[table.memory]
            sizes[table.memory] += aligned(table.nbytes)
        self.program_bytes, self.spare_bytes = sizes[PROGRAM], sizes[SPARE]

        objects = _MODEL_BYTES + (_OPEN_FILE_BYTES if lowering.stream else 0)
        objects += _INPUT_BYTES * len(self.inputs) + _OUTPUT_BYTES * len(self.outputs)
        self.ram = _on_heap(self.arena_bytes) + _on_heap(self.program_bytes) + objects

    def program(self) -> bytearray:
        """The bytes that `ml.engine.program.Program` reads."""
        lowering = self._lowering
        blobs = [kinds.BLOB]
        for step in lowering.steps + lowering.resets + lowering.setup:
            if step.kind.blob not in blobs:
                blobs.append(step.kind.blob)
        setup_bytes = _total(lowering.setup) + _fetch_bytes(lowering.tables)
        if len(blobs) > MAX_BLOBS:
            raise ValueError("its steps need more than %d blobs" % MAX_BLOBS)

        inputs = [_edge(*pair) for pair in zip(lowering.input_tensors, self.inputs)]
        at = self._reset_end
        for index in sorted(self._quantizers):
            step = self._quantizers[index]
            inputs[index].quantizer = (step.quantization or ()) + (at, at + step.nbytes)
            at += step.nbytes
        head = _head(
            blobs,
            inputs,
            [_edge(*pair) for pair in zip(lowering.output_tensors, self.outputs)],
            model_bytes=lowering.graph.source.size,
            ram=self.ram,
            streams=lowering.stream,
            arena_bytes=self.arena_bytes,
            kept_bytes=self.program_bytes,
            spare_bytes=self.spare_bytes,
            run_end=self._run_end,
            reset_end=self._reset_end,
            steps_bytes=self._steps_bytes,
            setup_bytes=setup_bytes,
            black=self._black,
            white=self._white,
        )
        at = len(head)
        data = bytearray(at + self._steps_bytes + setup_bytes)
        data[:at] = head
        for step, chain, scratch in self._listing():
            data[at : at + step.nbytes] = step.pack(blobs.index(step.kind.blob), chain, scratch)
            at += step.nbytes
        return data

    def live(self) -> "list[int]":
        """For each operator, the bytes of the arena in use while it runs."""
        change = [0] * (len(self.stages) + 2)
        for buffer in self._buffers:
            change[max(buffer.first, 0)] += buffer.nbytes
            change[buffer.last + 1] -= buffer.nbytes
            out = buffer.partner
            if out and out.first > buffer.first and out.offset < buffer.offset:
                shared = min(max(out.offset + out.nbytes - buffer.offset, 0), buffer.nbytes)
                change[out.first] -= shared
                change[out.first + 1] += shared
        live, now = [0] * len(self._lowering.graph.operators), 0
        for time, stage in enumerate(self.stages):
            now += change[time]
            for step in stage:
                live[step.operator] = max(live[step.operator], now)
        now = sum([buffer.nbytes for buffer in self.inputs])
        for index in range(len(live)):
            now = live[index] = live[index] or now  # one that was folded away changes nothing
        return live

    def _listing(self) -> "Iterator[tuple[Step, int, Buffer | None]]":
        """Every step in the program's order, with the length of its stage and its scratch."""
        lowering = self._lowering
        fetched = [buffer for buffer in self._buffers if buffer.file_at]
        fetched.reverse()
        for time, stage in enumerate(self.stages):
            while fetched and fetched[-1].first == time:
                buffer = fetched.pop()
                yield _fetch(buffer, buffer.nbytes), 1, None
            for step in stage:
                yield step, len(stage), self._scratch.get(time)
        for step in lowering.resets + [self._quantizers[i] for i in sorted(self._quantizers)]:
            yield step, 1, None
        for table in lowering.tables:
            if table.file_at:
                yield _fetch(table, table.file_bytes), 1, None
        for step in lowering.setup:
            step.work = _SETUP_WORK
            yield step, 1, None

    def _operands(self, time: int) -> "list[Operand]":
        """Those of a stage's steps, and the scratch space that they share."""
        stage = self.stages[time]
        operands = [operand for step in stage for operand in step.operands]
        scratch_bytes = max([step.scratch_bytes for step in stage])
        if scratch_bytes:
            self._scratch[time] = Buffer(scratch_bytes)
            operands.append((self._scratch[time], 0, 0))
        return operands

    def _lift_quantizers(self, steps: "list[Step]") -> "list[Step]":
        """The other steps. An input that is only ever quantised enters the arena as int8."""
        readers: dict[Buffer, list[Step]] = {buffer: [] for buffer in self.inputs}
        for step in steps:
            for buffer, _, _ in step.operands:
                if buffer in readers:
                    readers[buffer].append(step)
        for buffer in self.outputs:
            readers.pop(buffer, None)
        for index, buffer in enumerate(self.inputs):
            users = readers.get(buffer, ())
            if len(users) == 1 and users[0].quantization:
                buffer.memory = SPARE
                self._quantizers[index] = users[0]
                self.inputs[index] = users[0].operands[0][0]
        lifted = set(self._quantizers.values())
        return [step for step in steps if step not in lifted]


def _head(
    blobs: "list[tuple[str, int]]",
    inputs: "list[program.Edge]",
    outputs: "list[program.Edge]",
    **numbers: int,
) -> bytes:
    """What comes before the steps. `numbers` are the attributes of a Program."""
    values = [len(blobs), len(inputs), len(outputs)]
    values += [numbers[name] for name in program.NUMBERS.split()]
    parts = [struct.pack(program.HEADER, program.MAGIC, program.VERSION, *values)]
    for name, fingerprint in blobs:
        parts.append(struct.pack(program.BLOB, name.encode(), fingerprint))
    return b"".join(parts + [_packed(edge) for edge in inputs + outputs])


def _packed(edge: program.Edge) -> bytes:
    rank = len(edge.shape)
    values: tuple[int, ...] = ord(edge.dtype), rank, edge.scale_bits, edge.zero_point, edge.offset
    values += (edge.quantizer or (0, 0, 0, 0)) + edge.shape + (0,) * (program.MAX_RANK - rank)
    return struct.pack(program.EDGE, *values)


def _fetch(buffer: Buffer, nbytes: int) -> Step:
    return Step(kinds.FETCH, y=buffer, at=buffer.file_at, size=nbytes)


def _fetch_bytes(buffers: "list[Buffer]") -> int:
    """Of the steps that fetch those which start as a part of the file."""
    fetched = [buffer for buffer in buffers if buffer.file_at]
    return len(fetched) * _fetch(fetched[0], 0).nbytes if fetched else 0


def _edge(tensor: "TensorInfo", buffer: Buffer) -> program.Edge:
    return program.Edge(
        tensor.shape, tensor.dtype, tensor.scale_bits, tensor.zero_point, buffer.offset
    )


def _total(steps: "list[Step]") -> int:
    return sum([step.nbytes for step in steps])


def _on_heap(nbytes: int) -> int:
    return (nbytes + _HEAP_BLOCK - 1) & -_HEAP_BLOCK
