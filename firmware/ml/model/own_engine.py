"""Loads a model on our own engine: gets its program, and decides where its weights lie."""

import struct

from ml import _platform
from ml._platform import const
from ml.engine import Engine, link
from ml.engine.format import BLOCK_BYTES
from ml.engine.program import Program
from ml.source import Source
from ml.tensor import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Shape
    from ml.engine.program import Edge
    from ml.model.stored import StoredPlan
    from ml.tflite import TensorInfo

    Edges = Sequence[Edge | TensorInfo]

_FRAME_BYTES = const(320 * 240 * 2)
_ROOM_PER_COPIED_BYTE = const(16)  # to stream a tiny file would give the script next to nothing


def load(
    path: str, stream: "bool | None", plan: "StoredPlan | None" = None
) -> "tuple[Any, dict[str, Any]]":
    """(engine, the model's read-only attributes)."""
    source = Source(path)
    try:
        needs = [plan.source.size if plan else 0]  # stands if not even its blobs find room
        for streams in _ways(source, stream, plan):
            if len(needs) > 1:
                _platform.collect()  # what the last attempt left
            try:
                engine, facts = _attempt(source, streams, plan, needs, stream is False)
            except MemoryError:
                continue
            engine = _platform.stand_in(engine, source)
            if not streams:
                source.close()
            return engine, facts
        copies = stream is False and source.buffer is None
        was_planned = _platform.trusts_plans() and not plan
        raise _shortage().in_load(path, needs[-1], copies, was_planned)
    except BaseException:
        source.close()
        raise


def describe(size: int, inputs: "Edges", outputs: "Edges") -> "dict[str, Any]":
    """The `input_` and `output_` attributes of a model, as the firmware reports them."""
    facts: dict[str, Any] = {"len": size}
    for side, edges in (("input_", inputs), ("output_", outputs)):
        facts[side + "shape"] = tuple([edge.shape for edge in edges])
        facts[side + "dtype"] = tuple([edge.dtype for edge in edges])
        facts[side + "scale"] = tuple([reported_scale(edge.scale_bits) for edge in edges])
        facts[side + "zero_point"] = tuple([edge.zero_point for edge in edges])
    return facts


def room_to_leave(file_bytes: int, output_shapes: "Sequence[Shape]") -> int:
    """The free block that a copy of the weights must leave. `mlcam check` asks here too.

    A copy is only for speed, so the script's float outputs and a frame come before it.
    """
    frame = min(_FRAME_BYTES, _ROOM_PER_COPIED_BYTE * file_bytes)
    return frame + sum([4 * count(shape) for shape in output_shapes])


def _ways(source: Source, stream: "bool | None", plan: "StoredPlan | None") -> "list[bool]":
    """Whether to stream, for each attempt in turn."""
    if stream is not None or source.buffer is not None:
        return [bool(stream)]
    # Counting a large heap takes longer than a stored plan's whole attempt.
    may_copy = plan or source.size + room_to_leave(source.size, ()) < _platform.free_bytes()
    return [False, True] if may_copy else [True]


def _attempt(
    source: Source, streams: bool, plan: "StoredPlan | None", needs: "list[int]", must: bool
) -> "tuple[Any, dict[str, Any]]":
    """Adds the bytes that it needs to the list, and raises MemoryError if they are not there.

    Unless it `must`, it copies weights only where that leaves ample room.
    """
    copies = not streams and source.buffer is None
    program = (plan and _stored(source, streams, plan)) or _program(source, streams)
    needs.append(program.ram + (source.size if copies else 0))
    facts = describe(source.size, program.inputs, program.outputs)
    facts.update(engine=Engine.name, ram=program.ram, streams=streams)
    if program.white:
        facts["pixel_range"] = program.black, program.white
    engine = Engine(program, source)
    del program  # its room goes to the arena
    _platform.collect()
    engine.allocate(copies)
    if copies:
        facts["copied"] = source.size
        if not must:
            _platform.reserve(room_to_leave(source.size, facts["output_shape"]))
    return engine, facts


def _stored(source: Source, streams: bool, plan: "StoredPlan") -> "Program | None":
    """None if the program is of another format than this engine or its blobs."""
    refusal = plan.refusal(streams)
    if refusal:
        raise ValueError("cannot run %s: %s" % (source.path, refusal))
    try:
        program = plan.program(streams)
        _link(program)
    except ValueError:
        return None
    return program


def _link(program: Program) -> None:
    """Load its blobs, which must have their room before the model's is judged."""
    link(program.blobs, _platform.kernels(), bytearray(BLOCK_BYTES))


def _shortage() -> "Any":
    return _platform.submodule("ml.model", "shortage")


def _program(source: Source, streams: bool) -> Program:
    try:
        try:
            data = _plan(source, streams)
        finally:
            # On a board, its code and its many small objects make way for the model's large ones.
            source.forget()
            _platform.unload("ml.planner", "ml.tflite")
            _platform.collect()
        # It was made when the heap was at its fullest. A copy falls into the first gap.
        data = bytearray(data)
        _platform.collect()
        program = Program(Source.of(data))
        _link(program)
        return program
    except ImportError:
        raise ValueError(
            "%s has no stored plan that matches it, and the ml package here has no planner;"
            " run `mlcam deploy` with the model" % source.path
        )
    except MemoryError:
        raise _shortage().in_planning(source.path)


def _plan(source: Source, streams: bool) -> bytearray:
    _platform.collect()
    from ml.planner import program_for

    return program_for(source, streams)


def reported_scale(bits: int) -> float:
    """OpenMV's floats copy their last two bits from the two before. No scale at all is 1."""
    return struct.unpack("<f", struct.pack("<I", bits & ~3 | bits >> 2 & 3))[0] if bits else 1.0
