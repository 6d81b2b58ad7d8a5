"""Whatever LiteRT or tflite-micro does with a file, the caller gets a result or a ValueError."""

import pickle
import random
import sys

import numpy as np
import pytest

from host_sim.runtimes import open_judge, open_runtime
from ml import tflite
from ml.openmv.support import assess
from ml.source import Source
from support import corpus
from support.graphs import GraphBuilder, identity
from support.one_operator import NAMES, one_operator, one_operator_model


def division():
    g = GraphBuilder()
    a, b, y = (g.tensor((3,), "int32") for _ in range(3))
    g.operator("DIV", [a, b], [y], "DivOptions")
    return g.build([a, b], [y])


def divide(runtime, a, b):
    runtime.inputs[0][:], runtime.inputs[1][:] = np.int32(a).tobytes(), np.int32(b).tobytes()
    runtime.invoke()
    return runtime.outputs[0].tolist()


@pytest.mark.parametrize("choice", ["litert", "tflite-micro"])
def test_a_file_on_which_the_runtime_aborts(choice, capfd):
    g, inputs, outputs = one_operator("ADD")
    g.graph.tensors[outputs[0]].quantization.scale[0] = 1e-20
    with pytest.raises(ValueError, match=f"{choice} cannot run this model: it crashed"):
        open_runtime(g.build(inputs, outputs), choice)
    assert capfd.readouterr() == ("", "")


def test_an_input_that_kills_the_runtime_leaves_the_model_usable(capfd):
    runtime = open_runtime(division(), "tflite-micro")
    with pytest.raises(ValueError, match="tflite-micro cannot run this model: it crashed"):
        divide(runtime, [-(2**31), 1, 1], [-1, 1, 1])  # x86 traps on this quotient
    assert divide(runtime, [8, 15, -28], [2, 3, 4]) == [4, 5, -7]
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_does_not_leave_an_answer_for_the_next_call(monkeypatch):
    runtime = open_runtime(division(), "litert")

    def interrupt(file):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pickle, "load", interrupt)
        divide(runtime, [9, 9, 9], [3, 3, 3])
    assert divide(runtime, [8, 15, -28], [2, 3, 4]) == [4, 5, -7]


def test_models_that_are_open_together_keep_apart():
    runtimes = [open_runtime(identity((count,), "int8"), "litert") for count in (2, 3, 4)]
    for runtime in runtimes:
        runtime.inputs[0][:] = range(len(runtime.inputs[0]))
    for runtime in runtimes:
        runtime.invoke()
    assert [r.outputs[0].tolist() for r in runtimes] == [[0, 1], [0, 1, 2], [0, 1, 2, 3]]


def test_a_refusal_carries_the_runtimes_words(capfd):
    with pytest.raises(ValueError, match="Hybrid models are not supported"):
        open_runtime(one_operator_model("CONV_2D", "float32", weights="int8"), "tflite-micro")
    assert capfd.readouterr() == ("", "")


def test_a_vast_arena_is_refused_by_its_limit():
    with pytest.raises(ValueError, match="the limit is 268435456"):
        open_runtime(identity((1024, 1024, 200)), "litert")


def test_without_tflite_micro_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "tflite_micro", None)
    with pytest.raises(ValueError, match="SignalWindow exactly; run `pip install tflite-"):
        open_runtime(corpus("models/audio_preprocessor.tflite").read_bytes())
    with pytest.raises(ValueError, match="not installed; run `pip install tflite-"):
        open_judge(corpus("models/tflm_mnist_lstm_int8.tflite").read_bytes())
    assert open_runtime(one_operator_model("SOFTMAX", "int16")).name == "litert"


def damaged(seed):
    """A one-operator model in which one shape, type, scale, operand, option or value is wrong."""
    rng = random.Random(seed)
    g, inputs, outputs = one_operator(rng.choice(NAMES), rng.choice(["int8", "int16", "float32"]))
    tensor, operator = rng.choice(g.graph.tensors), g.graph.operators[0]
    number = rng.choice([-(2**31), -9, -1, 0, 1, 2, 3, 7, 127, 1000, 2**31 - 1])
    kind = rng.randrange(7)
    if kind == 0 and tensor.shape:
        tensor.shape[rng.randrange(len(tensor.shape))] = number
    elif kind == 1:
        tensor.shape = tensor.shape[1:] if number < 1 else [1, *tensor.shape]
    elif kind == 2:
        tensor.type = rng.randrange(18)
    elif kind == 3 and tensor.quantization:
        tensor.quantization.scale[0] = rng.choice([0, 1e-38, 1e38])
    elif kind == 4:
        operator.inputs[rng.randrange(len(operator.inputs))] = rng.randrange(
            -1, len(g.graph.tensors)
        )
    elif kind == 5 and operator.builtinOptions and vars(operator.builtinOptions):
        field = rng.choice(sorted(vars(operator.builtinOptions)))
        if type(getattr(operator.builtinOptions, field)) is int:
            setattr(operator.builtinOptions, field, max(0, min(number, 127)))
    elif tensor.buffer and tensor.type == tflite.INT32:
        values = g.model.buffers[tensor.buffer].data.view(np.int32).copy()
        values[rng.randrange(len(values))] = number
        g.model.buffers[tensor.buffer].data = values.view(np.uint8)
    else:
        del operator.inputs[-1]
    return g.build(inputs, outputs)


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 1500), marks=pytest.mark.slow)]
)
def test_damaged_models_run_or_raise(seeds, capfd):
    ran = refused = 0
    for seed in seeds:
        data = damaged(seed)
        try:
            assess(tflite.read(Source.of(data)))
            open_runtime(data, ("litert", "tflite-micro")[seed % 2]).invoke()
            ran += 1
        except ValueError as error:
            assert "\n" not in str(error)
            refused += 1
    assert ran > len(seeds) / 20 and refused > len(seeds) / 2
    assert capfd.readouterr() == ("", "")
