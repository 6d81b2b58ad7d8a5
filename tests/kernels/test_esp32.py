"""The package on an Xtensa MicroPython, under QEMU."""

import ast
import io

import pytest
from PIL import Image

import ml
from host_sim.paths import MODELS
from ml.postprocessing.mediapipe import BlazeFace
from support.machines import ESP32S, run

pytestmark = pytest.mark.slow

MODEL = MODELS / "blazeface_front_128.tflite"
FIND_FACES = """
import ml
from ml.postprocessing.mediapipe import BlazeFace
frame = ml.Frame.load("/rom/photo.ppm")
for stream in False, True:
    model = ml.Model("/sdcard/face.tflite", postprocess=BlazeFace(), stream=stream)
    faces = model.predict([frame])
    print([model.ram, [[list(box), score] for box, score, _ in faces]])
"""


@pytest.mark.parametrize("machine", ESP32S)
def test_blazeface_finds_the_same_face_as_on_the_pc(machine):
    photo, file = Image.open(MODELS / "astronaut.jpg").resize((240, 240)), io.BytesIO()
    photo.save(file, "ppm")
    printed = run(
        machine, FIND_FACES, rom={"photo.ppm": file.getvalue()}, sdcard={"face.tflite": MODEL}
    )
    for stream, line in zip((False, True), printed.splitlines(), strict=True):
        model = ml.Model(str(MODEL), postprocess=BlazeFace(), engine="mlcam", stream=stream)
        ((box, score, _),) = model.predict([photo])
        assert ast.literal_eval(line) == [model.ram, [[list(box), pytest.approx(score, rel=1e-5)]]]
