"""Checks every access of a program, by playing its steps through without computing anything.

Each access must be aligned and inside its memory. Nothing may write to the file or the steps,
or over what the same call reads. Every byte that is read must have been written, and a ring
must still hold the row that is wanted. A loop is played twice, and only its own steps may touch
the record that counts its turns.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from host_sim.program.common import Access, Limit, Memory, Role, RowOperand, Step, Use
from host_sim.program.kinds import blobs, fingerprint, kinds_of
from host_sim.program.kinds.engine import Fetch
from host_sim.program.kinds.sequence import RECORD_BYTES, Loop, MovingCopy, Repeat
from host_sim.program.structs import WORD
from ml.engine.program import Edge, Program
from ml.source import Source
from ml.tensor import count

_UNWRITTEN = -1
_NO_ROW = -2  # the byte was written, but not as a row in a chain
_RECORD = -3  # the byte is part of a loop's record


class Unsound(ValueError):
    """Running the program could read or write what it must not."""


@dataclass(frozen=True)
class _Region:
    """The bytes of one access."""

    memory: Memory
    offset: int
    lengths: tuple[int, ...]
    strides: tuple[int, ...]
    role: Role
    row: int


@dataclass
class _OpenLoop:
    """A loop whose `Repeat` has yet to let the program go on."""

    head: Loop
    body_at: int
    is_repeated: bool = False


def verify(data: bytes | bytearray) -> None:
    """Raise Unsound, naming the step and the operand, unless the program is safe to run."""
    try:
        _Player(Program(Source.of(data))).play()
    except struct.error:
        raise Unsound("a step is cut short")


class _Player:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._steps = bytearray(program.steps_bytes + program.setup_bytes)
        program.read_steps(self._steps)
        _require(0 < len(program.blobs) <= Limit.MAX_BLOBS, "it has too many blobs")
        _require(program.blobs[0][0] == "engine", "its first blob is not the executor")
        for name, mark in program.blobs:
            _require(name in blobs() and mark == fingerprint(name), f"{name} is of another format")
        _require(program.steps_bytes <= program.kept_bytes, "its steps do not fit its memory")
        self._sizes = {Memory.FILE: 0 if program.streams else program.model_bytes}
        self._rows: dict[Memory, NDArray[np.int32]] = {}  # which row each byte holds
        self._provide(Memory.PROGRAM, program.kept_bytes)

    def play(self) -> None:
        program = self._program
        self._provide(Memory.ARENA, 0)
        self._provide(Memory.SPARE, program.spare_bytes)
        self._play(program.steps_bytes, len(self._steps))
        self._provide(Memory.SPARE, 0)
        self._provide(Memory.ARENA, program.arena_bytes)
        self._play(program.run_end, program.reset_end)
        for edge in program.inputs:
            self._edge(edge)[:] = _NO_ROW
            if edge.quantizer:
                self._provide(Memory.SPARE, WORD * count(edge.shape), _NO_ROW)
                self._play(*edge.quantizer[2:])
        self._provide(Memory.SPARE, 0)
        self._play(0, program.run_end)
        for edge in program.outputs:
            _require((self._edge(edge) != _UNWRITTEN).all(), "an output is never written")

    def _provide(self, memory: Memory, nbytes: int, mark: int = _UNWRITTEN) -> None:
        self._sizes[memory], self._rows[memory] = nbytes, np.full(nbytes, mark, np.int32)

    def _edge(self, edge: Edge) -> NDArray[np.int32]:
        itemsize = 1 if edge.quantizer else struct.calcsize(edge.dtype)
        end = edge.offset + itemsize * count(edge.shape)
        _require(0 <= edge.offset <= end <= self._sizes[Memory.ARENA], "an edge is out of range")
        return self._rows[Memory.ARENA][edge.offset : end]

    def _play(self, at: int, end: int) -> None:
        loops: list[_OpenLoop] = []
        while at < end:
            stage = [self._step(at)]
            _require(0 < stage[0].chain <= Limit.MAX_CHAIN, f"the chain at {at} has a bad length")
            at += WORD * stage[0].words
            for _ in range(stage[0].chain - 1):
                stage.append(self._step(at))
                at += WORD * stage[-1].words
            for step, rows in _calls(stage):
                try:
                    if isinstance(step, Loop | Repeat | MovingCopy):
                        _require(not _is_chain(stage), "it is in a chain")
                        at = self._call_in_loop(step, at, loops)
                    else:
                        self._call(step, rows, is_chained=_is_chain(stage))
                except Unsound as error:
                    raise Unsound(f"{type(step).__name__} of operator {step.operator}: {error}")
        _require(at == end, "a step passes the end of its list")
        _require(not loops, "a loop has no end")

    def _call_in_loop(
        self, step: Loop | Repeat | MovingCopy, next_at: int, loops: list[_OpenLoop]
    ) -> int:
        """Returns where the program goes on."""
        record = self._region(step.record.first(RECORD_BYTES), "record", Use(Role.UPDATE))
        if isinstance(step, Loop):
            _require(step.turns > 0 and step.rows == 1, "it has no turns, or more than one row")
            loops.append(_OpenLoop(step, next_at))
        else:
            is_own = loops and loops[-1].head.record.place == step.record.place
            _require(is_own, "it is outside its loop")
            _require((self._view(record) == _RECORD).all(), "its loop's record was overwritten")
        self._call(step, range(step.rows), is_chained=False)
        self._view(record)[...] = _RECORD
        loop = loops[-1]
        if isinstance(step, MovingCopy):
            _require(step.turns == loop.head.turns, "its turns are not those of its loop")
        elif isinstance(step, Repeat):
            _require(step.rows == 1, "it has more than one row")
            if not loop.is_repeated and loop.head.turns > 1:
                loop.is_repeated = True
                return loop.body_at
            loops.pop()
        return next_at

    def _step(self, at: int) -> Step:
        head = _unpacked(Step, bytes(self._steps[at : at + Step.nbytes]))
        _require(head.blob < len(self._program.blobs), f"the step at {at} names no blob")
        kinds = kinds_of(self._program.blobs[head.blob][0])
        _require(head.kind < len(kinds), f"the step at {at} is of no kind")
        _require(head.rows > 0 and head.cost > 0, f"the step at {at} has no rows or no cost")
        kind: type = kinds[head.kind]
        step = _unpacked(kind, bytes(self._steps[at : at + WORD * head.words]))
        _require(0 < getattr(step, "rank", 1) <= Limit.MAX_AXES, f"the step at {at} has bad axes")
        return step

    def _call(self, step: Step, rows: range, is_chained: bool) -> None:
        if isinstance(step, Fetch):
            inside = 0 <= step.at <= self._program.model_bytes - step.size
            _require(inside and not is_chained, "it reads outside the file, or in a chain")
        regions = set(self._regions(step, rows))
        regions = {each for each in regions if each.memory != Memory.FILE}
        written = [each for each in regions if each.role is not Role.READ]
        read = [each for each in regions if each.role in (Role.READ, Role.UPDATE)]
        for region in read:
            held = self._view(region)
            _require((held != _UNWRITTEN).all(), "it reads bytes that nothing has written")
            if is_chained and region.row != _NO_ROW:
                is_there = (held == region.row) | (held == _NO_ROW)
                _require(is_there.all(), f"its ring no longer holds row {region.row}")

        # With what it writes struck out, all else that it uses must still be there.
        scratch = [each for each in written if each.role is Role.SCRATCH]
        outputs = [each for each in written if each.role is not Role.SCRATCH]
        same = {_extent(each) for each in outputs if step.in_place or each.role is Role.UPDATE}
        for region in written:
            self._view(region)[...] = _UNWRITTEN
        for region in read:
            is_intact = _extent(region) in same or (self._view(region) != _UNWRITTEN).all()
            _require(is_intact, "it writes over its own input")
        for region in outputs:
            self._view(region)[...] = region.row if is_chained else _NO_ROW
        for region in scratch:
            _require((self._view(region) == _UNWRITTEN).all(), "its scratch lies over its output")

    def _regions(self, step: Step, rows: range) -> Iterator[_Region]:
        uses = {
            id(getattr(step, field.name)): (field.name, mark)
            for field in step.fields
            for mark in field.marks
            if isinstance(mark, Use)
        }
        for access in (each for row in rows for each in step.reach(row)):
            name, use = uses[id(access.operand)]
            if access.operand.place >= 0:
                yield self._region(access, name, use)
            else:
                may_lack = use.is_optional and use.role is Role.READ
                _require(may_lack or not access.nbytes, f"it lacks {name}")

    def _region(self, access: Access, name: str, use: Use) -> _Region:
        operand, row = access.operand, _NO_ROW
        offset, number = divmod(operand.place, len(Memory))
        memory = Memory(number)
        if isinstance(operand, RowOperand):
            _require(operand.count > 0, f"{name} has no rows")
            offset += access.row % operand.count * operand.pitch
            row = access.row if operand.pitch else _NO_ROW
        lengths, strides = zip(*access.axes, (access.nbytes, 1))
        spans = [(length - 1) * stride for length, stride in zip(lengths, strides)]
        low = offset + sum(span for span in spans if span < 0)
        high = offset + sum(span for span in spans if span > 0)
        lowest = self._program.steps_bytes if memory == Memory.PROGRAM else 0
        inside = min(lengths) > 0 and lowest <= low and high < self._sizes[memory]
        _require(inside, f"{name} reaches outside {memory.name}")
        if memory == Memory.FILE:  # where a constant may lie at any address
            _require(use.role is Role.READ and use.alignment == 1, f"{name} lies in the file")
        _require(offset % use.alignment == 0, f"{name} is not aligned")
        return _Region(memory, offset, lengths, strides, use.role, row)

    def _view(self, region: _Region) -> NDArray[np.int32]:
        strides = [WORD * stride for stride in region.strides]
        rows = self._rows[region.memory]
        return np.ndarray(region.lengths, np.int32, rows, WORD * region.offset, strides)


def _is_chain(stage: list[Step]) -> bool:
    return len(stage) > 1 or bool(stage[0].period)


@lru_cache(maxsize=1024)
def _unpacked(kind: type[Step], data: bytes) -> Step:
    """Programs that are fuzzed have most of their steps in common."""
    return kind.unpack(data, 0)


def _calls(stage: list[Step]) -> list[tuple[Step, range]]:
    """The executor's calls of the kernels, in order."""
    if not _is_chain(stage):
        return [(stage[0], range(stage[0].rows))]
    _require(all(step.period and step.delay >= 0 for step in stage), "a chain is badly timed")
    turns = [
        (row * step.period + step.delay, position, row)
        for position, step in enumerate(stage)
        for row in range(step.rows)
    ]
    return [(stage[position], range(row, row + 1)) for _, position, row in sorted(turns)]


def _extent(region: _Region) -> tuple[object, ...]:
    """Two regions with the same are gone over in step with each other."""
    axes = [axis for axis in zip(region.lengths, region.strides) if axis[0] > 1]
    return region.memory, region.offset, *axes


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise Unsound(problem)
