"""A trial's scores as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table
from rich.text import Text

from mlcam.evaluation.ranges import Advice
from mlcam.evaluation.tallies import NOTHING, Tally, percent, ratio
from mlcam.evaluation.tallies.objects import BoxTally
from mlcam.evaluation.trial import Trial
from mlcam.terminal import printable, table

_WIDEST_MATRIX = 12  # classes
_MOST_CONFUSIONS = 10


def as_json(trial: Trial, advice: list[Advice]) -> dict[str, Any]:
    """These keys are stable."""
    dataset, head = trial.dataset, trial.model.head
    unknown = {"accuracy": None, "confusion": None}
    record = {
        "model": trial.model.path,
        "postprocess": head and head.short_name,
        "count": len(trial.scored),
        "left_out": dataset.left_out,
        "faults": dataset.faults,
        **(trial.first.tally.figures() if dataset.is_labelled else unknown),
        "better_ranges": [vars(each) for each in advice],
    }
    if trial.other:
        between = trial.agreement.figures()
        record["agreement"] = between.pop("accuracy")
        own = trial.other.tally.figures() if dataset.is_labelled else unknown
        record["against"] = {"model": trial.other.runner.path, **own, "between": between}
    return record


def as_text(trial: Trial, advice: list[Advice]) -> Iterator[object]:
    """The headlines, then the details of each comparison, and last any advice."""
    yield from (entrant.runner.heading for entrant in trial.entrants)
    yield ""
    yield from (Text(line, "bold") for line in headlines(trial))
    if trial.dataset.is_labelled:
        tally = trial.first.tally
        if isinstance(tally, BoxTally) and tally.confusion:
            yield from ("", _class_table(tally))
        yield from _details(tally, "the truth", "worst mistakes")
    if trial.other:
        rows = f"the answers of {trial.other.title}"
        yield from _details(trial.agreement, rows, "worst disagreements")
    for each in advice:
        yield from ("", Text(printable(each.text), "yellow"))


def headlines(trial: Trial) -> Iterator[str]:
    """A line for each model and one for their agreement. Each says what it was measured on."""
    for entrant in trial.entrants if trial.dataset.is_labelled else ():
        whose = f"{entrant.title}: " if trial.other else ""
        yield f"{whose}{entrant.tally.headline('accuracy')}, on {trial.extent}"
    if trial.other:
        yield f"{trial.agreement.headline('agreement')}, on {trial.extent}"


def _details(tally: Tally, rows: str, mistakes: str) -> Iterator[object]:
    if tally.confusion and len(tally.classes) <= _WIDEST_MATRIX:
        yield from ("", f"confusion: rows are {rows}, and columns the model's", _matrix(tally))
    elif tally.right < tally.confusion.total():
        yield from ("", "commonest confusions (--json has the matrix)", _confusions(tally))
    if tally.worst:
        listing = table("", "")
        for mistake in tally.worst:
            listing.add_row(printable(mistake.file), printable(mistake.text))
        yield from ("", mistakes, listing)


def _matrix(tally: Tally) -> Table:
    labels = [printable(tally.name(label)) for label in tally.classes]
    grid = table("", *(f">{label}" for label in labels), ">right")
    for at, (label, row) in enumerate(zip(labels, tally.matrix)):
        cells = [
            Text(f"{count:,}", "" if not count else "green" if column == at else "red")
            for column, count in enumerate(row)
        ]
        right = "" if tally.classes[at] == NOTHING else percent(ratio(row[at], sum(row)))
        grid.add_row(label, *cells, right)
    return grid


def _confusions(tally: Tally) -> Table:
    listing = table(">count", "of", "taken for")
    wrong = [(pair, count) for pair, count in tally.confusion.most_common() if len(set(pair)) > 1]
    for pair, count in wrong[:_MOST_CONFUSIONS]:
        listing.add_row(f"{count:,}", *(printable(tally.name(label)) for label in pair))
    return listing


def _class_table(tally: BoxTally) -> Table:
    listing = table("class", ">objects", ">precision", ">recall", ">AP")
    for each in tally.by_class():
        shares = map(percent, (each.precision, each.recall, each.average_precision))
        listing.add_row(printable(each.label), f"{each.objects:,}", *shares)
    return listing
