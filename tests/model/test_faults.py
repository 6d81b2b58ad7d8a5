"""Every bad or unusual use that was recorded on the firmware, replayed in the emulator.

Where the firmware was right, we give its answer or its kind of error. `OURS` has the rest.
"""

import io
import json
import random
import shutil
import zipfile
from typing import NamedTuple

import pytest
from PIL import Image

from host_sim.emulator.session import Session
from support import GOLDEN, corpus

FAULTS = json.loads((GOLDEN / "faults.json").read_text())

PRELUDE = """
import gc, image, ml, os, sys
from ml import Normalization
from ulab import numpy as np
A = np.array(range(1, 10)).reshape((3, 3))
def M(name, **options): return ml.Model("/rom/%s.tflite" % name, **options)
def flat(m, inputs): return m.predict(inputs)[0].flatten().tolist()
def raw(m, inputs): return m.predict(inputs, callback=lambda m, i, o: o[0].flatten().tolist())
def rgb():
    return image.Image(2, 2, image.RGB565, buffer=bytearray([0, 0, 255, 255, 0, 248, 16, 132]))
def grey(w, h, v=0): return image.Image(w, h, image.GRAYSCALE, buffer=bytearray([v] * w * h))
def ty(x): return type(x).__name__
def put(path, data):
    if path.count("/") > 2 and "v1.0" not in os.listdir("/flash"): os.mkdir(path.rsplit("/", 1)[0])
    with open(path, "wb") as file: file.write(data)
def copy(name, path):
    with open("/rom/" + name, "rb") as file: put(path, file.read())
    return path
def fromflash(name): return ml.Model(copy(name, "/flash/" + name))
def labels(data, model="/flash/m.tflite", text="/flash/m.txt", load=None):
    os.chdir("/flash")
    copy("add_f32.tflite", model)
    if data is not None: put(text, data)
    return ml.Model(load or model).labels
"""


class Error(NamedTuple):
    kind: str
    words: str


ROUNDED = [1, 2, 3, -1, -2, -3, 1, -1, 127, 128, 200, -129, -200, 1e9, -1e9, 0]
AB = ["a", "b"]
OURS = {
    "transposed view": [1, 4, 7, 2, 5, 8, 3, 6, 9],
    "every other column": list(range(0, 18, 2)),
    "int8, scale 0.5, zero point 0": [max(-128, min(q, 127)) for q in ROUNDED],
    "int8, scale 0.5, zero point 10": [max(-128, min(q + 10, 127)) for q in ROUNDED],
    "uint8, scale 0.5": [max(0, min(q + 128, 255)) for q in ROUNDED],
    "int16, scale 0.5": [max(-32768, min(q, 32767)) for q in ROUNDED],
    "int8, scale 1/255, zero point -128: how many": 0,
    "right size, wrong rank": [0] * 16,
    "Python list as an input": [1, 2, 3] * 3,
    "one input too many": Error("ValueError", "expected 1"),
    "None in place of the list": Error("ValueError", "list of inputs"),
    "what a callable input receives": [["tuple", 16, [1, 16], 98]],
    "what a callback receives": ["Model", "list", [0, 0, 2, 2], "list", True],
    "the same with Normalization": [-45, -45, -45, 55, 55, 55, 55, -45, -45, 7, 6, 7],
    "NCHW model whose width is 3": Error("ValueError", "layout="),
    "one Normalization used": [0, 0, 32, 32],
    "white 16x16 frame": [0] * 16,
    "CRLF": AB,
    "UTF-8 BOM": AB,
    "trailing blank line": AB,
    "spaces and an inner": ["a", "", "b"],
    "Latin-1 text": ["café", "b"],
    "model.v2.tflite with model.v2.txt": AB,
    "dot in the folder": AB,
    "path starting with": AB,
    "empty,": Error("ValueError", "it is empty"),
    "text,": Error("ValueError", "looks like text"),
    "html,": Error("ValueError", "HTML"),
    "zeros,": Error("ValueError", "zeros"),
    "random,": Error("ValueError", "TFL3"),
    "lfs_pointer,": Error("ValueError", "Git LFS"),
    "zip,": Error("ValueError", "zip"),
    "fomo_wrong_identifier": Error("ValueError", "TFL3"),
    "fomo_first": Error("ValueError", "truncated"),
    "fomo_less": Error("ValueError", "truncated"),
    "int32 input": "Model",
    "operator the firmware lacks": "Model",
    "rank 5 output: predict": [
        {"dtype": "float32", "shape": [1, 1, 1, 2, 2], "ndarray": [[[[[1, 1], [1, 1]]]]]}
    ],
    "scalar output: predict": [{"dtype": "float32", "shape": [], "ndarray": 1}],
    "a 1.9 MB arena": 1942096,
    "names": ["Model"],
    "path by keyword": "Model",
    "assigning postprocess after": Error("AttributeError", "setter"),
}
# These have a long answer, so a property of it is checked.
PROPERTIES = {
    "detector postprocessor with an array": lambda classes: classes[1][0][1] > 0.5,
    "NCHW model (1,3,8,8)": lambda values: values[7] == values[71] == values[135] > values[0],
    "dir(ml)": lambda names: {"Model", "Normalization"} <= set(names),
    "dir(model)": lambda names: {"ram", "labels", "predict", "input_shape"} <= set(names),
    "type": lambda texts: "Model" in texts[0],
}


def bad_file(kind):
    archive = io.BytesIO()
    zipfile.ZipFile(archive, "w").writestr("model.tflite", "TFL3")
    if not kind.startswith("fomo"):
        return {
            "text": b"not a model\n",
            "html": b"<!DOCTYPE html><html></html>",
            "zeros": bytes(1000),
            "random": random.Random(1).randbytes(1000),
            "lfs_pointer": b"version https://git-lfs.github.com/spec/v1\n",
            "zip": archive.getvalue(),
        }.get(kind, b"")
    fomo = corpus("models/fomo_face_detection.tflite").read_bytes()
    return {
        "fomo_first_8_bytes": fomo[:8],
        "fomo_first_1000_bytes": fomo[:1000],
        "fomo_first_half": fomo[: len(fomo) // 2],
        "fomo_less_last_100_bytes": fomo[:-100],
        "fomo_less_last_byte": fomo[:-1],
        "fomo_wrong_identifier": fomo[:4] + b"XXXX" + fomo[8:],
    }[kind]


@pytest.fixture
def rom(tmp_path, case):
    rom = shutil.copytree(GOLDEN / "tiny_models", tmp_path / "rom")
    (rom / "d").mkdir()
    (rom / "bad").write_bytes(bad_file(case["what"].split(",")[0]))
    Image.linear_gradient("L").save(rom / "compressed.jpeg")
    for name in ("fomo_face_detection.tflite", "movenet_singlepose_192.tflite"):
        if name.split(".")[0] in case["call"]:
            shutil.copy(corpus("models") / name, rom)
            shutil.copy(corpus("photos/faces.bmp"), rom)
    return rom


def outcome(case, rom):
    with Session(rom=rom) as session:
        results = session.load("sys").argv
        source = f"{PRELUDE}\n{case.get('setup', '')}\ntry:\n    result = {case['call']}\n"
        session.run_source(
            source + "except Exception as e:\n    result = e\nsys.argv.append(result)"
        )
        result = results.pop()
        if isinstance(result, Exception):
            return Error(type(result).__name__, str(result))
        return json.loads(json.dumps(result, default=plain))


def plain(value):
    if not hasattr(value, "tolist"):
        return type(value).__name__
    return {"dtype": "float32", "shape": value.shape, "ndarray": value.tolist()}


def entry(table, case):
    return next((value for key, value in table.items() if case["what"].startswith(key)), None)


# The order of imports is the firmware's own, and is tested where the package is deployed.
CASES = [case for group, cases in FAULTS.items() if group != "import_order" for case in cases]


@pytest.mark.parametrize("case", CASES, ids=[case["what"] for case in CASES])
def test_the_right_answer_or_an_error_that_names_the_cause(case, rom):
    got, expected = outcome(case, rom), entry(OURS, case)
    if entry(PROPERTIES, case):
        assert not isinstance(got, Error) and entry(PROPERTIES, case)(got)
        return
    if expected is None:
        expected = Error(case["raises"], "") if "raises" in case else case["returns"]
    if isinstance(expected, Error):
        assert isinstance(got, Error) and got.kind.replace("FileNotFound", "OS") == expected.kind
        assert expected.words in got.words
    elif isinstance(expected, list) and expected and isinstance(expected[0], float):
        assert got == pytest.approx(expected, rel=1e-6)
    else:
        assert got == expected
