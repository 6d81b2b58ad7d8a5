"""The recording of `MicroSpeech` on firmware 5.0."""

import json

import numpy as np

from support import GOLDEN

CALLS = json.loads((GOLDEN / "audio.json").read_text())["calls"]


def signal():
    """The synthetic sound that it heard: 1.2 s at 16 kHz."""
    samples, x = [], 1
    for n in range(19200):
        x = (1664525 * x + 1013904223) % 2**32
        triangle = abs((600 * n + n * n // 4) % 65536 - 32768) - 16384
        gain = [0, 1, 6, 16, 8, 2, 0, 0, 12, 3, 0, 0][n // 1600]
        noise = [1, 1, 1, 1, 1, 1, 32, 16, 1, 1, 1, 0][n // 1600]
        samples.append(triangle * gain // 16 + (x // 2**24 - 128) * noise)
    return np.int16(samples)
