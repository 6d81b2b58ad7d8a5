"""Counts the instructions of each step of a program, on an emulated CPU."""

import struct
from functools import cache

from host_sim.costs.tasks import tasks_of
from host_sim.program.common import Block, Step
from host_sim.runtimes.kernels import infer
from host_sim.runtimes.seeded import seeded_fills
from ml import planner, tflite
from ml.engine import Engine
from ml.engine.program import Program
from ml.source import Source
from mlcam.bench.cpu import Cpu
from support.graphs import GraphBuilder

_NO_STEP = 0xFFFF


def _offset(struct_type, name):
    return next(field.offset for field in struct_type.fields if field.name == name)


class Planned:
    """A model's program, in which each step has its own number in place of its operator's.

    `row_by_row` makes a chain of each step that is in none.
    """

    def __init__(self, data, row_by_row=False):
        self.source = Source.of(data)
        self.bytes = planner.plan(tflite.read(self.source)).program()
        program = Program(Source.of(self.bytes))
        steps_at = len(self.bytes) - program.steps_bytes - program.setup_bytes
        for number, task in enumerate(tasks_of(self.bytes)):
            at = steps_at + task.at
            struct.pack_into("<H", self.bytes, at + _offset(Step, "operator"), number)
            if row_by_row and task.step.rows > 1 and not task.step.period:
                struct.pack_into("<H", self.bytes, at + _offset(Step, "period"), 1)
        self.program, self.tasks = Program(Source.of(self.bytes)), tasks_of(self.bytes)


class Counter:
    """Stands in for `ml.native`. It loads each blob once, for any number of programs."""

    def __init__(self, name):
        self._cpu = Cpu(name)
        self._entry = cache(self._cpu.load)
        self.address = self._cpu.address

    def load(self, name):
        def call(block):
            self._block = block
            struct.pack_into("<I", block, _offset(Block, "operator"), _NO_STEP)
            return self._entry(name)(block)

        return call

    def count(self, planned):
        """The instructions of each task in one inference."""
        engine = self._engine(planned)
        self._cpu.reset_counts()
        infer(engine, seeded_fills(len(planned.program.inputs)))
        return self._cpu.by_label[: len(planned.tasks)].tolist()

    def usual_budget(self):
        """The cost of the rows that the executor makes of a long step before it first pauses."""
        g = GraphBuilder()
        x, y = (g.tensor((1, 4000, 100, 1), "int8", 0.1) for _ in "xy")
        window = {"filterWidth": 2, "filterHeight": 1, "strideW": 1, "strideH": 1}
        g.operator("MAX_POOL_2D", [x], [y], "Pool2DOptions", **window)
        planned = Planned(g.build([x], [y]))
        engine = self._engine(planned)
        engine.start([lambda *_: None])
        assert engine.advance(), "the step must be longer than the budget"
        return Block.unpack(self._block, 0).tick * planned.tasks[0].step.cost

    def _engine(self, planned):
        engine = Engine(planned.program, planned.source, self)
        engine.allocate()
        return engine
