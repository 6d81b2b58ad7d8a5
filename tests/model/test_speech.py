import wave

import numpy as np
import pytest

from host_sim.emulator.session import Session
from support import corpus
from support.speech import CALLS, signal


def test_features_are_the_recorded_ones_and_scores_tflite_micros():
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    oracle = Interpreter.from_file(str(corpus("models/micro_speech.tflite")))
    history, scores = np.zeros((49, 40)), np.zeros((34, 4))
    with Session(rom=corpus("models")) as session:
        speech = session.load("ml.apps").MicroSpeech()
        scale = speech.micro_speech.input_scale[0]
        for call, samples in zip(CALLS, signal().reshape(-1, 320)):
            speech.audio_callback(bytearray(samples))
            history = np.vstack([history[1:], call["features_int8"]])
            rounded = (np.round(history / scale) - 128).clip(-128, 127)
            oracle.set_input(np.int8(rounded).reshape(1, -1), 0)
            oracle.invoke()
            scores = np.vstack([scores[1:], (oracle.get_output(0) + 128.0) / 256])
            assert speech.average_scores().tolist() == pytest.approx(scores.mean(0), abs=1e-6)
            assert speech.spectrogram.tolist() == [history.ravel().tolist()]
            assert speech.pred_history.tolist() == scores.tolist()


def test_listening(camera, tmp_path):
    with wave.open(str(tmp_path / "s.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(signal().tobytes() * 2)
    script = """
import time
from ml.apps import MicroSpeech
speech = MicroSpeech(gain_db=24)
print(speech.listen(timeout=-1)[0])
print(speech.listen(timeout=100)[0], time.ticks_ms() // 100)
label, scores = speech.listen(threshold=0.1, filter=speech.labels)
print(label == speech.labels[scores.tolist().index(max(scores))], max(scores) > 0.1)
speech.listen(callback=lambda label, scores: print("heard"), threshold=0.1, filter=speech.labels)
"""
    lines = camera.feed(tmp_path / "s.wav").run_source(script, rom=corpus("models")).lines
    assert lines[:3] == ["None", "None 1", "True True"] and lines.count("heard") > 1
