"""`mlcam predict`, and the bundled model by name."""

import numpy as np
import pytest
from PIL import Image

from host_sim import Camera
from host_sim.media.sources import SAMPLE_PHOTO
from host_sim.media.video import VideoWriter, file_frames
from mlcam import cli
from support.graphs import identity
from support.scoring import BLUE, EXPORTS, GREEN, PHOTOS, RED, colour_model, mlcam, paint

COLOURS = ("red", "green", "blue")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(tmp_path):
    return colour_model(tmp_path / "colours.tflite", labels=COLOURS)


@pytest.mark.parametrize("fit", ["stretch", "crop", "letterbox"])
def test_the_faces_are_those_of_a_script_on_the_emulated_camera(fit, capsys):
    Image.open(SAMPLE_PHOTO).crop((60, 0, 380, 240)).save("photo.png")
    script = f"""
        import csi, ml
        from ml.postprocessing.mediapipe import BlazeFace
        model = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
        cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QVGA)
        model.predict([ml.Normalization(fit={fit!r})(cam.snapshot())])
    """
    with Camera() as camera:
        [[(box, score, points)]] = camera.feed("photo.png").run_source(script).predictions
    [record] = mlcam(capsys, "predict", "blazeface", "photo.png", "--fit", fit, "--json").json
    [face] = record["results"]
    assert (record["postprocess"], face["label"]) == ("BlazeFace", "face")
    assert (face["box"], face["score"], face["keypoints"]) == (box, score, points.tolist())


def test_a_large_photo_has_its_results_in_its_own_pixels(capsys):
    Image.open(SAMPLE_PHOTO).resize((1536, 1536)).save("large.bmp")
    run = mlcam(capsys, "predict", "blazeface", SAMPLE_PHOTO, "large.bmp", "--json")
    small, large = (record["results"][0] for record in run.json)
    factor = 1536 / Image.open(SAMPLE_PHOTO).width
    for key in ("box", "keypoints"):
        np.testing.assert_allclose(large[key], np.multiply(small[key], factor), atol=25)


@pytest.mark.parametrize("command", ["check", "inspect"])
@pytest.mark.parametrize("name", ["blazeface_front_128", "/rom/blazeface_front_128.tflite"])
def test_the_bundled_model_goes_by_its_name(command, name, capsys):
    run = mlcam(capsys, command, name, *["--board", "openmv-h7-plus"] * (command == "check"))
    assert run.status == 0
    assert ("mediapipe.BlazeFace()" if command == "check" else "(1, 128, 128, 3)") in run.out


def test_a_file_of_the_bundled_models_name_comes_first(tmp_path, capsys):
    colour_model(tmp_path / "blazeface_front_128.tflite")
    assert "(1, 8, 8, 3)" in mlcam(capsys, "inspect", "blazeface_front_128.tflite").out


def test_it_names_the_postprocessor_and_takes_the_range(capsys):
    photo = PHOTOS / "coffee/0.jpg"
    run = mlcam(capsys, "predict", EXPORTS / "cls_float.tflite", photo, "--scale", 0, 255)
    heading, result = run.out.splitlines()
    assert "postprocessor Classify(" in heading and result.startswith(f"{photo}: coffee ")


def test_raw_outputs_show_the_rgb565_pixels_after_mean_and_stdev(tmp_path, capsys):
    (tmp_path / "same.tflite").write_bytes(identity((1, 2, 2, 3)))
    paint(tmp_path / "a.png", (100, 50, 203))
    options = "--postprocess raw --scale 0 255 --mean 1 2 3 --stdev 2 --json".split()
    [record] = mlcam(capsys, "predict", "same.tflite", "a.png", *options).json
    assert record["outputs"][0][0][1][1] == pytest.approx([(99 - 1) / 2, 47 / 2, 203 / 2], abs=0.6)


def test_a_folder_keeps_its_names_and_outlasts_a_damaged_picture(model, tmp_path, capsys):
    for name, colour in {"x/a.png": RED, "y/a.BMP": GREEN, "y/a.png": BLUE}.items():
        paint(tmp_path / "in" / name, colour, (160, 120))
    (tmp_path / "in/x/bad.jpg").write_bytes(b"\xff\xd8\xff and no more")
    (tmp_path / "in/x/._a.png").write_bytes(b"litter")
    run = mlcam(capsys, "predict", model, "in", "--json", "--save", "out", "--top-k", 2)
    assert [record["results"][0]["label"] for record in run.json] == list(COLOURS)
    assert len(run.json[0]["results"]) == 2
    assert run.status == 1 and "bad.jpg is damaged" in run.err and "._a" not in run.err
    for name, colour in {"x/a.png": RED, "y/a.png": GREEN, "y/a-2.png": BLUE}.items():
        saved = Image.open(tmp_path / "out" / name)
        assert saved.getpixel((150, 110)) == colour != saved.getpixel((1, 1))


def test_saving_spares_the_inputs(model, tmp_path, capsys):
    before = paint(tmp_path / "in/a.png", RED).read_bytes()
    for target in ("in", "in/a.png"):
        assert "would overwrite" in mlcam(capsys, "predict", model, "in", "--save", target).err
    assert (tmp_path / "in/a.png").read_bytes() == before


def test_a_video_in_and_a_video_out(model, tmp_path, capsys):
    pytest.importorskip("av")
    writer = VideoWriter(tmp_path / "in.mp4")
    for colour in (BLUE, RED, GREEN):
        writer.write(np.full((48, 64, 3), colour, np.uint8), 10)
    writer.close()
    run = mlcam(capsys, "predict", model, "in.mp4", "--json", "--save", "out.mp4")
    found = [(record["frame"], record["results"][0]["label"]) for record in run.json]
    assert found == [(1, "blue"), (2, "red"), (3, "green")]
    assert len(list(file_frames(tmp_path / "out.mp4"))) == 3


def test_fomo_gives_centres(tmp_path, capsys):
    fomo = colour_model(tmp_path / "fomo.tflite", 32, labels=("background", "pea", "berry"))
    paint(tmp_path / "a.png", RED, (64, 64), [(BLUE, (32, 16, 16, 16))])
    run = mlcam(capsys, "predict", fomo, "a.png", "--save", "drawn.png")
    assert "edgeimpulse.Fomo()" in run.out and "berry 0.88 at (39, 23)" in run.out
    [berry] = mlcam(capsys, "predict", fomo, "a.png", "--json").json[0]["results"]
    assert berry["centre"] == pytest.approx([40, 24], abs=1)
    assert Image.open("drawn.png").getpixel((40, 24)) != BLUE


def test_labels_come_from_the_option_and_stay_text(model, tmp_path, capsys):
    (tmp_path / "names.json").write_text('["a", "[bold]\\u001b[2J", "c"]')
    paint(tmp_path / "a.png", GREEN)
    run = mlcam(capsys, "predict", model, "a.png", "--labels", "names.json")
    assert r"a.png: [bold]\x1b[2J 0.9" in run.out


def test_a_c_array_is_a_model(model, tmp_path, capsys):
    numbers = ", ".join(map(hex, model.read_bytes()))
    (tmp_path / "model_data.cc").write_text(f"const unsigned char data[] = {{{numbers}}};")
    run = mlcam(capsys, "predict", "model_data.cc", paint(tmp_path / "a.png", BLUE))
    assert "class 2 0.9" in run.out and not run.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("colours.tflite absent.jpg", "absent.jpg does not exist"),
        ("colours.tflite empty", "empty holds no pictures"),
        ("absent.tflite a.png", "absent.tflite"),
        ("rows.tflite a.png", "does not take one picture"),
        ("colours.tflite a.png --postprocess BlazeFace", "BlazeFace"),
        ("colours.tflite a.png --board nothing", "nothing"),
    ],
)
def test_a_failure_is_one_line(words, message, model, tmp_path, capsys):
    paint(tmp_path / "a.png", RED)
    (tmp_path / "empty").mkdir()
    (tmp_path / "rows.tflite").write_bytes(identity((1, 6)))
    run = mlcam(capsys, "predict", *words.split())
    assert run.status == 1 and message in run.err and run.err.count("\n") == 1


@pytest.mark.parametrize(
    "option",
    [
        "--scale 1 1",
        "--scale 0 nan",
        "--mean 1 2",
        "--stdev 0",
        "--threshold 60",
        "--postprocess x",
    ],
)
def test_wrong_usage(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["predict", "blazeface", "a.png", *option.split()])
    assert f"argument {option.split()[0]}" in capsys.readouterr().err
