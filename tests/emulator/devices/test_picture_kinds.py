"""Pictures that are easily misread, and those that cannot be read at all."""

import numpy as np
import pytest
from PIL import Image

from host_sim.media.stills import as_rgb, open_picture
from support import ROOT

PICTURES = ROOT / "tests" / "cases" / "pictures"
HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(64)
WATCH = """
import csi
cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize(csi.QQVGA)
while True:
    cam.snapshot()
"""


@pytest.mark.parametrize("name", ["v5_alpha0.bmp", "g32i.tif", "os2.bmp"])
def test_a_picture_is_neither_white_nor_black(name):
    with Image.open(PICTURES / name) as picture:
        expected = np.array(picture.convert("RGB"))
        assert expected.std() > 30 and (as_rgb(picture) == expected).all()
    assert (open_picture(PICTURES / name) == expected).all()


@pytest.mark.parametrize(
    "name, values, levels",
    [
        ("a.tif", np.int32([0, 0x3300, 0xFFFF]), [0, 0x33, 255]),
        ("a.tif", np.int32([0, 0x33000000, 0x7FFFFFFF]), [0, 0x66, 255]),
        ("a.tif", np.float32([np.nan, 0.2, 1.02]), [0, 0x33, 255]),
        ("a.tif", np.float32([-3, 0x33, 258]), [0, 0x33, 255]),
        ("a.tif", np.float32([0, 0x3300, 0xFFFF]), [0, 0x33, 255]),
        ("dark.png", np.uint16([0, 200, 300]), [0, 0, 1]),
        ("dark.pgm", np.uint16([0, 200, 300]), [0, 0, 1]),
    ],
)
def test_white_is_the_formats_or_else_follows_the_values(tmp_path, name, values, levels):
    Image.fromarray(values[None]).save(tmp_path / name)
    assert open_picture(tmp_path / name)[0, :, 0].tolist() == levels


@pytest.mark.parametrize("name", ["2.HEIC", "2.jpg"])
def test_a_heic_in_a_folder_is_passed_over_with_a_warning(camera, tmp_path, name):
    (tmp_path / name).write_bytes(HEIC)
    for alone in (tmp_path, tmp_path / name):
        with pytest.raises(ValueError, match=f"{name} is a HEIC.*export it as JPEG"):
            camera.feed(alone).run_source(WATCH)
    Image.new("RGB", (8, 6), "red").save(tmp_path / "1.png")
    Image.new("RGB", (8, 6), "blue").save(tmp_path / "3.png")
    run = camera.feed(tmp_path).run_source(WATCH)
    assert [frame[0, 0].tolist() for frame in run.frames] == [[255, 0, 0], [0, 0, 255]]
    (warning,) = run.warnings
    assert "1 of 3 pictures" in warning and f"{name} is a HEIC" in warning
