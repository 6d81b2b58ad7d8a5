"""`mlcam quantize` on what converters export."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import ml
from host_sim.testing import Camera
from ml.tflite import FLOAT32
from mlcam.formats.models import read_graph
from support import ROOT

EXPORTS = ROOT / "tests/cases/exports"
FLOAT = EXPORTS / "cls_float.tflite"
TRAIN, TEST = (ROOT / "tests/cases/photos" / name for name in ("train", "test"))
SCRIPT = """
import csi, ml
camera = csi.CSI()
camera.reset()
camera.pixformat(csi.RGB565)
camera.framesize(csi.QQVGA)
model = ml.Model("/flash/out.tflite")
scores = model.predict([camera.snapshot()])[0].flatten().tolist()
print(model.labels[scores.index(max(scores))])
"""


def quantize(mlcam, model, data, *options, status=0):
    return mlcam("quantize", model, "--data", data, "-o", "out.tflite", *options, status=status)


def accuracy(mlcam, model, *options):
    return json.loads(mlcam("eval", model, TEST, "--json", *options).out)["accuracy"]


def some_pictures(count):
    Path("few").mkdir()
    for number, path in enumerate(sorted(TRAIN.glob("*/*"))[::3][:count]):
        shutil.copy(path, f"few/{number}{path.suffix}")
    return "few"


@pytest.mark.parametrize("export", ["cls_float", "cls_f16", "cls_dynamic"])
def test_it_loses_at_most_five_points_with_no_flags(mlcam, export):
    printed = quantize(mlcam, EXPORTS / f"{export}.tflite", TRAIN)
    assert accuracy(mlcam, "out.tflite") >= accuracy(mlcam, FLOAT, "--scale", 0, 255) - 0.05 > 0.75
    assert FLOAT32 not in {tensor.type for tensor in read_graph("out.tflite").tensors}
    model = ml.Model("out.tflite")
    assert model.labels == ["astronaut", "cat", "coffee", "rocket"]
    assert re.search(
        rf"size +{model.len:,} bytes.*\nram +{model.ram:,} .*\nagreement", printed.out
    )
    assert not printed.err


def test_it_runs_on_a_pico_and_with_openmvs_own_ml(mlcam):
    quantize(mlcam, FLOAT, TRAIN, "--scale", 0, 255)
    mlcam("check", "out.tflite", "--board", "pico2")
    with Camera(board="openmv-h7", stock="5.0", flash=Path.cwd()) as camera:
        for folder in sorted(TRAIN.iterdir()):
            assert camera.feed(min(folder.iterdir())).run_source(SCRIPT).lines == [folder.name]


def test_a_range_that_the_file_contradicts_is_a_warning(mlcam):
    assert "the model may want 0..255" in quantize(mlcam, FLOAT, TRAIN, "--scale", -1, 1).err


@pytest.mark.parametrize("suffix", [".npy", ".csv"])
@pytest.mark.parametrize("name", ["dense_float", "conv1d_float"])
def test_rows(mlcam, name, suffix):
    original = ml.Model(EXPORTS / f"{name}.tflite")
    shape = original.input_shape[0]
    rows = np.random.default_rng(1).uniform(-1, 1, (60, *shape[1:])).astype("f")
    np.save("rows.npy", rows)
    np.savetxt("rows.csv", rows.reshape(-1, shape[-1]), delimiter=",", header="x", comments="")
    quantize(mlcam, EXPORTS / f"{name}.tflite", f"rows{suffix}")
    assert FLOAT32 not in {tensor.type for tensor in read_graph("out.tflite").tensors}
    expected, actual = (
        np.array([model.predict([row])[0] for row in rows])
        for model in (original, ml.Model("out.tflite", engine="mlcam"))
    )
    assert np.abs(actual - expected).max() < 0.1 * np.ptp(expected)


def test_float_rows_of_pictures_show_their_range_or_must_keep_to_the_given_one(mlcam):
    np.save("rows.npy", np.random.default_rng(1).uniform(20, 200, (20, 64, 64, 3)))
    assert "rows hold 20..200" in quantize(mlcam, FLOAT, "rows.npy", "--scale", 0, 1, status=1).err
    quantize(mlcam, FLOAT, "rows.npy")
    model = ml.Model("out.tflite")
    assert (model.input_scale, model.input_zero_point) == ((1,), (-128,))


def test_it_never_overwrites_an_input(mlcam):
    shutil.copy(FLOAT, "model.tflite")
    Path("out.tflite").hardlink_to("model.tflite")
    assert "is one of the inputs" in quantize(mlcam, "model.tflite", TRAIN, status=1).err
    assert Path("model.tflite").read_bytes() == FLOAT.read_bytes()

    Path("out.tflite").unlink()
    Path("out.tflite").write_text("my notes")
    assert "exists, and is no model" in quantize(mlcam, FLOAT, TRAIN, status=1).err

    Path("out.tflite").unlink()
    Path("out.txt").write_text("my notes")
    assert "out.txt holds other labels" in quantize(mlcam, FLOAT, TRAIN, status=1).err
    assert Path("out.txt").read_text() == "my notes"


def test_what_is_amiss_with_the_pictures_is_named(mlcam):
    folder = some_pictures(8)
    Path(folder, "torn.jpg").write_bytes(b"\xff\xd8\xff")
    Path(folder, "rocket").mkdir()
    printed = quantize(mlcam, FLOAT, folder)
    for cause in (
        "torn.jpg is damaged",
        "rocket is empty",
        "too few pictures to calibrate on (8)",
    ):
        assert cause in printed.err
    assert "on 8 of 9 pictures" in printed.out


@pytest.mark.parametrize(
    ("model", "count", "cause"),
    [
        ("cls_float", 2, "too few pictures to calibrate on (2)"),
        ("cls_float", 0, "has no pictures"),
        ("dense_float", 9, "takes no pictures"),
        ("cls_int8_floatio", 9, "is quantised already"),
        ("lstm_b1_float", 9, "has loops"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(mlcam, model, count, cause):
    printed = quantize(mlcam, EXPORTS / f"{model}.tflite", some_pictures(count), status=1)
    (line,) = printed.err.splitlines()
    assert cause in line and not list(Path().glob("*out*"))


def test_it_says_how_to_get_the_quantiser(mlcam, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_quantizer", None)
    assert "pip install ai-edge-quantizer" in quantize(mlcam, FLOAT, TRAIN, status=1).err
