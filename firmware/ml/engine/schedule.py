"""Groups steps into stages, so that as little memory as possible is in use at once.

A stage is one step, or a chain of steps that take turns a row at a time. A tensor that is made
and used up within a chain never exists whole: it needs a ring of a few rows.
"""

from ml._platform import const
from ml.engine.placement import set_lifetimes
from ml.engine.steps import Buffer, Step

_MAX_CHAIN = const(40)
_MAX_PERIOD = const(0xFFFF)
_MAX_TICK = const(1 << 28)

# A line is what a chain knows of a buffer that it writes. Row y is first written at tick
# y * period + born, is complete at y * period + ready, and is last read at y * period + freed.
_PERIOD = const(0)
_PITCH = const(1)
_BORN = const(2)
_READY = const(3)
_FREED = const(4)


def stages(steps: list, inputs: list, outputs: list) -> list:
    """Each stage as a list of steps. Times the steps, and shrinks the buffers that are rings."""
    _share_buffers(steps, inputs, outputs)
    count = len(steps)
    held = _held_before(set_lifetimes([step.operands for step in steps], inputs, outputs), count)

    # No plan needs less than this, so there is no use in looking for stages that do.
    floor = max(held[0], held[count])
    for index in range(count):
        if not steps[index].row_wise:
            floor = max(floor, held[index] + _Chain(steps, index).grow())

    least = [floor] * (count + 1)  # the least peak for the steps from each one on
    for start in range(count - 1, -1, -1):
        chain = _Chain(steps, start)
        best = max(held[start] + chain.grow(), least[start + 1])
        while best > max(floor, held[start] + chain.settled) and chain.can_grow():
            best = min(best, max(held[start] + chain.grow(), least[chain.end]))
        least[start] = best

    # Whole layers run faster, so each stage is the shortest that keeps to that peak.
    result = []
    start = 0
    while start < count:
        chain = _Chain(steps, start)
        while max(held[start] + chain.grow(), least[chain.end]) > least[0]:
            chain.can_grow()
        result.append(chain.finish())
        start = chain.end
    return result


class _Chain:
    def __init__(self, steps: list, start: int) -> None:
        self.steps = steps
        self.start = self.end = start
        self.lines: dict[Buffer, list] = {}
        self.read: set[Buffer] = set()
        self.rings: dict[Buffer, int] = {}
        self.timings = [(1, 0)]
        self.nbytes = self.scratch_bytes = 0
        self.settled = 0  # the part of `nbytes` that no further step can win back

    def can_grow(self) -> bool:
        """Whether the next step can join. If so, finds the earliest ticks at which it can run."""
        if self.end == len(self.steps) or self.end - self.start == _MAX_CHAIN:
            return False
        step, previous = self.steps[self.end], self.steps[self.end - 1]
        if not (step.row_wise and previous.row_wise):
            return False
        period = delay = 0
        for position, (buffer, _, pitch) in enumerate(step.operands):
            line = self.lines.get(buffer)
            if line:
                stride, top, span = step.window if position == 1 else Step.window
                if pitch != line[_PITCH] or period not in (0, stride * line[_PERIOD]):
                    return False
                period = stride * line[_PERIOD]
                # A second writer must wait until the row has been read for the last time.
                wait = line[_READY if position else _FREED]
                delay = max(delay, wait + max(span - 1 - top, 0) * line[_PERIOD])
            elif not position and buffer in self.read:
                return False
        previous_period, previous_delay = self.timings[-1]
        if not period and step.rows == previous.rows:
            period = previous_period
        if period == previous_period:
            delay = max(delay, previous_delay)
        self.timings.append((period, delay))
        return 0 < period <= _MAX_PERIOD and period * step.rows + delay < _MAX_TICK

    def grow(self) -> int:
        """Take the next step. Returns the bytes that the chain needs besides those held before."""
        index, step = self.end, self.steps[self.end]
        period, delay = self.timings[-1]
        for position, (buffer, _, pitch) in enumerate(step.operands):
            line = self.lines.get(buffer)
            if buffer.first == index and not line and buffer not in self.read:
                self.nbytes += buffer.nbytes
            if not position:
                born = line[_BORN] if line else delay
                self.lines[buffer] = [period, pitch, born, delay, delay]
            elif line:
                top = step.window[1] if position == 1 else 0
                line[_FREED] = max(line[_FREED], delay + top * line[_PERIOD])
            else:
                self.read.add(buffer)
        for buffer, _, pitch in step.operands:
            line = buffer.last == index and buffer.first >= self.start and self.lines.get(buffer)
            if line and pitch and step.row_wise and buffer not in self.rings:
                rows = (line[_FREED] - line[_BORN]) // line[_PERIOD] + 1
                ring = self.rings[buffer] = min(rows * pitch, buffer.nbytes)
                self.nbytes -= buffer.nbytes - ring
                self.settled += ring
        self.scratch_bytes = max(self.scratch_bytes, step.scratch_bytes)
        self.end += 1
        return self.nbytes + self.scratch_bytes

    def finish(self) -> list:
        steps = self.steps[self.start : self.end]
        if len(steps) > 1:
            for step, timing in zip(steps, self.timings):
                step.timing = timing
            for buffer, nbytes in self.rings.items():
                buffer.nbytes = nbytes
        return steps


def _share_buffers(steps: list, inputs: list, outputs: list) -> None:
    """Let each step that can do so write over an input which nothing needs afterwards."""
    set_lifetimes([step.operands for step in steps], inputs, outputs)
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
        if best:
            shared[out] = shared.get(best, best)
        for position, (buffer, offset, pitch) in enumerate(operands):
            if buffer in shared:
                operands[position] = shared[buffer], offset, pitch
    outputs[:] = [shared.get(buffer, buffer) for buffer in outputs]


def _held_before(buffers: list, count: int) -> list:
    """For each step, the bytes that earlier ones have left for it or for later ones."""
    held = [0] * (count + 2)
    for buffer in buffers:
        held[buffer.first + 1] += buffer.nbytes
        held[buffer.last + 1] -= buffer.nbytes
    for index in range(count):
        held[index + 1] += held[index]
    return held
