"""The bad and unusual uses that were tried on firmware 5.0, under `--stock 5.0`."""

import json
import random
import re
import shutil

import numpy as np
import PIL.Image
import pytest

from host_sim.builtin import ulab
from host_sim.emulator.session import Session
from support import GOLDEN, corpus

RECORDED = json.loads((GOLDEN / "faults.json").read_text())
GROUPS = ("array_input", "quantise", "input_list", "image_input", "labels", "constructor", "uml")
CASES = [case for group in GROUPS for case in RECORDED[group]]
CASES += [
    case for case in RECORDED["bad_model_file"] if not re.search('bad"|movenet', case["call"])
]

# These look inside the firmware's package, which no script has a use for.
NOT_PLAYED = ("dir(ml)", "dir(model)", "type", "names")
# Where CPython does the refusing, the words are its own.
CPYTHONS_WORDS = re.compile("argument|isn't|has no len|implicitly")

PRELUDE = """
import gc, image, ml, os
from ml import Normalization
from ulab import numpy as np

A = np.array(range(1, 10)).reshape((3, 3))
M = lambda name, **options: ml.Model("/rom/%s.tflite" % name, **options)
flat = lambda model, inputs: model.predict(inputs)[0].flatten().tolist()
raw = lambda model, inputs: model.predict(inputs, callback=lambda m, i, o: o[0].flatten().tolist())
rgb = lambda: image.Image(2, 2, image.RGB565, buffer=bytes.fromhex("0000 ffff 00f8 1084"))
grey = lambda w, h, v=0: image.Image(w, h, image.GRAYSCALE, buffer=bytearray([v] * (w * h)))

def put(path, data):
    with open(path, "wb") as file:
        file.write(data)

def fromflash(name):
    put("/flash/" + name, open("/rom/" + name, "rb").read())
    return ml.Model("/flash/" + name)

def labels(data, model="/flash/m.tflite", text="/flash/m.txt", load=None):
    os.chdir("/flash")
    os.mkdir("v1.0")
    put(model, open("/rom/add_f32.tflite", "rb").read())
    if data is not None:
        put(text, data)
    return ml.Model(load or model).labels

def ty(value):
    if isinstance(value, np.ndarray):
        return "ndarray<%s,%s>" % (chr(value.dtype), "x".join(map(str, value.shape)))
    if not isinstance(value, (list, tuple)):
        return type(value).__name__
    names = [ty(item) for item in value]
    if len(names) > 1 and len(set(names)) == 1:
        names = ["%s*%d" % (names[0], len(names))]
    return "%s[%s]" % (type(value).__name__, ", ".join(names))
"""


@pytest.fixture
def rom(tmp_path):
    folder = shutil.copytree(GOLDEN / "tiny_models", tmp_path / "rom")
    (folder / "d").mkdir()
    PIL.Image.radial_gradient("L").convert("RGB").save(folder / "compressed.jpeg")
    return folder


def attempt(rom, setup, call):
    """What a call returns or raises, and the warnings."""
    with Session(stock="5.0", rom=rom) as session:
        session.run_source(PRELUDE + setup)
        try:
            return eval(call, vars(session.load("__main__"))), session.warnings
        except Exception as error:
            return error, session.warnings


def as_recorded(value):
    if isinstance(value, ulab.ndarray):
        array = ulab.unwrap(value)
        return {"dtype": array.dtype.name, "shape": list(array.shape), "ndarray": array.tolist()}
    if isinstance(value, list | tuple):
        return [as_recorded(item) for item in value]
    return pytest.approx(value, rel=1e-6) if isinstance(value, float) else value


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["what"] not in NOT_PLAYED], ids=lambda c: c["what"]
)
def test_does_what_the_firmware_did(rom, case):
    if "fomo" in case["call"]:
        shutil.copy(corpus("models/fomo_face_detection.tflite"), rom)
        shutil.copy(corpus("photos/faces.bmp"), rom)
    result, _ = attempt(rom, case.get("setup", ""), case["call"])
    if "raises" in case:
        assert type(result).__name__ == case["raises"], result
        assert case["message"] in str(result) or CPYTHONS_WORDS.search(case["message"])
    else:
        assert as_recorded(result) == case["returns"]


SOUND = (GOLDEN / "tiny_models" / "img_f32.tflite").read_bytes()
DAMAGED = {
    "empty": b"",
    "html": b"<!DOCTYPE html><html><body>Not found</body></html>",
    "zeros": bytes(4096),
    "random": random.Random(1).randbytes(4096),
    "first 8 bytes": SOUND[:8],
    "first half": SOUND[: len(SOUND) // 2],
}


@pytest.mark.parametrize("name", DAMAGED)
@pytest.mark.parametrize("call", ['ml.Model("/rom/bad")', 'fromflash("bad")'])
def test_a_file_that_would_kill_the_board_only_raises(rom, name, call):
    (rom / "bad").write_bytes(DAMAGED[name])
    error, _ = attempt(rom, "", call)
    assert isinstance(error, ValueError)
    assert str(error).startswith("Unsupported model schema")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ('flat(M("id_f32_3x3"), [A.T])', "memory order"),
        ('flat(M("id_f32_3x3"), [A, A])', "ignores the inputs"),
        ('raw(M("id_i8_half"), [np.full((1, 16), 0.9)])', "truncating"),
        ('raw(M("id_i8_half"), [np.full((1, 16), 70)])', "wraps"),
        ('raw(M("img_i8_odd"), [Normalization(scale=(-1, 1))(rgb())])', "ignores scale"),
        ('raw(M("img_f32"), [Normalization(roi=(-1, 0, 3, 2))(rgb())])', "overhangs"),
        ('raw(M("img_u8_16"), [grey(41, 16)])', "old bytes"),
        ('raw(M("img_nchw_w3"), [rgb()])', "could be NCHW"),
        ("list(map(Normalization(), (grey(8, 8), grey(9, 9))))", "first image"),
        ('M("img_f32", layout="NCHW")', "ignores layout="),
        ('labels(b"a\\r\\nb")', "byte order mark"),
        ('labels(b"caf\\xe9")', "not UTF-8"),
        ('labels(b"a", load="./m.tflite")', "first dot"),
    ],
)
def test_a_silent_fault_is_warned_of_once(rom, capsys, call, words):
    again = "" if "labels" in call else call
    result, warnings = attempt(rom, again, call)
    assert not isinstance(result, Exception)
    assert len(warnings) == 1
    assert capsys.readouterr().err.count(words) == 1


@pytest.mark.parametrize(
    "call",
    [
        'flat(M("id_f32_3x3", load_to_fb=True), [A.T.copy()])',
        'raw(M("id_i8_half"), [np.array([range(-8, 8)])])',
        'raw(M("img_i8_odd"), [Normalization(scale=[0, 1], roi=[1, 0, 1, 2])(rgb())])',
        'flat(M("img_f32"), [Normalization(mean=(0.4, 0.5, 0.6))(rgb())])',
        "list(map(Normalization(), (grey(8, 8), grey(8, 8))))",
        'labels(b"a\\nb\\n")',
    ],
)
def test_sound_use_draws_no_warning(rom, call):
    result, warnings = attempt(rom, "", call)
    assert not isinstance(result, Exception)
    assert warnings == []


@pytest.mark.parametrize(
    "case", json.loads((GOLDEN / "quantise.json").read_text()), ids=lambda case: case["model"]
)
def test_arrays_are_quantised_to_the_recorded_integers(case):
    expected = np.load(GOLDEN / case["expected"])
    with Session(stock="5.0", rom=GOLDEN) as session:
        model = session.load("ml").Model("/rom/" + case["model"])
        rows = np.load(GOLDEN / case["input"]).reshape(-1, *model.input_shape[0])
        raw = [
            model.predict([ulab.wrap(row)], callback=lambda m, i, o: o[0].tolist()) for row in rows
        ]
    assert np.ravel(raw).tolist() == expected.ravel().tolist()
