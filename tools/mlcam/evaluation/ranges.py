"""Tries the other usual ranges of pixels, since a wrong one ruins a model and raises no error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from host_sim.media.stills import open_picture
from mlcam.evaluation.sets import Example, plural
from mlcam.evaluation.tallies import Tally
from mlcam.evaluation.trial import Entrant, Trial
from mlcam.scoring.options import as_flags
from mlcam.scoring.runner import Runner
from mlcam.terminal import counted

_USUAL_RANGES: tuple[dict[str, tuple[float, ...]], ...] = (
    {"scale": (0, 1)},
    {"scale": (0, 255)},
    {"scale": (-1, 1)},
    {"mean": (0.485, 0.456, 0.406), "stdev": (0.229, 0.224, 0.225)},  # ImageNet's
)
_LEVEL = 2 / 255  # ranges that differ by less are the same
_MOST_TRIED = 100  # pictures
_CLEAR_GAIN = 0.1
_CLEAR_DEVIATIONS = 2  # of the sign test
_BEYOND_DOUBT = 1 - _CLEAR_GAIN


@dataclass
class Attempt:
    """A model's score with one range, on a sample of the set."""

    pixels: dict[str, Any]
    tally: Tally
    merits: list[float]


@dataclass(frozen=True)
class Advice:
    """A range that suits a model clearly better than the one in use."""

    model: str
    flags: str  # empty for the plain pixels of an integer input
    text: str


def advice(trial: Trial) -> list[Advice]:
    """For each model that another range would clearly help."""
    count = min(len(trial.scored), _MOST_TRIED)
    sample = [trial.scored[at * len(trial.scored) // count] for at in range(count)]
    found = (_better_range(trial, entrant, sample) for entrant in trial.entrants)
    return [each for each in found if each]


def _better_range(trial: Trial, entrant: Entrant, sample: list[Example]) -> Advice | None:
    """With no truth, the other model's answers stand in for it."""
    is_labelled, runner = trial.dataset.is_labelled, entrant.runner
    accuracy = (entrant.tally if is_labelled else trial.agreement).accuracy
    if accuracy is None or accuracy > _BEYOND_DOUBT:
        return None
    attempts = [Attempt(pixels, trial.new_tally(), []) for pixels in _ranges(runner)]
    rival = next((each for each in trial.entrants if each is not entrant), entrant)
    for example in counted(sample, "trying other ranges"):
        picture = open_picture(example.path)
        truth = example.truth_in(picture) if is_labelled else trial.answer(rival, picture)
        for attempt in attempts:
            answer = trial.answer(entrant, picture, attempt.pixels)
            attempt.merits.append(attempt.tally.add(example.path, truth, answer))
    in_use, best = attempts[0], max(attempts, key=lambda each: sum(each.merits))
    if best.tally.is_blind or not _is_clear(np.subtract(best.merits, in_use.merits)):
        return None
    word = "accuracy" if is_labelled else "agreement"
    flags = as_flags(best.pixels)
    how = f"with {flags}" if flags else "without --scale, --mean and --stdev"
    some = "" if len(sample) == len(trial.scored) else "a sample of "
    text = (
        f"{runner.path} scores clearly better {how}: {best.tally.headline(word)}, on "
        f"{some}{plural(len(sample), 'picture')}. Give Normalization that range on the camera too"
    )
    return Advice(runner.path, flags, text)


def _ranges(runner: Runner) -> list[dict[str, Any]]:
    """The one in use, then each other that the input can take. The file's own comes first."""
    ranges = [runner.pixels]
    for usual in (runner.wanted.keywords if runner.wanted else {}, *_USUAL_RANGES):
        seen = runner.range_of(usual)
        is_new = not any(np.allclose(seen, runner.range_of(each), atol=_LEVEL) for each in ranges)
        if is_new and runner.can_take(usual):
            ranges.append(usual | {"fit": runner.pixels["fit"]})
    return ranges


def _is_clear(gains: np.ndarray) -> bool:
    """Large, and won on too many pictures to be chance."""
    wins, losses = int(np.sum(gains > 0)), int(np.sum(gains < 0))
    is_large = gains.mean() >= _CLEAR_GAIN
    return bool(is_large and wins - losses >= _CLEAR_DEVIATIONS * math.sqrt(wins + losses))
