"""A recurrent model that is damaged in any of its subgraphs is refused, or else is safe to run."""

import random

import numpy as np
import pytest

from fuzz.targets.models import run_engine
from host_sim.program.verifier import Unsound
from ml.openmv.support import assess
from support import engines, graphs, recurrent

TYPES = 0, 1, 2, 3, 4, 6, 7, 9, 13, 14


def damaged(data, choose):
    model = graphs.unpack(data)
    graph = choose.choice([each for each in model.subgraphs for _ in each.operators])
    operator, tensor = choose.choice(graph.operators), choose.choice(graph.tensors)
    other = choose.randrange(-1, len(graph.tensors))

    def changed(values, new):
        values = [] if values is None else list(values)
        at = choose.randrange(len(values) + 1)
        return values[:at] + choose.choice([[new], [new], [new], []]) + values[at + 1 :]

    match choose.randrange(9):
        case 0 | 1:
            operator.inputs = changed(operator.inputs, other)
        case 2:
            side = choose.choice(["inputs", "outputs"])
            setattr(graph, side, changed(getattr(graph, side), other))
        case 3:
            tensor.shape = changed(tensor.shape, choose.randrange(5))
        case 4:
            tensor.type = choose.choice(TYPES)
        case 5:
            tensor.isVariable = not tensor.isVariable
        case 6:
            operator.opcodeIndex = choose.randrange(len(model.operatorCodes))
        case 7 if operator.builtinOptions and vars(operator.builtinOptions):
            name, value = choose.choice(list(vars(operator.builtinOptions).items()))
            if isinstance(value, int):
                setattr(operator.builtinOptions, name, type(value)(choose.randrange(4)))
        case _ if np.size(model.buffers[tensor.buffer].data) % 4 == 0:
            words = model.buffers[tensor.buffer].data.copy().view(np.int32)
            words[choose.randrange(len(words))] = choose.choice(
                [-9, -2, -1, 0, 1, 2, 3, 2**31 - 1]
            )
            model.buffers[tensor.buffer].data = words.view(np.uint8)
    return graphs.pack(model)


def outcome(data):
    try:
        assess(engines.read(data))
        return run_engine(data, "m.tflite")
    except ValueError as error:
        assert not isinstance(error, Unsound) and "\n" not in str(error)
        return "refused"


@pytest.mark.parametrize(
    "seeds", [range(1), pytest.param(range(1, 5), marks=pytest.mark.slow)], ids=str
)
def test_each_is_refused_or_sound(seeds):
    choose = random.Random(seeds[0])
    models = [data for _, data in recurrent.models(seeds)]
    outcomes = {outcome(damaged(data, choose)) for data in models for _ in range(10)}
    assert {"refused", "reached the kernels"} <= outcomes
