"""What people's scripts do that a board lets pass, and CPython would not."""

import pytest
import soundfile

from support import corpus, machines, speech

LENIENT = """
import json, struct
print(struct.pack("<bbB", 0xAA, 300, -1), struct.pack(">2h2x3sI", 7, 70000, "ab", -2))
print(struct.pack("<hh", 1), struct.pack("<h", 1, 2), struct.unpack("<h", b"abc"))
room = bytearray(4)
struct.pack_into("<b", room, 1, 0xB3)
print(list(room), struct.pack("<f", 2), list(bytearray([0x2C, 300, -1])))
print(json.dumps({"a": [b"x\\n", 2]}))
"""


def test_bytes_are_made_as_micropython_makes_them(camera):
    assert camera.run_source(LENIENT).output == machines.run("unix", LENIENT)


def test_old_firmware_passes_over_a_keyword_that_it_does_not_know(camera):
    script = """
    import image, sensor
    sensor.set_auto_gain(False, value=100)
    image.Image(30, 20, image.RGB565, copy_to_fb=True).draw_string(1, 2, "a", scale=2%s)
    """
    run = camera.run_source(script % ", thickness=3, char_rotation=0", stock="4.7")
    assert run.warnings == [
        "the value= of auto_gain is ignored",
        "the thickness= of draw_string is ignored",
    ]
    assert (run.frames[0] == camera.run_source(script % "", stock="4.7").frames[0]).all()
    with pytest.raises(TypeError, match="value"):
        camera.run_source(script % "")


def test_a_copy_may_be_given_its_rectangle_first(camera):
    script = "import image; print(image.Image(30, 20, image.RGB565).copy((1, 2, 7, 5)).size())"
    assert camera.run_source(script, stock="4.5").lines == [str(7 * 5 * 2)]


@pytest.mark.parametrize("path", ["/labels.txt", "/sd/labels.txt"])
def test_a_path_of_older_cameras_leads_to_the_flag_that_finds_it(camera, tmp_path, path):
    (tmp_path / "labels.txt").write_text("cat")
    script = f"print(open({path!r}).read())"
    with pytest.raises(OSError, match=r"written for OpenMV firmware 4\.5; try --stock 4\.5"):
        camera.run_source(script, sdcard=tmp_path, stock="4.7")
    assert camera.run_source(script, sdcard=tmp_path, stock="4.5").lines == ["cat"]


def test_a_picture_in_base_64_can_be_posted_as_json(camera):
    script = """
    import binascii, requests
    requests.post("http://a.example/", json={"jpeg": binascii.b2a_base64(b"abc")})
    """
    (request,) = camera.run_source(script).values("http")["http://a.example/"]
    assert request.json() == {"jpeg": "YWJj\n"}


def test_the_wifi_shield_waits_for_a_client(camera):
    script = """
    import network, time
    shield = network.WINC(mode=network.WINC.MODE_AP)
    shield.start_ap("cam", key="1234567890", security=shield.WEP, channel=2)
    print(shield.wait_for_sta(100), shield.wait_for_sta(-1), time.ticks_ms())
    print(shield.netinfo()[2])
    """
    run = camera.drop_link(for_ms=700).run_source(script)
    assert run.lines == ["[] ['192.168.1.2'] 700", "cam"]


def test_the_old_keyword_spotter_hears_what_the_new_one_does(camera, tmp_path):
    soundfile.write(tmp_path / "s.wav", speech.signal(), 16000)
    old = """
    import audio, micro_speech, tf
    speech = micro_speech.MicroSpeech()
    audio.init(channels=1, frequency=16000, gain=24)
    audio.start_streaming(speech.audio_callback)
    print(speech.listen(tf.load("micro_speech"), timeout=0, threshold=0.1, filter=[1, 2, 3]))
    """
    new = """
    from ml.apps import MicroSpeech
    speech = MicroSpeech()
    print(speech.labels.index(speech.listen(threshold=0.1, filter=speech.labels[1:])[0]))
    """
    heard = [
        camera.feed(tmp_path / "s.wav").run_source(script, rom=corpus("models")).lines
        for script in (old, new)
    ]
    assert heard[0] == heard[1] != []
