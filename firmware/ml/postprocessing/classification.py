"""Classifiers."""

from ml.postprocessing.outputs import outputs_of, wrong_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Classify:
    """The `top_k` (label, score) pairs, best first. A class with no label goes by its index."""

    WANTS = "scores (1, classes), as the only output or the only one with a value per label"

    def __init__(self, top_k: int = 1) -> None:
        if top_k < 1:
            raise ValueError("top_k must be at least 1, not %r" % top_k)
        self.top_k = top_k

    def __call__(self, model: "Any", inputs: list, outputs: list) -> list:
        outputs = outputs_of(model, outputs)
        labels = getattr(model, "labels", None) or ()
        rows = [each for each in outputs if max(each.shape + (1,)) == each.count * each.length]
        if len(outputs) > 1:  # only the labels can tell scores from a box, points or features
            rows = [each for each in rows if each.count * each.length == len(labels)]
        if len(rows) != 1:
            raise wrong_model(self, model, outputs)
        scores = rows[0]
        scores.arrange(1)
        best: list = []
        for index in range(scores.count):
            score, place = scores.value(index), len(best)
            while place and best[place - 1][1] < score:
                place -= 1
            if place < self.top_k:
                best.insert(place, (index, score))
                del best[self.top_k :]
        return [(labels[index] if index < len(labels) else index, score) for index, score in best]
