"""Classifiers."""

import math

from ml.postprocessing import logistic
from ml.postprocessing.outputs import Decoder, outputs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.contracts import Array, Described


class Classify(Decoder):
    """The `top_k` (label, score) pairs, best first. A class with no label goes by its index.

    A single score with two labels is the second one's. `softmax` turns logits into probabilities.
    """

    WANTS = "scores (1, classes), as the only output or the only one with a value per label"

    def __init__(self, top_k: int = 1, softmax: bool = False) -> None:
        if top_k < 1:
            raise ValueError("top_k must be at least 1, not %r" % top_k)
        self.top_k = top_k
        self.softmax = softmax

    def run(
        self, model: "Described", inputs: "list[Any]", outputs: "list[Array]"
    ) -> "list[tuple[str | int, float]] | str":
        labels = getattr(model, "labels", None) or ()
        rows = [each for each in outputs_of(model, outputs) if max(each.shape + (1,)) == each.size]
        if len(outputs) > 1:  # only the labels can tell scores from a box, points or features
            rows = [each for each in rows if each.size == len(labels)]
        if len(rows) != 1:
            return ""
        scores = rows[0]
        scores.arrange(1)
        if scores.count == 1:
            best = self._of_one(scores.value(0), len(labels))
        else:
            best = self._best(scores.value, scores.count)
            if self.softmax:
                top = best[0][1]
                total = sum(math.exp(scores.value(index) - top) for index in range(scores.count))
                best = [(index, math.exp(score - top) / total) for index, score in best]
        return [(labels[index] if index < len(labels) else index, score) for index, score in best]

    def _of_one(self, value: float, label_count: int) -> "list[tuple[int, float]]":
        chance = logistic(value) if self.softmax else value
        if label_count != 2:
            return [(0, chance)]
        if not -0.01 < chance < 1.01:
            from ml import warning

            warning.warn("this model's one score is not in 0..1; use Classify(softmax=True)")
        return self._best(lambda index: chance if index else 1 - chance, 2)

    def _best(self, score_of: "Callable[[int], float]", count: int) -> "list[tuple[int, float]]":
        best: list[tuple[int, float]] = []
        for index in range(count):
            score, place = score_of(index), len(best)
            while place and best[place - 1][1] < score:
                place -= 1
            if place < self.top_k:
                best.insert(place, (index, score))
                del best[self.top_k :]
        return best
