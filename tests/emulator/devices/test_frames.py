"""From an input to a snapshot: `csi` and `sensor`, pictures, folders, videos and webcams."""

import itertools
import struct
import sys
import zlib
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import ml
from host_sim.media import video
from host_sim.media.stills import open_picture

LOOK = """
import csi
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QQQVGA)
{setup}
while True: cam.snapshot()
"""
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def seen(camera, *inputs, setup="", **options):
    return camera.feed(*inputs).run_source(LOOK.format(setup=setup), **options).frames


def noise(height=60, width=80):
    """Colours that RGB565 holds exactly."""
    rng = np.random.default_rng(3)
    r, g, b = (rng.integers(0, limit, (height, width)) for limit in (32, 64, 32))
    return np.stack([r << 3 | r >> 2, g << 2 | g >> 4, b << 3 | b >> 2], axis=2).astype(np.uint8)


def quarters():
    colours = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
    return Image.fromarray(colours.repeat(30, axis=0).repeat(40, axis=1))


def corners(frame):
    return (frame[[5, 5, -5, -5], [5, -5, 5, -5]] // 128 * 255).tolist()


def grey(level):
    return Image.new("L", (80, 60), level)


def levels(frames):
    return [round(frame[30, 40, 1] / 20) * 20 for frame in frames]


def write_video(path, pictures, rotation=0, pixel_aspect=1):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 10)
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture.convert("RGB"))))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        ("", lambda a: a),
        ("cam.window((31, 20))", lambda a: a[20:40, 25:56]),
        ("cam.window((70, -5, 30, 20))", lambda a: a[:15, 70:]),
        ("cam.window((500, 40))", lambda a: a[10:50]),
        ("cam.window((8, 8)); cam.framesize((80, 60))", lambda a: a),
        ("cam.hmirror(True); cam.window((0, 0, 9, 7))", lambda a: a[:, ::-1][:7, :9]),
        ("cam.vflip(True)", lambda a: a[::-1]),
        ("cam.transpose(True)", lambda a: a.swapaxes(0, 1)),
        ("import sensor; sensor.set_windowing(1, 2, 3, 4)", lambda a: a[2:6, 1:4]),
        ("import sensor; sensor.set_windowing((4, 2))", lambda a: a[29:31, 38:42]),
    ],
)
def test_window_and_mirrors(camera, setup, expected):
    [frame] = seen(camera, noise(), setup=setup)
    np.testing.assert_array_equal(frame, expected(noise()))


def test_grey_snapshots(camera):
    [frame] = seen(camera, noise(), setup="cam.pixformat(csi.GRAYSCALE)")
    np.testing.assert_array_equal(frame[..., 0], noise().astype(int) @ [38, 75, 15] >> 7)


def test_settings_read_back_in_both_modules(camera):
    script = """
import csi, sensor
sensor.reset(); sensor.set_pixformat(sensor.RGB565); sensor.set_framesize(sensor.QVGA)
sensor.set_windowing((100, 50)); sensor.set_vflip(1); sensor.set_auto_gain(False, gain_db=3)
cam = csi.CSI()
print(cam.width(), sensor.height(), cam.window(), cam.framesize() == csi.QVGA, cam.vflip())
print(sensor.get_hmirror(), sensor.get_pixformat() == csi.RGB565, hasattr(csi, "B64X64"))
"""
    assert camera.run_source(script).lines == [
        "320 240 (110, 95, 100, 50) True True",
        "False True False",
    ]
    assert camera.run_source(script, board="openmv-n6").lines[0].startswith("320 200")


@pytest.mark.parametrize(
    ("setup", "error", "words"),
    [
        ("cam.reset()", RuntimeError, "Pixel format"),
        ("cam.reset(); cam.window((8, 8))", RuntimeError, "Frame size"),
        ("cam.framesize(999)", RuntimeError, "frame size"),
        ("cam.window((90, 0, 8, 8))", ValueError, "ROI"),
        ("cam.window((8.0, 8))", TypeError, "float"),
        ("cam.pixformat(7)", RuntimeError, "pixel format"),
        ("cam.framesize(csi.VGA)", RuntimeError, "614400 bytes, and openmv-h7 has 491520"),
    ],
)
def test_camera_faults(camera, setup, error, words):
    with pytest.raises(error, match=words):
        seen(camera, setup=setup, board="openmv-h7")


def test_a_later_snapshot_overwrites_an_earlier_one_but_not_a_copy(camera):
    setup = """
first = cam.snapshot(); kept = first.copy(); first.draw_rectangle((0, 0, 80, 60), fill=True)
cam.snapshot(); print(first.get_pixel((1, 1)), kept.get_pixel((1, 1)))"""
    frames = seen(
        camera, Image.new("RGB", (8, 6), RED), Image.new("RGB", (8, 6), BLUE), setup=setup
    )
    assert camera.last.lines == [f"{BLUE} {RED}"]
    assert [tuple(frame[1, 1]) for frame in frames] == [WHITE, BLUE]


def test_frames_come_out_as_the_script_left_them(camera):
    [frame] = seen(camera, noise(), setup="cam.snapshot().crop(roi=(4, 2, 10, 6))")
    np.testing.assert_array_equal(frame, noise()[2:8, 4:14])


@pytest.mark.parametrize(
    ("width", "height", "side"), [(800, 300, 20), (200, 900, 40), (40, 30, 20)]
)
def test_another_size_is_scaled_to_fill_and_cropped_but_never_stretched(
    camera, width, height, side
):
    picture, half = np.zeros((height, width), np.uint8), min(width, height) // 2
    half = half // 3 if side == 20 else half // 2
    picture[height // 2 - half : height // 2 + half, width // 2 - half : width // 2 + half] = 255
    rows, columns = np.nonzero(seen(camera, picture)[0][..., 1] > 127)
    assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (side, side)
    assert (rows.mean(), columns.mean()) == (29.5, 39.5)


def test_a_still_repeats_but_a_sequence_ends(camera):
    assert levels(seen(camera, grey(40))) == [40]
    assert levels(seen(camera, grey(40), frames=3)) == [40] * 3
    assert levels(seen(camera, grey(40), seconds=0.11)) == [40] * 3
    assert levels(seen(camera, [grey(40), grey(80)], frames=3)) == [40, 80]
    assert levels(seen(camera, map(grey, itertools.count(0, 20)), frames=3)) == [0, 20, 40]


def test_a_folder_plays_in_natural_order_without_its_stray_files(camera, tmp_path):
    folder = tmp_path / "mes photos [été]"
    (folder / "sub.jpg").mkdir(parents=True)
    for level, name in enumerate(["a.bmp", "a-2.png", "Shot2.PNG", "shot10.JPG", "z.tiff"], 1):
        grey(20 * level).save(folder / name)
    for stray in ("notes.txt", "Thumbs.db", ".DS_Store", "._shot10.JPG"):
        (folder / stray).write_bytes(b"\0\5")
    assert levels(seen(camera, folder)) == [20, 40, 60, 80, 100]
    assert levels(seen(camera, f"{tmp_path}/*/[sS]hot*")) == [60, 80]


def test_a_folder_or_glob_with_no_pictures_plays_its_videos(camera, tmp_path):
    write_video(tmp_path / "take 10.MOV", [grey(80)])
    write_video(tmp_path / "take 9.mp4", [grey(20), grey(40)])
    (tmp_path / "notes.txt").write_text("two takes")
    assert levels(seen(camera, tmp_path)) == [20, 40, 80]
    assert levels(seen(camera, tmp_path / "*.mp4")) == [20, 40]


def test_pictures_named_one_by_one_are_read_only_when_their_turn_comes(camera, tmp_path):
    """A shell makes such a list of a glob, and thousands would not fit in memory together."""
    grey(40).save(tmp_path / "1.png")
    (tmp_path / "2.png").touch()
    assert levels(seen(camera, tmp_path / "1.png", tmp_path / "2.png", frames=1)) == [40]


def test_an_empty_name_is_not_the_current_folder(camera):
    with pytest.raises(ValueError, match="'' does not exist"):
        seen(camera, "")


def test_a_damaged_picture_is_named_and_no_script_can_swallow_that(camera, tmp_path):
    Image.fromarray(noise()).save(tmp_path / "1.jpg")
    (tmp_path / "2.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:900])
    setup = "while True:\n try: cam.snapshot()\n except: print('caught')"
    with pytest.raises(ValueError, match=r"2\.jpg is damaged"):
        seen(camera, tmp_path, setup=setup)
    assert (camera.last.output, len(camera.last.frames)) == ("", 1)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("absent.jpg", None, "absent.jpg does not exist"),
        ("*.png", None, "no pictures match"),
        ("", None, "holds no pictures"),
        ("empty.png", b"", "empty.png is damaged"),
        ("empty.mp4", b"", "empty.mp4 is damaged"),
        ("page.mp4", b"<html>" * 99, "page.mp4 is damaged"),
        ("notes.txt", b"some words\n" * 999, "notes.txt is damaged, or is no picture"),
    ],
)
def test_bad_inputs_are_refused_before_the_script_starts(camera, tmp_path, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=words):
        camera.feed(tmp_path / name).run_source("raise KeyError")


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGBA", "a.PNG"), ("P", "a.png"), ("P", "a.gif"), ("CMYK", "a.JPEG"), ("RGB", "a.webp")],
)
def test_pictures_in_every_mode(camera, tmp_path, mode, name):
    quarters().convert(mode).save(tmp_path / name)
    assert corners(seen(camera, tmp_path / name)[0]) == corners(np.array(quarters()))


def test_sixteen_bits_and_transparency(tmp_path):
    Image.fromarray(np.array([[0x0100, 0x80FF, 0xFE00]], np.uint16)).save(tmp_path / "deep.png")
    assert open_picture(tmp_path / "deep.png")[0, :, 1].tolist() == [1, 128, 254]
    Image.fromarray(np.uint8([[(9, 8, 7, 255), (9, 8, 7, 0)]])).save(tmp_path / "clear.png")
    assert open_picture(tmp_path / "clear.png").tolist() == [[[9, 8, 7], [255, 255, 255]]]


def test_deep_pictures_keep_their_levels_in_plain_python():
    for values in (np.uint16([[0, 0x3300, 0xFFFF]]), np.float32([[0, 0.2, 1]])):
        assert bytes(ml.Frame(Image.fromarray(values)).buffer) == bytes([0, 0x33, 0xFF])


def test_a_large_picture_is_shrunk_as_it_is_read_but_not_below_the_least_side(tmp_path):
    for name in ("a.png", "a.jpg"):
        quarters().resize((800, 600), Image.Resampling.NEAREST).save(tmp_path / name)
        small = open_picture(tmp_path / name, least_side=140)
        assert (small.shape, corners(small)) == ((150, 200, 3), corners(np.array(quarters())))


def test_a_phone_photo_is_turned_upright(camera, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # "turn me clockwise"
    quarters().rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=exif)
    assert corners(seen(camera, tmp_path / "phone.jpg")[0]) == corners(np.array(quarters()))


@pytest.mark.parametrize(
    ("side", "words"),
    [(10_000, "is damaged"), (10_001, "100 megapixels"), (60_000, "100 megapixels")],
)
def test_a_picture_over_the_limit_is_refused_by_its_header(tmp_path, side, words):
    grey(0).save(tmp_path / "huge.png")
    data = (tmp_path / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    claim = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:45]
    (tmp_path / "huge.png").write_bytes(claim)
    with pytest.raises(ValueError, match=rf"huge\.png .*{words}"):
        open_picture(tmp_path / "huge.png")


def test_a_video_plays_at_its_own_rate(camera, tmp_path):
    path = write_video(tmp_path / "mon été: 1.MOV", [grey(20 * n) for n in range(1, 6)])
    assert levels(seen(camera, path)) == [20, 40, 60, 80, 100]
    assert camera.last.ms == 500


def test_an_animated_gif_is_a_video(camera, tmp_path):
    grey(40).save(tmp_path / "a.gif", append_images=[grey(80), grey(120)], duration=100)
    assert levels(seen(camera, tmp_path / "a.gif")) == [40, 80, 120]


def test_a_phone_video_is_turned_upright(camera, tmp_path):
    sideways = quarters().rotate(90, expand=True)
    path = write_video(tmp_path / "phone.mp4", [sideways], rotation=-90)
    assert corners(seen(camera, path)[0]) == corners(np.array(quarters()))


def test_a_video_whose_pixels_are_not_square_is_not_stretched(camera, tmp_path):
    squeezed = Image.new("L", (40, 60))
    squeezed.paste(255, (15, 20, 25, 40))
    path = write_video(tmp_path / "wide.mp4", [squeezed], pixel_aspect=2)
    rows, columns = np.nonzero(seen(camera, path)[0][..., 1] > 127)
    assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (20, 20)


def test_a_webcam_is_read_for_as_long_as_it_is_wanted(camera, monkeypatch):
    """FFmpeg's endless generator of one colour stands in for the device."""
    monkeypatch.setitem(video.WEBCAMS, sys.platform, ("lavfi", "color={}", {}))
    assert [corners(f)[0] for f in seen(camera, "webcam:blue", frames=3)] == [list(BLUE)] * 3
    with pytest.raises(ValueError, match="cannot read the webcam color=absent"):
        seen(camera, "webcam:absent")


def test_without_pyav_the_extra_is_named(camera, tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", [grey(0)])
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ValueError, match=r"pip install av"):
        seen(camera, path)
