"""Gives each buffer an offset in the arena, so that none overlaps bytes that are still in use."""

from ml._platform import const
from ml.engine.format import ARENA

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ml.planner.steps import Buffer, Operand

    # Bytes that are in use: their offset and end, their first and last time, and whose they are.
    Taken = tuple[int, int, int, int, Buffer | None]

# Largest first packs best, but its time grows with the square. So it takes this many at a time.
_BATCH = const(256)


def set_lifetimes(
    times: "Iterable[Iterable[Operand]]",
    inputs: "Sequence[Buffer]",
    outputs: "Sequence[Buffer]",
) -> "list[Buffer]":
    """The arena's buffers, in the order of first use. `times` has the operands used at each."""
    buffers, seen = list(inputs), set(inputs)
    time = 0
    for operands in times:
        for buffer, _, _ in operands:
            if buffer.memory == ARENA:
                buffer.last = time
                if buffer not in seen:
                    buffer.first = time
                    seen.add(buffer)
                    buffers.append(buffer)
        time += 1
    for buffer in outputs:
        buffer.last = time
    return buffers


def place(buffers: "list[Buffer]") -> int:
    """Place buffers that come in the order of first use. Returns the size of the arena."""
    size = 0
    taken: list[Taken] = []
    for start in range(0, len(buffers), _BATCH):
        batch = buffers[start : start + _BATCH]
        taken = _still_taken(taken, batch[0].first)
        # The index makes the order the same everywhere: MicroPython's sort is not stable.
        for _, index in sorted([(-each.nbytes, index) for index, each in enumerate(batch)]):
            buffer = batch[index]
            nbytes, first, last = aligned(buffer.nbytes), buffer.first, buffer.last
            offset = position = 0
            partner, lead = buffer.partner or buffer, buffer.lead
            if partner.first > first and buffer.nbytes >= partner.nbytes:
                offset = lead
            for begin, end, since, until, other in taken:
                if offset + nbytes <= begin:
                    break
                if other is partner and since > first:
                    end = min(begin + lead, end)
                elif other is partner and offset + lead <= begin:
                    continue
                if end > offset and since <= last and first <= until:
                    offset = end
            while position < len(taken) and taken[position][0] < offset:
                position += 1
            taken.insert(position, (offset, offset + nbytes, first, last, buffer))
            buffer.offset = offset
            size = max(size, offset + nbytes)
    return size


def _still_taken(taken: "list[Taken]", time: int) -> "list[Taken]":
    """Those in use at this time or later. Too many to search become one that covers them all."""
    lasts = [last for _, _, _, last, _ in taken]
    taken = [span for span, last in zip(taken, lasts) if last >= time]
    if len(taken) <= _BATCH:
        return taken
    begin, end = taken[0][0], max([end for _, end, _, _, _ in taken])
    return [(begin, end, -1, max(lasts), None)]


def aligned(nbytes: int) -> int:
    return (nbytes + 7) & -8
