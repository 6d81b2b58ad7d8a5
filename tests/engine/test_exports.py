"""What the converters make of ordinary networks, from `ml.Model` down, on every platform.

Those named `pt_` are from litert-torch, and the rest from Keras 3 with an open batch size.
"""

import ast

import numpy as np
import pytest

import ml
from host_sim.runtimes import open_judge
from ml.postprocessing.segmentation import Segment
from support import ROOT, corpus, engines, machines
from support.graphs import GraphBuilder, identity

EXPORTS = ROOT / "tests" / "cases" / "exports"
OURS = """argmax_int8 conv1d_gmp_int8 dense_norm_int8 dilated_int8 embed_int8 embed_l2_int8
    pt_conv1d_float pt_e2e_int8 ssd_int8 tcn_int8 transformer_int8 unet_nearest_int8""".split()
WILD = "fastestdet_person lenet_log_softmax nano_u_mask yolo_fastest_face_192".split()

SHOW_RAW = """
import ml
model = ml.Model("/rom/m.tflite", engine="mlcam")
def show(model, inputs, outputs):
    print([(tuple(y.shape), bytes(y.tobytes()).hex()) for y in outputs])
with open("/rom/x.raw", "rb") as file:
    model.predict([lambda buffer, shape, dtype: file.readinto(buffer)], callback=show)
"""


def model_bytes(name):
    folder = corpus("wild") if name in WILD else EXPORTS
    return (folder / f"{name}.tflite").read_bytes()


def input_for(name, data):
    (x,) = engines.random_inputs(data)
    if x.dtype != "f":
        return x
    return np.abs(3 * x) % 30 if name == "embed_int8" else x / 4  # it has 30 words


def expected(data, x):
    runtime = open_judge(data)
    runtime.inputs[0][:] = x.tobytes()
    runtime.invoke()
    return runtime.outputs


@pytest.mark.parametrize("name", OURS)
def test_on_the_pc(name):
    data = model_bytes(name)
    x = input_for(name, data)
    outputs = engines.run(engines.load(data, stream=True), [x])
    engines.assert_close(data, outputs, [y.tobytes() for y in expected(data, x)])


@pytest.mark.slow
@pytest.mark.parametrize("machine", ["unix", "m7"])
@pytest.mark.parametrize("name", OURS + WILD)
def test_on_micropython(machine, name):
    data = model_bytes(name)
    x = input_for(name, data)
    printed = machines.run(machine, SHOW_RAW, rom={"m.tflite": data, "x.raw": x.tobytes()})
    shapes, outputs = zip(*ast.literal_eval(printed))
    wanted = expected(data, x)
    assert list(shapes) == [y.shape for y in wanted]
    engines.assert_close(data, map(bytes.fromhex, outputs), [y.tobytes() for y in wanted])


def best_words(dtype):
    """Looks three words up in a table, and gives the place of the largest number in each."""
    g = GraphBuilder()
    table = g.constant([[1, 5, 2], [9, 0, 3], [-4, -2, 7], [0, 8, 8]], "float32")
    words, rows = g.tensor((1, 3), dtype), g.tensor((1, 3, 3), "float32")
    best = g.tensor((1, 3), dtype)
    g.operator("GATHER", [table, words], [rows])
    g.operator("ARG_MAX", [rows, g.constant([-1])], [best])
    return g.build([words], [best])


NUMBERS = """
import ml
model = ml.Model("/rom/m.tflite")
print(model.output_dtype, model.predict([[2, 1, 0]])[0].tolist(), end=" ")
print(model.predict([[3, 2, 1]], callback=lambda model, inputs, raw: raw[0].tolist()))
print(ml.Model("/rom/same.tflite").predict([[-1000000, 0, 200001]])[0].tolist())
"""


@machines.every_machine
@pytest.mark.parametrize("dtype, letter", [("int32", "i"), ("int64", "q")])
def test_integers_go_in_and_come_back_as_numbers(machine, dtype, letter):
    rom = {"m.tflite": best_words(dtype), "same.tflite": identity((3,), dtype)}
    assert machines.run(machine, NUMBERS, rom=rom).splitlines() == [
        f"('{letter}',) [[2.0, 0.0, 1.0]] [[1, 2, 0]]",
        "[-1000000.0, 0.0, 200001.0]",
    ]


WIDE = [2**24 + 1, -(2**31), 2**31 - 1]
WIDE_NUMBERS = f"""
import ml
from array import array
model = ml.Model("/rom/same.tflite")
for given in ({WIDE}, array("i", {WIDE})):
    print(model.predict([given], callback=lambda model, inputs, raw: raw[0].tolist()))
"""


@machines.every_machine
def test_integers_that_a_float_would_round_go_in_whole(machine):
    printed = machines.run(machine, WIDE_NUMBERS, rom={"same.tflite": identity((3,), "int32")})
    assert printed.splitlines() == [str(WIDE)] * 2


@pytest.mark.parametrize("given", [np.int32(WIDE), np.int64(WIDE), list(np.int64(WIDE))])
def test_numpys_integers_go_in_whole(given, tmp_path):
    (tmp_path / "m.tflite").write_bytes(identity((3,), "int32"))
    model = ml.Model(tmp_path / "m.tflite")
    assert model.predict([given], callback=lambda model, inputs, raw: raw[0].tolist()) == WIDE


def test_a_number_that_an_integer_input_cannot_hold_is_refused(tmp_path):
    (tmp_path / "m.tflite").write_bytes(identity((2,), "int32"))
    for number in (3e9, float("nan")):
        with pytest.raises(ValueError, match="integers of 32 bits"):
            ml.Model(tmp_path / "m.tflite").predict([[1, number]])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_segment_takes_the_classes_from_arg_max(tmp_path, dtype):
    g = GraphBuilder()
    x, y = g.tensor((1, 6, 6, 3), "float32"), g.tensor((1, 6, 6), dtype)
    g.operator("ARG_MAX", [x, g.constant([3])], [y])
    (tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    model = ml.Model(tmp_path / "m.tflite", postprocess=Segment())
    for seed in (0, 1):
        scores = np.random.default_rng(seed).random((1, 6, 6, 3), "f")
        np.testing.assert_array_equal(model.predict([scores]), scores[0].argmax(-1))
