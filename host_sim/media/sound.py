"""What the microphone hears: WAV files of any rate and depth, a buffer at a time."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_DEPTHS = {_PCM: (1, 2, 3, 4), _FLOAT: (4, 8)}  # in bytes
_LOBES = 16  # of the resampling filter, to each side
_MOST_RATE = 768_000
_BLOCK = 1024


class Recording:
    """A WAV file. Python's `wave` reads neither floats nor, before 3.12, most 24-bit files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            kind, channels, self._rate, depth, start, nbytes = _read_header(path)
        except (struct.error, EOFError):
            raise ValueError(
                f"{path} is damaged or not a WAV file; save it as 16-bit PCM"
            ) from None
        if depth not in _DEPTHS.get(kind, ()) or not channels or not 0 < self._rate <= _MOST_RATE:
            raise ValueError(f"{path} is compressed or damaged; save it as 16-bit PCM WAV")
        self._is_float = kind == _FLOAT
        shape = (nbytes // (channels * depth), channels, depth)
        if not shape[0]:
            raise ValueError(f"{path} holds no sound; record it again")
        self._bytes = np.memmap(path, np.uint8, "r", start, shape)

    def blocks(self, rate: int, channels: int) -> Iterator[np.ndarray]:
        """All of it, in (samples, channels) pieces on the scale of int16."""
        total = math.ceil(len(self._bytes) * rate / self._rate)
        for first in range(0, total, _BLOCK):
            count = min(_BLOCK, total - first)
            if rate == self._rate:
                block = self._samples(first, first + count)
            else:
                block = self._resampled(np.arange(first, first + count) * self._rate / rate, rate)
            if block.shape[1] != channels:
                block = block.mean(axis=1, keepdims=True).repeat(channels, axis=1)
            yield block

    def _resampled(self, times: np.ndarray, rate: int) -> np.ndarray:
        """A windowed sinc, which also takes out what the lower rate cannot carry."""
        cutoff = min(1, rate / self._rate)
        reach = math.ceil(_LOBES / cutoff)
        taps = times.astype(int)[:, None] + np.arange(-reach + 1, reach + 1)
        distance = taps - times[:, None]
        weights = np.sinc(distance * cutoff) * (1 + np.cos(np.pi * distance / reach))
        weights /= weights.sum(axis=1, keepdims=True)
        taps = taps.clip(0, len(self._bytes) - 1)
        samples = self._samples(taps.min(), taps.max() + 1)
        return np.einsum("st,stc->sc", weights, samples[taps - taps.min()])

    def _samples(self, start: int, stop: int) -> np.ndarray:
        raw = np.array(self._bytes[start:stop])
        depth = raw.shape[2]
        if self._is_float:
            return np.nan_to_num(raw.view(f"<f{depth}")[..., 0]).clip(-1, 1) * 32768.0
        if depth == 1:
            return (raw[..., 0] - 128.0) * 256
        return np.pad(raw, ((0, 0), (0, 0), (4 - depth, 0))).view("<i4")[..., 0] / 65536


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
        pcm = taken.round().clip(-32768, 32767).astype("<i2").tobytes()
        return bytearray(pcm.ljust(2 * samples * channels, b"\0"))


def _read_header(path: Path) -> tuple[int, int, int, int, int, int]:
    """The encoding, channels, rate and bytes per sample, and the data's start and length."""
    with path.open("rb") as file:
        if struct.unpack("<4s4x4s", file.read(12)) != (b"RIFF", b"WAVE"):
            raise EOFError
        layout = b""
        while True:
            name, nbytes = struct.unpack("<4sI", file.read(8))
            start = file.tell()
            if name == b"data":
                break
            if name == b"fmt ":
                layout = file.read(min(nbytes, 40))
            elif not name.isascii() or not name.decode().isprintable():
                raise EOFError
            file.seek(start + nbytes + nbytes % 2)
        left = file.seek(0, 2) - start
    kind, channels, rate, bits = struct.unpack_from("<HHI6xH", layout)
    if kind == _EXTENSIBLE:
        (kind,) = struct.unpack_from("<H", layout, 24)
    # A recorder that was cut off leaves the length at 0, or too large.
    return kind, channels, rate, -(-bits // 8), start, min(nbytes or left, left)
