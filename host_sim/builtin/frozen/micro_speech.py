"""The keyword spotter that went with `tf`, over `ml.apps.MicroSpeech`."""

from collections.abc import Sequence
from typing import Any

from host_sim.builtin import Emulated
from host_sim.emulator.context import running

__all__ = ["MicroSpeech"]


class MicroSpeech(Emulated):
    """Its features come from /rom/audio_preprocessor.tflite."""

    def __init__(self) -> None:
        self._spotters: dict[object, Any] = {}  # by the model that `tf.load` gave

    def audio_callback(self, buffer: bytearray) -> None:
        """Accepted: `listen` takes the microphone over."""

    def listen(
        self, model: Any, threshold: float = 0.9, timeout: int = 1000, filter: Sequence[int] = ()
    ) -> int:
        """The number of the next class that is heard, of `filter` or of all; 0 on a timeout."""
        classes = range(model.output_channels())
        if model not in self._spotters:
            apps = running().load("ml.apps")
            self._spotters[model] = apps.MicroSpeech(micro_speech=model._model, labels=classes)
        heard, _ = self._spotters[model].listen(timeout, None, threshold, filter or classes)
        return heard or 0
