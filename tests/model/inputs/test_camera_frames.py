"""YUV422, saving, and the refusal of a JPEG, with Pillow as the independent party."""

import io

import numpy as np
import pytest
from PIL import Image

import ml
from support import ROOT

RGB = np.random.default_rng(1).integers(0, 256, (7, 14, 3), np.uint8)
HOW_TO_DECODE = r"a JPEG.*jpeg\.Decoder"


def yuv_frame(yuv):
    """Each pair takes the U and V of its first pixel."""
    pairs = np.dstack([yuv[:, ::2, 0], yuv[:, ::2, 1], yuv[:, 1::2, 0], yuv[:, ::2, 2]])
    return ml.Frame(bytearray(pairs.tobytes()), yuv.shape[1], yuv.shape[0], "YUV422")


def seen(frame, shape, **options):
    tensor = np.zeros(shape, np.uint8)
    ml.Normalization(**options)(frame)(tensor, (1, *shape), "B")
    return tensor.astype(int)


def test_yuv_has_the_colours_of_jpeg():
    yuv = RGB.copy()
    yuv[:, 1::2, 1:] = yuv[:, ::2, 1:]
    expected = np.asarray(Image.frombytes("YCbCr", (14, 7), yuv.tobytes()).convert("RGB"))
    frame = yuv_frame(yuv)
    assert abs(seen(frame, (7, 14, 3)) - expected).max() <= 1
    assert abs(seen(frame, (4, 6, 3), roi=(3, 2, 6, 4)) - expected[2:6, 3:9]).max() <= 1
    assert (seen(frame, (7, 14, 1)) == yuv[..., :1]).all()


def test_yuv_is_scaled_as_rgb_is():
    photo = Image.open(ROOT / "models/astronaut.jpg").resize((160, 120))
    frame = yuv_frame(np.asarray(photo.convert("YCbCr")))
    assert abs(seen(frame, (50, 70, 3)) - seen(photo, (50, 70, 3))).mean() < 2.5


@pytest.mark.parametrize("x, w", [(2, 4), (3, 4), (3, 1), (4, 1), (-1, 4), (11, 9)])
def test_drawing_on_yuv_spares_the_brightness_beside_it(x, w):
    frame = yuv_frame(RGB)
    before = seen(frame, (7, 14, 1))
    frame.draw_rectangle((x, 1, w, 3), color=(200, 40, 90), fill=True)
    inside = np.zeros((7, 14), bool)
    inside[1:4, max(x, 0) : x + w] = True
    assert abs(seen(frame, (7, 14, 3))[inside] - (200, 40, 90)).max() <= 2
    assert (seen(frame, (7, 14, 1)) == before)[~inside].all()


@pytest.mark.parametrize("name", ["é p.bmp", "P.PPM"])
@pytest.mark.parametrize("format", ml.frame.FORMATS)
def test_pillow_reads_what_is_saved(tmp_path, format, name):
    width = 14 if format == "YUV422" else 13
    frame = ml.Frame(RGB.tobytes(), width, 7, format, stride=3 * 14)
    frame.save(tmp_path / name)
    expected = seen(frame, (7, width, 1 if format == "GRAYSCALE" else 3))
    with Image.open(tmp_path / name) as picture:
        assert (picture.format, picture.mode) == (name[-3:].upper(), "RGB")
        assert (np.asarray(picture) == expected).all()


def test_a_name_of_another_kind_is_refused_and_its_file_kept(tmp_path):
    (tmp_path / "kept.jpg").write_text("mine")
    with pytest.raises(ValueError, match=r"\.bmp, \.ppm or \.pgm"):
        ml.Frame(RGB).save(tmp_path / "kept.jpg")
    assert (tmp_path / "kept.jpg").read_text() == "mine"


def test_a_jpeg_is_refused_by_name_wherever_it_is_given():
    file = io.BytesIO()
    Image.fromarray(RGB).save(file, "JPEG")
    data = memoryview(file.getvalue()).cast("b")
    model = ml.Model(ROOT / "examples/colours.tflite")
    for attempt in (
        lambda: ml.Frame(data),
        lambda: ml.Frame(data, 320, 240, "JPEG"),
        lambda: ml.Frame(data, 320, 240, "RGB565_BE"),
        lambda: ml.Frame(data, 14, 7, "GRAYSCALE"),  # which is long enough to be pixels
        lambda: ml.Frame.load(ROOT / "models/astronaut.jpg"),
        lambda: model.predict([data]),
    ):
        with pytest.raises(ValueError, match=HOW_TO_DECODE):
            attempt()
