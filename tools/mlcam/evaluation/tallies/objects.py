"""Scores a detector by its boxes, as COCO does, or by its centres."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from mlcam.evaluation.tallies import NOTHING, Tally, percent, ratio
from mlcam.scoring.answers import Answer, Finding

_LEAST_OVERLAP = 0.5
_MOST_RANKED = 100  # of a class in a picture
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class ClassScore:
    """A row of the table of classes."""

    label: str
    objects: int
    precision: float | None
    recall: float | None
    average_precision: float | None


class Ranking:
    """The score of each detection of a class, and whether it was right: five bytes for each."""

    def __init__(self) -> None:
        self._scores = array("f")
        self._hits = bytearray()

    def add(self, score: float, is_hit: bool) -> None:
        """Count a detection."""
        self._scores.append(score)
        self._hits.append(is_hit)

    def precisions(self, objects: int) -> np.ndarray:
        """For recalls of 0, 0.01 and so on to 1, the best precision at that recall or more."""
        order = np.argsort(-np.array(self._scores), kind="stable")
        hits = np.cumsum(np.array(self._hits)[order])
        precision = hits / np.arange(1, len(hits) + 1)
        best_from_here = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
        return best_from_here[np.searchsorted(hits / objects, _RECALLS)]


class BoxTally(Tally):
    """Precision and recall are at the detector's threshold; average precision is over all."""

    def __init__(self, name: Callable[[int], str], class_count: int) -> None:
        super().__init__(name, class_count)
        self._rankings: dict[int, Ranking] = defaultdict(Ranking)

    @property
    def classes(self) -> list[int]:
        """Those that occur, and last the row and column for nothing."""
        return [*sorted(self._occurring - {NOTHING}), NOTHING]

    @property
    def is_blind(self) -> bool:
        """Whether it found no object."""
        return not self.right

    @property
    def precision(self) -> float | None:
        """The share of the detections that are right."""
        return ratio(self.right, self._found.total())

    @property
    def recall(self) -> float | None:
        """The share of the objects that are found."""
        return ratio(self.right, self._objects.total())

    @property
    def f1(self) -> float | None:
        """The harmonic mean of precision and recall."""
        return ratio(2 * self.right, self._found.total() + self._objects.total())

    @property
    def mean_average_precision(self) -> float | None:
        """Over the classes that have objects."""
        means = [curve.mean() for curve in self.curves().values()]
        return fmean(means) if means else None

    def curves(self) -> dict[int, np.ndarray]:
        """`Ranking.precisions` for each class that has objects."""
        objects = sorted(self._objects.items())
        return {label: self._rankings[label].precisions(count) for label, count in objects}

    def by_class(self) -> list[ClassScore]:
        """For each that occurs."""
        objects, found, curves = self._objects, self._found, self.curves()
        return [
            ClassScore(
                self.name(label),
                objects[label],
                ratio(self.confusion[label, label], found[label]),
                ratio(self.confusion[label, label], objects[label]),
                float(curves[label].mean()) if label in curves else None,
            )
            for label in self.classes[:-1]
        ]

    def headline(self, word: str) -> str:
        """Precision, recall, and one figure for both."""
        if not self.confusion:
            return "nothing was found, and there was nothing to find"
        rates = f"precision {percent(self.precision)}, recall {percent(self.recall)}"
        lead = f"agreement {percent(self.accuracy)}, " if word == "agreement" else ""
        return f"{lead}{rates}, {self._overall()}"

    def figures(self) -> dict[str, Any]:
        """With precision and recall, in all and by class."""
        return super().figures() | {
            "precision": self.precision or 0.0,
            "recall": self.recall or 0.0,
            "f1": self.f1 or 0.0,
            "map50": self.mean_average_precision,
            "classes": [vars(each) for each in self.by_class()],
        }

    @property
    def _objects(self) -> Counter[int]:
        return _totals((truth, count) for (truth, _), count in self.confusion.items())

    @property
    def _found(self) -> Counter[int]:
        return _totals((found, count) for (_, found), count in self.confusion.items())

    def _overall(self) -> str:
        return f"mAP@{_LEAST_OVERLAP} {percent(self.mean_average_precision)}"

    def _closeness(self, found: Finding, truth: Finding) -> float:
        """Above 0 if a detection may stand for an object, and more for a better one."""
        a, b = found.box, truth.box
        across = max(min(a.x + a.w, b.x + b.w) - max(a.x, b.x), 0)
        shared = across * max(min(a.y + a.h, b.y + b.h) - max(a.y, b.y), 0)
        whole = a.w * a.h if truth.is_crowd else a.w * a.h + b.w * b.h - shared
        return shared / whole if shared and shared / whole >= _LEAST_OVERLAP else 0

    def _judge(self, file: str, truth: Answer, answer: Answer) -> float:
        ranked: Counter[int] = Counter()
        for found, match in self._pairs(answer.with_faint, truth.findings):
            ranked[found.label] += 1
            if ranked[found.label] <= _MOST_RANKED and not (match and match.is_crowd):
                self._rankings[found.label].add(found.score, match is not None)

        pairs = list(self._pairs(answer.findings, truth.findings))
        hits = [match for _, match in pairs if match and not match.is_crowd]
        false = [found for found, match in pairs if not match]
        missed = [each for each in truth.findings if not each.is_crowd and each not in hits]
        self.confusion.update((each.label, each.label) for each in hits)
        self._confuse(false, missed)
        errors = len(false) + len(missed)
        if errors:
            parts = (self._listed("missed", missed), self._listed("wrongly found", false))
            self._note_mistake(errors, file, "; ".join(filter(None, parts)))
        return 1 - errors / (2 * len(hits) + errors or 1)

    def _confuse(self, false: list[Finding], missed: list[Finding]) -> None:
        """A false detection on a missed object has mistaken its class."""
        unseen = dict.fromkeys(missed)
        for found, match in self._pairs(false, missed, any_class=True):
            self.confusion[match.label if match else NOTHING, found.label] += 1
            if match:
                del unseen[match]
        self.confusion.update((each.label, NOTHING) for each in unseen)

    def _pairs(
        self, findings: Sequence[Finding], truths: Sequence[Finding], any_class: bool = False
    ) -> Iterator[tuple[Finding, Finding | None]]:
        """Each detection, best first, takes the closest object that is left, or else a crowd."""
        left = list(reversed(truths))  # of two that are as close, COCO takes the later
        for found in findings:
            alike = (each for each in left if any_class or each.label == found.label)
            near = {each: close for each in alike if (close := self._closeness(found, each))}
            match = max(near, key=lambda each: (not each.is_crowd, near[each]), default=None)
            if match and not match.is_crowd:
                left.remove(match)
            yield found, match

    def _listed(self, verb: str, findings: list[Finding]) -> str:
        counts = Counter(each.label for each in findings).most_common()
        return f"{verb} {', '.join(f'{n} {self.name(k)}' for k, n in counts)}" if counts else ""


class CentreTally(BoxTally):
    """FOMO knows no sizes. A centre is right in its object's box, or on a small one's cell."""

    def figures(self) -> dict[str, Any]:
        """No box overlaps anything, so there is no mAP at 0.5."""
        return super().figures() | {"map50": None}

    def _overall(self) -> str:
        return f"F1 {percent(self.f1)}, by centres"

    def _closeness(self, found: Finding, truth: Finding) -> float:
        if truth.box.holds(*found.box.centre) or found.box.holds(*truth.box.centre):
            return 1 / (1 + math.dist(found.box.centre, truth.box.centre))
        return 0


def _totals(counts: Iterator[tuple[int, int]]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for label, count in counts:
        if label != NOTHING:
            totals[label] += count
    return totals
