"""What the camera sees: pictures, folders, globs, videos, webcams and arrays."""

import glob
import itertools
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from host_sim import video
from host_sim.paths import MODELS
from host_sim.pictures import as_rgb, check_size, open_picture
from host_sim.sound import Microphone, Recording

SAMPLE_PHOTO = MODELS / "astronaut.jpg"
PICTURE_SUFFIXES = """
    .avif .bmp .gif .heic .heif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp
""".split()
_LEAST_SIDE = 2048  # above the largest frame, so a huge picture can be shrunk as it is read


@dataclass
class Clip:
    """One input. `count` and `rate` are None where they are not known."""

    frames: Callable[[], Iterable[np.ndarray]]
    count: int | None
    rate: float | None = None
    paths: list[Path] = field(default_factory=list)


class Footage:
    """The inputs one after another, read on demand. A lone still picture repeats up to `limit`."""

    def __init__(self, clips: list[Clip], limit: int | None, still: bool) -> None:
        counts = [clip.count for clip in clips]
        known = None if None in counts or still else sum(filter(None, counts))
        if still and limit is None:
            limit = 1
        self.count = min((n for n in (known, limit) if n is not None), default=None)
        self.taken = 0
        self.rate = next((clip.rate for clip in clips if clip.rate), None)
        self.paths = [path for clip in clips for path in clip.paths]
        self._all = self._play(clips, still)
        self._frames = itertools.islice(self._all, limit)

    def next(self) -> np.ndarray | None:
        """The next frame as (height, width, 3) uint8, or None when they are used up."""
        frame = next(self._frames, None)
        self.taken += frame is not None
        return frame

    def close(self) -> None:
        """Let go of an open video or webcam."""
        self._all.close()

    @staticmethod
    def _play(clips: list[Clip], still: bool) -> Generator[np.ndarray, None, None]:
        for clip in clips:
            if still:
                yield from itertools.repeat(next(iter(clip.frames())))
            yield from clip.frames()


def open_inputs(inputs: Sequence[Any], frames: int | None) -> tuple[Footage, Microphone]:
    """Sort inputs into pictures and sound. With no pictures, the camera sees the bundled photo.

    Each is the path of a picture, folder, video or WAV file; a glob; "webcam" or "webcam:N"; a
    Pillow image; a uint8 array; or an iterable of the last two, which is read on demand.
    """
    if frames is not None and frames < 0:
        raise ValueError(f"frames cannot be {frames}; give 0 or more")
    seen, heard = [], []
    for item in inputs:
        if _is_path(item) and _is_wav(Path(item)):
            heard.append(Recording(Path(item)))
        else:
            seen.append(item)
    seen = seen or [SAMPLE_PHOTO]
    clips = [_clip(item) for item in seen]
    lone: Any = seen[0] if len(seen) == 1 and clips[0].count == 1 and not clips[0].rate else None
    still = _is_picture(lone) or (_is_path(lone) and os.path.isfile(lone))
    return Footage(clips, frames, still), Microphone(heard)


def _clip(item: Any) -> Clip:
    if _is_path(item):
        return _clip_at(os.fspath(item))
    if _is_picture(item):
        frame = _as_frame(item)
        return Clip(lambda: [frame], 1)
    if not isinstance(item, Iterable):
        raise TypeError(f"an input is a path, an array or an image, not {type(item).__name__}")
    return Clip(lambda: (frame for each in item for frame in _clip(each).frames()), None)


def _clip_at(name: str) -> Clip:
    path = Path(name)
    if path.is_dir():
        return _pictures(path.iterdir(), f"{name} holds no pictures")
    if path.is_file():
        return _file(path)
    if webcam := re.fullmatch(r"webcam(?::(.+))?|(\d+)|/dev/video(\d+)", name):
        device = next(filter(None, webcam.groups()), "0")
        return Clip(lambda: video.webcam_frames(device), None)
    if re.search(r"[*?[]", name):
        matches = map(Path, glob.iglob(os.path.expanduser(name), recursive=True))
        return _pictures(matches, f"no pictures match {name}")
    raise ValueError(f"{name} does not exist; an input is a picture, folder, video or WAV file")


def _file(path: Path) -> Clip:
    if path.suffix.lower() in PICTURE_SUFFIXES or _looks_like_picture(path):
        frame = open_picture(path, _LEAST_SIDE)
        if not _is_animated_gif(path):
            return Clip(lambda: [frame], 1, paths=[path])
    count, rate = video.describe(path)
    return Clip(lambda: video.file_frames(path), count, rate, [path])


def _is_animated_gif(path: Path) -> bool:
    with suppress(Exception), Image.open(path, formats=["GIF"]) as picture:
        return getattr(picture, "is_animated", False)
    return False


def _pictures(candidates: Iterable[Path], if_none: str) -> Clip:
    paths = sorted(filter(_is_picture_file, candidates), key=_natural_order)
    if not paths:
        raise ValueError(f"{if_none}; give JPEG, PNG or BMP files, or the name of a video")

    def frames() -> Iterator[np.ndarray]:
        return (open_picture(path, _LEAST_SIDE) for path in paths)

    return Clip(frames, len(paths), paths=paths)


def _is_picture_file(path: Path) -> bool:
    hidden = path.name.startswith(".")  # such as the ._photo.jpg that macOS leaves on a card
    return not hidden and path.suffix.lower() in PICTURE_SUFFIXES and path.is_file()


def _natural_order(path: Path) -> tuple[list[Any], str]:
    """frame2 comes before frame10, in any letter case."""
    pieces = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], str(path)


def _looks_like_picture(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    return path.suffix.lower() not in (".mjpeg", ".mjpg") and start.startswith(
        (b"\xff\xd8\xff", b"\x89PNG", b"BM")
    )


def _is_wav(path: Path) -> bool:
    return path.suffix.lower() in (".wav", ".wave") and path.is_file()


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_picture(item: Any) -> bool:
    return isinstance(item, Image.Image) or (isinstance(item, np.ndarray) and item.ndim < 4)


def _as_frame(item: Any) -> np.ndarray:
    if isinstance(item, np.ndarray):
        if item.dtype != np.uint8 or not item.size or item.shape[2:] not in ((), (1,), (3,), (4,)):
            raise ValueError(
                f"a frame is a uint8 array of (h, w) or (h, w, 3), not {item.dtype} {item.shape}"
            )
        item = Image.fromarray(item[..., 0] if item.shape[2:] == (1,) else item)
    check_size("a frame", *item.size)
    return as_rgb(item)
