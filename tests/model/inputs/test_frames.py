"""Picture files and drawing, with Pillow as the independent party."""

import struct

import numpy as np
import pytest
from PIL import Image, ImageDraw

import ml
from support import ROOT

RGB = np.random.default_rng(1).integers(0, 256, (7, 13, 3), np.uint8)


def pixels(frame):
    array = np.frombuffer(frame.buffer, np.uint8).reshape(frame.height(), frame.width(), -1)
    return array[..., ::-1] if frame.format() == "BGR888" else array


@pytest.mark.parametrize(
    "mode, suffix",
    [(mode, "bmp") for mode in ("RGB", "RGBA", "P", "L", "1")] + [("RGB", "ppm"), ("L", "pgm")],
)
def test_files_as_pillow_saves_them(tmp_path, mode, suffix):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save(tmp_path / f"é p.{suffix}")
    assert (pixels(ml.Frame.load(tmp_path / f"é p.{suffix}")) == picture.convert("RGB")).all()


@pytest.mark.parametrize(
    "data",
    [
        b"P5\n# from GIMP\n3 1\n255\n\x00\x0a\xff",
        b"P5\r\n3 1\r\n255\r\n\x00\x0a\xff",
        b"P5 3 1 65535\n\x00\x00\x0a\x0a\xff\xff",
        b"P2\n3 1\n51\n0 2\n51",
    ],
)
def test_kinds_of_pgm(tmp_path, data):
    (tmp_path / "p.pgm").write_bytes(data)
    assert list(ml.Frame.load(tmp_path / "p.pgm").buffer) == [0, 10, 255]


@pytest.mark.parametrize(
    "data, words",
    [
        (b"\xff\xd8\xff\xe0", "not a BMP, PPM or PGM"),
        (b"P6 4 4 255\n12345", "truncated"),
        (b"P6 4", "truncated"),
        (b"P5 20000 5001 255\n", "100 megapixels"),
        (b"BM" + bytes(20), "truncated"),
        (b"BM" + bytes(60), "a header of 0 bytes"),
    ],
)
def test_a_bad_picture_is_named_with_its_fault(tmp_path, data, words):
    (tmp_path / "p").write_bytes(data)
    with pytest.raises(ValueError, match=f"/p: .*{words}"):
        ml.Frame.load(tmp_path / "p")


@pytest.mark.parametrize("name", ["os2.bmp", "v5_alpha0.bmp"])
def test_bmps_with_the_oldest_and_the_newest_header(name):
    path = ROOT / "tests" / "cases" / "pictures" / name
    assert (pixels(ml.Frame.load(path)) == Image.open(path).convert("RGB")).all()


def test_an_os2_palette_has_three_bytes_to_a_colour(tmp_path):
    header = struct.pack("<2sIIIIHHHH", b"BM", 36, 0, 32, 12, 2, 1, 1, 1)
    (tmp_path / "p.bmp").write_bytes(header + bytes([1, 2, 3, 4, 5, 6, 0x80, 0, 0, 0]))
    assert pixels(ml.Frame.load(tmp_path / "p.bmp")).tolist() == [[[6, 5, 4], [3, 2, 1]]]


def test_shapes_land_where_pillow_puts_them():
    ours, theirs = np.zeros((30, 40, 3), np.uint8), Image.new("RGB", (40, 30))
    frame, draw = ml.Frame(ours), ImageDraw.Draw(theirs)
    frame.draw_rectangle((30, -4, 20, 12), color=(1, 2, 3))
    draw.rectangle((30, -4, 49, 7), outline=(1, 2, 3))
    ml.utils.draw_skeleton(frame, [(3.9, 20), (9, 26)], [(0, 1)], 0, line_color=(4, 5, 6))
    draw.line((3, 20, 9, 26), fill=(4, 5, 6))
    ml.utils.draw_keypoints(frame, [(20, 15)], radius=2, color=(7, 8, 9), fill=True)
    draw.ellipse((18, 13, 22, 17), fill=(7, 8, 9))
    assert (ours == theirs).all()


def test_a_prediction_gets_a_strip_with_its_text():
    rgb = np.zeros((100, 200, 3), np.uint8)
    ml.utils.draw_predictions(ml.Frame(rgb), [(0.1, 0.3, 0.9, 0.8)], ["cat"], [(9, 0, 0)], [0.5])
    strip = rgb[20:30, 20:84]
    assert strip.all(axis=2).sum() > 100 and strip[..., 0].all() and not rgb[20:30, 84:].any()
    assert rgb[79, 179, 0] == rgb[30, 179, 0] == 9 and not rgb[31:79, 21:179].any()


@pytest.mark.parametrize("format", [None, "point"])
@pytest.mark.parametrize("corner", [(50, 0), (50, 4), (-5, -5), (190, 40)])
def test_no_edge_cuts_a_label(corner, format):
    def text_at(corner):
        rgb = np.zeros((100, 200, 3), np.uint8)
        boxes = [(*corner, 12, 12)]
        ml.utils.draw_predictions(ml.Frame(rgb), boxes, ["cat"], [(9, 0, 0)], format=format)
        dots = np.argwhere(rgb.all(axis=2))
        return (dots - dots[:1]).tolist()

    assert text_at(corner) == text_at((50, 50)) != []
    assert text_at((300, 50)) == []


def test_stock_leaves_a_label_beyond_the_edge(camera):
    script = """
import image, ml.utils
img = image.Image(64, 40, image.RGB565)
ml.utils.draw_predictions(img, [(0, 0, 60, 30)], ["cat"], [(255, 0, 0)], format=None)
print(any(img.get_pixel((x, 5)) == (255, 255, 255) for x in range(64)))
"""
    assert camera.run_source(script).output == "True\n"
    assert camera.run_source(script, stock="5.0").output == "False\n"
