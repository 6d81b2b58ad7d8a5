"""Scripts for the `tf` module, built-in names, and `--stock 4.5`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import GOLDEN, corpus

HERE = Path(__file__).parent
TINY = GOLDEN / "tiny_models"
SNAPSHOT = """
import sensor
sensor.reset(); sensor.set_pixformat(sensor.RGB565); sensor.set_framesize(sensor.QVGA)
img = sensor.snapshot()
"""
NOISE = np.random.default_rng(2).integers(0, 256, (240, 320, 3), np.uint8)


def export(folder, script, model, labels):
    shutil.copy(corpus(f"models/{model}.tflite"), folder / "trained.tflite")
    (folder / "labels.txt").write_text("\n".join(labels))
    return shutil.copy(HERE / script, folder)


@pytest.mark.parametrize("stock", ["4.5", None])
def test_the_old_classifier_scores_as_the_new_one_does(camera, tmp_path, stock):
    old, new = (
        camera.feed(corpus("photos/faces.bmp")).run(
            export(tmp_path, script, "edgeimpulse_mask", ["face", "mask"]), stock=version
        )
        for script, version in (("ei_tf_classification.py", stock), ("ei_classification.py", None))
    )
    assert old.lines[:-1] == ["Window [x=0,y=0,w=240,h=240]", *new.lines[:-1]]
    assert old.warnings == []


@pytest.mark.parametrize("stock", ["4.5", None])
def test_the_old_detector_finds_what_the_script_for_4_7_does(camera, tmp_path, stock):
    old, new = (
        camera.feed(corpus("photos/faces.bmp")).run(
            export(tmp_path, script, "fomo_face_detection", ["background", "face"]), stock=version
        )
        for script, version in (("ei_tf_fomo.py", stock), ("ei_fomo.py", "4.7"))
    )
    found, wanted = (np.array([x.split()[1:] for x in r.lines[:-1]], float) for r in (old, new))
    assert len(found) >= 2 and old.lines[0].startswith("face ") and old.warnings == []
    np.testing.assert_allclose(found, wanted, atol=1.01 / 255)


@pytest.mark.parametrize("stock", ["4.5", None])
@pytest.mark.parametrize("roi", [(0, 0, 320, 240), (7, 9, 45, 100), (3, 5, 21, 16)])
def test_the_crop_is_that_of_4_7_to_the_byte(camera, stock, roi):
    model = "'/rom/img_u8_16.tflite'"
    old = f"import tf; print(list(tf.segment({model}, img, roi={roi})[0].bytearray()))"
    new = f"import ml; ml.Model({model}).predict([ml.Normalization(roi={roi})(img)])"
    levels = json.loads(
        camera.feed(NOISE).run_source(SNAPSHOT + old, rom=TINY, stock=stock).output
    )
    run = camera.feed(NOISE).run_source(SNAPSHOT + new, rom=TINY, stock="4.7")
    assert levels == np.rint(run.predictions[0][0] * 255).ravel().tolist()


@pytest.mark.parametrize("stock", ["4.5", "4.7", None])
def test_a_built_in_name_is_looked_for_in_rom(camera, stock):
    script = "import ml; print(ml.Model('person_detection').labels)"
    run = camera.run_source(script, rom=corpus("models"), stock=stock)
    assert run.lines == ["['no_person', 'person']"]
    assert ["no built-in models" in text for text in run.warnings] == [True] * (stock == "4.7")


@pytest.mark.parametrize("stock", ["4.5", None])
@pytest.mark.parametrize("load", ["tf.load", "tf.load_builtin_model", "ml.Model"])
def test_the_error_says_which_file_to_supply(camera, stock, load):
    with pytest.raises(OSError, match=r"supply fomo_face_detection\.tflite or /rom/"):
        camera.run_source(f"import tf, ml; {load}('fomo_face_detection')", stock=stock)


def test_classes_with_no_names_are_numbered_on_any_board(camera, tmp_path):
    shutil.copy(TINY / "img_f32.tflite", tmp_path / "trained.tflite")
    script = "from tf import load_builtin_model; print(load_builtin_model('trained')[0])"
    run = camera.run_source(script, board="pico", flash=tmp_path)
    assert run.lines == ["['0', '1', '2']"] and "trained.txt" in run.warnings[0]


def test_on_4_5_the_root_is_the_card_and_coordinates_are_loose(camera, tmp_path):
    shutil.copy(TINY / "img_f32.tflite", tmp_path / "net.tflite")
    script = """
import omv, os, tf
img.draw_string(3, 4, "a")
print(omv.version_minor, os.listdir("/"), tf.load("/net.tflite").input_width())
"""
    run = camera.run_source(SNAPSHOT + script, sdcard=tmp_path, stock="4.5")
    assert run.lines == ["5 ['net.tflite'] 2"]


LOAD = "import tf; tf.load('/rom/img_f32.tflite')"


@pytest.mark.parametrize(
    "wrapping",
    ["%s", "try: %s\nexcept Exception as e: raise Exception('no model')"],
    ids=["plain", "caught"],
)
@pytest.mark.parametrize(
    ("script", "fails_on", "runs_on"),
    [
        (LOAD, "5.0", "4.5"),
        ("from tf import load", "4.7", "4.5"),
        ("import tf; img.draw_cross(4, 4)", None, "4.5"),
        ("img.get_statistics().mean()", None, "4.7"),
        ("from ml.postprocessing import fomo_postprocess", None, "4.7"),
        ("import csi", "4.5", "5.0"),
    ],
)
def test_the_hint_is_found_through_the_scripts_own_raise(
    camera, wrapping, script, fails_on, runs_on
):
    script = SNAPSHOT + wrapping % script
    with pytest.raises(Exception, match=f"--stock {runs_on}"):
        camera.feed(NOISE).run_source(script, rom=TINY, stock=fails_on)
    assert camera.feed(NOISE).run_source(script, rom=TINY, stock=runs_on).status == 0
