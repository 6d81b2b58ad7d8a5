"""Running scores. A tally is given each picture's truth and answer, and keeps neither."""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mlcam.scoring.answers import Answer

NOTHING = -1  # the truth behind a false detection, and what is found of a missed object

_MOST_MISTAKES = 10
_FEW_CLASSES = 20  # of more, a matrix shows only those that occur


@dataclass(frozen=True, order=True)
class Mistake:
    """A picture that went wrong. Of two that are as bad, the earlier is the greater."""

    badness: float
    earliness: int
    file: str = field(compare=False)
    text: str = field(compare=False)


class Tally:
    """A subclass fills `confusion` in `_judge`, and adds figures of its own."""

    def __init__(self, name: Callable[[int], str], class_count: int) -> None:
        self.count = 0
        self.confusion: Counter[tuple[int, int]] = Counter()  # by (truth, found)
        self._name = name
        self._class_count = class_count
        self._worst: list[Mistake] = []

    def add(self, file: str, truth: Answer, answer: Answer) -> float:
        """Count a picture. Returns how well it went, from 0 to 1."""
        self.count += 1
        return self._judge(file, truth, answer)

    def name(self, label: int) -> str:
        """Of a row or a column of the matrix."""
        return "(nothing)" if label == NOTHING else self._name(label)

    @property
    def right(self) -> int:
        """The sum of the matrix's diagonal."""
        return sum(count for (truth, found), count in self.confusion.items() if truth == found)

    @property
    def accuracy(self) -> float | None:
        """The share of the matrix that lies on its diagonal."""
        return ratio(self.right, self.confusion.total())

    @property
    def is_blind(self) -> bool:
        """Whether a model that ignored the pictures could have done as well."""
        return len({found for _, found in self.confusion}) == 1

    @property
    def classes(self) -> list[int]:
        """The matrix's rows, which are also its columns."""
        if self._class_count <= _FEW_CLASSES:
            return sorted({*range(self._class_count), *self._occurring})
        return sorted(self._occurring)

    @property
    def matrix(self) -> list[list[int]]:
        """A row for each truth, and a column for each answer."""
        classes = self.classes
        return [[self.confusion[truth, found] for found in classes] for truth in classes]

    @property
    def worst(self) -> list[Mistake]:
        """The worst first."""
        return sorted(self._worst, reverse=True)

    def headline(self, word: str) -> str:
        """The main figures. `word` is "accuracy" or "agreement"."""
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        """For JSON. These keys are stable."""
        return {
            "accuracy": self.accuracy,
            "labels": [self.name(label) for label in self.classes],
            "confusion": self.matrix,
            "mistakes": [{"file": each.file, "what": each.text} for each in self.worst],
        }

    @property
    def _occurring(self) -> set[int]:
        return {label for pair in self.confusion for label in pair}

    def _judge(self, file: str, truth: Answer, answer: Answer) -> float:
        raise NotImplementedError

    def _note_mistake(self, badness: float, file: str, text: str) -> None:
        push = heapq.heappush if len(self._worst) < _MOST_MISTAKES else heapq.heappushpop
        push(self._worst, Mistake(badness, -self.count, file, text))


def ratio(part: float, whole: float) -> float | None:
    """None where there is no whole."""
    return part / whole if whole else None


def percent(share: float | None) -> str:
    """To a tenth, and never 100.0% for less than all."""
    if share is None:
        return "-"
    return f"{share if share == 1 else min(share, 0.999):.1%}"
