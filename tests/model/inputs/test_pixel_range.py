"""What a file shows of the pixels that it wants, and who is told."""

from pathlib import Path

import numpy as np
import pytest

import ml
from ml import tflite
from ml.source import Source
from ml.tflite import pixel_range
from mlcam import cli
from mlcam.formats.models import read_graph
from support import ROOT, corpus
from support.graphs import GraphBuilder
from support.machines import run

EXPORTS = ROOT / "tests/cases/exports"
SHAPE = (1, 8, 8, 3)
BYTES = (0, 255)
ADVICE = "Normalization(scale=(0, 255))"
SCRIPT = """
import ml
frame = ml.Frame(bytes(range(48)), 4, 4, "RGB888")
model = ml.Model("%s", engine=%r)
model.predict([ml.Normalization(scale=(0, 255))(frame)])
print("told")
for _ in range(2):
    model.predict([frame])
"""


def starting_with(name, constant=None, **quantization):
    g = GraphBuilder()
    x, y = (
        g.tensor(SHAPE, "float32"),
        g.tensor(SHAPE, "int8" if quantization else "float32", **quantization),
    )
    g.operator(name, [x] if constant is None else [x, g.constant(constant, "float32")], [y])
    return tflite.read(Source.of(g.build([x], [y])))


def filters(deviation):
    return np.random.default_rng(3).normal(0, deviation, (16, 3, 3, 3))


@pytest.mark.parametrize(
    ("graph", "sure", "likely"),
    [
        (starting_with("MUL", 1 / 255), BYTES, BYTES),
        (starting_with("MUL", [1 / 127.5] * 3), BYTES, BYTES),
        (starting_with("DIV", 255), BYTES, BYTES),
        (starting_with("SUB", [123.68, 116.78, 103.94]), BYTES, BYTES),
        (starting_with("MUL", 255), None, None),
        (starting_with("MUL", 0), None, None),
        (starting_with("SUB", [0.485, 0.456, 0.406]), None, None),
        (starting_with("QUANTIZE", scale=0.9, zero_point=-128), BYTES, BYTES),
        (starting_with("QUANTIZE", scale=1, zero_point=0), (-128, 127), (-128, 127)),
        (starting_with("QUANTIZE", scale=2 / 255, zero_point=-1), None, (-1, 1)),
        (starting_with("QUANTIZE", scale=1 / 255, zero_point=-128), None, (0, 1)),
        (starting_with("QUANTIZE", scale=0.0186, zero_point=-14), None, None),
        (starting_with("CONV_2D", filters(0.2 / 255)), BYTES, BYTES),
        (starting_with("CONV_2D", filters(0.01)), None, BYTES),
        (starting_with("CONV_2D", filters(0.05)), None, None),
        (starting_with("CONV_2D", filters(0)), None, None),
    ],
)
def test_the_first_layer_shows_it(graph, sure, likely):
    assert (pixel_range.wanted(graph), pixel_range.wanted(graph, guess=True)) == (sure, likely)


@pytest.mark.parametrize("name", ["cls_float", "cls_f16", "cls_dynamic", "cls_int8_floatio"])
def test_check_gives_the_normalization(name, capsys):
    cli.main(["check", str(EXPORTS / f"{name}.tflite"), "--board", "openmv-h7-plus"])
    assert ADVICE in capsys.readouterr().out


def test_the_remedy_for_a_float_model_names_quantize_first(capsys):
    assert cli.main(["check", str(EXPORTS / "cls_dynamic.tflite"), "--engine", "openmv"]) == 1
    printed = capsys.readouterr().out
    assert printed.index("mlcam quantize") < printed.index("converter.")


@pytest.mark.parametrize(
    ("name", "engine"), [("cls_float", "openmv"), ("cls_int8_floatio", "mlcam")]
)
def test_a_model_warns_once_of_a_plain_picture(name, engine, camera):
    result = camera.run_source(SCRIPT % (f"{name}.tflite", engine), sdcard=EXPORTS)
    (warning,) = result.warnings
    assert f"{name}.tflite wants pixels of 0..255" in warning and ADVICE in warning


def test_and_so_it_does_on_a_board():
    files = {"m.tflite": EXPORTS / "cls_int8_floatio.tflite"}
    told, warning = run("m7", SCRIPT % ("/rom/m.tflite", None), rom=files).splitlines()
    assert told == "told" and ADVICE in warning


def test_an_integer_input_or_an_array_is_no_cause(capsys):
    ml.Model(EXPORTS / "cls_int8.tflite").predict([np.zeros((4, 4, 3), np.uint8)])
    ml.Model(EXPORTS / "cls_float.tflite").predict([np.zeros((1, 64, 64, 3), np.float32)])
    assert not capsys.readouterr().err


def test_among_published_models_only_one_that_was_trained_on_bytes_is_warned_of():
    paths = corpus().glob("*/*.tflite")
    warned = [Path(path).stem for path in paths if pixel_range.wanted(read_graph(path))]
    assert warned == ["mlperf_ic_resnet_float"]
