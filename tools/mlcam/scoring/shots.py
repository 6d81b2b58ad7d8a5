"""The pictures and video frames that `mlcam predict` is given, and where it saves them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from host_sim.media import USUAL_RATE, sinks, video
from host_sim.media.sources import Clip, open_name
from host_sim.media.stills import open_picture
from mlcam.errors import CommandError
from mlcam.scoring.pictures import is_picture, list_pictures
from mlcam.terminal import warn


@dataclass(frozen=True)
class Source:
    """A picture file, or else a clip of frames."""

    path: Path
    short_path: Path  # from the folder that was given
    clip: Clip | None = None


@dataclass(frozen=True)
class Shot:
    """A picture, or one frame of a video, counted from 1."""

    source: Source
    picture: np.ndarray
    frame: int | None = None


def find_sources(names: Sequence[str]) -> list[Source]:
    """What is in these files, folders, globs and webcams."""
    return [source for name in names for source in _sources(os.path.expanduser(name))]


def shots_of(source: Source) -> Iterator[Shot]:
    """Each is read when it is wanted. Raises ValueError or OSError where the file is damaged."""
    if not source.clip:
        yield Shot(source, open_picture(source.path))
        return
    for number, picture in enumerate(source.clip.frames(), 1):
        yield Shot(source, np.ascontiguousarray(picture), number)


class Saver:
    """Saves as `mlcam run` does, except that in a folder each picture keeps its name."""

    def __init__(self, target: str, sources: Sequence[Source]) -> None:
        inputs = [source.path for source in sources if source.path.exists()]
        self._target = Path(target)
        self._next = self._target / "first"
        self._taken: set[str] = set()
        self._sink: sinks.Sink
        if sinks.is_folder(target):
            self._sink = sinks.Pictures(lambda _: self._next, inputs)
        else:
            self._sink = sinks.open_saver(target, inputs)
        self.count = 0

    def save(self, shot: Shot, drawn: np.ndarray) -> None:
        """Add the next picture."""
        source = shot.source
        if shot.frame in (None, 1):
            self._stem = self._free(str(source.short_path.with_suffix("")))
        number = f"_{shot.frame:06d}" if shot.frame else ""
        self._next = self._target / f"{self._stem}{number}.png"
        self._sink.write(drawn, (source.clip and source.clip.rate) or USUAL_RATE)
        self.count += 1

    def close(self) -> None:
        """Finish a video."""
        self._sink.close()

    def _free(self, wanted: str) -> str:
        """a.jpg and a.bmp must not both become a.png."""
        stem, copy = wanted, 1
        while stem.casefold() in self._taken:
            copy += 1
            stem = f"{wanted}-{copy}"
        self._taken.add(stem.casefold())
        return stem


def _sources(name: str) -> Iterator[Source]:
    if os.path.isdir(name) and (pictures := list_pictures(name)):
        yield from (Source(path, path.relative_to(name)) for path in pictures)
        return
    for clip in open_name(name, warn):
        if not isinstance(clip, Clip):
            raise CommandError(f"{clip.path} is sound; give pictures, folders or a video")
        paths = clip.paths or [Path(name)]
        is_video = not is_picture(paths[0]) or paths[0].suffix.lower() in video.SUFFIXES
        for path in paths:
            is_clip = is_video and not clip.still and len(paths) == 1
            yield Source(path, Path(path.name), clip if is_clip else None)
