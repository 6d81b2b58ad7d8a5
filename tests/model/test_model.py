"""`ml.Model` in plain CPython, on host paths and NumPy arrays."""

import errno
import json
import re

import numpy as np
import pytest
from PIL import Image

import ml
from host_sim.paths import MODELS
from ml.postprocessing.mediapipe import BlazeFace
from support import GOLDEN, corpus
from support.graphs import GraphBuilder, identity

BLAZEFACE = MODELS / "blazeface_front_128.tflite"
PIXELS = np.array([[[[1, 10, 100], [2, 20, 200]], [[3, 30, 300], [4, 40, 400]]]], np.int16)


def tiny(name, **options):
    return ml.Model(GOLDEN / "tiny_models" / f"{name}.tflite", **options)


def raw(model, value):
    return model.predict([value], callback=lambda model, inputs, outputs: outputs[0].copy())


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (tmp_path / "m.tflite").write_bytes(data)
        return ml.Model(tmp_path / "m.tflite", **options)

    return load


@pytest.fixture(scope="module")
def photo():
    return Image.open(MODELS / "astronaut.jpg")


def test_attributes_are_read_only_but_for_labels():
    model = tiny("id_i8_half_zp10", load_to_fb=True)
    assert (model.input_shape, model.input_dtype) == (((1, 16),), ("b",))
    assert (model.output_scale, model.output_zero_point) == ((0.5,), (10,))
    assert (model.engine, model.input_layout, model.labels) == ("openmv", (None,), None)
    for name in ("len", "ram", "engine", "postprocess", "input_shape", "output_scale"):
        with pytest.raises(AttributeError):
            setattr(model, name, 1)
    model.labels = ["a"]
    assert model.labels == ["a"]


def test_print_gives_the_firmwares_line():
    def without_addresses(line):
        return re.sub("0x[0-9a-f]+", "0x", line)

    recorded = json.loads((GOLDEN / "models_openmv.json").read_text())
    for name in ("fomo_face_detection", "person_detect", "micro_speech", "blazeface_front_128"):
        line = str(ml.Model(corpus(f"models/{name}.tflite")))
        assert without_addresses(line) == without_addresses(recorded[f"{name}.tflite"]["print"])


def test_the_largest_scale_is_printed(load):
    model = load(identity((1, 2), "int8", scale=np.finfo("f").max))
    assert "input_scale: (3.402823" in str(model)


def test_an_nhwc_array_reaches_an_nchw_model_transposed(load):
    g = GraphBuilder()
    x, weighed, y = (g.tensor(s, "float32") for s in [(1, 3, 2, 2), (1, 3, 2, 2), (1, 2, 2)])
    g.operator("MUL", [x, g.constant([[[[1]], [[2]], [[3]]]], "float32")], [weighed], "MulOptions")
    g.operator("SUM", [weighed, g.constant([1])], [y], "ReducerOptions")
    model = load(g.build([x], [y]))
    assert model.input_layout == ("NCHW",)
    assert model.predict([PIXELS])[0].ravel().tolist() == [321, 642, 963, 1284]
    assert model.predict([PIXELS.reshape(1, 3, 2, 2)])[0].ravel().tolist() == [941, 422, 226, 1262]


def test_an_nchw_array_reaches_an_nhwc_model_transposed(load):
    model = load(identity((1, 2, 2, 3)))
    assert (model.predict([ml.layout.to_nchw(PIXELS).copy()])[0] == PIXELS).all()


def test_an_ambiguous_layout_is_asked_for_only_by_a_picture(load):
    data, rgb = identity((1, 3, 3, 3), "uint8", scale=1), np.arange(27, dtype=np.uint8)
    picture = rgb.reshape(3, 3, 3)
    assert (raw(load(data), picture[None]) == picture).all()
    with pytest.raises(ValueError, match="layout="):
        load(data).predict([picture])
    assert (raw(load(data, layout="NHWC"), picture) == picture).all()
    assert (raw(load(data, layout="NCHW"), picture) == picture.transpose(2, 0, 1)).all()


def test_arrays_are_rounded_and_saturated():
    values = [0.25, 0.74, 1.25, -0.25, -0.76, 0.2, 58.5, 59, 100, -69, -70, 1e10, -1e10]
    got = raw(tiny("id_i8_half_zp10"), np.array([values + [np.inf, -np.inf, np.nan]]))
    assert got[0].tolist() == [
        11,
        11,
        13,
        9,
        8,
        10,
        127,
        127,
        127,
        -128,
        -128,
        127,
        -128,
        127,
        -128,
        10,
    ]


@pytest.mark.parametrize("case", json.loads((GOLDEN / "quantise.json").read_text()))
def test_quantising_is_within_half_a_step(case):
    values, limits = np.load(GOLDEN / case["input"]), np.iinfo(case["dtype"])
    model = ml.Model(GOLDEN / case["model"])
    ideal = (values.astype(float) / case["scale"] + case["zero_point"]).clip(
        limits.min, limits.max
    )
    for row in range(0, values.size, model.input_shape[0][1]):
        part = slice(row, row + model.input_shape[0][1])
        assert abs(raw(model, values.ravel()[None, part]) - ideal.ravel()[part]).max() <= 0.5


def test_integer_inputs_heed_only_a_normalisation_that_is_given():
    model = tiny("img_i8_odd")  # scale 0.02, zero point 5
    frame = ml.Frame(np.arange(0, 240, 20, dtype=np.uint8).reshape(2, 2, 3))
    pixels = np.arange(0, 240, 20)
    assert (raw(model, frame).ravel() == pixels - 128).all()
    for low in (-1.0, 0.0):
        expected = np.round((low + pixels / 255 * (1 - low)) / 0.02) + 5
        assert (raw(model, ml.Normalization(scale=(low, 1.0))(frame)).ravel() == expected).all()


def test_a_callback_gets_our_model_and_wins_over_postprocess():
    model = tiny("img_f32", postprocess=lambda model, inputs, outputs: (model, inputs[0].roi))
    given = [np.zeros((6, 4, 3), np.uint8)]
    assert model.predict(given) == (model, (0, 0, 4, 6))
    assert model.predict(given, callback=lambda *args: "callback") == "callback"
    assert isinstance(given[0], np.ndarray)


def test_a_postprocessors_class_is_not_taken_for_an_instance():
    with pytest.raises(TypeError, match=r"write BlazeFace\(\)"):
        tiny("img_f32", postprocess=BlazeFace)


def test_wrong_inputs_name_the_expected_and_the_given():
    with pytest.raises(ValueError, match=r"expected 2, shaped \(\(1, 4\), \(1, 4\)\), got 1"):
        tiny("add_f32").predict([np.zeros((1, 4))])
    with pytest.raises(ValueError, match=r"expected \(3, 3\), got \(3, 4\)"):
        tiny("id_f32_3x3").predict([np.zeros((3, 4))])


def test_a_missing_file_is_enoent(tmp_path):
    with pytest.raises(OSError) as caught:
        ml.Model(tmp_path / "none.tflite")
    assert caught.value.errno == errno.ENOENT


def test_the_model_survives_errors_and_refuses_re_entry():
    model, values = tiny("id_f32_3x3"), np.arange(9.0).reshape(3, 3)

    def interrupt(*args):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.predict([interrupt])
    with pytest.raises(ZeroDivisionError):
        model.predict([values], callback=lambda *args: 1 / 0)
    with pytest.raises(RuntimeError, match="still running"):
        model.predict([values], callback=lambda *args: model.predict([values]))
    assert (model.predict([values.T])[0] == values.T).all()


def test_every_kind_of_picture_gives_the_same_face(photo):
    model, rgb = ml.Model(BLAZEFACE, postprocess=BlazeFace()), np.asarray(photo)
    pictures = [photo, rgb, ml.Frame(photo), ml.Frame(rgb, 512, 512, "RGB888")]
    pictures.append(ml.Frame(rgb[..., ::-1].tobytes(), 512, 512, "BGR888"))
    faces = [model.predict([picture]) for picture in pictures]
    assert all(len(each) == 1 and each[0][:2] == faces[0][0][:2] for each in faces)
    ((x, y, w, h), score, points) = faces[0][0]
    assert abs(x + w / 2 - 226) < 10 and abs(y + h / 2 - 130) < 10 and score > 0.8
    assert points.shape == (6, 2) and ((points > (x - 9, y)) & (points < (x + w + 9, y + h))).all()


@pytest.mark.parametrize("fit", ["stretch", "crop", "letterbox"])
@pytest.mark.parametrize("roi", [None, (20, 10, 150, 60), (70, -30, 60, 200)])
def test_results_map_back_through_every_fit(load, fit, roi):
    def find_the_square(model, inputs, outputs):
        rows, columns = np.nonzero(outputs[0][0, 0] > 127)
        nms = ml.utils.NMS(160, 128, inputs[0].roi)
        nms.add_bounding_box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 1, 0)
        return nms.get_bounding_boxes()[0][0][0]

    picture = np.zeros((100, 200), np.uint8)
    picture[30:54, 85:115] = 255
    model = load(identity((1, 1, 128, 160), "uint8", scale=1), postprocess=find_the_square)
    box = model.predict([ml.Normalization(roi=roi, fit=fit)(picture)])
    assert box == pytest.approx([85, 30, 30, 24], abs=2)


def test_the_corpus_blazeface_finds_the_firmwares_boxes():
    rgb = np.asarray(Image.open(corpus("photos/faces.bmp")).convert("RGB"), "<u2")[:, 64:336]
    words = rgb[..., 0] >> 3 << 11 | rgb[..., 1] >> 2 << 5 | rgb[..., 2] >> 3
    model = ml.Model(corpus("models/blazeface_front_128.tflite"), postprocess=BlazeFace(0.4))
    boxes = [face[0] for face in model.predict([ml.Frame(words.tobytes(), 272, 272, "RGB565")])]
    assert boxes == [[76, 14, 48, 48], [163, 155, 36, 36], [170, 2, 40, 40], [4, 97, 36, 36]]
