"""WAV files, as the `audio` module plays them."""

import struct
import wave

import numpy as np
import pytest

from host_sim.media.sound import Recording

LISTENER = """
import array, audio, time
audio.init(channels={channels}, frequency=16000, samples=320)
audio.start_streaming(lambda buffer: print(time.ticks_ms(), *array.array("h", buffer)))
while True: {idle}
"""


def heard(camera, path, channels=1, idle="time.sleep_ms(7)"):
    run = camera.feed(path).run_source(LISTENER.format(channels=channels, idle=idle))
    rows = np.array([line.split() for line in run.lines], int)
    return rows[:, 0], rows[:, 1:].ravel()


def tone(hertz, rate, seconds=0.2):
    return np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def save(path, samples, rate):
    samples = np.round(samples).astype("<i2").reshape(len(samples), -1)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


@pytest.mark.parametrize("idle", ["time.sleep_ms(7)", "pass"])
def test_samples_arrive_unchanged_and_on_time_until_the_file_ends(camera, tmp_path, idle):
    samples = np.random.default_rng(1).integers(-32768, 32768, 1500)
    times, got = heard(camera, save(tmp_path / "été 1.WAV", samples, 16000), idle=idle)
    assert times.tolist() == [20, 40, 60, 80, 100]
    assert got.tolist() == samples.tolist() + [0] * 100


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_stereo_at_another_rate_is_mixed_and_resampled(camera, tmp_path, rate):
    too_high = 6000 * tone(11000, rate) * (rate > 22000)  # would fold back to 5 kHz
    stereo = np.stack([16000 * tone(440, rate) + too_high, 8000 * tone(1500, rate)], axis=1)
    _, got = heard(camera, save(tmp_path / "a.wav", stereo, rate))
    wanted = 8000 * tone(440, 16000) + 4000 * tone(1500, 16000)
    assert len(got) == len(wanted)
    assert np.abs(got - wanted)[64:-64].max() < 12


def test_two_channels_are_interleaved(camera, tmp_path):
    stereo = np.arange(640).reshape(320, 2)
    _, got = heard(camera, save(tmp_path / "a.wav", stereo, 16000), channels=2)
    assert got.tolist() == list(range(640))


@pytest.mark.parametrize("codec", ["pcm_u8", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le"])
def test_every_depth_that_ffmpeg_writes(camera, tmp_path, codec):
    import av

    samples = (np.random.default_rng(2).integers(-128, 128, (1, 640)) * 256).astype(np.int16)
    with av.open(str(tmp_path / "a.wav"), "w") as container:
        stream = container.add_stream(codec, 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples, "s16", "mono")
        frame.sample_rate = 16000
        container.mux(stream.encode(frame) + stream.encode(None))
    assert heard(camera, tmp_path / "a.wav")[1].tolist() == samples[0].tolist()


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF])
def test_a_recording_that_was_cut_off_still_plays(camera, tmp_path, length):
    data = save(tmp_path / "a.wav", np.arange(320), 16000).read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:40] + struct.pack("<I", length) + data[44:])
    assert heard(camera, tmp_path / "a.wav")[1].tolist() == list(range(320))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"ID3" + data,
        lambda data: data[:30],
        lambda data: data[:44],
        lambda data: data[:20] + b"\x55\x00" + data[22:],  # MP3
        lambda data: data[:22] + bytes(6) + data[28:],  # no channels, no rate
    ],
)
def test_a_damaged_file_is_named(camera, tmp_path, damage):
    path = save(tmp_path / "word.wav", np.arange(320), 16000)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=r"word\.wav"):
        heard(camera, path)


def test_with_no_file_there_is_a_while_of_silence(camera):
    run = camera.run_source(LISTENER.format(channels=1, idle="time.sleep(1)"))
    assert {word for line in run.lines for word in line.split()[1:]} == {"0"}
    assert len(run.lines) == 500
    assert any("--input" in warning for warning in run.warnings)


def test_a_glob_plays_its_recordings_in_natural_order(camera, tmp_path):
    for level in (10, 9):
        save(tmp_path / f"word {level}.wav", np.full(320, level), 16000)
    assert heard(camera, tmp_path / "*.wav")[1][::320].tolist() == [9, 10]


def test_resampling_leaves_no_seam_between_seconds(tmp_path):
    def sine(rate):
        return 9000 * np.sin(2 * np.pi * 443.3 * np.arange(rate * 5 // 2) / rate)

    save(tmp_path / "a.wav", sine(44100), 44100)
    got = np.concatenate(list(Recording(tmp_path / "a.wav").blocks(16000, 1)))[:, 0]
    assert np.abs(got - sine(16000))[64:-64].max() < 4
