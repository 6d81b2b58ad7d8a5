"""Thresholds, and the statistics of the pixels that pass them."""

import math
from typing import Any, ClassVar

import numpy as np

from host_sim.builtin import not_emulated
from host_sim.builtin.image import formats
from host_sim.builtin.ulab.dtypes import integer
from host_sim.emulator.release import is_before_5_0

_MEASURES = ("mean", "median", "mode", "stdev", "min", "max", "lq", "uq")


class Record:
    """A result whose fields are attributes, or before firmware 5.0 methods. Some are items too."""

    ITEMS: ClassVar[tuple[str, ...]]

    def __init__(self, **fields: Any) -> None:
        self.fields = fields

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("fields", ()):
            raise AttributeError(not_emulated(type(self).__name__, name))
        value = self.fields[name]
        return (lambda: value) if is_before_5_0() else value

    def __getitem__(self, index: Any) -> Any:
        return tuple(self.fields[name] for name in self.ITEMS)[index]

    def __repr__(self) -> str:
        return "{" + ", ".join(f'"{name}":{self.fields[name]}' for name in self.ITEMS) + "}"


class Statistics(Record):
    """Measures of the L, A and B channels. A grey image has only the first."""

    ITEMS = tuple(f"{channel}_{measure}" for channel in "lab" for measure in _MEASURES)


def channels(pixels: np.ndarray) -> np.ndarray:
    """What thresholds apply to, as (height, width, channels): L, A and B, or the pixel itself."""
    if formats.format_of(pixels) == formats.RGB565:
        return formats.lab(pixels)
    return pixels.view(np.uint8)[..., None]


def passing(values: np.ndarray, thresholds: Any, invert: bool) -> list[np.ndarray]:
    """A mask for each threshold: a (low, high) per channel, inclusive, and in either order."""
    masks = []
    for threshold in _sequence(thresholds):
        limits = [integer(limit) for limit in _sequence(threshold)]
        limits += [-128, 255, -128, 127, -128, 127][len(limits) :]
        mask = np.ones(values.shape[:2], bool)
        for channel in range(values.shape[2]):
            low, high = sorted(limits[2 * channel : 2 * channel + 2])
            plane = values[..., channel].astype(np.int32)
            mask &= (plane >= low) & (plane <= high)
        masks.append(~mask if invert else mask)
    return masks


def _sequence(value: Any) -> Any:
    if not isinstance(value, tuple | list):
        raise TypeError(f"object '{type(value).__name__}' isn't a tuple or list")
    return value


def samples(pixels: np.ndarray, thresholds: Any, invert: bool) -> np.ndarray:
    """The (count, channels) values of the pixels inside any threshold, or of them all."""
    values = channels(pixels)
    masks = [] if thresholds is None else passing(values, thresholds, invert)
    return values[np.any(masks, axis=0)] if masks else values.reshape(-1, values.shape[2])


def statistics(chosen: np.ndarray) -> Statistics:
    """Of what `samples` gave."""
    fields = dict.fromkeys(Statistics.ITEMS, 0)
    for channel, column in zip("lab", chosen.T if len(chosen) else ()):
        fields |= {f"{channel}_{name}": n for name, n in zip(_MEASURES, _measures(column))}
    return Statistics(**fields, **{name: fields[f"l_{name}"] for name in _MEASURES})


def _measures(column: np.ndarray) -> list[int]:
    low, high, count = int(column.min()), int(column.max()), len(column)
    histogram = np.bincount(column.astype(np.intp) - low)
    levels = np.arange(low, high + 1)
    total, squares = int(histogram @ levels), int(histogram @ levels**2)
    stdev = math.isqrt((squares * count - total**2) // count**2)
    # The camera adds up shares in float32, which decides where an exact half falls.
    shares = (histogram.astype(np.float32) * (np.float32(1) / np.float32(count))).cumsum()
    lq, median, uq = levels[np.searchsorted(shares, (0.25, 0.5, 0.75))]
    mode = levels[histogram.argmax()]
    return [int(n) for n in (total // count, median, mode, stdev, low, high, lq, uq)]
