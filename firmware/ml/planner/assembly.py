"""The whole plan for a model: its stages, where everything lies, and so its `ram`."""

import struct

from ml._platform import const
from ml.engine import PROGRAM, SPARE
from ml.planner.lowering import Lowering
from ml.planner.placement import aligned, place, set_lifetimes
from ml.planner.schedule import stages
from ml.planner.steps import MAX_ARENA_BYTES, QUANTIZE, Buffer

# What the Python objects of a loaded model take on a 32-bit board.
_MODEL_BYTES = const(640)
_INPUT_BYTES = const(320)
_OUTPUT_BYTES = const(192)
_OPEN_FILE_BYTES = const(128)


class Plan:
    """Making one allocates no arena and runs no C, and it is the same on every platform.

    The program holds the steps; then those in `_quantizers`, which turn a float input into int8;
    then the script; then the tables. The script is a list of three words each: read (count,
    file offset, arena offset), or run the steps (0, first, end).
    """

    def __init__(self, lowering: Lowering) -> None:
        self.work, self._setup = lowering.work, lowering.setup
        self._tables, self._ramp = lowering.tables, lowering.ramp
        self.inputs, self.outputs = lowering.inputs, lowering.outputs
        self._operators, steps = len(lowering.graph.operators), lowering.steps
        self._quantizers: dict = {}
        self.stages = stages(self._lift_quantizers(steps), self.inputs, self.outputs)

        self._scratch: dict[int, Buffer] = {}
        times = (self._operands(time) for time in range(len(self.stages)))
        self._buffers = set_lifetimes(times, self.inputs, self.outputs)
        self.arena_bytes = place(self._buffers)
        if self.arena_bytes > MAX_ARENA_BYTES:
            raise ValueError("its arena has %d bytes, and the limit is 64 MiB" % self.arena_bytes)

        self._script = self._write_script()
        self.script_at = sum([step.nbytes for step in steps])
        self.script_end = self.script_at + 12 * len(self._script)
        sizes = {PROGRAM: self.script_end, SPARE: 0}
        for table in self._tables:
            table.offset = sizes[table.memory]
            sizes[table.memory] += aligned(table.nbytes)
        self.program_bytes, self.spare_bytes = sizes[PROGRAM], sizes[SPARE]

        objects = _MODEL_BYTES + _OPEN_FILE_BYTES * lowering.stream
        objects += _INPUT_BYTES * len(self.inputs) + _OUTPUT_BYTES * len(self.outputs)
        self.ram = ((self.arena_bytes + 15) & -16) + ((self.program_bytes + 15) & -16) + objects

    def draft(self) -> "tuple[bytearray, dict]":
        """All that a load still needs once the plan is gone, in a few bytes.

        They are the program up to its tables, the steps that make those, the reads (count, file
        offset, place) that they start from, and the five numbers that `Engine` unpacks. Also
        returns {input: (scale, zero point, first, end)}, for the steps that quantise it.
        """
        seeds = [table for table in self._tables if table.file_at or table is self._ramp]
        setup_end = self.script_end + sum([step.nbytes for step in self._setup])
        draft, at = bytearray(setup_end + 12 * len(seeds) + 20), 0
        for time, stage in enumerate(self.stages):
            scratch = self._scratch[time].place() if time in self._scratch else 0
            for step in stage:
                at = step.pack_into(draft, at, len(stage), scratch)
        places = {}
        for index, step in self._quantizers.items():
            places[index] = step.parameters[1:] + (at, at + step.nbytes)
            at = step.pack_into(draft, at)
        for line in self._script:
            struct.pack_into("<3i", draft, at, *line)
            at += 12
        for step in self._setup:
            at = step.pack_into(draft, at)
        for table in seeds:
            struct.pack_into("<3i", draft, at, table.file_bytes, table.file_at, table.place())
            at += 12
        sizes = self.program_bytes, self.spare_bytes
        struct.pack_into("<5i", draft, at, self.script_at, self.script_end, setup_end, *sizes)
        return draft, places

    def live(self) -> list:
        """For each operator, the bytes of the arena in use while it runs."""
        change = [0] * (len(self.stages) + 2)
        for buffer in self._buffers:
            change[max(buffer.first, 0)] += buffer.nbytes
            change[buffer.last + 1] -= buffer.nbytes
        live, now = [0] * self._operators, 0
        for time, stage in enumerate(self.stages):
            now += change[time]
            for step in stage:
                live[step.operator] = max(live[step.operator], now)
        now = sum([buffer.nbytes for buffer in self.inputs])
        for index in range(len(live)):
            now = live[index] = live[index] or now  # one that was folded away changes nothing
        return live

    def _operands(self, time: int) -> list:
        """Those of a stage's steps, and the scratch space that they share."""
        stage = self.stages[time]
        operands = [operand for step in stage for operand in step.operands]
        scratch_bytes = max([step.scratch_bytes for step in stage])
        if scratch_bytes:
            self._scratch[time] = Buffer(scratch_bytes)
            operands.append((self._scratch[time], 0, 0))
        return operands

    def _lift_quantizers(self, steps: list) -> list:
        """The other steps. An input that is only ever quantised enters the arena as int8."""
        readers: dict = {buffer: [] for buffer in self.inputs}
        for step in steps:
            for buffer, _, _ in step.operands:
                if buffer in readers:
                    readers[buffer].append(step)
        for buffer in self.outputs:
            readers.pop(buffer, None)
        for index, buffer in enumerate(self.inputs):
            users = readers.get(buffer, ())
            if len(users) == 1 and users[0].kind == QUANTIZE and users[0].limits[0] < 0:
                buffer.memory = SPARE
                self._quantizers[index] = users[0]
                self.inputs[index] = users[0].operands[0][0]
        lifted = set(self._quantizers.values())
        return [step for step in steps if step not in lifted]

    def _write_script(self) -> list:
        reads: dict = {}
        for buffer in self._buffers:
            if buffer.file_at:
                line = buffer.nbytes, buffer.file_at, buffer.offset
                reads.setdefault(buffer.first, []).append(line)
        script, first, end = [], 0, 0
        for time, stage in enumerate(self.stages):
            if time in reads:
                script += [(0, first, end)] + reads[time]
                first = end
            end += sum([step.nbytes for step in stage])
        return script + [(0, first, end)]
