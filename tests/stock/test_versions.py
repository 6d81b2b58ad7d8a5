"""Firmware 4.7, the scripts that need it, and the hints that lead to it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from host_sim.builtin import image
from host_sim.emulator.session import Session
from support import GOLDEN, corpus

HERE = Path(__file__).parent
TINY = GOLDEN / "tiny_models"
FACE = """
import image, ml
from ml.postprocessing.mediapipe import BlazeFace
import csi
camera = csi.CSI(); camera.reset(); camera.pixformat(csi.RGB565); camera.framesize((240, 240))
ml.Model("%s", postprocess=BlazeFace()).predict([camera.snapshot()])
"""


def export(folder, script, model, labels):
    """The folder that Edge Impulse's export unzips to."""
    shutil.copy(corpus(f"models/{model}.tflite"), folder / "trained.tflite")
    (folder / "labels.txt").write_text("\n".join(labels))
    return shutil.copy(HERE / script, folder)


def recorded_faces():
    """The centres that firmware 5.0's FOMO found in the 272 x 272 middle of the photo."""
    (step,) = json.loads(corpus("e2e.json").read_text())["fomo"]["steps"]
    return np.array([(x + w / 2, y + h / 2) for (x, y, w, h), _ in step["result"][1]])


@pytest.mark.parametrize("stock", ["4.7", "5.0", None])
def test_a_generated_classifier_tells_a_person_from_a_hand(camera, tmp_path, stock):
    script = export(tmp_path, "ei_classification.py", "person_detect", ["nobody", "person"])
    run = camera.feed(corpus("photos/person.bmp"), corpus("photos/hand.bmp")).run(
        script, stock=stock
    )
    person, hand = (float(line[9:]) for line in run.lines if line.startswith("person = "))
    assert person > 0.9 and hand < 0.75
    assert run.warnings == []


@pytest.mark.parametrize("model", ["edgeimpulse_mask", "edgeimpulse_speed_sign"])
def test_a_generated_classifier_scores_edge_impulses_models_as_ours_does(camera, tmp_path, model):
    script = export(tmp_path, "ei_classification.py", model, "abcdefgh")
    old, ours = (
        camera.feed(corpus("photos/faces.bmp")).run(script, stock=s) for s in ("4.7", None)
    )
    assert old.lines[:-1] == ours.lines[:-1]
    assert sum(float(line[4:]) for line in old.lines[:-1]) == pytest.approx(1, abs=0.02)


def test_a_generated_detector_circles_the_faces(camera, tmp_path):
    script = export(tmp_path, "ei_fomo.py", "fomo_face_detection", ["background", "face"])
    run = camera.feed(corpus("photos/faces.bmp")).run(script, stock="4.7")
    found = np.array([line.split()[1:3] for line in run.lines if line.startswith("face")], int)
    for face in recorded_faces()[:2] * 240 / 272:
        x, y = found[np.abs(found - face).sum(axis=1).argmin()]
        assert np.abs((x, y) - face).max() <= 12
        assert run.frames[0][y, x + 12].tolist() == [0, 255, 0]
    assert run.warnings == []


@pytest.mark.parametrize("stock", ["5.0", None])
def test_a_generated_detector_fails_on_later_firmware_with_a_hint(camera, tmp_path, stock):
    script = export(tmp_path, "ei_fomo.py", "fomo_face_detection", ["background", "face"])
    with pytest.raises(ValueError, match=r"(?s)dtype float.*--stock 4\.7"):
        camera.feed(corpus("photos/faces.bmp")).run(script, stock=stock)


def predict_4_7(model, name, photo):
    with Session(stock="4.7", rom=corpus("models"), sdcard=corpus("photos")) as session:
        callback = getattr(session.load("ml.postprocessing"), name)(threshold=0.4)
        model = session.load("ml").Model(f"/rom/{model}.tflite")
        return model.predict([image.Image(photo)], callback=callback)


def test_the_old_fomo_maps_the_centre_crop_back_to_the_whole_photo():
    _, faces = predict_4_7("fomo_face_detection", "fomo_postprocess", "faces.bmp")
    found = np.array([(x + w / 2, y + h / 2) for (x, y, w, h), _ in faces])
    for face in recorded_faces()[1:] + (64, 0):  # the model loses the first at a shift of a pixel
        assert np.abs(found - face).max(axis=1).min() <= 12


def test_the_old_yolo_gives_the_box_of_the_new():
    (step,) = json.loads(corpus("e2e.json").read_text())["yolov8"]["steps"]
    (((box, score),),) = predict_4_7("yolov8n_192", "yolo_v8_postprocess", "person.bmp")
    assert [box, pytest.approx(score, rel=1e-4)] == step["result"][0][0]


def test_the_tensor_is_the_middle_of_the_image_and_a_callback_gets_floats():
    pixels = np.random.default_rng(5).integers(0, 256, (16, 40), np.uint8)
    with Session(stock="4.7", rom=TINY) as session:
        model = session.load("ml").Model("/rom/img_u8_16.tflite", postprocess=print)
        picture = image.Image(40, 16, image.GRAYSCALE, buffer=pixels.tobytes())
        (output,) = model.predict([picture], callback=lambda model, inputs, outputs: outputs)
        assert chr(output.dtype) == "f"
        steps = np.asarray(output)[0, ..., 0] / model.output_scale[0] + model.output_zero_point[0]
        np.testing.assert_allclose(steps, pixels[:, 12:28], atol=1e-3)
        assert ["postprocess=" in text for text in session.warnings] == [True]


def test_nms_uses_one_scale_about_the_centre():
    with Session(stock="4.7") as session:
        nms = session.load("ml.utils").NMS(100, 100, (10, 20, 200, 50))
        nms.add_bounding_box(10, 10, 50, 50, 0.9, 0)
        assert nms.get_bounding_boxes() == [[([90, 25, 20, 20], 0.9)]]


def test_loose_coordinates_draw_what_a_tuple_does(camera):
    script = """
import image
img = image.Image(40, 30, image.RGB565, copy_to_fb=True)
img.draw_rectangle({0}2, 3, 20, 9{1}, (255, 0, 0)).draw_circle({0}25, 18, 7{1}, color=(0, 255, 0))
img.draw_line({0}0, 29, 39, 4{1}).draw_cross({0}8, 20{1}, size=3).draw_string({0}1, 1{1}, "ab")
print(img.set_pixel({0}5, 6{1}, (8, 8, 8)).get_pixel({0}5, 6{1}))
"""
    loose = camera.run_source(script.format("", ""), stock="4.7")
    tuples = camera.run_source(script.format("(", ")"))
    assert loose.output == tuples.output == "(8, 8, 8)\n"
    np.testing.assert_array_equal(loose.frames, tuples.frames)


def test_predictions_are_drawn_at_one_size_and_format_is_fifth(camera):
    script = """
import image, ml.utils
img = image.Image(%d, 40, image.RGB565, copy_to_fb=True)
ml.utils.draw_predictions(img, [%s], ["cat"], [(255, 0, 0)], %s)
"""
    small = camera.run_source(script % (100, (30, 20, 60, 10), "format=None")).frames[0]
    for box, format in (((30, 20, 60, 10), None), ((0.03, 0.5, 0.09, 0.75), "'pascal_voc'")):
        large = camera.run_source(script % (1000, box, format), stock="4.7").frames[0]
        np.testing.assert_array_equal(large[:, :100], small)


BLOB = "import image\nblob = image.Image(9, 9, image.GRAYSCALE).find_blobs([(0, 1)])[0]\n"


@pytest.mark.parametrize(
    ("script", "fails_on", "advice", "runs_on"),
    [
        (BLOB + "blob.cx()", None, "--stock 4.7", "4.7"),
        (BLOB + "blob.rect()", "5.0", "--stock 4.7", "4.7"),
        (BLOB + "blob.cx + 1", "4.7", "--stock 5.0", "5.0"),
        (BLOB + "image.Image(9, 9, image.RGB565).draw_cross(4, 4)", None, "--stock 4.7", "4.7"),
        ("from ml.postprocessing import fomo_postprocess", None, "--stock 4.7", "4.7"),
        ("import ml\nml.postprocessing.yolo_v5_postprocess()", "5.0", "--stock 4.7", "4.7"),
        ("from ml.postprocessing.edgeimpulse import Fomo", "4.7", "--stock 5.0", "5.0"),
        ("from ml.utils import draw_keypoints", "4.7", "--stock 5.0", "5.0"),
        ("import ml.utils\nml.utils.sigmoid(1)", "4.7", "--stock 5.0", "5.0"),
        ("import csi", "4.7", "--stock 5.0", "5.0"),
        (BLOB + "import csi\nblob.cx()", None, "--stock 4.8", "4.8"),
        (BLOB + "blob.cx + 1", "4.8", "--stock 5.0", "5.0"),
        ("import ml\nml.Normalization(fit='crop')", "5.0", "leave out --stock", None),
        ("import ml\nml.Tensor", "4.7", "leave out --stock", None),
        ("from ml.postprocessing import Classify", "5.0", "leave out --stock", None),
        ("from ml.postprocessing.classification import Classify", "5.0", "leave out", None),
    ],
)
def test_the_hint_names_a_flag_that_makes_the_script_run(
    camera, script, fails_on, advice, runs_on
):
    with pytest.raises(Exception, match=advice):
        camera.run_source(script, stock=fails_on)
    assert camera.run_source(script, stock=runs_on).status == 0


@pytest.mark.parametrize("stock", ["4.7", "5.0", None])
@pytest.mark.parametrize("script", ["x = 3\nx()", "import nothing", "[].rect()"])
def test_an_ordinary_mistake_gets_no_hint(camera, script, stock):
    with pytest.raises((TypeError, ImportError, AttributeError)) as caught:
        camera.run_source(script, stock=stock)
    assert not hasattr(caught.value, "__notes__")


def test_the_bundled_model_stands_in_for_the_cameras_but_a_copy_does_not(camera, tmp_path):
    script = FACE % "/rom/blazeface_front_128.tflite"
    stock, ours = (camera.run_source(script, stock=s) for s in ("5.0", None))
    np.testing.assert_allclose(stock.predictions[0][0][0], ours.predictions[0][0][0], atol=2)
    assert stock.warnings == []
    copy = "open('m.tflite', 'wb').write(open('/rom/blazeface_front_128.tflite', 'rb').read())\n"
    with pytest.raises(ValueError, match=r"(?s)in that order.*leave out --stock"):
        camera.run_source(copy + FACE % "m.tflite", stock="5.0")


def test_stock_leaves_no_trace_in_the_next_run(camera):
    script = "import ml, ml.utils\nprint(hasattr(ml, 'Frame'), hasattr(ml.utils, 'sigmoid'))"
    outputs = [camera.run_source(script, stock=stock).output for stock in ("4.7", "5.0", None)]
    assert outputs == ["False False\n", "False True\n", "True True\n"]


def test_4_8_has_the_postprocessors_of_5_0_and_the_crop_of_4_7(camera):
    script = """
    import csi, ml
    from ml.postprocessing.mediapipe import BlazeFace
    cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize((240, 320))
    model = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
    img = cam.snapshot()
    (box, score, points), = model.predict([%s])
    ml.utils.draw_predictions(img, [box], ["face"], [(0, 0, 255)], %s)
    print(*box, *points[0])
    """
    old = camera.run_source(script % ("img", "None"), stock="4.8")
    ours = camera.run_source(script % ("ml.Normalization(fit='crop')(img)", "format=None"))
    np.testing.assert_allclose(*(np.float64(run.output.split()) for run in (old, ours)), atol=2)
