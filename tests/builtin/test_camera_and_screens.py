"""The sensor's settings and raw formats, and where frames go: screens and video files."""

import av
import numpy as np
import PIL.Image
import pytest

from host_sim.builtin import image

BLOCKS = np.random.default_rng(6).integers(0, 256, (6, 8, 3), np.uint8)
SCENE = image.to_rgb(image.from_rgb(BLOCKS, image.RGB565)).repeat(20, 0).repeat(20, 1)
START = """
import image, sensor
sensor.reset(); sensor.set_pixformat(sensor.RGB565); sensor.set_framesize(sensor.QQVGA)
"""


def test_every_setting_is_accepted_is_read_back_and_changes_no_pixel(camera):
    script = """
sensor.set_gainceiling(16); sensor.set_quality(90); sensor.set_colorbar(False); sensor.sleep(False)
sensor.set_special_effect(sensor.NORMAL); sensor.set_lens_correction(True, 10, 20); sensor.flush()
sensor.set_framebuffers(sensor.DOUBLE_BUFFER); sensor.set_auto_rotation(True)
sensor.set_auto_gain(False, gain_db=sensor.get_gain_db() + 7); sensor.__write_reg(0x3A00, 0x78)
sensor.set_auto_exposure(False, exposure_us=2500); sensor.set_auto_whitebal(False, (1, 2, 3))
sensor.ioctl(sensor.IOCTL_TRIGGER_AUTO_FOCUS); sensor.ioctl(sensor.IOCTL_SET_FOV_WIDE, True)
sensor.set_frame_callback(lambda: print("frame"))
print(sensor.get_gain_db(), sensor.get_exposure_us(), sensor.get_rgb_gain_db())
print(sensor.__read_reg(0x3A00), sensor.ioctl(sensor.IOCTL_GET_FOV_WIDE))
print(sensor.get_id() == sensor.OV5640, sensor.alloc_extra_fb(9, 4, sensor.RGB565).size())
sensor.snapshot()
sensor.reset(); print(sensor.get_gain_db())
"""
    run = camera.feed(SCENE).run_source(START + script)
    assert run.lines == ["7.0 2500 (1, 2, 3)", "120 True", "True 72", "frame", "0.0"]
    np.testing.assert_array_equal(run.frames, [SCENE])


@pytest.mark.parametrize(("name", "depth"), [("BAYER", 1), ("YUV422", 2)])
def test_old_firmware_develops_a_raw_snapshot_unscaled(camera, name, depth):
    script = f"sensor.set_pixformat(sensor.{name}); i = sensor.snapshot(); print(i.size())\n"
    run = camera.feed(SCENE).run_source(START + script + "i.to_rgb565()", stock="4.5")
    assert run.lines == [str(160 * 120 * depth)]
    assert np.abs(run.frames[0].astype(int) - SCENE)[10::20, 10::20].max() <= 9


def test_a_display_records_what_it_shows(camera):
    script = """
import display
screen = display.SPIDisplay(controller=display.SSD1351())
screen.write(sensor.snapshot(), hint=image.CENTER)
screen.backlight(40); screen.clear()
print(display.DSIDisplay(framesize=display.FWVGA, portrait=True).width())
"""
    run = camera.feed(SCENE).run_source(START + script)
    shown, cleared = run.values("display")["SPIDisplay"]
    np.testing.assert_array_equal(shown, np.pad(SCENE[:, 16:144], ((20, 20), (0, 0), (0, 0))))
    assert not cleared.any() and run.values("backlight") == {"SPIDisplay": [40]}
    assert run.lines == ["480"]


@pytest.mark.parametrize("stock", ["4.5", None])
def test_the_old_lcd_does_too(camera, stock):
    script = "import lcd; lcd.init(width=160, height=120); lcd.display(sensor.snapshot())"
    run = camera.feed(SCENE).run_source(START + script, stock=stock)
    np.testing.assert_array_equal(run.values("display")["lcd"], [SCENE])
    assert len(run.warnings) == (0 if stock else 1)


def test_videos_can_be_played(camera, tmp_path):
    script = """
import gif, mjpeg
films = gif.Gif("a.gif"), mjpeg.Mjpeg("a.mjpeg")
for _ in range(2):
    img = sensor.snapshot()
    for film in films: film.add_frame(img)
for film in films: film.close()
"""
    camera.feed(SCENE, SCENE[::-1]).run_source(START + script, sdcard=tmp_path)
    with PIL.Image.open(tmp_path / "a.gif") as animation:
        animation.seek(1)
        np.testing.assert_array_equal(animation.convert("RGB"), SCENE[::-1])
    with av.open(str(tmp_path / "a.mjpeg")) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == 2 and np.abs(frames[1].astype(int) - SCENE[::-1]).mean() < 10


def test_a_spectrogram_of_samples(camera):
    script = """
from ulab import utils
samples = utils.from_int16_buffer(bytes([5, 0, 1, 0, 253, 255, 1, 0]))
print(samples.tolist(), utils.spectrogram(samples).tolist())
"""
    assert camera.run_source(script).lines == ["[5.0, 1.0, -3.0, 1.0] [4.0, 8.0, 0.0, 8.0]"]
