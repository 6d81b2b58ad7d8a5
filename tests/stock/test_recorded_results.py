"""Tensors, detections and keyword scores of firmware 5.0, under `--stock 5.0`."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from helpers import assert_close, assert_same_detections
from host_sim.builtin import image, ulab
from host_sim.emulator.session import Session
from support import GOLDEN, corpus
from support.speech import CALLS, signal

DETECTIONS = {case["name"]: case for case in json.loads((GOLDEN / "postprocess.json").read_text())}


@pytest.fixture
def session():
    with Session(stock="5.0") as session:
        yield session


def outputs_of(case):
    return [np.load(GOLDEN / name) for name in case["raw_outputs"]]


def detect(session, case, outputs):
    postprocessor = getattr(session.load(case["module"]), case["class"])(**case["kwargs"])
    inputs = [SimpleNamespace(roi=tuple(case["input_roi"]))]
    return postprocessor(SimpleNamespace(**case), inputs, list(map(ulab.wrap, outputs)))


@pytest.mark.parametrize("name", DETECTIONS)
def test_detections(session, name):
    case = DETECTIONS[name]
    ours, theirs = detect(session, case, outputs_of(case)), case["result"]
    assert case["result_types"].startswith(type(ours).__name__)
    if not case["result_types"].startswith("list[list"):
        ours, theirs = [ours], [theirs]
    if name not in ("blazeface_int8", "blazepalm_int8"):  # in each, one edge is a pixel off
        assert_close(ours, theirs)
    assert_same_detections(ours, theirs, case["input_roi"][2] / case["input_shape"][0][2])
    assert any("dequantise" in text for text in session.warnings) == (name == "movenet_int8")


@pytest.mark.parametrize(
    "case", json.loads((GOLDEN / "nms.json").read_text()), ids=lambda case: case["name"]
)
def test_nms_to_the_pixel_and_in_the_firmwares_order(session, case):
    def suppress():
        nms = session.load("ml.utils").NMS(*case["window"], case["roi"])
        for box in case["boxes_xmin_ymin_xmax_ymax_score_label"]:
            nms.add_bounding_box(*box)
        return nms.get_bounding_boxes(**case["kwargs"])

    if "result" in case:
        assert_close(suppress(), case["result"])
    else:
        with pytest.raises(ValueError, match="ROI"):
            suppress()


def test_yolo_boxes_in_pixels_are_lost_with_a_warning(session):
    case = DETECTIONS["yolov8_float"]
    (records,) = outputs_of(case)
    records[:, :2] *= 192
    assert detect(session, case, [records]) == [[]]
    assert ["in pixels" in text for text in session.warnings] == [True]


@pytest.mark.parametrize("name", ["blazeface_int8", "blazepalm_int8", "hand_landmarks_left"])
def test_outputs_in_another_order_are_refused(session, name):
    outputs = outputs_of(DETECTIONS[name])
    with pytest.raises(ValueError, match="in that order"):
        detect(session, DETECTIONS[name], outputs[1:] + outputs[:1])


@pytest.mark.parametrize("place", ["golden", "corpus"])
def test_tensors_with_their_unwritten_edges(session, place):
    folder = GOLDEN / "preprocess" if place == "golden" else corpus("preprocess")
    for case in json.loads((folder / "cases.json").read_text()):
        size, pixformat = (
            (case["source_w"], case["source_h"]),
            getattr(image, case["source_format"]),
        )
        picture = image.Image(*size, pixformat, buffer=np.load(folder / case["source"]).tobytes())
        expected = np.load(folder / case["expected"])
        tensor = np.zeros_like(expected)
        fill = session.load("ml").Normalization(**case["normalization"])(picture)
        fill(tensor.reshape(-1).view("B").data, expected.shape, ord(expected.dtype.char))
        assert tensor.tobytes() == expected.tobytes(), case["id"]


def test_keyword_scores():
    with Session(stock="5.0", rom=corpus("models")) as session:
        speech = session.load("ml.apps").MicroSpeech()
        for call, samples in zip(CALLS, signal().reshape(-1, 320), strict=True):
            speech.audio_callback(bytearray(samples))
            assert speech.average_scores().tolist() == pytest.approx(
                call["average_scores"], abs=1e-6
            )
