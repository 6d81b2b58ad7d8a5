import json

import numpy as np
import PIL.Image
import pytest

from host_sim.builtin import image
from host_sim.builtin.image import GRAYSCALE, RGB565, Image
from support import GOLDEN

RECORDED = json.loads((GOLDEN / "image.json").read_text())
FILES = json.loads((GOLDEN / "preprocess" / "colour.json").read_text())["files"]
ONLY_CLOSE = "draw_line: thick"


def grey(pixels):
    return image.from_rgb(np.repeat(np.uint8(pixels)[..., None], 3, axis=2), GRAYSCALE)


def noise(width, height, pixformat=RGB565):
    rgb = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    return image.from_rgb(rgb, pixformat)


def levels(picture):
    return image.to_rgb(picture)[..., 0]


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_prints_what_the_firmware_printed(camera, case):
    output = camera.run_source(case["code"]).output
    if case["name"] == ONLY_CLOSE:
        ours, theirs = (
            [int(n, 16) for n in text.split()[3:]] for text in (output, case["stdout"])
        )
        np.testing.assert_allclose(ours, theirs, atol=5)
    else:
        assert output == case["stdout"]


@pytest.mark.parametrize("case", FILES, ids=lambda case: case["file"])
def test_files_load_as_on_the_firmware(case):
    expected = np.load(GOLDEN / "preprocess" / case["pixels"])
    picture = Image(str(GOLDEN / "preprocess" / case["file"]))
    assert picture.format() == getattr(image, case["format_after_load"])
    assert (picture.height(), picture.width()) == expected.shape
    convert = picture.to_grayscale if expected.dtype == np.uint8 else picture.to_rgb565
    assert bytes(convert(copy=True)) == expected.tobytes()


@pytest.mark.parametrize("name", ["a.bmp", "a.PPM", "a.pgm", "a.png"])
@pytest.mark.parametrize("pixformat", [RGB565, GRAYSCALE])
def test_a_saved_file_has_the_pixels_of_the_roi(tmp_path, name, pixformat):
    picture = noise(13, 7, pixformat)
    picture.save(str(tmp_path / name), roi=(2, 1, 9, 50))
    saved = PIL.Image.open(tmp_path / name).convert("RGB")
    np.testing.assert_array_equal(saved, image.to_rgb(picture)[1:, 2:11])


def test_jpeg_stays_compressed_until_it_is_converted(tmp_path):
    ramp = np.add.outer(np.arange(32) * 3, np.arange(48) * 2)
    jpeg = grey(ramp).to_jpeg(quality=95)
    assert (jpeg.format(), jpeg.width(), bytes(jpeg)[:2]) == (image.JPEG, 48, b"\xff\xd8")
    jpeg.save(str(tmp_path / "ramp"))
    assert (tmp_path / "ramp.jpg").read_bytes() == bytes(jpeg)
    np.testing.assert_allclose(levels(jpeg.to_grayscale(copy=True)), ramp, atol=3)
    with pytest.raises(ValueError, match="mutable"):
        jpeg.draw_cross((1, 1))


@pytest.mark.parametrize("cut", [0, 5, 70])
def test_a_damaged_file_is_named(tmp_path, cut):
    path = tmp_path / "broken.bmp"
    noise(9, 9).save(str(path))
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(OSError, match=r"broken\.bmp"):
        Image(str(path))


def test_a_script_saves_to_its_own_volumes(camera, tmp_path):
    script = "import image\nimage.Image(4, 3, image.RGB565).save('%s/a.bmp')"
    camera.run_source(script % "/sdcard", sdcard=tmp_path)
    assert PIL.Image.open(tmp_path / "a.bmp").size == (4, 3)
    with pytest.raises(OSError, match="read-only"):
        camera.run_source(script % "/rom")


def test_only_the_frame_buffer_grows_in_place_and_what_it_becomes_is_shown(camera):
    run = camera.feed(np.zeros((60, 80, 3), np.uint8)).run_source(
        "import sensor\nsensor.reset()\nsensor.set_pixformat(sensor.GRAYSCALE)\n"
        "sensor.set_framesize(sensor.QQQVGA)\n"
        "sensor.snapshot().scale(x_scale=2.0).to_rgb565().set_pixel((150, 7), (255, 0, 0))"
    )
    (frame,) = run.frames
    assert frame.shape == (120, 160, 3)
    assert np.argwhere(frame).tolist() == [[7, 150, 0]]


def test_copies_take_the_boards_memory(camera):
    script = "import image\nkept = [image.Image(640, 480, image.RGB565) for _ in range(%d)]"
    camera.run_source(script % 2)
    with pytest.raises(MemoryError):
        camera.run_source(script % 200)


def test_binary_rows_are_words_with_the_first_pixel_lowest():
    picture = Image(34, 2, image.BINARY).set_pixel((33, 0), 1).draw_line((0, 1, 2, 1))
    assert list(picture.bytearray()) == [0, 0, 0, 0, 2, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0]
    assert levels(picture.to_grayscale(copy=True))[1, :4].tolist() == [255, 255, 255, 0]


@pytest.mark.parametrize(
    ("hint", "turns"), [("ROTATE_90", -1), ("ROTATE_180", 2), ("ROTATE_270", 1)]
)
def test_a_turned_image_is_clipped_after_it_is_turned(hint, turns):
    source = noise(7, 5, GRAYSCALE)
    target = Image(3, 3, GRAYSCALE).draw_image(source, -1, -2, hint=getattr(image, hint))
    np.testing.assert_array_equal(levels(target), np.rot90(levels(source), turns)[2:5, 1:4])


def test_keeping_the_aspect_centres_the_picture():
    hint = image.SCALE_ASPECT_KEEP | image.CENTER
    target = Image(4, 4, GRAYSCALE).draw_image(grey([[10, 20]]), hint=hint)
    assert levels(target).tolist() == [[0] * 4, [10, 10, 20, 20], [10, 10, 20, 20], [0] * 4]


@pytest.mark.parametrize("pixformat", [RGB565, GRAYSCALE, image.BINARY])
def test_a_shape_over_the_edge_is_that_part_of_the_whole_shape(pixformat):
    random = np.random.default_rng(7)
    for _ in range(60):
        x, y, size, thickness = random.integers((-15, -15, 0, 1), (35, 35, 14, 5)).tolist()
        small, large = Image(20, 20, pixformat), Image(120, 120, pixformat)
        for picture, at in ((small, (x, y)), (large, (x + 50, y + 50))):
            picture.draw_circle((*at, size), thickness=thickness, fill=size % 3 == 0)
            picture.draw_rectangle((*at, size, size + 2), thickness=thickness)
            picture.draw_string(at, "Ag\n%", scale=thickness / 2)
        np.testing.assert_array_equal(levels(small), levels(large)[50:70, 50:70])


def test_text_keeps_to_cells_of_8_by_10_and_each_character_has_its_own_shape():
    printable = "".join(map(chr, range(33, 127)))
    page = levels(Image(8 * 96, 14, GRAYSCALE).draw_string((8, 2), printable))
    cells = page[2:12, 8:-8].reshape(10, -1, 8).swapaxes(0, 1)
    assert cells.sum() == page.sum()
    assert len({cell.tobytes() for cell in cells if cell.any()}) == len(printable)


def flood(mask, y, x):
    found, queue = set(), [(y, x)]
    while queue:
        y, x = queue.pop()
        if 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[y, x]:
            mask[y, x] = False
            found.add((y, x))
            queue += [(y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)]
    return np.array(list(found))


@pytest.mark.parametrize("seed", range(8))
def test_blobs_are_those_of_a_flood_fill(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (19, 23))
    mask, expected = pixels[2:, 3:] >= 110, []
    for y, x in np.ndindex(mask.shape):
        if mask[y, x]:
            ys, xs = (flood(mask, y, x) + (2, 3)).T
            box = (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)
            expected.append((*box, len(xs), round(xs.mean()), round(ys.mean())))
    blobs = grey(pixels).find_blobs(
        [(110, 255)], roi=(3, 2, 99, 99), x_stride=1, area_threshold=1, pixels_threshold=1
    )
    assert [blob[:7] for blob in blobs] == expected


def test_colour_blobs_have_a_code_per_threshold_and_merge_within_the_margin():
    picture = Image(40, 20, RGB565)
    picture.draw_rectangle((2, 3, 8, 6), (255, 0, 0), fill=True)
    picture.draw_rectangle((13, 5, 5, 9), (0, 0, 255), fill=True)
    red, blue = (30, 100, 15, 127, 15, 127), (0, 50, 0, 127, -128, -20)

    def found(**options):
        return [(b.rect, b.code, b.count) for b in picture.find_blobs([red, blue], **options)]

    apart = [((2, 3, 8, 6), 1, 1), ((13, 5, 5, 9), 2, 1)]
    assert found() == found(merge=True, margin=3) == apart
    assert found(merge=True, margin=4) == [((2, 3, 16, 11), 3, 2)]
    statistics = picture.get_statistics(thresholds=[red])
    assert (statistics.l_mean, statistics.a_mean, statistics.b_mean) == (53, 80, 67)  # sRGB's red


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("picture.find_apriltags()", "Image.find_apriltags"),
        ("image.HaarCascade('frontalface')", "image.HaarCascade"),
        ("picture.draw_string((0, 0), 'a', char_rotation=90)", "char_rotation"),
        ("picture.find_blobs([(0, 9)])[0].corners", "Blob.corners"),
        ("image.Image(4, 4, image.BAYER).crop(roi=(0, 0, 2, 2))", "bayer"),
    ],
)
def test_the_rest_of_the_firmware_is_named_as_not_emulated(camera, expression, name):
    script = f"import image\npicture = image.Image(8, 8, image.GRAYSCALE)\n{expression}"
    with pytest.raises((AttributeError, NotImplementedError), match=f"{name}.* is not emulated"):
        camera.run_source(script)
