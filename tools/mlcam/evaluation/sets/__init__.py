"""Folders of pictures, and what is known to be in each picture."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mlcam.scoring.answers import Answer, Finding
from mlcam.terminal import printable, warn

_MOST_NAMED = 20  # faults on standard error; the JSON has them all
_ROUNDING = 0.05  # by which resizing may change a picture's proportions

FRACTIONS = (1.0, 1.0)  # as the size that annotations are for


class NoTruthError(ValueError):
    """Nothing in a folder says what its pictures show."""


@dataclass(frozen=True, slots=True)
class Example:
    """A picture and its truth, whose boxes are for a picture of `size`."""

    path: str
    truth: tuple[Finding, ...] = ()
    size: tuple[float, float] | None = None  # None for the picture's own

    def truth_in(self, picture: np.ndarray) -> Answer:
        """In the pixels of the picture, which may have been resized since it was annotated."""
        height, width = picture.shape[:2]
        stated_width, stated_height = self.size or (width, height)
        across, down = width / stated_width, height / stated_height
        if self.size != FRACTIONS and not math.isclose(across, down, rel_tol=_ROUNDING):
            raise ValueError(
                f"{self.path} is {width}x{height}, and its annotations are for "
                f"{stated_width:g}x{stated_height:g}; annotate it again, upright"
            )
        return Answer([replace(each, box=each.box.scaled(across, down)) for each in self.truth])


@dataclass
class Dataset:
    """What can be scored in a folder, and what cannot."""

    folder: Path
    examples: list[Example] = field(default_factory=list)
    is_labelled: bool = True
    names: dict[int, str] = field(default_factory=dict)  # of the model's classes, in this set
    unjudged: set[int] = field(default_factory=set)  # its classes that nobody annotated
    faults: list[str] = field(default_factory=list)
    left_out: int = 0  # pictures that a fault keeps out of the score

    def fault(self, message: str, pictures: int = 0) -> None:
        """Name something that makes a score less than that of the whole set."""
        self.left_out += pictures
        self.faults.append(message)
        if len(self.faults) <= _MOST_NAMED:
            warn(printable(message))
        elif len(self.faults) == _MOST_NAMED + 1:
            warn("there are more faults, which --json lists")

    def short_name(self, example: Example) -> str:
        """A picture's path from the folder."""
        path = Path(example.path)
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)


def plural(count: int, noun: str) -> str:
    """As in 1 picture, 2 boxes."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun[-1] in 'sx' else 's'}"
