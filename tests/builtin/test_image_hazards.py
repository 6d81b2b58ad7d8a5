"""What goes wrong with images on a camera goes wrong in the emulator too."""

import numpy as np
import PIL.Image
import pytest

from host_sim.builtin import image

RAW = pytest.mark.parametrize("name", ["BAYER", "YUV422"])


@RAW
@pytest.mark.parametrize(
    "call",
    [
        "raw.to_rgb565(copy=True)",
        "raw.to_grayscale()",
        "image.Image(8, 6, image.RGB565).draw_image(raw, 0, 0, hint=image.SCALE_ASPECT_IGNORE)",
        "image.Image(4, 4, image.GRAYSCALE).draw_image(raw, 0, 0, roi=(2, 2, 4, 4))",
    ],
)
def test_an_unscaled_conversion_of_raw_samples_is_an_error(camera, name, call):
    with pytest.raises(RuntimeError, match=f"{name.lower()} image without scaling it locks"):
        camera.run_source(f"import image\nraw = image.Image(8, 6, image.{name})\n{call}")


@RAW
def test_a_raw_snapshot_shows_the_scene(camera, name):
    ys, xs = np.mgrid[:60, :80]
    scene = np.uint8(np.stack([3 * xs, 4 * ys, 250 - xs - ys], axis=2))
    script = f"""
        import csi
        cam = csi.CSI()
        cam.pixformat(csi.{name})
        cam.framesize(csi.QQQVGA)
        raw = cam.snapshot().copy()
        print(raw.size(), raw.format() == csi.{name})
        raw.to_rgb565(x_scale=0.5, copy_to_fb=True)
    """
    run = camera.feed(scene).run_source(script)
    assert run.lines == [f"{4800 if name == 'BAYER' else 9600} True"]
    np.testing.assert_allclose(run.frames[0], scene[::2, ::2], atol=10)


def test_yuv_words_are_pillows_luma_and_alternate_chroma():
    rgb = np.random.default_rng(2).integers(0, 256, (3, 4, 3), np.uint8)
    y, u, v = np.array(PIL.Image.fromarray(rgb).convert("YCbCr"), int).transpose(2, 0, 1)
    expected = np.stack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, 1::2]], axis=2)
    np.testing.assert_allclose(
        list(bytes(image.from_rgb(rgb, image.YUV422))), expected.flat, atol=1
    )


@pytest.mark.parametrize("keep", [True, False])
def test_a_bytearray_lasts_only_as_long_as_its_image(camera, keep):
    script = f"""
        import gc, image
        picture = image.Image(2, 1, image.GRAYSCALE).set_pixel((1, 0), 7)
        pixels = picture.bytearray()
        picture = picture if {keep} else None
        gc.collect()
        print(pixels)
    """
    run = camera.run_source(script)
    assert (run.lines == [r"bytearray(b'\x00\x07')"]) == keep
    assert any("bytearray() was freed" in warning for warning in run.warnings) != keep


def test_an_image_needs_a_format(camera):
    with pytest.raises(OSError, match="Invalid pixel format"):
        camera.run_source("import image\nimage.Image(4, 4)")
