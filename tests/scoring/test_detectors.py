"""`mlcam eval` on annotated pictures, held against pycocotools."""

import contextlib
import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mlcam.evaluation.sets import coco, yolo
from mlcam.evaluation.tallies.objects import BoxTally
from mlcam.scoring.answers import Answer, Box, Finding
from support.scoring import BLUE, GREEN, RED, colour_model, mlcam, paint, random_yolo

WIDTH, HEIGHT = 128, 64
INSECTS = ("ant", "bee", "cricket")


def as_coco(truths):
    """`truths` has a list of findings for each picture. Ids have gaps, as COCO's own do."""
    size = {"width": WIDTH, "height": HEIGHT}
    objects = [(image, each) for image, truth in enumerate(truths) for each in truth]
    return {
        "info": {},
        "images": [{"id": i, "file_name": f"{i}.png", **size} for i in range(len(truths))],
        "categories": [{"id": 1 + 2 * at, "name": name} for at, name in enumerate(INSECTS)],
        "annotations": [
            {**as_result(image, each), "id": number, "area": 1, "iscrowd": int(each.is_crowd)}
            for number, (image, each) in enumerate(objects, 1)
        ],
    }


def as_result(image, finding):
    category, box = 1 + 2 * finding.label, list(finding.box)
    return {"image_id": image, "category_id": category, "bbox": box, "score": finding.score}


def by_pycocotools(truths, answers):
    """(mAP at 0.5, precision, recall)."""
    with contextlib.redirect_stdout(io.StringIO()):
        known = COCO()
        known.dataset = as_coco(truths)
        known.createIndex()
        results = [as_result(image, each) for image, found in enumerate(answers) for each in found]
        judge = COCOeval(known, known.loadRes(results), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    whole = [each for each in judge.evalImgs if each and each["aRng"] == judge.params.areaRng[0]]
    matches = np.concatenate(
        [each["dtMatches"][0][~each["dtIgnore"][0].astype(bool)] for each in whole]
    )
    objects = sum(not each.is_crowd for truth in truths for each in truth)
    return judge.stats[1], np.mean(matches > 0), np.sum(matches > 0) / objects


def jittered(random, finding, **changes):
    box = Box(*np.abs(np.add(finding.box, random.integers(-4, 5, 4))).clip(1).tolist())
    label = finding.label if random.random() < 0.8 else int(random.integers(3))
    return Finding(label, box=box, **changes)


@pytest.mark.parametrize("seed", range(8))
def test_the_tally_agrees_with_pycocotools_on_ties_crowds_and_duplicates(seed):
    random = np.random.default_rng(seed)
    tally, truths, answers = BoxTally(str, 3), [], []
    for _ in range(12):
        boxes = random.integers(10, 30, (random.integers(6), 4)).tolist()
        truth = [
            Finding(int(random.integers(3)), box=Box(*box), is_crowd=random.random() < 0.15)
            for box in boxes
        ]
        found = [
            jittered(random, each, score=int(random.integers(1, 9)) / 8)
            for each in truth
            for _ in range(random.integers(4))
        ]
        found.sort(key=lambda each: -each.score)
        tally.add("", Answer(truth), Answer(found, found))
        truths.append(truth)
        answers.append(found)
    ours = tally.mean_average_precision, tally.precision, tally.recall
    assert ours == pytest.approx(by_pycocotools(truths, answers), abs=1e-9)


def test_the_command_agrees_with_pycocotools_from_either_format(tmp_path, capsys):
    random, model = np.random.default_rng(5), random_yolo(tmp_path / "yolo.tflite")
    images, texts = tmp_path / "set/images/val", tmp_path / "set/labels/val"
    images.mkdir(parents=True)
    texts.mkdir(parents=True)
    for number in range(8):
        noise = Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8))
        noise.resize((WIDTH, HEIGHT), Image.Resampling.NEAREST).save(images / f"{number}.png")

    def predicted(threshold):
        run = mlcam(capsys, "predict", model, images, "--threshold", threshold, "--json")
        return [
            [Finding(each["class"], each["score"], Box(*each["box"])) for each in shot["results"]]
            for shot in run.json
        ]

    faint, sure = predicted(0.1), predicted(0.2)
    truths = [[jittered(random, each) for each in found[:8]] for found in faint]
    (tmp_path / "truth.json").write_text(json.dumps(as_coco(truths)))
    for number, truth in enumerate(truths):
        rows = [
            (each.label, *np.divide([*each.box.centre, *each.box[2:]], [WIDTH, HEIGHT] * 2))
            for each in truth
        ]
        (texts / f"{number}.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows))
    expected = by_pycocotools(truths, faint)[0], *by_pycocotools(truths, sure)[1:]
    assert all(0.1 < figure < 0.9 for figure in expected), expected
    for where in (
        [images],
        [tmp_path / "set"],
        [images, "--annotations", tmp_path / "truth.json"],
    ):
        run = mlcam(capsys, "eval", model, *where, "--threshold", 0.2, "--json")
        assert (run.status, run.err, run.json["count"]) == (0, "", 8)
        figures = [run.json[key] for key in ("map50", "precision", "recall")]
        assert figures == pytest.approx(expected, abs=1e-9)
    options = ("--threshold", 0.2, "--against", model, "--plot", tmp_path / "p.svg")
    run = mlcam(capsys, "eval", model, images, *options)
    assert "agreement 100.0%" in run.out and "mAP@0.5" in run.out


@pytest.fixture
def fomo(tmp_path):
    return colour_model(tmp_path / "fomo.tflite", 32, labels=("background", "pea", "berry"))


@pytest.fixture
def garden(tmp_path):
    """The model sees a pea at (24, 24) and a berry at (56, 56), in each of two pictures."""
    patches = [(GREEN, (16, 16, 16, 16)), (BLUE, (48, 48, 16, 16))]
    for name in ("a.png", "b.png"):
        paint(tmp_path / "garden" / name, RED, (64, 64), patches)
        (tmp_path / "garden" / name).with_suffix(".txt").write_text(PEA + BERRY)
    return tmp_path / "garden"


PEA = "0 0.3 0.3 0.6 0.6\n"  # far larger than a cell, so no overlap of 0.5 would find it
BERRY = "1 0.88 0.88 0.02 0.02\n"


def garden_coco(garden, **changes):
    for text in garden.glob("*.txt"):
        text.unlink()
    content = {
        "images": [
            {"id": 7, "file_name": "C:\\shots\\A.PNG", "width": 640, "height": 640},
            {"id": 8, "file_name": "b.png"},
        ],
        "categories": [
            {"id": 0, "name": "crops", "supercategory": "none"},
            {"id": 1, "name": "Berry", "supercategory": "crops"},
            {"id": 2, "name": "Pea", "supercategory": "crops"},
        ],
        "annotations": [
            {"image_id": 7, "category_id": 2, "bbox": [100, 100, 200, 200]},
            {"image_id": 8, "category_id": 1, "bbox": [50, 50, 10, 10]},
        ],
    }
    for key, more in changes.items():
        content[key] += more
    (garden / "_annotations.coco.json").write_text(json.dumps(content), encoding="utf-16")


def test_fomo_is_scored_by_centres(fomo, garden, capsys):
    (garden / "b.txt").write_text("1 0.35 0.35 0.2 0.2\n0 0.8 0.1 0.1 0.1\n0 0.1 0.8 0.1 0.1\n")
    record = mlcam(capsys, "eval", fomo, garden, "--json").json
    assert (record["precision"], record["recall"], record["map50"]) == (2 / 4, 2 / 5, None)
    assert record["labels"] == ["pea", "berry", "(nothing)"]
    assert record["confusion"] == [[1, 0, 2], [1, 1, 0], [0, 1, 0]]
    assert [each["file"] for each in record["mistakes"]] == ["b.png"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ((PEA + "\n" + BERRY).replace("\n", "\r\n"), "utf-8-sig"),
        ((PEA + BERRY).replace(" ", "\t"), "utf-16"),
        ("0.0 3e-1 .3 .6 .6 0.97\n" + BERRY, "ascii"),
        ("0 0.1 0.1 0.6 0.1 0.5 0.6\n" + BERRY, "ascii"),
    ],
)
def test_yolo_text_as_tools_write_it(text, encoding, fomo, garden, capsys):
    (garden / "a.txt").unlink()
    (garden / "a.TXT").write_bytes(text.encode(encoding))
    (garden / "README.txt").write_text("These are 2 pictures.")
    run = mlcam(capsys, "eval", fomo, garden, "--json")
    assert (run.json["accuracy"], run.json["count"], run.err) == (1, 2, "")


@pytest.mark.parametrize(
    ("name", "text"), [("data.yaml", "names: [berry, pea]"), ("classes.txt", "berry\npea")]
)
def test_a_sets_own_names_decide_its_classes(name, text, fomo, garden, capsys):
    (garden / name).write_text(text)
    assert mlcam(capsys, "eval", fomo, garden, "--json").json["confusion"][0] == [0, 2, 0]


@pytest.mark.parametrize(
    ("name", "text", "message", "extent"),
    [
        ("gone.txt", PEA, "gone.txt annotates a picture that is missing", "only 2 of 3"),
        ("a.txt", PEA + "1 40 40 10 10", "a.txt: line 2 has a box outside", "only 1 of 2"),
        ("a.txt", "pea 0,3 0,3 0,6 0,6", "a.txt: line 1 should be", "only 1 of 2"),
        ("a.txt", "0 nan 0.3 0.6 0.6", "a.txt: line 1", "only 1 of 2"),
        ("a.txt", PEA * (yolo.MAX_FILE_BYTES // 10), "larger than the limit", "only 1 of 2"),
        ("a.txt", "5" + PEA[1:], "class 5 matches no label", "with 1 fault"),
        ("a.png", "no picture", "a.png is damaged", "only 1 of 2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_in_a_yolo_set_is_named(name, text, message, extent, fomo, garden, capsys):
    (garden / name).write_text(text)
    run = mlcam(capsys, "eval", fomo, garden)
    assert run.status == 1 and message in run.err and extent in run.out


def test_a_picture_with_no_text_shows_nothing_and_is_named(fomo, garden, capsys):
    (garden / "b.txt").unlink()
    run = mlcam(capsys, "eval", fomo, garden, "--json")
    assert (run.status, run.json["precision"]) == (0, 0.5) and "b.png" in run.err


def test_coco_as_tools_write_it(fomo, garden, capsys):
    garden_coco(garden)
    run = mlcam(capsys, "eval", fomo, garden, "--json")
    assert (run.json["precision"], run.json["recall"], run.err) == (0.5, 1, "")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": [{"id": 9, "file_name": "gone.png"}]}, "gone.png is left out"),
        ({"annotations": [{"image_id": 99, "category_id": 1}]}, "annotates the image 99"),
        ({"annotations": [{"image_id": 8, "category_id": 1}]}, "no bbox"),
        ({"annotations": [{"image_id": 8, "category_id": 4}]}, "category 4"),
    ],
)
def test_a_fault_in_a_coco_set_is_named(changes, message, fomo, garden, capsys):
    garden_coco(garden, **changes)
    run = mlcam(capsys, "eval", fomo, garden)
    assert run.status == 1 and message in run.err and "on only" in run.out


def test_a_picture_that_was_turned_or_is_not_listed_is_named(fomo, garden, capsys):
    garden_coco(garden)
    paint(garden / "a.png", RED, (48, 64))
    paint(garden / "c.png", RED)
    run = mlcam(capsys, "eval", fomo, garden)
    assert "a.png is 48x64" in run.err and "c.png" in run.err and "only 1 of 3" in run.out


@pytest.mark.parametrize("text", ['{"images": [', '{"images": []}', '{"images": 3}', "[" * 9999])
def test_a_damaged_coco_file_is_one_line(text, fomo, garden, tmp_path, capsys):
    (tmp_path / "bad.json").write_text(text)
    run = mlcam(capsys, "eval", fomo, garden, "--annotations", tmp_path / "bad.json")
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1) and "bad.json" in run.err


def test_a_coco_file_has_a_limit(fomo, garden, capsys, monkeypatch):
    garden_coco(garden)
    monkeypatch.setattr(coco, "MAX_FILE_BYTES", 100)
    assert "limit of 100 bytes" in mlcam(capsys, "eval", fomo, garden).err
