"""Scores a classifier by its best class."""

import math
from statistics import NormalDist
from typing import Any

from mlcam.evaluation.tallies import Tally, percent
from mlcam.scoring.answers import Answer

CONFIDENCE = 0.95


class ClassTally(Tally):
    """A mistake is as bad as the model was sure of it."""

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which unlike the usual one holds for few pictures and near 100%."""
        z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
        right, wrong = self.right, self.count - self.right
        middle = right + z * z / 2
        reach = z * math.sqrt(right * wrong / self.count + z * z / 4)
        low, high = ((middle + side * reach) / (self.count + z * z) for side in (-1, 1))
        return low if right else 0.0, high if wrong else 1.0

    def headline(self, word: str) -> str:
        """The accuracy and its interval."""
        low, high = map(percent, self.interval)
        return (
            f"{word} {percent(self.accuracy)} "
            f"({CONFIDENCE:.0%} confidence interval {low} to {high})"
        )

    def figures(self) -> dict[str, Any]:
        """With the interval."""
        return super().figures() | {"interval": self.interval}

    def _judge(self, file: str, truth: Answer, answer: Answer) -> float:
        wanted, found = truth.findings[0].label, answer.findings[0]
        self.confusion[wanted, found.label] += 1
        if found.label == wanted:
            return 1
        text = f"{self.name(wanted)}, taken for {self.name(found.label)} at {found.score:.2f}"
        self._note_mistake(found.score, file, text)
        return 0
