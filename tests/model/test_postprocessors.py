"""Postprocessors on whole models, and the blob against its twin in NumPy and on every CPU."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

import ml
from helpers import assert_close
from host_sim.backend import numpy_postprocess, x64
from ml import native, warning
from ml.native import postprocess
from ml.postprocessing import SSD, Segment
from ml.postprocessing.darknet import YoloV3
from ml.postprocessing.ultralytics import YoloEndToEnd, YoloPose, YoloV5, YoloV8
from ml.utils import NMS
from mlcam.bench.cpu import Cpu
from support import GOLDEN, ROOT, corpus

CASES = ROOT / "tests" / "cases"
PICTURE = ml.Frame(bytes(320 * 240), 320, 240, "GRAYSCALE")


def predict(name, postprocessor):
    return ml.Model(CASES / f"heads/{name}.tflite", postprocess=postprocessor).predict([PICTURE])


@pytest.mark.parametrize(
    ("name", "postprocessor", "stated"),
    [
        (
            "yolo_end_to_end",
            YoloEndToEnd,
            {0: ([32, 48, 128, 144], 0.9), 2: ([192, 24, 96, 72], 0.8)},
        ),
        ("yolo_pose", YoloPose, {0: ([96, 24, 128, 192], 0.85)}),
        ("yolo_percent_scores", YoloV5, {0: ([103, 77, 113, 85], 0.8)}),
    ],
)
def test_a_fixed_output_gives_its_boxes_within_a_pixel_of_the_input(name, postprocessor, stated):
    found = {label: each for label, each in enumerate(predict(name, postprocessor())) if each}
    assert found.keys() == stated.keys()
    for label, (box, score) in stated.items():
        (only,) = found[label]
        assert only[0] == pytest.approx(box, abs=2) and only[1] == pytest.approx(score, abs=0.01)
    for other in {YoloV5, YoloV8, YoloPose, YoloEndToEnd} - {postprocessor}:
        with pytest.raises(ValueError, match=f"; use ultralytics.{postprocessor.__name__}"):
            predict(name, other())


def test_crushed_scores_are_warned_of(capsys, monkeypatch):
    monkeypatch.setattr(warning, "_said", set())
    predict("yolo_pixels_shared_scale", YoloV8())
    assert "steps of 1.13" in capsys.readouterr().err


def test_yolov3_finds_the_faces_that_blazeface_does():
    anchors = [14, 26, 19, 37, 28, 55, 38, 77, 47, 97, 61, 126]
    model = ml.Model(corpus("wild/yolo_fastest_face_192.tflite"), postprocess=YoloV3(0.6, anchors))
    (faces,) = model.predict([Image.open(corpus("photos/faces.bmp"))])
    (step,) = json.loads(corpus("e2e.json").read_text())["blazeface"]["steps"]
    for *_, points in step["result"]:
        x, y = np.add(points["ndarray"][2], (64, 0))  # the nose, from the centre square
        assert any(
            abs(left + w / 2 - x) < 9 and 0 < y - top < h + 9 for (left, top, w, h), _ in faces
        )


def test_ssd_reads_litert_s_outputs():
    litert = Interpreter(str(CASES / "exports/ssd_int8.tflite"))
    litert.allocate_tensors()
    litert.set_tensor(litert.get_input_details()[0]["index"], np.full((1, 64, 64, 3), 99, "B"))
    litert.invoke()
    scores, boxes, _, labels = outputs = [
        litert.get_tensor(each["index"]) for each in litert.get_output_details()
    ]
    classes = SSD(0.1)(SimpleNamespace(input_shape=[(1, 64, 64, 3)]), [None], outputs)
    corners = boxes[0, :, [1, 0, 3, 2]].T.clip(0, 1) * 64
    sides = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).astype(int)
    expected = zip(labels[0].tolist(), sides.tolist(), scores[0].tolist())
    found = [(label, *each) for label, kept in enumerate(classes) for each in kept]
    assert sorted(found) == sorted(expected) and len(found) == 10


def test_segment_thresholds_a_real_model_s_logits():
    model = ml.Model(corpus("wild/nano_u_mask.tflite"))
    picture = Image.open(corpus("photos/hand.bmp"))
    (logits,) = model.predict([picture])
    mask = model.predict([picture], callback=Segment(0.05))
    assert mask.dtype == np.uint8 and 0 < mask.mean() < 1
    assert (mask == (logits[0, :, :, 0] > math.log(0.05 / 0.95))).all()


@pytest.mark.parametrize("dtype", "bBhHf")
def test_segment_is_an_argmax_in_either_layout(dtype):
    scores = np.random.default_rng(1).normal(0, 90, (1, 30, 40, 5)).astype(int).astype(dtype)
    for scale in (0.5, -0.5):
        model = SimpleNamespace(
            input_shape=[(1, 60, 80, 3)], output_scale=[scale], output_zero_point=[3]
        )
        expected = (scores[0] * (1 if dtype == "f" else scale)).argmax(axis=2)
        for output in (scores, scores.transpose(0, 3, 1, 2)):
            assert (Segment()(model, [None], [output]) == expected).all()


def many_results():
    """The recorded cases, every new head on noise, and a crowd of boxes, as plain lists."""
    results, rng = [], np.random.default_rng(2)
    for case in json.loads((GOLDEN / "postprocess.json").read_text()):
        kind = getattr(__import__(case["module"], fromlist=["*"]), case["class"])
        outputs = [np.load(GOLDEN / name) for name in case["raw_outputs"]]
        inputs = [SimpleNamespace(roi=case["input_roi"])]
        results.append(kind(**case["kwargs"])(SimpleNamespace(**case), inputs, outputs))
    for postprocessor, shapes in (
        (YoloPose(keypoints=2), [(1, 11, 21)]),
        (YoloEndToEnd(), [(1, 30, 6)]),
        (YoloV8(), [(1, 4, 21), (1, 21, 3)]),
        (YoloV3(0.3, [3, 4, 9, 7, 12, 9, 15, 20]), [(1, 2, 2, 14), (1, 4, 4, 14)]),
        (SSD(), [(1, 30, 4), (1, 30), (1, 30), (1,)]),
        (Segment(), [(1, 24, 24, 3)]),
        (Segment(), [(1, 8, 8, 1)]),
    ):
        outputs = [rng.integers(-128, 128, shape, "b") for shape in shapes]
        scales = [0.25 if shape == (1,) else 1 / 255 for shape in shapes]
        model = SimpleNamespace(
            input_shape=[(1, 32, 32, 3)], output_scale=scales, output_zero_point=[-128] * 4
        )
        results.append(postprocessor(model, [None], outputs))
        assert len(results[-1])
    nms = NMS(300, 300, (5, 9, 450, 200))
    for x, y, w, h, score in rng.integers(1, (280, 280, 40, 40, 64), (600, 5)).tolist():
        nms.add_bounding_box(x, y, x + w, y + h, score / 64, x % 3)
    return json.loads(json.dumps([*results, nms.get_bounding_boxes()], default=np.ndarray.tolist))


def test_a_pc_that_cannot_run_the_blob_gets_the_same_results(monkeypatch):
    expected = many_results()
    monkeypatch.setattr(x64, "available", lambda: False)
    assert x64.load.__wrapped__("postprocess") is numpy_postprocess.run
    monkeypatch.setattr(postprocess, "_call", numpy_postprocess.run)
    assert_close(many_results(), expected)  # a score's decays are multiplied in another order


@pytest.mark.parametrize("name", ["m0", "m7", "rv32"])
def test_every_cpu_gets_the_same_bits(monkeypatch, name):
    expected, cpu = many_results(), Cpu(name)
    monkeypatch.setattr(postprocess, "_call", cpu.load("postprocess"))
    monkeypatch.setattr(native, "address", cpu.address)
    assert many_results() == expected


@pytest.mark.parametrize("scale, expected", [(1, [2, 3]), (-1, [0, 1])])
def test_a_threshold_may_be_as_large_as_int32_scores(scale, expected):
    scores = ml.Tensor(np.int32([5, 200_000, 400_000, 2**24 + 1]).tobytes(), (4,), "i")
    assert ml.utils.threshold(scores, 300_000, scale).tolist() == expected
