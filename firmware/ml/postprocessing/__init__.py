"""Turns a model's raw outputs into results. Each module holds one maker's models."""

import math

from ml._platform import submodule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def logistic(x: float) -> float:
    odds = math.exp(80 if x > 80 else x)  # math.exp raises where it would overflow
    return odds / (1 + odds)


def log_odds(probability: float) -> float:
    if 0 < probability < 1:
        return math.log(probability / (1 - probability))
    return float("inf" if probability >= 1 else "-inf")


def __getattr__(name: str) -> "Any":
    home = {"Classify": "classification", "SSD": "ssd", "Segment": "segmentation"}.get(name)
    return getattr(submodule(__name__, home), name) if home else submodule(__name__, name)
