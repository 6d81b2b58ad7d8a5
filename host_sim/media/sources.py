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

from host_sim.media import video
from host_sim.media.sound import Microphone, Recording
from host_sim.media.stills import NO_DECODER, as_rgb, check_size, lacks_decoder, open_picture
from host_sim.paths import MODELS

SAMPLE_PHOTO = MODELS / "astronaut.jpg"
PICTURE_SUFFIXES = """
    .avif .bmp .gif .heic .heif .jfif .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp
""".split()
_WAV_SUFFIXES = [".wav", ".wave"]
_LEAST_SIDE = 2048  # above the largest frame, so a huge picture can be shrunk as it is read

Warn = Callable[[str], None]


@dataclass
class Clip:
    """One input. `count` and `rate` are None where they are not known."""

    frames: Callable[[], Iterable[np.ndarray]]
    count: int | None
    rate: float | None = None
    paths: list[Path] = field(default_factory=list)
    still: bool = False  # a picture that was given by itself


class Footage:
    """The clips one after another, read on demand, up to `limit` frames.

    A lone still is read at once. It repeats if the run has a limit, or is `timed`.
    """

    def __init__(self, clips: list[Clip], limit: int | None, timed: bool) -> None:
        self.rate = next((clip.rate for clip in clips if clip.rate), None)
        self.paths = [path for clip in clips for path in clip.paths]
        if len(clips) == 1 and clips[0].still:
            frames = list(clips[0].frames())
            repeats = timed or limit is not None
            clips = [
                Clip(lambda: itertools.cycle(frames), None) if repeats else Clip(frames.copy, 1)
            ]
        counts = [clip.count for clip in clips]
        known = None if None in counts else sum(filter(None, counts))
        self.count = min((n for n in (known, limit) if n is not None), default=None)
        self.taken = 0
        self._all = _played(clips)
        self._frames = itertools.islice(self._all, limit)

    def next(self) -> np.ndarray | None:
        """The next frame as (height, width, 3) uint8, or None when they are used up."""
        frame = next(self._frames, None)
        self.taken += frame is not None
        return frame

    def close(self) -> None:
        """Let go of an open video or webcam."""
        self._all.close()


def open_inputs(
    inputs: Sequence[Any], frames: int | None, timed: bool, warn: Warn
) -> tuple[Footage, Microphone]:
    """Sort inputs into pictures and sound. With no pictures, the camera sees the bundled photo.

    Each is the path of a picture, folder, video or WAV file; a glob; "webcam" or "webcam:N"; a
    Pillow image; a uint8 array; or an iterable of what can be seen, which is read on demand.
    """
    if frames is not None and frames < 0:
        raise ValueError(f"frames cannot be {frames}; give 0 or more")
    opened = [each for item in inputs for each in _open(item, warn)]
    seen = [each for each in opened if isinstance(each, Clip)] or [_stills([SAMPLE_PHOTO], True)]
    heard = [each for each in opened if isinstance(each, Recording)]
    return Footage(seen, frames, timed), Microphone(heard)


def _played(clips: Iterable[Clip | Recording]) -> Generator[np.ndarray, None, None]:
    for clip in clips:
        if isinstance(clip, Recording):
            raise ValueError(f"{clip.path} came too late from a generator; give sound in a list")
        yield from clip.frames()


def _open(item: Any, warn: Warn) -> list[Clip | Recording]:
    if isinstance(item, str | os.PathLike):
        return open_name(os.path.expanduser(item), warn)
    if isinstance(item, Image.Image) or (isinstance(item, np.ndarray) and item.ndim < 4):
        frame = _as_frame(item)
        return [Clip(lambda: [frame], 1, still=True)]
    if isinstance(item, bytes | bytearray) or not isinstance(item, Iterable):
        raise TypeError(f"an input is a path, an array or an image, not {type(item).__name__}")
    return [Clip(lambda: _played(clip for each in item for clip in _open(each, warn)), None)]


def open_name(name: str, warn: Warn) -> list[Clip | Recording]:
    """What a path, a glob or a webcam's name stands for."""
    if os.path.isdir(name):
        return _open_all(Path(name).iterdir(), f"{name} holds no pictures", warn)
    if os.path.isfile(name):
        return [_open_file(Path(name))]
    if webcam := re.fullmatch(r"webcam(?::(.+))?|(\d+)|/dev/video(\d+)", name):
        device = next(filter(None, webcam.groups()), "0")
        return [Clip(lambda: video.webcam_frames(device), None)]
    if re.search(r"[*?[]", name):
        matches = map(Path, glob.iglob(name, recursive=True))
        return _open_all(matches, f"no pictures match {name}", warn)
    raise ValueError(
        f"{name or repr(name)} does not exist; an input is a picture, folder, video or WAV file"
    )


def _open_all(candidates: Iterable[Path], if_none: str, warn: Warn) -> list[Clip | Recording]:
    """The pictures among some files, or if there are none, the videos and WAV files."""
    # A hidden file may be the ._photo.jpg that macOS leaves on a card.
    files = [path for path in candidates if not path.name.startswith(".") and path.is_file()]
    files.sort(key=natural_order)
    if pictures := [path for path in files if path.suffix.lower() in PICTURE_SUFFIXES]:
        return [_stills(_decodable(pictures, warn))]
    if others := [path for path in files if path.suffix.lower() in _WAV_SUFFIXES + video.SUFFIXES]:
        return [_open_file(path) for path in others]
    raise ValueError(f"{if_none}; give JPEG, PNG or BMP files, videos or WAV files")


def _decodable(pictures: list[Path], warn: Warn) -> list[Path]:
    """A phone's folder mixes HEIC with JPEG, and the one should not cost the run the other."""
    lacking = set(filter(lacks_decoder, pictures))
    if len(lacking) == len(pictures):
        raise ValueError(f"{pictures[0]} {NO_DECODER}")
    if lacking:
        first = min(lacking, key=natural_order)
        warn(f"passing over {len(lacking)} of {len(pictures)} pictures: {first} {NO_DECODER}")
    return [path for path in pictures if path not in lacking]


def _open_file(path: Path) -> Clip | Recording:
    if path.suffix.lower() in _WAV_SUFFIXES:
        return Recording(path)
    is_picture = path.suffix.lower() in PICTURE_SUFFIXES or _looks_like_picture(path)
    if is_picture and not _is_animated_gif(path):
        return _stills([path], True)
    count, rate = video.describe(path)
    return Clip(lambda: video.file_frames(path), count, rate, [path])


def _stills(paths: list[Path], by_itself: bool = False) -> Clip:
    def frames() -> Iterator[np.ndarray]:
        return (open_picture(path, _LEAST_SIDE) for path in paths)

    return Clip(frames, len(paths), paths=paths, still=by_itself)


def _is_animated_gif(path: Path) -> bool:
    with suppress(Exception), Image.open(path, formats=["GIF"]) as picture:
        return getattr(picture, "is_animated", False)
    return False


def natural_order(path: Path) -> tuple[list[Any], str]:
    """frame2 comes before frame10, in any letter case."""
    pieces = re.split(r"(\d+)", str(path.with_suffix("")).casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], str(path)


def _looks_like_picture(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    return path.suffix.lower() not in (".mjpeg", ".mjpg") and start.startswith(
        (b"\xff\xd8\xff", b"\x89PNG", b"BM")
    )


def _as_frame(item: Any) -> np.ndarray:
    if isinstance(item, np.ndarray):
        if item.dtype != np.uint8 or not item.size or item.shape[2:] not in ((), (1,), (3,), (4,)):
            raise ValueError(
                f"a frame is a uint8 array of (h, w) or (h, w, 3), not {item.dtype} {item.shape}"
            )
        item = Image.fromarray(item[..., 0] if item.shape[2:] == (1,) else item)
    check_size("a frame", *item.size)
    return as_rgb(item)
