"""The program as a value: its format, its verifier, and an executor that can stop and go on."""

import asyncio
import struct

import numpy as np
import pytest

import generate_steps
import ml
from host_sim.backend import x64
from host_sim.paths import MODELS
from host_sim.program.common import Step as StepHeader
from host_sim.program.kinds import blobs, kinds_of
from host_sim.program.verifier import Unsound, verify
from ml.engine import Engine
from ml.engine.program import Program
from ml.planner import plan
from ml.planner.kinds import int8
from ml.planner.kinds.engine import COPY, Axis
from ml.planner.steps import Buffer, Step
from ml.source import Source
from support import engines
from support.random_graphs import GraphMaker, random_graph

BLAZEFACE = MODELS / "blazeface_front_128.tflite"


def chained():
    maker = GraphMaker(4)
    x = maker.fresh((1, 48, 24, 2))
    y = maker.conv(maker.residual(maker.conv(x, 16)), 2)
    return maker.builder.build([x.index], [y.index])


def test_the_generated_files_are_up_to_date():
    for path, text in generate_steps.files().items():
        assert path.read_text() == text, f"{path} is out of date; run `make blobs`"


def test_every_kind_says_what_it_reaches():
    for blob in blobs():
        for kind in kinds_of(blob):
            assert kind.reach is not StepHeader.reach, kind


@pytest.mark.parametrize("seed", range(3000, 3036, 3))
def test_stopping_after_every_row_changes_no_byte(seed):
    data = random_graph(seed)
    inputs = engines.random_inputs(data)
    engine = engines.load(data, stream=bool(seed % 2), budget=1)
    assert engines.run(engine, inputs) == engines.reference(data, inputs)


def test_the_executor_stops_inside_a_chain():
    data = chained()
    (stage,) = plan(engines.read(data)).stages
    engine = engines.load(data, budget=1)
    engine.start([lambda *_: None])
    assert 1 + sum(iter(engine.advance, False)) == sum(step.rows for step in stage)


def rings(result):
    (stage,) = result.stages
    written = [(step.operands[0], step.rows) for step in stage]
    return [
        (buffer, pitch) for (buffer, _, pitch), rows in written if buffer.nbytes < rows * pitch
    ]


def shrink_the_arena(result):
    result.arena_bytes -= 16


def shrink_a_ring(result):
    buffer, pitch = max(rings(result), key=lambda ring: ring[0].nbytes // ring[1])
    buffer.nbytes -= pitch


def read_too_soon(result):
    result.stages[0][0].timing = 1, 5


def write_over_the_input(result):
    rings(result)[0][0].offset = result.inputs[0].offset


def move_the_weights_past_the_end(result):
    result.stages[0][0].operands[2][0].offset += 1 << 20


def drop_a_table(result):
    result._lowering.setup.pop()


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (shrink_the_arena, "outside ARENA|out of range"),
        (shrink_a_ring, "no longer holds"),
        (read_too_soon, "nothing has written"),
        (write_over_the_input, "over its own input"),
        (move_the_weights_past_the_end, "weights reaches outside FILE"),
        (drop_a_table, "nothing has written"),
    ],
)
def test_the_verifier_finds(harm, words):
    result = plan(engines.read(chained()))
    verify(result.program())
    harm(result)
    with pytest.raises(Unsound, match=words):
        verify(result.program())


def test_a_kind_that_the_blob_lacks_is_an_error(monkeypatch):
    data = chained()
    monkeypatch.setattr(int8.CONV, "number", len(kinds_of("int8")))
    engine = Engine(Program(Source.of(plan(engines.read(data)).program())), Source.of(data), x64)
    engine.allocate()
    with pytest.raises(RuntimeError, match="do not know a step"):
        engines.run(engine, engines.random_inputs(data))


@pytest.mark.parametrize("slot", [0, 1])
def test_a_blob_of_another_format_is_refused(slot):
    data = chained()
    program = engines.program_of(data)
    name, fingerprint = program.blobs[slot]
    program.blobs[slot] = name, fingerprint + 2
    with pytest.raises(ValueError, match=f"blob {name} belongs to another version"):
        Engine(program, Source.of(data), x64)


def test_a_program_of_another_version_is_refused():
    program = plan(engines.read(chained())).program()
    program[4] += 1
    with pytest.raises(ValueError, match="no program of format"):
        Program(Source.of(program))


def test_a_step_is_checked_where_it_is_made():
    good = {"y": Buffer(8), "a": Buffer(8), "itemsize": 1, "rank": 1, "axes": [Axis(8, 1, 1, 0)]}
    Step(COPY, **good)
    with pytest.raises(ValueError, match="beyond what the kernels take"):
        Step(COPY, **good | {"itemsize": 1 << 15})
    with pytest.raises(ValueError, match="255 words"):
        Step(COPY, **good | {"axes": good["axes"] * 64})
    with pytest.raises(TypeError, match="has no b"):
        Step(COPY, **good | {"b": Buffer(8)})
    with pytest.raises(TypeError, match="axes needs 4 numbers"):
        Step(COPY, **good | {"axes": [(8, 1)]})
    with pytest.raises(TypeError, match="a must be of 'bB', not 'f'"):
        Step(int8.MAXIMUM, y=Buffer(8), a=Buffer(8, "f"), b=Buffer(8), rank=1, axes=good["axes"])


@pytest.mark.parametrize("predicts_first", [False, True])
def test_a_streamed_file_that_is_overwritten_is_noticed(tmp_path, predicts_first):
    data = bytearray(BLAZEFACE.read_bytes())
    path = tmp_path / "m.tflite"
    path.write_bytes(data)
    model, inputs = ml.Model(path, stream=True), engines.random_inputs(data)
    if predicts_first:
        model.predict(inputs)
    weights = max(engines.read(data).tensors, key=lambda each: each.data_at and each.size)
    struct.pack_into("B", data, weights.data_at + 77, data[weights.data_at + 77] ^ 1)
    with path.open("r+b") as file:
        file.write(data)
    with pytest.raises(OSError, match=r"m\.tflite has changed since it was loaded"):
        model.predict(inputs)


def test_predict_async_lets_others_run_and_survives_being_cancelled():
    model = ml.Model(BLAZEFACE, engine="mlcam")
    inputs = engines.random_inputs(BLAZEFACE.read_bytes())
    expected = model.predict(inputs)

    async def main():
        cancelled = asyncio.create_task(model.predict_async(inputs))
        for _ in range(4):
            await asyncio.sleep(0)
        assert cancelled.cancel()
        await asyncio.wait([cancelled])
        task, turns = asyncio.create_task(model.predict_async(inputs)), 0
        while not task.done():
            await asyncio.sleep(0)
            turns += 1
        return task.result(), turns

    result, turns = asyncio.run(main())
    assert turns > 10 and all(map(np.array_equal, result, expected))
