"""One pass over a set, a picture at a time, with one model or two."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from host_sim.media.stills import open_picture
from mlcam.analysis.heads import Kind
from mlcam.errors import CommandError
from mlcam.evaluation.sets import Dataset, Example, names, plural
from mlcam.evaluation.tallies import Tally
from mlcam.evaluation.tallies.arrays import MaskTally, ValueTally
from mlcam.evaluation.tallies.classes import ClassTally
from mlcam.evaluation.tallies.objects import BoxTally, CentreTally
from mlcam.scoring.answers import Answer, Finding
from mlcam.scoring.runner import Runner
from mlcam.terminal import counted, printable, warn

_TALLIES: dict[Kind, type[Tally]] = {
    Kind.CLASSES: ClassTally,
    Kind.BOXES: BoxTally,
    Kind.CENTRES: CentreTally,
    Kind.MASK: MaskTally,
    Kind.RAW: ValueTally,
}


@dataclass
class Entrant:
    """A model in a trial. `classes` turns its own into the first model's, where they differ."""

    runner: Runner
    tally: Tally  # against the truth, if there is one
    classes: Mapping[int, int]
    title: str  # its file's name, with as much of the path as tells it from the other


class Trial:
    """`agreement` scores the first model with the other's answers as the truth."""

    def __init__(self, dataset: Dataset, model: Runner, other: Runner | None) -> None:
        self.dataset = dataset
        self.model = model
        self.first = Entrant(model, self.new_tally(), {}, _title(model, other))
        self.other = other and Entrant(
            other, self.new_tally(), _shared_classes(model, other), _title(other, model)
        )
        self.agreement = self.new_tally()
        self.scored: list[Example] = []

    @property
    def entrants(self) -> list[Entrant]:
        """One or two."""
        return [self.first, self.other] if self.other else [self.first]

    @property
    def extent(self) -> str:
        """How much of the set the scores are of."""
        count, dataset = len(self.scored), self.dataset
        text = plural(count, "picture")
        if dataset.left_out:
            text = f"only {count:,} of {count + dataset.left_out:,} pictures"
        if self.model.kind == Kind.CLASSES and dataset.is_labelled:
            classes = len({truth for truth, _ in self.first.tally.confusion})
            if classes < self.model.class_count:
                text += f", in only {classes} of {self.model.class_count} classes"
        return f"{text}, with {plural(len(dataset.faults), 'fault')}" if dataset.faults else text

    def new_tally(self) -> Tally:
        """An empty one, of the kind that these models need."""
        return _TALLIES[self.model.kind](self._name, self.model.class_count)

    def run(self) -> None:
        """Score every picture that can be read, and name the others."""
        for example in counted(self.dataset.examples, "scoring"):
            try:
                picture = open_picture(example.path)
                truth = example.truth_in(picture)
            except (OSError, ValueError) as error:
                self.dataset.fault(f"left out: {error}", 1)
                continue
            file = self.dataset.short_name(example)
            answers = [self.answer(entrant, picture) for entrant in self.entrants]
            if self.dataset.is_labelled:
                for entrant, answer in zip(self.entrants, answers):
                    entrant.tally.add(file, truth, answer)
            if self.other:
                self.agreement.add(file, answers[1], answers[0])
            self.scored.append(example)
        if not self.scored:
            raise CommandError(
                f"{self.dataset.folder} has no picture that can be scored; "
                "give a folder of JPEG, PNG or BMP files"
            )

    def answer(
        self, entrant: Entrant, picture: np.ndarray, pixels: Mapping[str, Any] | None = None
    ) -> Answer:
        """In the first model's classes, and only in those that the set knows of."""
        answer = entrant.runner.answer(picture, pixels, faint=True)
        unjudged = self.dataset.unjudged

        def judged(findings: list[Finding]) -> list[Finding]:
            ours = [replace(f, label=entrant.classes.get(f.label, f.label)) for f in findings]
            return [each for each in ours if each.label not in unjudged]

        return replace(
            answer, findings=judged(answer.findings), with_faint=judged(answer.with_faint)
        )

    def _name(self, label: int) -> str:
        own = self.model.name(label)
        return own if self.model.names else self.dataset.names.get(label, own)


def _title(runner: Runner, rival: Runner | None) -> str:
    path = Path(runner.path)
    has_namesake = rival and Path(rival.path).name == path.name
    return printable(Path(path.absolute().parent.name, path.name) if has_namesake else path.name)


def _shared_classes(model: Runner, other: Runner) -> dict[int, int]:
    """The model's class for each of the other's, if their labels are in different orders."""
    if (mine := _gives(model)) != (theirs := _gives(other)):
        raise CommandError(
            f"{model.path} gives {mine}, and {other.path} gives {theirs}; "
            "give --against a model for the same task"
        )
    matched = names.match(other.labels, model.labels)
    if len(matched) == len(other.labels):
        return {index: matched[label] for index, label in enumerate(other.labels)}
    if model.labels and model.labels != other.labels:
        warn(f"{other.path} has other labels than {model.path}, so classes are compared by number")
    return {}


def _gives(runner: Runner) -> str:
    if runner.kind == Kind.CLASSES:
        return plural(runner.class_count, "class")
    if runner.kind == Kind.RAW:
        return f"raw outputs of {', '.join(map(str, sorted(runner.outputs.sizes)))} values"
    return "a mask" if runner.kind == Kind.MASK else runner.kind
