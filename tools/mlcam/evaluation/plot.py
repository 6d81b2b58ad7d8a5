"""Draws a trial: confusion matrices, accuracy by class, and precision against recall."""

import textwrap
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mlcam.evaluation.report import headlines
from mlcam.evaluation.tallies import Tally, percent
from mlcam.evaluation.tallies.objects import BoxTally
from mlcam.evaluation.trial import Entrant, Trial
from mlcam.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODEL_COLOURS = ("#0072b2", "#e69f00")
_MODEL_LINES = ("-", "--")
_PANEL_INCHES = 5
_MOST_CLASSES = 20
_MOST_CURVES = 8
_LONGEST_NAME = 22
_DARK = 0.55  # a cell's share, past which its text is white
_TITLE_LETTERS_TO_AN_INCH = 12


def save(trial: Trial, path: str) -> None:
    """The file's extension chooses the format."""
    from matplotlib import rc_context  # slow to import
    from matplotlib.figure import Figure

    panels = _panels(trial)
    width = _PANEL_INCHES * max(len(panels), 1.5)
    title = [
        textwrap.fill(each, int(width * _TITLE_LETTERS_TO_AN_INCH)) for each in headlines(trial)
    ]
    # A label may hold a $, or letters that the font lacks.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(width, _PANEL_INCHES + len(title) / 4), layout="constrained")
        figure.suptitle("\n".join(title), fontsize="medium")
        for axes, draw in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels):
            axes.spines[["top", "right"]].set_visible(False)
            draw(axes)
        figure.savefig(path, dpi=110)


def _panels(trial: Trial) -> list[Callable[["Axes"], None]]:
    panels: list[Callable[[Axes], None]] = []
    model = trial.first.title
    if trial.dataset.is_labelled:
        by_class = _curves if isinstance(trial.first.tally, BoxTally) else _bars
        panels += [partial(_matrix, trial.first.tally, "confusion", "truth", model)]
        panels += [partial(by_class, trial.entrants)]
    if trial.other and trial.agreement.confusion:
        panels += [partial(_matrix, trial.agreement, "agreement", trial.other.title, model)]
    return panels or [partial(_least_alike, trial.agreement)]


def _matrix(tally: Tally, title: str, rows: str, columns: str, axes: "Axes") -> None:
    """Each cell is as dark as its share of the row."""
    classes = _most_confused(tally)
    counts = np.array([[tally.confusion[truth, found] for found in classes] for truth in classes])
    totals = _row_totals(tally)
    shares = counts / [[totals[label] or 1] for label in classes]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = "medium" if len(classes) <= _MOST_CLASSES / 2 else "x-small"
    for (row, column), count in np.ndenumerate(counts):
        if count:
            colour = "white" if shares[row, column] > _DARK else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", c=colour, size=size)
    names = [_short(tally.name(label)) for label in classes]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.spines[:].set_visible(True)
    axes.set(xlabel=columns, ylabel=rows, title=f"{title}{_of_fewer(classes, tally)}")


def _bars(entrants: list[Entrant], axes: "Axes") -> None:
    first = entrants[0].tally
    totals = _row_totals(first)
    shown = _most_confused(first)
    classes = [label for label in shown if totals[label]]
    height = 0.8 / len(entrants)
    for at, (entrant, colour) in enumerate(zip(entrants, _MODEL_COLOURS)):
        shares = [entrant.tally.confusion[label, label] / totals[label] for label in classes]
        places = np.arange(len(classes)) + (at - (len(entrants) - 1) / 2) * height
        bars = axes.barh(places, shares, height, color=colour, label=entrant.title)
        axes.bar_label(bars, [f"{share:.0%}" for share in shares], padding=3, size="small")
    names = [f"{_short(first.name(label))} ({totals[label]:,})" for label in classes]
    axes.set_yticks(range(len(classes)), names)
    axes.invert_yaxis()
    axes.set(xlim=(0, 1.12), title=f"accuracy by class{_of_fewer(shown, first)}")
    axes.xaxis.set_major_formatter("{x:.0%}")
    if len(entrants) > 1:
        _legend(axes)


def _curves(entrants: list[Entrant], axes: "Axes") -> None:
    """For the commonest classes. A dot marks the threshold, which is where a camera works."""
    totals = _row_totals(entrants[0].tally)
    for entrant, style in zip(entrants, _MODEL_LINES):
        tally = entrant.tally
        assert isinstance(tally, BoxTally)
        whose = f"{entrant.title}: " if len(entrants) > 1 else ""
        curves = sorted(tally.curves().items(), key=lambda item: -totals[item[0]])
        for at, (label, curve) in enumerate(curves[: _MOST_CURVES // len(entrants)]):
            name = f"{whose}{_short(tally.name(label))}, AP {percent(curve.mean())}"
            recalls = np.linspace(0, 1, len(curve))
            axes.plot(recalls, curve, style, c=f"C{at}", label=name, drawstyle="steps-pre")
        if tally.precision is not None and tally.recall is not None:
            name = f"{whose}all, at the threshold {entrant.runner.threshold}"
            fill = "black" if style == _MODEL_LINES[0] else "none"
            axes.plot(tally.recall, tally.precision, "ko", mfc=fill, ms=8, label=name)
    axes.set(xlim=(0, 1.03), ylim=(0, 1.03), xlabel="recall", ylabel="precision")
    axes.set_title("precision against recall")
    _legend(axes)


def _least_alike(tally: Tally, axes: "Axes") -> None:
    worst = tally.worst
    axes.barh(range(len(worst)), [each.badness for each in worst], color=_MODEL_COLOURS[0])
    axes.set_yticks(range(len(worst)), [_short(each.file) for each in worst])
    axes.invert_yaxis()
    axes.set(xlabel="1 - cosine", title="the least alike" if worst else "no differences")


def _legend(axes: "Axes") -> None:
    drawn = axes.containers or axes.lines  # given by hand, or a name that starts with _ is hidden
    names = [str(each.get_label()) for each in drawn]
    axes.legend(
        drawn, names, loc="upper center", bbox_to_anchor=(0.5, -0.12), frameon=False, fontsize=9
    )


def _most_confused(tally: Tally) -> list[int]:
    """All the classes, or as many as can be read."""
    errors: Counter[int] = Counter()
    for (truth, found), count in tally.confusion.items():
        if truth != found:
            errors.update({truth: count, found: count})
    classes = tally.classes
    shown = sorted(classes, key=lambda label: -errors[label])[:_MOST_CLASSES]
    return [label for label in classes if label in shown]


def _row_totals(tally: Tally) -> Counter[int]:
    totals: Counter[int] = Counter()
    for (truth, _), count in tally.confusion.items():
        totals[truth] += count
    return totals


def _of_fewer(shown: list[int], tally: Tally) -> str:
    count = len(tally.classes)
    return f" (the {len(shown)} most confused of {count})" if len(shown) < count else ""


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
