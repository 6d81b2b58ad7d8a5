"""Compares two models whose answers are arrays: masks, or raw outputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from mlcam.evaluation.tallies import Tally, percent, ratio
from mlcam.scoring.answers import Answer


class MaskTally(Tally):
    """Counts pixels."""

    def headline(self, word: str) -> str:
        """The share of pixels with the same class."""
        return f"{word} {percent(self.accuracy)} of pixels"

    def _judge(self, file: str, truth: Answer, answer: Answer) -> float:
        found = np.atleast_2d(answer.arrays[0].squeeze())
        other = Image.fromarray(np.atleast_2d(truth.arrays[0].squeeze()))
        wanted = np.asarray(other.resize(found.shape[::-1], Image.Resampling.NEAREST))
        pairs, counts = np.unique([wanted.ravel(), found.ravel()], axis=1, return_counts=True)
        self.confusion.update(dict(zip(zip(*pairs.tolist()), counts.tolist())))
        same = float(np.mean(wanted == found))
        if same < 1:
            self._note_mistake(1 - same, file, f"{percent(same)} of pixels agree")
        return same


class ValueTally(Tally):
    """Takes the cosine between all of one model's values and all of the other's."""

    def __init__(self, name: Callable[[int], str], class_count: int) -> None:
        super().__init__(name, 0)
        self._similarities = self._largest_difference = 0.0

    @property
    def accuracy(self) -> float | None:
        """The mean cosine."""
        return ratio(self._similarities, self.count)

    def headline(self, word: str) -> str:
        """How alike the outputs are."""
        return (
            f"{word} {percent(self.accuracy)} (the mean cosine between the outputs, which differ "
            f"by at most {self._largest_difference:.4g})"
        )

    def figures(self) -> dict[str, Any]:
        """With the largest difference."""
        return super().figures() | {"largest_difference": self._largest_difference}

    def _judge(self, file: str, truth: Answer, answer: Answer) -> float:
        wanted, found = _values(truth), _values(answer)
        difference = float(np.abs(wanted - found).max(initial=0))
        lengths = np.linalg.norm(wanted) * np.linalg.norm(found)
        cosine = float(np.clip(wanted @ found / (lengths or 1), 0, 1)) if difference else 1.0
        self._similarities += cosine
        self._largest_difference = max(self._largest_difference, difference)
        if difference:
            self._note_mistake(1 - cosine, file, f"cosine {cosine:.4f}")
        return cosine


def _values(answer: Answer) -> np.ndarray:
    """In order of size, since a converter may shuffle the outputs."""
    arrays = sorted(answer.arrays, key=np.size)
    return np.nan_to_num(np.concatenate([each.ravel() for each in arrays])).astype(float)
