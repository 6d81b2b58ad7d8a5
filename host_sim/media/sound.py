"""What the microphone hears: WAV files of any rate and depth, a buffer at a time."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from soundfile import SoundFile

_MOST_RATE = 768_000
_MOST_UNFINISHED_BYTES = 256 * 2**20
_WINDOW = ("kaiser", 8.0)  # of the resampling filter, for about 80 dB against aliases
_INT16 = 32768
_NO_LENGTH, _ANY_LENGTH = b"data\0\0\0\0", b"data\xff\xff\xff\xff"


class Recording:
    """A WAV file. Python's `wave` reads neither floats nor, before 3.12, most 24-bit files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            if file.samplerate > _MOST_RATE:
                raise ValueError(f"{path} has over {_MOST_RATE} samples a second; save it anew")
            if not file.seekable():
                raise ValueError(f"{path} is packed as {file.subtype}; save it as 16-bit PCM")
            if not file.frames:
                raise ValueError(f"{path} holds no sound; record it again")

    def blocks(self, rate: int, channels: int) -> Iterator[np.ndarray]:
        """All of it, in (samples, channels) pieces on the scale of int16."""
        with self._open() as file:
            for second in range(math.ceil(file.frames / file.samplerate)):
                # The seconds to each side are read too, so that the filter leaves no seam.
                before = min(second, 1)
                file.seek((second - before) * file.samplerate)
                samples = _mixed(
                    file.read((before + 2) * file.samplerate, always_2d=True), channels
                )
                if rate != file.samplerate:
                    from scipy.signal import resample_poly  # slow to import

                    samples = resample_poly(samples, rate, file.samplerate, window=_WINDOW)
                yield samples[before * rate :][:rate]

    def _open(self) -> "SoundFile":
        from soundfile import LibsndfileError, SoundFile

        try:
            file = SoundFile(self.path)
            if not file.frames:  # a recorder that was cut off leaves the length at 0
                file.close()
                if self.path.stat().st_size > _MOST_UNFINISHED_BYTES:
                    raise ValueError(
                        f"{self.path} does not state its length, and the limit for such a file is"
                        " 256 MiB; save it anew"
                    )
                file = SoundFile(
                    io.BytesIO(self.path.read_bytes().replace(_NO_LENGTH, _ANY_LENGTH, 1))
                )
        except LibsndfileError:
            raise ValueError(
                f"{self.path} is damaged or not a WAV file; save it as 16-bit PCM"
            ) from None
        return file


def _mixed(samples: np.ndarray, channels: int) -> np.ndarray:
    samples = np.nan_to_num(samples).clip(-1, 1) * _INT16
    if samples.shape[1] == channels:
        return samples
    return samples.mean(axis=1, keepdims=True).repeat(channels, axis=1)


class Microphone:
    """Plays the recordings one after another, in the format that the script sets."""

    def __init__(self, recordings: list[Recording]) -> None:
        self.recordings = recordings
        self._blocks: Iterator[np.ndarray] | None = None
        self._format = (0, 0)
        self._pending = np.zeros((0, 0))

    def read(self, samples: int, rate: int, channels: int) -> bytearray | None:
        """The next int16 samples, filled up with silence; None when there are no more."""
        if self._blocks is None or self._format != (rate, channels):
            self._format, self._pending = (rate, channels), np.zeros((0, channels))
            self._blocks = (b for each in self.recordings for b in each.blocks(rate, channels))
        while len(self._pending) < samples and (block := next(self._blocks, None)) is not None:
            self._pending = np.concatenate([self._pending, block])
        taken, self._pending = self._pending[:samples], self._pending[samples:]
        if not len(taken):
            return None
        pcm = taken.round().clip(-_INT16, _INT16 - 1).astype("<i2").tobytes()
        return bytearray(pcm.ljust(2 * samples * channels, b"\0"))
