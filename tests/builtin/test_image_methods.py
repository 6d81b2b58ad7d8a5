"""The filters, arithmetic and marks of `image`, against Pillow, plain loops and known shapes."""

import numpy as np
import PIL.Image
import pytest
from PIL import ImageChops, ImageFilter

from host_sim.builtin import image
from host_sim.builtin.image import formats

RANDOM = np.random.default_rng(4)
GREY, OTHER = RANDOM.integers(0, 256, (2, 9, 12), np.uint8)
COLOURS = image.to_rgb(image.from_rgb(RANDOM.integers(0, 256, (9, 12, 3), np.uint8), image.RGB565))


def made(levels):
    levels = np.asarray(levels, np.uint8)
    if levels.ndim == 3:
        return image.from_rgb(levels, image.RGB565)
    return image.Image(*levels.shape[::-1], image.GRAYSCALE, buffer=levels.tobytes())


def levels(picture):
    return image.to_rgb(picture)[..., 0]


def inked(picture):
    return {(x, y) for y, x in np.argwhere(levels(picture) > 127).tolist()}


def windows(function):
    padded = np.pad(GREY.astype(int), 1, "edge")
    return [[function(padded[y : y + 3, x : x + 3]) for x in range(12)] for y in range(9)]


def many_bright(window):
    return (window > 127).sum() > 4


BELL = np.outer([1, 2, 1], [1, 2, 1])


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (lambda p: p.mean(1), lambda w: w.sum() // 9),
        (lambda p: p.median(1), np.median),
        (lambda p: p.median(1, percentile=0.25), lambda w: sorted(w.flat)[2]),
        (lambda p: p.midpoint(1), lambda w: (w.min() + w.max()) // 2),
        (lambda p: p.gaussian(1), lambda w: (w * BELL).sum() // 16),
        (lambda p: p.gaussian(1, unsharp=True), lambda w: (32 * w[1, 1] - (w * BELL).sum()) // 16),
        (lambda p: p.laplacian(1), lambda w: 16 * w[1, 1] - (w * BELL).sum()),
        (lambda p: p.morph(1, [0, 0, 1] + [0] * 6, mul=0.5, add=7), lambda w: w[0, 2] // 2 + 7),
        (lambda p: p.mean(1, True, 9), lambda w: 255 * (w.sum() // 9 - 9 < w[1, 1])),
        (lambda p: p.dilate(1, 4), lambda w: w[1, 1] + 255 * (w[1, 1] < 128) * many_bright(w)),
    ],
)
def test_a_filter_follows_its_rule_in_every_window(call, rule):
    picture = made(GREY)
    assert call(picture) is picture
    np.testing.assert_array_equal(levels(picture), np.clip(windows(rule), 0, 255))


@pytest.mark.parametrize("bitmap", [False, True])
def test_a_thresholded_image_is_eroded_and_dilated_as_pillow_does(bitmap):
    white = PIL.Image.fromarray(((GREY >= 40) * 255).astype(np.uint8))
    picture = made(GREY).binary([(40, 255)], to_bitmap=bitmap)
    assert picture.format() == (image.BINARY if bitmap else image.GRAYSCALE)
    eroded = white.filter(ImageFilter.MinFilter(3))
    np.testing.assert_array_equal(levels(picture.copy().erode(1)), eroded)
    opened = eroded.filter(ImageFilter.MaxFilter(3))
    np.testing.assert_array_equal(levels(picture.open(1)), opened)
    np.testing.assert_array_equal(levels(picture.negate()), ImageChops.invert(opened))


def test_binary_zeroes_inverts_copies_and_heeds_a_mask():
    picture = made(GREY)
    zeroed = picture.binary([(0, 99)], invert=True, zero=True, copy=True, mask=made(OTHER))
    np.testing.assert_array_equal(levels(zeroed), np.where((GREY > 99) & (OTHER > 127), 0, GREY))
    np.testing.assert_array_equal(levels(picture), GREY)
    red = made([[(255, 0, 0), (0, 255, 0)]]).binary([(30, 70, 50, 127, 0, 127)])
    assert image.to_rgb(red).tolist() == [[[255, 255, 255], [0, 0, 0]]]


@pytest.mark.parametrize(
    ("ours", "pillows"), [("difference", "difference"), ("add", "add"), ("sub", "subtract")]
)
def test_two_images_combine_as_in_pillow(ours, pillows, tmp_path):
    wanted = getattr(ImageChops, pillows)(*map(PIL.Image.fromarray, (GREY, OTHER)))
    PIL.Image.fromarray(OTHER).save(tmp_path / "background.bmp")
    for other in (made(OTHER), str(tmp_path / "background.bmp")):
        np.testing.assert_array_equal(levels(getattr(made(GREY), ours)(other)), wanted)


def test_colours_are_worked_on_channel_by_channel():
    np.testing.assert_array_equal(image.to_rgb(made(COLOURS).negate()), 255 - COLOURS)
    kept = image.to_rgb(made(COLOURS).b_and((255, 0, 255)))
    np.testing.assert_array_equal(kept, COLOURS * (1, 0, 1))
    blurred = PIL.Image.fromarray(COLOURS).filter(ImageFilter.BoxBlur(2))
    assert np.abs(image.to_rgb(made(COLOURS).mean(2)) - np.asarray(blurred, int)).max() <= 9


def test_histeq_spreads_a_dull_image_and_keeps_its_order():
    dull = RANDOM.integers(100, 132, (40, 40))
    for picture in (made(dull), made(np.dstack([dull] * 3))):
        spread = levels(picture.histeq())
        assert spread.min() < 30 and spread.max() > 225
        assert np.corrcoef(spread.ravel(), dull.ravel())[0, 1] > 0.98
    assert levels(made([[0, 64, 255]]).gamma(2.0)).tolist() == [[0, 128, 255]]


def test_lens_corr_leaves_the_centre_and_pushes_the_rest_outward():
    dots = made(np.zeros((61, 81))).set_pixel((40, 30)).set_pixel((70, 30))
    # At 33.3 pixels from the centre, atan(r) / r is 0.9, where r is 33.3 * 1.8 / 101.4.
    assert inked(dots.lens_corr(1.8)) == {(40, 30), (73, 30)}


def test_turning_and_mirroring():
    square = GREY[:, :9]
    turned = PIL.Image.fromarray(square).rotate(90)
    np.testing.assert_array_equal(levels(made(square).rotation_corr(z_rotation=90)), turned)
    np.testing.assert_array_equal(
        levels(made(GREY).replace(vflip=True, transpose=True)), GREY[::-1].T
    )


def test_marks_land_where_they_are_asked_for():
    def blank():
        return made(np.zeros((40, 40)))

    assert inked(blank().draw_edges([(2, 3), (11, 3), (11, 8), (2, 8)])) == inked(
        blank().draw_rectangle((2, 3, 10, 6))
    )
    arrow = inked(blank().draw_arrow((5, 20, 30, 20), size=8))
    assert {(5, 20), (30, 20), (23, 16), (23, 24)} <= arrow
    assert all(y == 20 for x, y in arrow if x < 23)
    upright = inked(blank().draw_ellipse((20, 20, 12, 5, 90)))
    assert {(20, 8), (20, 32), (15, 20), (25, 20)} <= upright and (20, 20) not in upright
    assert (20, 30) in inked(blank().draw_keypoints([(20, 20, 90)]))
    (blob,) = blank().draw_rectangle((4, 6, 21, 15), fill=True).find_blobs([(255, 255)])
    wanted = blank().draw_rectangle((4, 6, 21, 15)).draw_cross((14, 13))
    assert inked(blank().draw_detection(blob)) == inked(wanted)


def test_old_firmware_takes_options_by_position(camera):
    script = """
import image
from ulab import numpy as np
img = image.Image(4, 2, image.GRAYSCALE, buffer=bytearray(range(8)))
print(np.array(img.copy(1, 1, (1, 0, 2, 2))).tolist(), img.compressed(35).format() != img.format())
"""
    assert camera.run_source(script, stock="4.5").lines == ["[1.0, 2.0, 5.0, 6.0] True"]
    with pytest.raises(TypeError, match=r"--stock 4\.7"):
        camera.run_source(script)


def test_a_compressed_image_and_a_huge_window_are_refused():
    with pytest.raises(ValueError, match="mutable"):
        made(GREY).to_jpeg(copy=True).negate()
    with pytest.raises(ValueError, match="from 0 to 15"):
        made(GREY).mean(1000)


def test_a_histogram_has_numpys_shares_and_percentiles():
    histogram = image.from_rgb(GREY[..., None].repeat(3, 2), image.GRAYSCALE).get_histogram()
    np.testing.assert_allclose(histogram.bins(), np.histogram(GREY, 256, (0, 256))[0] / GREY.size)
    for share in (0, 0.1, 0.5, 0.99, 1):
        wanted = np.quantile(GREY, share, method="inverted_cdf")
        assert histogram.get_percentile(share).value == wanted
    assert histogram.get_statistics().max == GREY.max()


def test_a_histograms_threshold_leaves_the_least_variance_to_each_side():
    picture = image.from_rgb(COLOURS, image.RGB565)
    lab = formats.lab(formats.narrow(COLOURS)).reshape(-1, 3)
    for found, levels in zip(picture.get_histogram().get_threshold()[:], lab.T, strict=True):
        sides = {
            cut: (levels[levels <= cut], levels[levels > cut]) for cut in np.unique(levels)[:-1]
        }
        assert found == min(sides, key=lambda cut: sum(len(s) * s.var() for s in sides[cut]))


def test_a_blobs_axes_run_along_it_and_across_it():
    picture = image.Image(40, 40, image.GRAYSCALE).draw_rectangle((10, 4, 5, 21), fill=True)
    (blob,) = picture.find_blobs([(128, 255)])
    assert set(blob.min_corners) == {(10, 4), (14, 4), (14, 24), (10, 24)}
    assert (blob.major_axis_line, blob.minor_axis_line) == ((12, 4, 12, 24), (14, 14, 10, 14))


def test_pooling_is_pillows_reduction_to_within_rounding():
    picture = image.from_rgb(GREY[..., None].repeat(3, 2), image.GRAYSCALE)
    pooled = image.to_rgb(picture.mean_pooled(4, 3))[..., 0]
    np.testing.assert_allclose(pooled, np.int16(PIL.Image.fromarray(GREY).reduce((4, 3))), atol=1)
    assert picture.width() == 12 and picture.mean_pool(5, 2).size() == 2 * 4
