"""From photo to result, against 18 runs of firmware 5.0 on other people's models."""

import hashlib
import json

import numpy as np
import pytest

from helpers import assert_close, assert_same_detections
from host_sim.builtin import ulab
from host_sim.emulator.session import Session
from support import CORPUS, corpus

SCENARIOS = json.loads((CORPUS / "e2e.json").read_text()) if CORPUS.is_dir() else {"none": None}
MAKERS = {"Fomo": "edgeimpulse", "YoloLC": "darknet", "YoloV8": "ultralytics"}


def photo(session, scenario):
    picture = session.load("image").Image("/sdcard/" + scenario["image_file"])
    if scenario["centre_square_crop_first"]:
        width, height = picture.width(), picture.height()
        side = min(width, height)
        picture.crop(roi=((width - side) // 2, (height - side) // 2, side, side))
    return picture


def run(scenario, step, stock):
    """(the result, the digest of the input tensor, the raw outputs, the input's side)."""
    with Session(stock=stock, rom=corpus("models"), sdcard=corpus("photos")) as session:
        ml, options, postprocessor = session.load("ml"), dict(step["postprocess"] or {}), None
        if name := options.pop("class", None):
            module = session.load("ml.postprocessing." + MAKERS.get(name, "mediapipe"))
            postprocessor = getattr(module, name)(**options)
        model = ml.Model("/rom/" + step["model"], postprocess=postprocessor)
        shape, dtype, digest = model.input_shape[0], model.input_dtype[0], None
        if "input_array" in step:
            value = ulab.wrap(
                np.array(step["input_array"]["ndarray"], step["input_array"]["dtype"])
            )
        else:
            value = ml.Normalization(roi=tuple(step["roi"]))(photo(session, scenario))
            tensor = bytearray(np.zeros(shape, dtype))
            value(tensor, shape, ord(dtype))
            digest = hashlib.sha256(tensor).hexdigest()
        raw = []

        def finish(model, inputs, outputs):
            raw.extend(np.array(output) for output in outputs)
            return postprocessor and postprocessor(model, inputs, outputs)

        result = model.predict([value], callback=finish)
        return result if postprocessor else model.predict([value]), digest, raw, shape[1]


def overhangs(step):
    x, y, w, h = step.get("roi", (0, 0, 0, 0))
    width, height = step.get("image", (0, 0))
    return x < 0 or y < 0 or x + w > width or y + h > height


@pytest.mark.slow
@pytest.mark.parametrize("stock", ["5.0", None])
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_recorded_run(name, stock):
    corpus()
    for step in SCENARIOS[name]["steps"]:
        result, digest, raw, side = run(SCENARIOS[name], step, stock)
        assert digest == step.get("input_tensor_sha256")
        for output, recorded in zip(raw, step["raw_outputs"]):
            np.testing.assert_array_equal(output, np.load(corpus(recorded["file"])))
        assert step["result_types"].startswith(type(result).__name__)
        if not step["postprocess"]:
            assert_close(result, step["result"])
        elif stock or not overhangs(step):
            per_class = step["result_types"].startswith("list[list")
            ours, theirs = (r if per_class else [r] for r in (result, step["result"]))
            if stock:  # to the pixel
                assert_close(result, step["result"])
            assert_same_detections(ours, theirs, max(step["roi"][2:]) / side)


def test_an_overhanging_roi_lands_on_the_face_that_the_whole_photo_shows():
    corpus()
    (step,) = SCENARIOS["blazeface_roi"]["steps"]
    # The firmware's own keypoints for that face, in a centre square that starts at x = 64.
    truth = np.array(SCENARIOS["blazeface"]["steps"][0]["result"][0][2]["ndarray"]) + (64, 0)
    ours = [np.asarray(points) for *_, points in run(SCENARIOS["blazeface_roi"], step, None)[0]]
    theirs = [points["ndarray"] for *_, points in step["result"]]
    ours, theirs = (
        min(np.linalg.norm(points - truth, axis=1).mean() for points in faces)
        for faces in (ours, theirs)
    )
    assert ours < theirs / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "anchors", "landmarks"),
    [
        ("face_landmarks", [2, 3], [1, 13]),  # the nose and the mouth
        ("hand_landmarks", [0, 1, 2, 3, 4], [0, 5, 9, 13, 17]),  # the wrist and the knuckles
    ],
)
def test_landmarks_from_an_overhanging_roi_meet_the_detectors_keypoints(name, anchors, landmarks):
    corpus()
    detection, step = SCENARIOS[name]["steps"]
    truth = np.array(detection["result"][0][2]["ndarray"])[anchors]
    ours, theirs = run(SCENARIOS[name], step, None)[0], step["result"]
    if name == "hand_landmarks":
        ours, theirs = ours[0], theirs[0]
    ours, theirs = (  # both ROIs overhang mostly in y
        np.abs(np.asarray(points)[landmarks, 1] - truth[:, 1]).mean()
        for points in (ours[0][2], theirs[0][2]["ndarray"])
    )
    assert ours < theirs / 2
