"""The data that a model is calibrated on: pictures, or rows of numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from host_sim.media.stills import open_picture
from ml.model.edges import infer_layout
from ml.preprocessing import Normalization
from mlcam.errors import CommandError
from mlcam.formats import rows
from mlcam.scoring.pictures import entries, files_under, float_input, is_picture
from mlcam.terminal import counted, printable, warn

MOST = 500  # more would hardly move a range
FEW = 20
LEAST = 5

_WHITE = 255
_LEAST_SIDE = 480  # a large JPEG is decoded much faster at a reduced size
_USUAL = ((0, 1), (-1, 1), (0, 255), (-128, 127))
_SLACK = 0.02  # of a range's width


class PixelRange(NamedTuple):
    """What black and white become, channel by channel."""

    black: tuple[float, ...]
    white: tuple[float, ...]

    @classmethod
    def of(cls, normalization: Normalization, shape: tuple[int, ...]) -> "PixelRange":
        """As a camera works it out for an input of this shape."""
        channels = shape[1 if infer_layout(shape) == "NCHW" else 3]
        stretching = Normalization(normalization.scale, normalization.mean, normalization.stdev)
        black, white = (
            float_input(np.full((1, 1, 3), level, np.uint8), stretching, (1, 2, 2, channels))
            for level in (0, _WHITE)
        )
        return cls(tuple(black[0, 0, 0].tolist()), tuple(white[0, 0, 0].tolist()))

    @property
    def is_uniform(self) -> bool:
        """Whether the channels are all alike."""
        return len(set(zip(self.black, self.white))) == 1

    def along_channels(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Black and white, shaped to broadcast over a tensor."""
        axes = (-1, 1, 1) if infer_layout(shape) == "NCHW" else (-1,)
        return np.reshape(self.black, axes), np.reshape(self.white, axes)

    def holds(self, low: float, high: float) -> bool:
        """Whether pixels could give such values."""
        ends = self.black + self.white
        slack = _SLACK * (max(ends) - min(ends))
        return min(ends) - slack <= low and high <= max(ends) + slack

    def is_filled_by(self, low: float, high: float) -> bool:
        """Whether such values lie within it, and span more than half of it."""
        return self.holds(low, high) and 2 * (high - low) > float(np.ptp(self.black + self.white))

    def __str__(self) -> str:
        spans = [f"{black:.4g}..{white:.4g}" for black, white in zip(self.black, self.white)]
        return spans[0] if self.is_uniform else ", ".join(spans)


@dataclass(frozen=True)
class Samples:
    """What one input is given. Pictures are read again on each pass, so memory stays flat."""

    count: int
    load: Callable[[int], np.ndarray]
    noun: str  # "pictures" or "rows"
    available: int
    pixels: PixelRange | None = None  # None where the values are not known to be pixels


def gather(
    path: Path, shape: tuple[int, ...], normalization: Normalization, is_range_given: bool
) -> Samples:
    """The samples in a folder or a file, for an input of this shape."""
    files = [path] if path.is_file() else list(files_under(path))
    pictures, tables = list(filter(is_picture, files)), list(filter(rows.is_rows, files))
    if pictures and takes_pictures(shape):
        _name_empty_folders(path)
        samples = _pictures(pictures, shape, normalization)
    elif tables:
        samples = _rows(rows.read(tables, shape, MOST), shape, normalization, is_range_given)
    elif takes_pictures(shape):
        raise CommandError(f"{path} has no pictures, and no .npy or CSV rows; give data that does")
    else:
        raise CommandError(
            f"{path} has no .npy or CSV rows, and an input of {shape} takes no pictures; give rows"
        )
    few = f"{path} has too few {samples.noun} to calibrate on ({samples.count})"
    advice = "give 100 or so, as varied as those that the model will meet"
    if samples.count < LEAST:
        raise CommandError(f"{few}, and the least is {LEAST}; {advice}")
    if samples.count < FEW:
        warn(f"{few}, so the model may do worse on others; {advice}")
    return samples


def takes_pictures(shape: tuple[int, ...]) -> bool:
    """Whether `predict([frame])` could fill an input of this shape."""
    return infer_layout(shape) is not None and shape[0] == 1


def together(
    inputs: Sequence[Samples], label: str, most: int = MOST
) -> Iterator[list[np.ndarray]]:
    """An array for each input, sample by sample, with a progress bar."""
    for position in counted(rows.spread(range(inputs[0].count), most), label):
        yield [each.load(position) for each in inputs]


def _pictures(paths: list[Path], shape: tuple[int, ...], normalization: Normalization) -> Samples:
    def load(path: Path) -> np.ndarray:
        return float_input(open_picture(path, max(_LEAST_SIDE, *shape)), normalization, shape)

    chosen, sound = rows.spread(paths, MOST), []
    for path in counted(chosen, "Reading"):
        try:
            open_picture(path, least_side=1)
            sound.append(path)
        except (ValueError, OSError) as error:
            warn(f"left out: {printable(error)}")
    pixels = PixelRange.of(normalization, shape)
    return Samples(len(sound), lambda at: load(sound[at]), "pictures", len(paths), pixels)


def _name_empty_folders(folder: Path) -> None:
    for each in entries(folder) if folder.is_dir() else []:
        if each.is_dir() and not any(files_under(each)):
            warn(f"{printable(each)} is empty, so that class has no part in the calibration")


def _rows(
    found: rows.Rows, shape: tuple[int, ...], normalization: Normalization, is_range_given: bool
) -> Samples:
    """Rows are what the model takes, but for an array of uint8 pictures, which holds pixels."""
    values, total = found
    if not takes_pictures(shape):
        return Samples(len(values), lambda at: values[at].astype("f"), "rows", total)
    stated = PixelRange.of(normalization, shape)
    if values.dtype == np.uint8:
        black, white = stated.along_channels(shape)
        step = (white - black) / _WHITE
        return Samples(len(values), lambda at: black + step * values[at], "rows", total, stated)

    low, high = float(values.min()), float(values.max())
    if is_range_given and not stated.holds(low, high):
        raise CommandError(
            f"the rows hold {low:.4g}..{high:.4g}, but the model takes pixels of {stated};"
            " give them in that range, or as uint8, or give another --scale"
        )
    # They may be pictures, or a spectrogram. Pictures fill most of a range that is usual for them.
    channels = len(stated.black)
    usual = [PixelRange((black,) * channels, (white,) * channels) for black, white in _USUAL]
    filled = (each for each in (stated, *usual) if each.is_filled_by(low, high))
    pixels = stated if is_range_given else next(filled, None)
    return Samples(len(values), lambda at: values[at].astype("f"), "rows", total, pixels)
