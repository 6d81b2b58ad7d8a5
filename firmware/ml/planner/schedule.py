"""Groups steps into stages, so that as little memory as possible is in use at once.

A stage is one step, or a chain of them.
"""

from ml._platform import const
from ml.engine.format import MAX_CHAIN
from ml.planner.chain import Chain
from ml.planner.placement import aligned, set_lifetimes
from ml.planner.steps import Buffer, Step

_CACHE_BYTES = const(16384)  # a usual Cortex-M7's data cache


def stages(
    steps: "list[Step]", inputs: "list[Buffer]", outputs: "list[Buffer]", states: "list[Buffer]"
) -> "list[list[Step]]":
    """Each stage as a list of steps. Times the steps, and shrinks the buffers that are rings."""
    set_lifetimes((step.operands for step in steps), inputs + states, outputs + states)
    _share_buffers(steps, outputs)
    buffers = set_lifetimes((step.operands for step in steps), inputs + states, outputs + states)
    held = _held_before(buffers, len(steps))
    # Whole layers run faster, so once the peak is known, look again for the shortest stages.
    peak, starts = _search(steps, held, _search(steps, held, 0)[0])
    result = []
    end = len(steps)
    while end:
        if starts[end] == end - 1:
            _overlap(steps[end - 1], end - 1, peak - held[end - 1])
        result.append(_finish(steps, starts[end], end))
        end = starts[end]
    result.reverse()
    return result


def _search(steps: "list[Step]", held: "list[int]", peak: int) -> "tuple[int, dict[int, int]]":
    """The least peak, from `peak` up, and for each stage's end its start.

    Takes the shortest stage within the peak, and goes back to lengthen stages when it is stuck.
    Only if that fails too does it raise the peak. It tries no stage twice.
    """
    starts = {0: 0}
    # For each end, the (bytes, start, end) of the cheapest stage that is above the peak.
    dearer: dict[int, tuple[int, int, int]] = {}
    chains = [Chain(steps, 0)]
    furthest = 0
    while furthest < len(steps):
        if chains:
            chain = chains[-1]
            if not chain.grow():
                chains.pop()
                continue
            while _is_fused(steps, chain.end) and chain.grow():
                pass
            nbytes, start, end = stage = held[chain.start] + chain.nbytes, chain.start, chain.end
            if nbytes > peak:
                dearer[end] = min(stage, dearer.get(end, stage))
                continue
        else:
            near = range(furthest - MAX_CHAIN, furthest + MAX_CHAIN + 1)
            nbytes, start, end = min(
                [dearer[at] for at in near if at in dearer and at not in starts]
            )
            peak = max(peak, nbytes)
        if end not in starts:
            starts[end] = start
            furthest = max(furthest, end)
            chains.append(Chain(steps, end))
            del chains[:-MAX_CHAIN]  # older ones could not reach this far
    return peak, starts


def _is_fused(steps: "list[Step]", index: int) -> bool:
    """Whether a step works over a large result of the one before, so should follow each row."""
    if index == len(steps) or not steps[index].in_place:
        return False
    buffer = steps[index].operands[0][0]
    return buffer is steps[index - 1].operands[0][0] and buffer.nbytes > _CACHE_BYTES


def _finish(steps: "list[Step]", start: int, end: int) -> "list[Step]":
    if end - start > 1:
        chain = Chain(steps, start)
        while chain.end < end:
            step = steps[chain.end]
            step.timing = chain.grow() or step.timing
        for buffer, nbytes in chain.rings.items():
            buffer.nbytes = nbytes
    return steps[start:end]


def _overlap(step: Step, index: int, room: int) -> None:
    """If a step on its own fills the room under the peak, let it write over rows that it has read.

    It then runs as a chain of one, a row at a time.
    """
    if not step.row_wise or step.window is Step.window:
        return
    (out, channel, pitch), (source, _, in_pitch) = step.operands[:2]
    is_handed_on = source.last == index == out.first and not (channel or out.partner)
    # The larger is placed first. An input must then leave a gap, which earlier steps would feel.
    can_place = source.nbytes < out.nbytes or not index
    if is_handed_on and can_place and room <= out.nbytes + step.scratch_bytes:
        stride, top, _ = step.window
        leads = [(y + 1) * pitch - max(y * stride - top, 0) * in_pitch for y in range(step.rows)]
        source.partner, out.partner = out, source
        source.lead = out.lead = aligned(max(leads))
        step.timing = 1, 0


def _share_buffers(steps: "list[Step]", outputs: "list[Buffer]") -> None:
    """Let each step that can do so write over an input which nothing needs afterwards."""
    shared: dict[Buffer, Buffer] = {}
    for index, step in enumerate(steps):
        operands = step.operands
        out, _, pitch = operands[0]
        # In a chain, the input that was made last is the least likely to have other readers.
        best = None
        for buffer, _, input_pitch in operands[1 : 1 + step.in_place]:
            fits = buffer.nbytes == out.nbytes and input_pitch == pitch and not buffer.file_at
            if fits and buffer.last == index and not (best and best.first > buffer.first):
                best = buffer
        if best and not out.is_state:
            shared[out] = shared.get(best, best)
        for position, (buffer, offset, pitch) in enumerate(operands):
            if buffer in shared:
                operands[position] = shared[buffer], offset, pitch
    outputs[:] = [shared.get(buffer, buffer) for buffer in outputs]


def _held_before(buffers: "list[Buffer]", count: int) -> "list[int]":
    """For each step, the bytes that earlier ones have left for it or for later ones."""
    held = [0] * (count + 2)
    for buffer in buffers:
        held[buffer.first + 1] += buffer.nbytes
        held[buffer.last + 1] -= buffer.nbytes
    for index in range(count):
        held[index + 1] += held[index]
    return held
