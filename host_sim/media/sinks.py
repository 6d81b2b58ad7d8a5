"""Where finished frames go: picture files, a video, a progress bar."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from host_sim.media import video

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff", ".webp")


class Sink(Protocol):
    """Takes each frame once the script has drawn on it."""

    def write(self, frame: np.ndarray, rate: float) -> None:
        """Take a (height, width, 3) uint8 frame, one of `rate` in a second."""

    def close(self) -> None:
        """Finish."""


def open_saver(target: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Sink:
    """A sink for a video, a folder, a name with `%d` in it, or a picture. It spares `inputs`."""
    path, suffix = Path(target), Path(target).suffix.lower()
    if is_folder(target):
        return Pictures(lambda n: path / f"frame_{n:06d}.png", inputs)
    if suffix in video.ENCODERS:
        _make_way(path, _identities(inputs))
        return video.VideoWriter(path)
    if suffix not in _PICTURE_SUFFIXES:
        raise ValueError(f"cannot save frames as {suffix}; give a .png, .jpg, .mp4 or a folder")
    if number := re.search(r"%\d*d", path.name):
        return Pictures(
            lambda n: path.with_name(path.name.replace(number[0], number[0] % n)), inputs
        )
    return Pictures(lambda n: path.with_stem(path.stem + f"-{n}" * (n > 1)), inputs)


def is_folder(target: str | os.PathLike[str]) -> bool:
    """Whether a place to save frames in is a folder, or is written as one."""
    path = Path(target)
    return path.is_dir() or not path.suffix or os.fspath(target).endswith(("/", os.sep))


class Pictures:
    """Saves frame n, counted from 1, as `name(n)`."""

    def __init__(self, name: Callable[[int], Path], inputs: Iterable[Path]) -> None:
        self._name = name
        self._inputs = _identities(inputs)
        self._count = 0
        _make_way(name(1), self._inputs)

    def write(self, frame: np.ndarray, rate: float) -> None:
        """Save the next picture."""
        self._count += 1
        path = self._name(self._count)
        _make_way(path, self._inputs)
        Image.fromarray(frame).save(path, quality=95, compress_level=1)

    def close(self) -> None:
        """Each file is already complete."""


class ProgressBar:
    """Counts frames on standard error, below what the script prints."""

    def __init__(self, total: int | None) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "frames",
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = self._bar.add_task("", total=total)
        self._bar.start()

    def write(self, frame: np.ndarray, rate: float) -> None:
        """Count a frame."""
        self._bar.advance(self._task)

    def close(self) -> None:
        """Take the bar off the screen."""
        self._bar.stop()


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    return {(status.st_dev, status.st_ino) for status in map(os.stat, paths)}


def _make_way(path: Path, inputs: set[tuple[int, int]]) -> None:
    if path.exists() and _identities([path]) <= inputs:
        raise ValueError(f"saving to {path} would overwrite an input; choose another name")
    if file := next((parent for parent in path.parents if parent.is_file()), None):
        raise ValueError(f"cannot save frames in {file}, which is a file; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
