"""The scripts in examples/. To remake their models: run this file with PYTHONPATH=tests."""

import itertools
import subprocess

import numpy as np
import pytest

from host_sim.paths import MODELS
from support import ROOT, need
from support.graphs import GraphBuilder

EXAMPLES = ROOT / "examples"
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
COLOURS = ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"]
MODEL_FILES = {"colours.tflite": False, "colours_nchw.tflite": True}


def colour_model(channels_first):
    """Says which corner of the RGB cube lies nearest to a picture's mean colour."""
    g = GraphBuilder()
    unit = {"scale": 1 / 255, "zero_point": -128}
    pixels = entry = g.tensor((1, 3, 16, 16) if channels_first else (1, 16, 16, 3), **unit)
    if channels_first:
        pixels = g.tensor((1, 16, 16, 3), **unit)
        g.operator("TRANSPOSE", [entry, g.constant([0, 2, 3, 1])], [pixels])
    mean = g.tensor((1, 1, 1, 3), **unit)
    window = {"filterWidth": 16, "filterHeight": 16, "strideW": 16, "strideH": 16, "padding": 1}
    g.operator("AVERAGE_POOL_2D", [pixels], [mean], "Pool2DOptions", **window)
    # 5 * (2 c.x - c.c) is largest for the nearest corner c.
    weights = g.constant(100 * CORNERS, "int8", scale=0.1)
    bias = g.constant(-50 * 255 * CORNERS.sum(axis=1), scale=0.1 / 255)
    logits, scores = g.tensor((1, 8), scale=0.125), g.tensor((1, 8), scale=2**-8, zero_point=-128)
    g.operator("FULLY_CONNECTED", [mean, weights, bias], [logits], "FullyConnectedOptions")
    g.operator("SOFTMAX", [logits], [scores], "SoftmaxOptions", beta=1.0)
    return g.build([entry], [scores])


def painted(*rgb):
    return np.full((240, 320, 3), rgb, np.uint8)


@pytest.mark.parametrize(("name", "channels_first"), MODEL_FILES.items())
def test_the_models_are_what_the_recipe_makes(name, channels_first):
    assert (EXAMPLES / name).read_bytes() == colour_model(channels_first)


def test_properties_transcript(camera):
    assert camera.run(EXAMPLES / "properties.py").output == (
        "len: 183168\n"
        "ram: 470768\n"
        "input_shape: ((1, 128, 128, 3),)\n"
        "input_dtype: ('b',)\n"
        "input_scale: 0.003922\n"
        "input_zero_point: (-128,)\n"
        "output_shape: ((1, 896, 16), (1, 896, 1))\n"
        "output_dtype: ('b', 'b')\n"
        "output_scale: 0.878431, 0.062745\n"
        "output_zero_point: (-55, 0)\n"
    )


def test_face_detection_finds_and_marks_the_face(camera):
    run = camera.run(EXAMPLES / "face_detection.py")
    [((x, y, w, h), _, points)] = run.predictions[0]
    assert (x + w / 2, y + h / 2) == pytest.approx((101, 39), abs=8)
    assert points.shape == (6, 2)
    assert run.lines[0].startswith(str([x, y, w, h]))
    assert tuple(run.frames[0][y + h // 2, x]) == (0, 255, 0)


def test_classification_names_colours(camera):
    camera.feed(painted(230, 20, 40), painted(30, 60, 220), painted(240, 200, 90))
    run = camera.run(EXAMPLES / "classification.py")
    assert [line.split()[0] for line in run.lines] == ["red", "blue", "yellow"]
    assert run.lines[2].split()[2] == "white"


def test_custom_postprocessor_agrees_with_blazeface(camera):
    [(_, score, _)] = camera.run(EXAMPLES / "face_detection.py").predictions[0]
    camera.feed(MODELS / "astronaut.jpg", painted(90, 120, 150))
    somebody, nobody = camera.run(EXAMPLES / "custom_postprocessor.py").predictions
    assert somebody == pytest.approx(score, rel=1e-4)
    assert nobody < 0.3


def test_both_layouts_see_the_same_colour(camera):
    run = camera.feed(painted(20, 210, 190)).run(EXAMPLES / "nchw.py")
    assert [line.rsplit(" ", 1)[0] for line in run.lines] == [
        "NHWC (1, 16, 16, 3) cyan",
        "NCHW (1, 3, 16, 16) cyan",
    ]
    assert run.predictions[0] == run.predictions[1]


@pytest.mark.slow
def test_the_pytest_examples_pass_under_xdist(pytester):
    tests = [EXAMPLES / "test_doorbell.py", EXAMPLES / "test_arrivals.py"]
    pytester.runpytest_subprocess(*tests, "-n", "2").assert_outcomes(passed=7)


def test_the_scripts_are_valid_micropython():
    scripts = [str(path) for path in EXAMPLES.glob("*.py") if not path.name.startswith("test_")]
    check = "import sys\nfor path in sys.argv[1:]: compile(open(path).read(), path, 'exec')"
    assert len(scripts) > 5
    subprocess.run([need("micropython"), "-c", check, *scripts], check=True)


if __name__ == "__main__":
    for name, channels_first in MODEL_FILES.items():
        (EXAMPLES / name).write_bytes(colour_model(channels_first))
        (EXAMPLES / name).with_suffix(".txt").write_text("\n".join(COLOURS) + "\n")
