"""A loop in the program. Its steps are there once, however many turns it takes."""

from ml._platform import const
from ml.engine.format import ARENA
from ml.planner.kinds.sequence import LOOP, MOVING_COPY, REPEAT
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Step
from ml.planner.walk import full_view, walking_step
from ml.tensor import count
from ml.tflite import TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Span
    from ml.planner.walk import Shape, View

    Part = tuple[list[Span], list[Span]]  # of a tensor, at a loop's first turn and at its last

_RECORD_BYTES = const(16)
_STEP_WORK = const(100)  # what it takes only to begin a step, which is most of a small loop's time


class Head(Step):
    """A loop's first step."""

    def __init__(self, record: Buffer, turns: int) -> None:
        super().__init__(LOOP, record=record, turns=turns)
        self.turns = turns


class Loop:
    """The steps that are emitted between making one and its `end` run `turns` times."""

    def __init__(self, lowering: Lowering, turns: int) -> None:
        self._lowering = lowering
        self.turns = turns
        self._record = Buffer(_RECORD_BYTES, "i")
        self._head = lowering.emit(Head(self._record, turns), 1)
        self._body_at, self._work_before = len(lowering.steps), lowering.work

    def take(self, y: TensorInfo, x: TensorInfo, part: "Part") -> None:
        """Let `y` be this turn's part of `x`."""
        shape, view, move = self._view(self._lowering.read(x), x.shape, part)
        self._copy(shape, [full_view(self._lowering.write(y), shape), view], 0, move)

    def put(self, whole: Buffer, shape: "Shape", part: "Part", x: TensorInfo) -> None:
        """Copy `x` to this turn's part of a buffer, whose other parts stay as they are."""
        shape, view, move = self._view(whole, shape, part)
        self._copy(shape, [view, full_view(self._lowering.read(x), shape)], move, 0)
        self._head.operands.append((whole, 0, 0))

    def end(self) -> None:
        lowering, repeat = self._lowering, Step(REPEAT, record=self._record)
        body = lowering.steps[self._body_at :]
        # The next turn needs again whatever this one took from before the loop.
        used = {buffer for step in body for buffer, _, _ in step.operands}
        earlier = (each[0] for step in lowering.steps[: self._body_at] for each in step.operands)
        for buffers in (lowering.inputs, earlier):
            for buffer in buffers:
                if buffer in used and buffer.memory == ARENA:
                    used.remove(buffer)
                    repeat.operands.append((buffer, 0, 0))
        overhead = _STEP_WORK * (len(body) + 1)
        lowering.work += (lowering.work - self._work_before + overhead) * (self.turns - 1)
        lowering.emit(repeat, overhead)

    def _view(self, buffer: Buffer, shape: "Shape", part: "Part") -> "tuple[Shape, View, int]":
        """A part's shape, its view at the first turn, and the bytes by which that moves on."""
        _, _, dense = full_view(buffer, shape)
        first, last = [
            sum([start * size for (start, _, _), size in zip(spans, dense)]) for spans in part
        ]
        spans = part[0]
        strides = [stride * size for (_, _, stride), size in zip(spans, dense)]
        move = (last - first) // max(self.turns - 1, 1)
        return [length for _, length, _ in spans], (buffer, first, strides), move

    def _copy(self, shape: "Shape", views: "list[View]", y_move: int, a_move: int) -> None:
        fields = {"record": self._record, "turns": self.turns, "itemsize": views[0][0].itemsize}
        step = walking_step(MOVING_COPY, shape, views, y_move=y_move, a_move=a_move, **fields)
        step.row_wise = False
        self._lowering.emit(step, count(shape))


def along(shape: "Shape", axis: int, first: int, last: int, length: int = 1) -> "Part":
    """The part that begins at `first` on one axis and ends up at `last`, with all of the rest."""
    part = [(0, each, 1) for each in shape], [(0, each, 1) for each in shape]
    part[0][axis], part[1][axis] = (first, length, 1), (last, length, 1)
    return part
