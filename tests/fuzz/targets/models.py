"""Damaged models, and everything that reads one. Each attempt returns a word for its outcome."""

import contextlib
import functools
import io
import json
import os
import random
import warnings
import zlib
from unittest import mock

import numpy as np

import ml
from fuzz import seeds
from fuzz.mutants import MEANING, STRUCTURE, mended, mutant
from host_sim.backend import x64
from host_sim.boards import board_names
from host_sim.emulator.session import Session
from host_sim.program.verifier import Unsound
from ml import planner, tflite
from ml.engine.format import ARENA
from ml.openmv import explain, support
from ml.planner import lowering
from ml.source import Source
from mlcam import cli
from support import engines, sanitized

MOST_BYTES = 4 << 20


def broken(number, random):
    return mutant(seeds.any_model(number // 200), random, MEANING + 4 * STRUCTURE)


def senseless(number, random):
    return mutant(seeds.any_model(number // 20), random, 3 * MEANING + STRUCTURE)


def senseless_runnable(number, random):
    seed = seeds.engine_model(number // 80)
    data = mutant(seed, random, 6 * MEANING + STRUCTURE)
    return mended(seed, data, random) if number % 4 == 0 else data


def read(data, path):
    """One case in sixteen is also read from its file, a page at a time, and must end alike."""
    outcome = _read(Source.of(data, path))
    if sum(data[-256:]) % 16 == 0:
        source = Source(path)
        assert str(_read(source)) == str(outcome)
        source.close()
    if isinstance(outcome, ValueError):
        raise outcome
    return "read"


def _read(source):
    try:
        graph = tflite.read(source)
    except ValueError as error:
        return error
    return [(each.shape, each.data_at, each.scale_bits) for each in graph.tensors]


def run_engine(data, path):
    """Plan, verify and run. Streamed or not, the outputs are equal, whatever the arena held."""
    graph = tflite.read(Source.of(data, path))
    graph.edges()
    mark = zlib.crc32(data)
    stream, is_thorough = bool(mark & 1), mark & 30 == 0
    with _patience():
        try:
            plan = planner.plan(graph, stream)
        except ValueError:
            assert stream or not is_thorough or planner.problems(engines.read(data))
            raise
        if plan.ram > MOST_BYTES:
            return "planned"
        try:
            first = engines.engine_of(engines.verified(plan), bytearray(data), _kernels())
            outputs = _outputs(first, 0x55)
            if is_thorough:  # the shipped blob is another build of the same C
                others = _outputs(engines.load(data, not stream, budget=1), 0xAA)
                for ours, theirs in zip(outputs, others, strict=True):
                    np.testing.assert_array_equal(ours, theirs)
        except Unsound as error:
            raise AssertionError(f"the planner made an unsound program: {error}")
    return "reached the kernels"


def _patience():
    """A valid model may take minutes, and this is not the place to wait."""
    return mock.patch.multiple(lowering, _MAX_WORK_BITS=22, _MAX_STEPS=400)


@functools.cache
def _kernels():
    return sanitized.Sanitized() if "MLCAM_SANITIZED" in os.environ else x64


def _outputs(loaded, garbage):
    np.frombuffer(loaded._memories[ARENA], np.uint8)[:] = garbage
    loaded.reset()
    views = engines.infer(loaded, [_fill] * len(loaded._inputs))
    return [np.array(view) for view in views]


def _fill(buffer, shape, dtype):
    buffer[:] = random.Random(len(buffer)).randbytes(len(buffer))


def diagnose(data, path):
    """What a camera works out when its firmware has refused a model."""
    graph = tflite.read(Source.of(data, path))
    problems, _ = support.assess(graph)
    assert "\n" not in explain.explain(graph, graph.source, 1000) + explain.explain_run(graph)
    return "explained" if problems else "sound"


def command(data, path):
    """`check` and `inspect` print an answer or one line of refusal."""
    choose = random.Random(data).choice
    check = ["check", "--board", choose(board_names())]
    words = choose([["inspect"], ["inspect", "--json"], check, [*check, "--json"], ["check"]])
    args = cli._parser(words[0]).parse_args([*words, path])
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        args.command(args)
    if "--json" in words:
        json.loads(out.getvalue(), parse_constant=_not_json)
    if err.getvalue():
        assert err.getvalue().count("\n") == 1 and path in err.getvalue(), err.getvalue()
    return "refused" if err.getvalue() else "answered"


def _not_json(word):
    raise AssertionError(f"{word} is not JSON")


def predict(data, path):
    """A whole `ml.Model`, in the emulator on each runtime, or in plain CPython."""
    runtime = random.Random(data).choice(["litert", "tflite-micro", None])
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.enter_context(_patience())
        package = ml
        if runtime:
            folder, path = os.path.split(path)
            package = stack.enter_context(Session(home=folder, runtime=runtime)).load("ml")
        model = package.Model(path)
        if model.ram > MOST_BYTES:
            return "loaded"
        repr(model)
        frame = package.Frame(bytes(range(96)), 8, 6, "RGB565")
        inputs = [frame if layout else _fill for layout in model.input_layout]
        assert len(model.predict(inputs)) == len(model.output_shape)
    return "predicted"
