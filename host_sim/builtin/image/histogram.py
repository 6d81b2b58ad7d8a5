"""What `Image.get_histogram` gives, with a bin for each level."""

from collections.abc import Callable

import numpy as np

from host_sim.builtin import Emulated
from host_sim.builtin.image import analysis

_GREY = [range(256)]
_LAB = [range(101), range(-128, 128), range(-128, 128)]


class Levels(analysis.Record):
    """A level of each of L, A and B. `value` is the first, which is all that grey has."""

    ITEMS = ("l_value", "a_value", "b_value")


class Histogram(Emulated):
    """Of what `analysis.samples` gave."""

    def __init__(self, samples: np.ndarray) -> None:
        self._samples = samples
        self._levels = _GREY if samples.shape[1] == 1 else _LAB
        self._counts = [
            np.bincount(column.astype(int) - levels.start, minlength=len(levels))
            for column, levels in zip(samples.T, self._levels)
        ]

    def l_bins(self) -> list[float]:
        """The share of the pixels at each level of L, or of grey."""
        return self._shares(0)

    def a_bins(self) -> list[float]:
        """As `l_bins`, for A."""
        return self._shares(1)

    def b_bins(self) -> list[float]:
        """As `l_bins`, for B."""
        return self._shares(2)

    bins = l_bins

    def get_percentile(self, percentile: float) -> Levels:
        """The levels that so much of the pixels, from 0 to 1, do not pass."""
        if not 0 <= percentile <= 1:
            raise OSError("Error: 0 <= percentile <= 1!")
        wanted = max(percentile * len(self._samples), 1)
        return self._pick(lambda counts: np.argmax(counts.cumsum() >= wanted))

    def get_threshold(self) -> Levels:
        """The levels that best part the pixels in two, by Otsu's method."""
        return self._pick(_otsu)

    def get_statistics(self) -> analysis.Statistics:
        """As the image's."""
        return analysis.statistics(self._samples)

    def _shares(self, channel: int) -> list[float]:
        if channel >= len(self._counts):
            return []
        return (self._counts[channel] / max(len(self._samples), 1)).tolist()

    def _pick(self, choose_bin: Callable[[np.ndarray], np.intp]) -> Levels:
        picked = [levels[choose_bin(counts)] for levels, counts in zip(self._levels, self._counts)]
        fields = dict.fromkeys(Levels.ITEMS, 0) | dict(zip(Levels.ITEMS, picked))
        return Levels(value=picked[0], **fields)


def _otsu(counts: np.ndarray) -> np.intp:
    below = counts.cumsum(dtype=float)
    sums = (counts * np.arange(len(counts))).cumsum(dtype=float)
    pairs = below * (below[-1] - below)
    return np.argmax((sums[-1] * below - sums * below[-1]) ** 2 / pairs.clip(1))
