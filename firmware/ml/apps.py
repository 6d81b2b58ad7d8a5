"""Whole applications. So far there is one: spotting spoken keywords."""

import struct
import time

from ml import _platform
from ml._platform import const
from ml.model import Model
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence
    from typing import Any

    from ml.contracts import Array, Buffer

_RATE_HZ = const(16000)
_STEP = const(320)  # samples to a buffer: 20 ms
_WINDOW = const(480)  # samples to a slice of features
_FEATURES = const(40)
_SLICES = const(49)
_AVERAGED = const(34)  # score vectors

_ticks: "Any" = time  # whose functions for boards the PC's type stubs lack


class MicroSpeech:
    """Listens for keywords. Other keywords go to `audio.init`, such as `gain_db`.

    `spectrogram` is the history of features and `pred_history` that of scores, oldest first.
    """

    def __init__(
        self,
        preprocessor: "Model | None" = None,
        micro_speech: "Model | None" = None,
        labels: "Sequence[str] | None" = None,
        **kwargs: object,
    ) -> None:
        import audio

        self._audio = audio
        self.preprocessor = preprocessor or Model("/rom/audio_preprocessor.tflite")
        self.micro_speech = micro_speech or Model("/rom/micro_speech.tflite")
        self.labels: Any = (micro_speech and labels) or self.micro_speech.labels
        self._classes = self.micro_speech.output_shape[0][-1]
        if len(self.labels or ()) < self._classes:
            raise ValueError("the model has %d classes: pass labels= for them" % self._classes)
        self._samples = bytearray(2 * _WINDOW)
        self._slices = bytearray(_SLICES * _FEATURES)
        self._scores = bytearray(4 * _AVERAGED * self._classes)
        self._steps = 0  # how often they have changed
        self.spectrogram = _platform.array(Tensor(self._slices, (1, _SLICES * _FEATURES), "b"))
        self.pred_history = _platform.array(Tensor(self._scores, (_AVERAGED, self._classes), "f"))
        self._streaming = False
        audio.init(channels=1, frequency=_RATE_HZ, samples=_STEP, **kwargs)

    def audio_callback(self, buf: "Buffer") -> None:
        """Take the next 20 ms of int16 samples."""
        self._samples = (self._samples + bytes(buf))[-2 * _WINDOW :]
        window = _platform.array(Tensor(self._samples, (1, _WINDOW), "h"))
        features = _platform.tensor(self.preprocessor.predict([window])[0])
        rounder = _platform.imaging().Converter(features, "b", (1, 0), 0)
        _push(self._slices, rounder.copy())
        scores = self.micro_speech.predict([self.spectrogram])[0].flatten().tolist()
        _push(self._scores, struct.pack("%df" % self._classes, *scores))
        self._steps += 1

    def start_audio_streaming(self) -> None:
        if not self._streaming:
            self._forget()
            self._audio.start_streaming(self.audio_callback)
            self._streaming = True

    def stop_audio_streaming(self) -> None:
        self._audio.stop_streaming()
        self._streaming = False

    def average_scores(self) -> "Array":
        """Each class's mean score over the last 680 ms."""
        # A copy, because the next samples may arrive in the middle of the sum.
        history = Tensor(bytes(self._scores), (_AVERAGED, self._classes), "f")
        means = [sum(column) / _AVERAGED for column in history.T.tolist()]
        data = bytearray(struct.pack("%df" % len(means), *means))
        return _platform.array(Tensor(data, (len(means),), "f"))

    def listen(
        self,
        timeout: int = 0,
        callback: "Callable[[str, Array], object] | None" = None,
        threshold: float = 0.65,
        filter: "Container[str]" = ("Yes", "No"),
    ) -> "tuple[str | None, Array]":
        """Wait for a word of `filter`, and return (label, scores); the label is None on timeout.

        With a `callback`, each word goes to it and listening goes on. `timeout` is in ms: 0 waits
        for ever, and -1 looks once and leaves the microphone on.
        """
        self.start_audio_streaming()
        start = _ticks.ticks_ms()
        judged = None
        while True:
            if judged != self._steps:
                judged, scores = self._steps, self.average_scores()
                means = scores.tolist()
                label = self.labels[means.index(max(means))]
                if max(means) > threshold and label in filter:
                    self._forget()
                    if not callback:
                        if timeout != -1:
                            self.stop_audio_streaming()
                        return label, scores
                    callback(label, scores)
            if timeout == -1:
                return None, scores
            if timeout and _ticks.ticks_diff(_ticks.ticks_ms(), start) > timeout:
                self.stop_audio_streaming()
                return None, scores
            _ticks.sleep_ms(1)

    def _forget(self) -> None:
        for history in (self._slices, self._scores):
            history[:] = bytes(len(history))
        self._steps += 1


def _push(history: bytearray, newest: "bytes | bytearray") -> None:
    """Drop the oldest bytes, in place: arrays lie over this memory."""
    history[:] = history[len(newest) :] + newest
