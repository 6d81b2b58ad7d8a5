"""One form for whatever a postprocessor returns, and for what an annotation says it should."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mlcam.analysis.heads import Kind


class Box(NamedTuple):
    """A rectangle in a picture."""

    x: float
    y: float
    w: float
    h: float

    @property
    def centre(self) -> tuple[float, float]:
        """(x, y)."""
        return self.x + self.w / 2, self.y + self.h / 2

    def scaled(self, across: float, down: float) -> "Box":
        """The same place in a picture that is so many times as wide and as high."""
        return Box(self.x * across, self.y * down, self.w * across, self.h * down)

    def holds(self, x: float, y: float) -> bool:
        """Whether a point is inside."""
        return self.x <= x <= self.x + self.w and self.y <= y <= self.y + self.h


NOWHERE = Box(0, 0, 0, 0)


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """A class for the whole picture, or an object in it. Two that look alike are still two."""

    label: int
    score: float = 1.0
    box: Box = NOWHERE
    keypoints: np.ndarray | None = None  # a row for each, which starts with x and y
    is_crowd: bool = False  # COCO's mark for many objects, which count neither way


@dataclass(frozen=True)
class Answer:
    """What is said of one picture, in its own pixels."""

    findings: list[Finding] = field(default_factory=list)  # best first
    with_faint: list[Finding] = field(default_factory=list)  # as found with a low threshold
    arrays: list[np.ndarray] = field(default_factory=list)  # a mask, or the raw outputs
    seen: Box = NOWHERE  # the part of the picture that the model's input stands for


def findings_in(result: Any, kind: Kind) -> list[Finding]:
    """A postprocessor's result, best first. A classifier must have had numbers for labels."""
    if kind == Kind.CLASSES:
        return [Finding(label, float(score)) for label, score in result]
    return sorted(_detections(result), key=lambda each: -each.score)


def _detections(result: Any) -> Iterator[Finding]:
    is_per_class = all(isinstance(each, list) for each in result)
    for label, detections in enumerate(result if is_per_class else [result]):
        for box, score, *points in detections:
            yield Finding(label, float(score), Box(*box), np.array(points[0]) if points else None)
