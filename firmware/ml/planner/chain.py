"""Steps that take turns, a row at a time, and the memory that they need together.

A tensor that is made and used up within a chain never exists whole: it needs a ring of a few
rows. Each step makes its row y at tick y * period + delay. A stride multiplies the period, and
a window that looks ahead adds to the delay. Within a tick, the steps run in their order.

Take a 1x1 convolution A, a 3x3 one B that has a row of padding on top, and a 2x2 pool C of stride
2. B's row y needs A's rows y - 1 to y + 1, and C's row y needs B's rows 2y and 2y + 1:

    step  period  delay    tick 0  1  2  3  4
    A     1       0         row 0  1  2  3  4
    B     1       1                0  1  2  3
    C     2       2                   0     1

A's row y is written at tick y and last read at tick y + 2, by B's row y + 1, so its ring has three
rows. B's ring has two. Only A's input and C's output are ever whole.
"""

from ml._platform import const
from ml.engine.format import MAX_CHAIN
from ml.planner.steps import Buffer, Step

_MAX_PERIOD = const(0xFFFF)
_MAX_TICK = const(1 << 28)

# A line is what a chain knows of a buffer that it writes. Row y is first written at tick
# y * period + born, is complete at y * period + ready, and is last read at y * period + freed.
_PERIOD = const(0)
_PITCH = const(1)
_BORN = const(2)
_READY = const(3)
_FREED = const(4)


class Chain:
    """steps[start:end]. `nbytes` is what they need besides what was held when they began."""

    def __init__(self, steps: "list[Step]", start: int) -> None:
        self._steps = steps
        self.start = self.end = start
        self.nbytes = self._scratch_bytes = 0
        self.rings: dict[Buffer, int] = {}  # the bytes of each
        self._lines: dict[Buffer, list[int] | None] = {}  # None for a buffer that is only read
        self._timing = 1, 0

    def grow(self) -> "tuple[int, int] | None":
        """Take the next step and return its (period, delay), or None if it cannot join."""
        index, lines = self.end, self._lines
        if index == len(self._steps):
            return None
        step = self._steps[index]
        timing = self._timing if index == self.start else self._earliest(step)
        if not timing:
            return None
        period, delay = self._timing = timing

        for position, (buffer, _, pitch) in enumerate(step.operands):
            if buffer.first == index and buffer not in lines:
                self.nbytes += buffer.nbytes
            line = lines.setdefault(buffer, None)
            if not position:
                born = line[_BORN] if line else delay
                lines[buffer] = [period, pitch, born, delay, delay]
            elif line:
                _, top, _ = step.window if position == 1 else Step.window
                line[_FREED] = max(line[_FREED], delay + top * line[_PERIOD])
        for buffer, _, pitch in step.operands:
            if buffer.last == index and self.start <= buffer.first < index:
                line = lines[buffer]
                if line and buffer not in self.rings:
                    rows = (line[_FREED] - line[_BORN]) // line[_PERIOD] + 1
                    self.rings[buffer] = min(rows * pitch, buffer.nbytes)
                    self.nbytes -= buffer.nbytes - self.rings[buffer]
        if step.scratch_bytes > self._scratch_bytes:
            self.nbytes += step.scratch_bytes - self._scratch_bytes
            self._scratch_bytes = step.scratch_bytes
        self.end += 1
        return timing

    def _earliest(self, step: Step) -> "tuple[int, int] | None":
        previous = self._steps[self.end - 1]
        if not (step.row_wise and previous.row_wise) or self.end - self.start == MAX_CHAIN:
            return None
        period = delay = 0
        for position, (buffer, _, pitch) in enumerate(step.operands):
            line = self._lines.get(buffer)
            if line:
                stride, top, span = step.window if position == 1 else Step.window
                if pitch != line[_PITCH] or (period and period != stride * line[_PERIOD]):
                    return None
                period = stride * line[_PERIOD]
                # A second writer must wait until the row has been read for the last time.
                wait = line[_READY if position else _FREED]
                delay = max(delay, wait + max(span - 1 - top, 0) * line[_PERIOD])
            elif not position and buffer in self._lines:
                return None  # nothing says when the readers of an older buffer are done with a row
        if not period and step.rows == previous.rows:
            period = self._timing[0]
        if period == self._timing[0]:
            delay = max(delay, self._timing[1])
        if 0 < period <= _MAX_PERIOD and period * step.rows + delay < _MAX_TICK:
            return period, delay
        return None
