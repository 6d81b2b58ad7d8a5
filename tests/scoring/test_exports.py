"""`mlcam predict` and `mlcam eval` on the heads of today's exports."""

import pytest
from PIL import Image

from support import ROOT, corpus
from support.scoring import BLUE, EXPORTS, GREEN, PHOTOS, RED, colour_model, mlcam, paint

HEADS = ROOT / "tests/cases/heads"
PHOTO = PHOTOS / "cat/0.jpg"  # of 320x240


@pytest.mark.parametrize(
    ("model", "head", "expected"),
    [
        ("end_to_end", "YoloEndToEnd", [0, 32, 48, 128, 144, 0.9, 2, 192, 24, 96, 72, 0.8]),
        ("pose", "YoloPose", [0, 96, 24, 128, 192, 0.85]),
    ],
)
def test_a_fixed_head_gives_its_stated_answer(model, head, expected, capsys):
    [record] = mlcam(capsys, "predict", HEADS / f"yolo_{model}.tflite", PHOTO, "--json").json
    found = [n for each in record["results"] for n in (each["class"], *each["box"], each["score"])]
    assert record["postprocess"] == head
    assert found == pytest.approx(expected, rel=0.1)


def test_logits_become_probabilities(capsys):
    options = "--scale 0 255 --top-k 4 --json".split()
    run = mlcam(capsys, "predict", EXPORTS / "cls_float.tflite", PHOTO, *options)
    assert "Classify(softmax=True" in run.err
    assert sum(each["score"] for each in run.json[0]["results"]) == pytest.approx(1)


def test_one_sigmoid_is_two_classes(tmp_path, capsys):
    for name, colour in {"red/a.png": RED, "blue/a.png": BLUE, "blue/b.png": BLUE}.items():
        paint(tmp_path / name, colour)
    run = mlcam(capsys, "eval", EXPORTS / "binary_int8.tflite", tmp_path, "--json")
    assert (run.json["confusion"], run.err) == ([[1, 0], [0, 2]], "")


def test_anchors_are_asked_for(capsys):
    words = ("predict", corpus("wild/yolo_fastest_face_192.tflite"), corpus("photos/faces.bmp"))
    assert "needs --anchors" in mlcam(capsys, *words).err
    run = mlcam(capsys, *words, "--anchors", "14,26, 19,37, 28,55, 38,77, 47,97, 61,126", "--json")
    assert len(run.json[0]["results"]) > 5


def test_a_mask_is_drawn_where_it_belongs_and_compared_by_pixel(tmp_path, capsys):
    model = colour_model(tmp_path / "mask.tflite", 16, cell=1, labels=("soil", "leaf", "sky"))
    picture = paint(tmp_path / "in/a.png", RED, (256, 128), [(GREEN, (160, 0, 96, 128))])
    options = ("--fit", "crop", "--json")
    [record] = mlcam(capsys, "predict", model, picture, *options, "--save", tmp_path).json
    assert (record["kind"], record["roi"]) == ("mask", [64, 0, 128, 128])
    leaf = record["results"][1]
    assert leaf["label"] == "leaf" and leaf["share"] == pytest.approx(1 / 4, abs=1 / 16)
    drawn = Image.open(tmp_path / "a.png")
    soil, seen_leaf, unseen_leaf = (drawn.getpixel((x, 100)) for x in (100, 185, 220))
    assert (soil, unseen_leaf) == (RED, GREEN) and seen_leaf != GREEN
    other = colour_model(tmp_path / "other.tflite", 16, cell=1, order=(0, 2, 1))
    run = mlcam(capsys, "eval", model, picture.parent, "--against", other, *options)
    assert run.json["agreement"] == pytest.approx(1 - leaf["share"])
