"""`mlcam eval` on a folder per class, and against another model."""

import math
import shutil

import pytest
from PIL import Image

from mlcam.evaluation.sets import names
from support import peak_memory
from support.scoring import BLUE, EXPORTS, GREEN, PHOTOS, RED, colour_model, mlcam, paint

FLOAT = EXPORTS / "cls_float.tflite"
COLOURS = ("0 red", "1 green", "2 blue")


@pytest.fixture
def model(tmp_path):
    return colour_model(tmp_path / "colours.tflite", labels=COLOURS)


@pytest.fixture
def folder(tmp_path):
    """Seven right, a slight mistake and a gross one."""
    colours = {
        "RED": [RED, RED, RED, (110, 20, 150)],
        "02_Green": [GREEN, BLUE, GREEN],
        "blue": [BLUE, BLUE],
    }
    for name, inks in colours.items():
        for number, ink in enumerate(inks):
            paint(tmp_path / "set" / name / f"{number}.png", ink)
    return tmp_path / "set"


def test_accuracy_confusion_and_mistakes(model, folder, capsys):
    run = mlcam(capsys, "eval", model, folder, "--json")
    assert (run.status, run.err) == (0, "")
    assert (run.json["count"], run.json["accuracy"]) == (9, 7 / 9)
    assert run.json["confusion"] == [[3, 0, 1], [0, 2, 1], [0, 0, 2]]
    assert [each["file"] for each in run.json["mistakes"]] == ["02_Green/1.png", "RED/3.png"]
    for end in run.json["interval"]:  # Wilson's ends are where the score test just rejects
        assert abs(7 / 9 - end) == pytest.approx(1.959964 * math.sqrt(end * (1 - end) / 9))
    text = mlcam(capsys, "eval", model, folder).out
    assert "accuracy 77.8% (95% confidence interval 45.3% to 93.7%), on 9 pictures\n" in text
    assert "02_Green/1.png  1 green, taken for 2 blue" in text


def test_the_tutorials_classifier_wants_0_to_255_and_is_told_so(capsys):
    wrong = mlcam(capsys, "eval", FLOAT, PHOTOS)
    assert "accuracy 25.0%" in wrong.out and "clearly better with --scale 0 255" in wrong.out
    assert "seems to want --scale 0 255" in wrong.err
    right = mlcam(capsys, "eval", FLOAT, PHOTOS, "--scale", 0, 255, "--json")
    assert right.json["accuracy"] > 0.8 and right.json["count"] == 40
    assert not right.json["better_ranges"] and not right.err


def test_a_poor_score_alone_brings_no_advice(folder, tmp_path, capsys):
    swapped = colour_model(tmp_path / "swapped.tflite", labels=COLOURS, order=(1, 0, 2))
    run = mlcam(capsys, "eval", swapped, folder, "--json")
    assert run.json["accuracy"] == 2 / 9 and not run.json["better_ranges"]


def test_a_range_that_blinds_the_model_is_not_advised(tmp_path, capsys):
    """At 0 to 1 it calls everything an astronaut, which is what this set calls its cats."""
    shutil.copytree(PHOTOS / "cat", tmp_path / "astronaut")
    record = mlcam(capsys, "eval", FLOAT, tmp_path, "--scale", 0, 255, "--json").json
    assert record["accuracy"] < 0.2 and not record["better_ranges"]


def test_an_integer_model_that_is_given_a_range_it_lacks_is_told_to_drop_it(model, folder, capsys):
    for number in range(5, 9):
        paint(folder / f"blue/{number}.png", BLUE)
    run = mlcam(capsys, "eval", model, folder, "--scale", 0, 255)
    assert "quantised for another range" in run.err
    assert "clearly better without --scale" in run.out


def test_each_fault_is_named_and_the_score_says_what_it_is_of(model, folder, capsys):
    for picture in (folder / "blue").iterdir():
        picture.unlink()
    paint(folder / "purple/0.png", RED)
    paint(folder / "stray.png", RED)
    (folder / "RED/cut.png").write_bytes((folder / "RED/0.png").read_bytes()[:50])
    for litter in ("RED/.DS_Store", "RED/Thumbs.db", "RED/._0.png", "README.txt"):
        (folder / litter).write_text("litter")
    run = mlcam(capsys, "eval", model, folder)
    faults = [
        "blue is an empty class",
        "purple matches no label",
        "stray.png",
        "cut.png is damaged",
    ]
    assert [any(fault in line for line in run.err.splitlines()) for fault in faults] == [True] * 4
    assert run.status == 1 and run.err.count("\n") == 4
    assert "on only 7 of 10 pictures, in only 2 of 3 classes" in run.out
    record = mlcam(capsys, "eval", model, folder, "--json").json
    assert (record["count"], record["left_out"], len(record["faults"])) == (7, 3, 4)


@pytest.mark.parametrize(
    ("inside", "message"),
    [("..", "match no label"), ("blue", "has no folders"), ("absent", "does not exist")],
)
def test_a_wrong_folder_gets_no_score(inside, message, model, folder, capsys):
    run = mlcam(capsys, "eval", model, folder / inside)
    assert (run.status, run.out) == (1, "") and message in run.err


def test_with_no_labels_the_folders_go_by_number_or_in_order(folder, tmp_path, capsys):
    bare = colour_model(tmp_path / "bare.tflite", order=(1, 0, 2))
    run = mlcam(capsys, "eval", bare, folder, "--json")
    assert "taken to be 02_Green, RED, blue" in run.err and run.json["accuracy"] == 7 / 9
    for name, number in {"02_Green": "0", "RED": "01", "blue": "2"}.items():
        (folder / name).rename(folder / number)
    run = mlcam(capsys, "eval", bare, folder, "--json")
    assert not run.err and run.json["accuracy"] == 7 / 9


@pytest.mark.parametrize(
    ("folders", "labels", "expected"),
    [
        (["1. No Mask", "2-MASK"], ["mask", "no_mask"], [1, 0]),
        (["10 cents", "5_cents", "20 cents"], ["5 cents", "10 cents"], [1, 0, None]),
        (["cafe\u0301", "01cat"], ["cat", "CAFÉ"], [1, 0]),
        (["3d", "d"], ["2d", "x"], [None, None]),
        (["a", "A"], ["A", "a"], [1, 0]),
        (["coin"], ["1 coin", "2 coin"], [None]),
        (["tabby"], ["n02123045 tabby, tabby cat"], [0]),
    ],
)
def test_names_match(folders, labels, expected):
    assert [names.match(folders, labels).get(name) for name in folders] == expected


def test_against_needs_no_labels(folder, tmp_path, capsys):
    one = colour_model(tmp_path / "one.tflite")
    other = colour_model(tmp_path / "other.tflite", order=(0, 2, 1))
    run = mlcam(capsys, "eval", one, folder / "RED", "--against", other, "--json")
    assert (run.json["accuracy"], run.json["count"], run.json["agreement"]) == (None, 4, 3 / 4)
    assert run.json["against"]["between"]["confusion"] == [[3, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_against_follows_the_labels_into_another_order(model, folder, tmp_path, capsys):
    other = colour_model(tmp_path / "bgr.tflite", labels=("blue", "green", "red"), order=(2, 1, 0))
    record = mlcam(capsys, "eval", model, folder, "--against", other, "--json").json
    assert record["agreement"] == 1 and record["against"]["accuracy"] == 7 / 9


def test_an_original_that_no_board_runs_gets_the_range_that_its_file_shows(capsys):
    int8, original = EXPORTS / "cls_int8.tflite", EXPORTS / "cls_f16.tflite"
    run = mlcam(capsys, "eval", int8, PHOTOS / "cat", "--against", original, "--json")
    assert run.json["agreement"] == 1 and "cls_f16.tflite is given --scale 0 255" in run.err


def test_a_range_is_kept_from_a_model_that_has_another_built_in(capsys):
    words = ("eval", EXPORTS / "cls_int8.tflite", PHOTOS / "cat", "--against", FLOAT, "--json")
    run = mlcam(capsys, *words, "--scale", -1, 1)
    assert "cls_int8.tflite was quantised for another range, so it is given plain" in run.err
    [advice] = run.json["better_ranges"]
    assert (advice["model"], advice["flags"]) == (str(FLOAT), "--scale 0 255")


def test_against_compares_raw_outputs(folder, tmp_path, capsys):
    one = colour_model(tmp_path / "one.tflite", last=None)
    other = colour_model(tmp_path / "other.tflite", last=None, order=(1, 0, 2))
    words = ("eval", one, folder / "blue", "--against", other, "--postprocess", "raw", "--json")
    record = mlcam(capsys, *words, "--plot", tmp_path / "raw.png").json
    red, green, blue = 8, 28, 231  # BLUE, through RGB565
    cosine = (2 * red * green + blue**2) / (red**2 + green**2 + blue**2)
    assert record["agreement"] == pytest.approx(cosine, abs=1e-3)


def test_against_refuses_another_task(model, folder, capsys):
    run = mlcam(capsys, "eval", model, folder, "--against", "blazeface")
    assert run.status == 1 and "gives 3 classes, and" in run.err


def test_a_board_that_cannot_run_it_is_named(capsys):
    model = EXPORTS / "cls_f16.tflite"
    run = mlcam(capsys, "eval", model, PHOTOS / "absent", "--board", "esp32-c3")
    assert "does not run on esp32-c3" in run.err


def test_the_plot_keeps_labels_as_text(folder, tmp_path, capsys):
    model = colour_model(tmp_path / "_m.tflite", labels=("red", "green", r"$\frac$ 青"))
    (folder / "blue").rename(folder / r"$\frac$ 青")
    run = mlcam(capsys, "eval", model, folder, "--against", model, "--plot", tmp_path / "p.png")
    assert (run.status, run.err) == (0, "") and Image.open(tmp_path / "p.png").width > 1500
    refused = mlcam(capsys, "eval", model, folder, "--plot", tmp_path / "p.doc")
    assert "cannot tell the format" in refused.err and not refused.out


@pytest.mark.slow
def test_memory_stays_flat(model, tmp_path):
    picture = paint(tmp_path / "red.jpg", RED, (320, 240))
    peaks = []
    for count in (100, 1000):
        (tmp_path / f"{count}/red").mkdir(parents=True)
        for number in range(count):
            (tmp_path / f"{count}/red/{number}.jpg").hardlink_to(picture)
        peaks.append(peak_memory(["eval", str(model), str(tmp_path / str(count))]))
    assert peaks[1] - peaks[0] < 10 * 320 * 240 * 3
