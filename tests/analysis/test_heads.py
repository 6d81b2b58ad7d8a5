"""Which postprocessor a model's outputs are said to suit."""

import pytest

from mlcam.analysis import heads
from mlcam.analysis.heads import Outputs
from mlcam.analysis.notes import model_notes
from mlcam.analysis.subject import Subject
from mlcam.formats.models import read_graph
from support import ROOT, corpus


def suited(*shapes, last="", side=192, labels=0, **settings):
    outputs = Outputs(shapes, last, side, side, label_count=labels, settings=settings)
    return " ".join(head.short_name for head in heads.suitable(outputs))


@pytest.mark.parametrize(
    ("expected", "shapes", "facts"),
    [
        ("Classify", [(1, 10)], {}),
        ("Classify", [(1, 1, 1, 10)], {"last": "SOFTMAX"}),
        ("Classify", [(1, 1)], {"last": "LOGISTIC"}),
        ("Classify", [(1, 4), (1, 7)], {"labels": 7}),
        ("", [(1, 4), (1, 7)], {}),
        ("", [(1, 1)], {"last": "FULLY_CONNECTED"}),
        ("", [(1, 128)], {"last": "L2_NORMALIZATION"}),
        ("", [(1, 640)], {"side": 0}),
        ("Fomo", [(1, 24, 24, 30)], {"last": "SOFTMAX"}),
        ("Fomo", [(1, 3, 24, 24)], {"last": "SOFTMAX"}),
        ("YoloV2 YoloLC", [(1, 6, 6, 125)], {}),
        ("YoloV5", [(1, 2268, 6)], {}),
        ("YoloV5", [(1, 85, 2268)], {}),
        ("YoloV8", [(1, 756, 84)], {}),
        ("YoloV8", [(1, 6, 756)], {}),
        ("YoloV8", [(1, 84, 765)], {}),  # with a fourth grid
        ("YoloV8", [(1, 56, 756)], {"labels": 52}),
        ("YoloV8", [(1, 56, 756)], {"task": "detect"}),
        ("", [(1, 20, 756)], {"labels": 15, "task": "obb"}),
        ("", [(1, 116, 756), (1, 48, 48, 32)], {}),  # masks' coefficients are no scores
        ("MoveNet", [(1, 1, 17, 3)], {}),
        ("YoloPose", [(1, 56, 756)], {}),
        ("YoloPose", [(1, 68, 756)], {"labels": 1, "task": "pose"}),
        ("YoloEndToEnd", [(1, 300, 6)], {}),
        ("YoloV8", [(1, 4, 756), (1, 756, 80)], {}),
        ("", [(1, 1917, 4), (1, 1917, 91)], {}),
        ("YoloV3", [(1, 6, 6, 18), (1, 12, 12, 18)], {}),
        ("SSD", [(1, 10), (1, 10, 4), (1,), (1, 10)], {}),
        ("Segment", [(1, 192, 192, 21)], {"last": "SOFTMAX"}),
        ("SSD", [()] * 4, {"last": "TFLite_Detection_PostProcess"}),
        ("Segment", [(1, 96, 96, 1)], {}),
    ],
)
def test_by_shapes(expected, shapes, facts):
    assert suited(*shapes, **facts) == expected


@pytest.mark.parametrize(
    ("model", "expected"),
    {
        "blazeface_front_128": "BlazeFace",
        "face_landmarks_192": "FaceLandmarks",
        "fomo_face_detection": "Fomo",
        "hand_landmarks_full_224": "HandLandmarks",
        "micro_speech": "Classify",
        "movenet_singlepose_192": "MoveNet",
        "palm_detection_full_192": "BlazePalm",
        "pytorch_mobilenet_v2_nchw_int8": "Classify",
        "tflm_dtln_lstm_int8": "",
        "tflm_hello_world_int8": "",
        "yolo_lc_192": "YoloV2 YoloLC",
        "yolov8n_192": "YoloV8",
    }.items(),
)
def test_real_models(model, expected):
    outputs = Outputs.of(read_graph(corpus(f"models/{model}.tflite")), 0)
    assert " ".join(head.short_name for head in heads.suitable(outputs)) == expected


@pytest.mark.parametrize("head", heads.HEADS, ids=lambda head: head.name)
def test_each_row_names_a_postprocessor(head):
    assert head.postprocessor.__name__ == head.short_name
    assert heads.named(head.short_name.upper()) is heads.named(f"{head.name}()") is head


@pytest.mark.parametrize(
    ("model", "words"),
    {
        "yolo_end_to_end": "the postprocessor ultralytics.YoloEndToEnd()",
        "yolo_pose": "the postprocessor ultralytics.YoloPose()",
        "yolo_percent_scores": "YoloV5 reports such scores as 0..1",
        "yolo_pixels_shared_scale": "crushed them to steps of 1.13",
    }.items(),
)
def test_check_notes_the_head(model, words):
    notes = model_notes(Subject(ROOT / f"tests/cases/heads/{model}.tflite"))
    assert sum(words in note for note in notes) == 1
    assert any("steps of" in note for note in notes) == ("postprocessor" not in words)
