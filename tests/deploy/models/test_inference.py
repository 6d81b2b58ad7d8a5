"""Models on the virtual board, from `mlcam deploy` to `mpremote run` and `mlcam verify`."""

import ast
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ml
from host_sim.paths import MODELS
from ml.postprocessing.mediapipe import BlazeFace
from mlcam import cli
from support.graphs import GraphBuilder
from support.virtual import dense_model

BLAZEFACE = MODELS / "blazeface_front_128.tflite"
SCRIPT = """
import gc, ml
from ml.postprocessing.mediapipe import BlazeFace

frame = ml.Frame.load("photo.ppm")
ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace()).predict([frame])  # imports
for folder in ("/rom", "/sdcard"):
    model = None
    gc.collect()
    before = gc.mem_alloc()
    model = ml.Model(folder + "/blazeface_front_128.tflite", postprocess=BlazeFace())
    gc.collect()
    cost = gc.mem_alloc() - before
    faces = [(list(box), score) for box, score, _ in model.predict([frame])]
    print((cost, model.ram, model.len, faces))
"""


@pytest.mark.slow
def test_blazeface_finds_the_same_face_from_rom_and_sdcard(board, mlcam):
    Image.open(MODELS / "astronaut.jpg").resize((256, 256)).save("photo.ppm")
    Path("faces.py").write_text(SCRIPT)
    on_pc = ml.Model(BLAZEFACE, postprocess=BlazeFace())
    ((box, score, _),) = on_pc.predict([ml.Frame.load("photo.ppm")])
    assert np.hypot(box[0] + box[2] / 2 - 112, box[1] + box[3] / 2 - 62) < 8

    mlcam("deploy", "--port", board.port, BLAZEFACE, "photo.ppm")
    mlcam("deploy", "--port", board.port, BLAZEFACE, "--rom")
    lines = board.mpremote("run", "faces.py").splitlines()
    for line, copied in zip(lines, (0, BLAZEFACE.stat().st_size), strict=True):
        cost, ram, _, faces = ast.literal_eval(line)
        assert faces == [(list(box), pytest.approx(score, rel=1e-4))]
        assert 0 <= cost - ram - copied < 8192

    out = mlcam("verify", "--port", board.port, BLAZEFACE).out
    assert "model   /rom/blazeface_front_128.tflite\nengine  mlcam\n" in out
    assert f"ram     {ram:,} bytes" in out and "ms per inference" in out and "identical" in out
    assert "identical" in mlcam("verify", "--port", board.port, f"/sdcard/{BLAZEFACE.name}").out


@pytest.mark.slow
def test_verify_needs_no_room_beyond_the_models(serve, mlcam):
    board = serve("--board", "pico2")
    mlcam("deploy", "--port", board.port)
    assert "identical" in mlcam("verify", "--port", board.port, BLAZEFACE).out


@pytest.mark.slow
def test_verify_fills_a_float_input_that_has_no_room_as_floats(serve, mlcam):
    board = serve("--board", "pico2")
    Path("wide.tflite").write_bytes(dense_model(inputs=100_000, classes=1, edge="float32"))
    mlcam("deploy", "--port", board.port, "wide.tflite", "--no-check")  # no script has the room
    assert "identical" in mlcam("verify", "--port", board.port, "wide.tflite").out


@pytest.mark.slow
def test_ctrl_c_takes_verifys_copy_off_the_board(board, mlcam, monkeypatch):
    def first_piece_only(pieces, *_):
        yield pieces[0]
        raise KeyboardInterrupt

    Path("a.tflite").write_bytes(dense_model())
    mlcam("deploy", "--port", board.port)
    before = board.files()
    monkeypatch.setattr("mlcam.device.remote.progress", first_piece_only)
    assert cli.main(["verify", "--port", board.port, "a.tflite"]) == 130
    assert board.files() == before


def test_verify(board, mlcam):
    verify = ["verify", "--port", board.port]
    Path("a.tflite").write_bytes(dense_model(1, classes=40))
    Path("b.tflite").write_bytes(dense_model(2, classes=40, edge="float32"))
    Path("c.tflite").write_bytes(dense_model(3, classes=40))
    Path("noise.tflite").write_bytes(random.Random(1).randbytes(999))
    mlcam(*verify, "a.tflite", fails="run `mlcam deploy` first")
    mlcam("deploy", "--port", board.port, "a.tflite")
    before = board.files()

    assert "identical" in mlcam(*verify, "b.tflite", "--stream").out
    mlcam(*verify, "c.tflite", "--on-board", "a.tflite", fails="differ: in output 0, ")
    mlcam(*verify, "c.tflite", "--engine", "openmv", fails="has no OpenMV runtime")
    mlcam(*verify, "absent.tflite", fails="on neither this PC nor the board")
    mlcam(*verify, "noise.tflite", fails="does not run on this PC")
    assert board.files() == before


def float_model(nudge=0.0, hybrid=False):
    """Dense and TANH. `nudge` moves the bias."""
    numbers, g = np.random.default_rng(4), GraphBuilder()
    x, sums, y = (g.tensor((1, 40), "float32") for _ in range(3))
    steps = numbers.integers(-127, 128, (40, 40))
    weights = (
        g.constant(steps, "int8", scale=0.002) if hybrid else g.constant(steps * 0.002, "float32")
    )
    bias = g.constant(numbers.normal(0, 0.2, 40) + nudge, "float32")
    g.operator("FULLY_CONNECTED", [x, weights, bias], [sums], "FullyConnectedOptions")
    g.operator("TANH", [sums], [y])
    return g.build([x], [y])


@pytest.mark.slow
def test_verify_allows_for_float_arithmetic_and_says_so(board, mlcam):
    verify = ["verify", "--port", board.port]
    Path("a.tflite").write_bytes(float_model())
    Path("other.tflite").write_bytes(float_model(nudge=1e-4))
    Path("hybrid.tflite").write_bytes(float_model(hybrid=True))
    mlcam("deploy", "--port", board.port, "a.tflite")
    out = mlcam(*verify, "a.tflite").out
    assert "allowed 1e-05 of an output's range" in out and "result  within that" in out
    assert "allowed 0.1 of an output's range" in mlcam(*verify, "hybrid.tflite").out
    mlcam(*verify, "other.tflite", "--on-board", "a.tflite", fails="differ: in output 0, ")


def test_the_virtual_board_is_not_passed_off_as_a_real_one(board, mlcam):
    Path("a.tflite").write_bytes(dense_model())
    deploy = ["deploy", "--port", board.port, "--board", "openmv-rt1062"]
    assert "(a virtual board, on this PC)" in mlcam(*deploy).out.splitlines()[0]
    out = mlcam("verify", "--port", board.port, "a.tflite").out
    assert "ms per inference on this PC, as the board is virtual" in out and "other" not in out


def test_verify_tells_a_cameras_own_ml_from_ours(board, mlcam):
    board.imitate_openmv()
    Path("a.tflite").write_bytes(dense_model())
    mlcam("verify", "--port", board.port, "a.tflite", fails="not give mlcam's; run `mlcam deploy`")


# A firmware's runtime that gives our engine's results, late.
SLOW_RUNTIME = """
import ml, time
class Model:
    def __init__(self, path, *_, **__):
        self.inner = ml.Model(path, engine="mlcam")
    def __getattr__(self, name): return getattr(self.inner, name)
    def predict(self, inputs, callback):
        time.sleep_ms(50)
        return self.inner.predict(inputs, callback=callback)
"""


@pytest.mark.slow
def test_verify_times_both_engines_where_there_are_two(board, mlcam):
    verify = ["verify", "--port", board.port]
    Path("a.tflite").write_bytes(dense_model())
    board.write({"/flash/uml.py": SLOW_RUNTIME, "/sdcard/uml.py": SLOW_RUNTIME})
    mlcam("deploy", "--port", board.port, "a.tflite", "--board", "openmv-rt1062")
    out = mlcam(*verify, "a.tflite").out
    assert "engine  openmv" in out and "identical" in out
    assert "other   the mlcam engine takes" in out and 'engine="mlcam" is faster' in out
    assert "other" not in mlcam(*verify, "a.tflite", "--engine", "openmv").out
