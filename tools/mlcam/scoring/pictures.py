"""Finds the pictures in a folder, and takes each along the camera's path to a model."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from host_sim.builtin.image.formats import narrow
from host_sim.media.sources import PICTURE_SUFFIXES, natural_order
from ml.frame import Frame
from ml.model.edges import Input
from ml.preprocessing import Normalization, size_for
from mlcam.errors import CommandError

_LEAST_FRAME_SIDE = 480  # VGA's height
_LITTER = (".", "__MACOSX", "@eaDir")  # hidden files, and what archivers and file servers add


def entries(folder: Path) -> list[Path]:
    """What a person put directly in a folder, with frame2 before frame10."""
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise CommandError(f"{folder} {problem}; give a folder of pictures")
    visible = (path for path in folder.iterdir() if not path.name.startswith(_LITTER))
    return sorted(visible, key=natural_order)


def files_under(folder: Path, _above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """The files in a folder and its subfolders. A link back to a parent is not followed."""
    real = os.path.realpath(folder)
    if real not in _above:
        for path in entries(folder):
            yield from files_under(path, _above | {real}) if path.is_dir() else [path]


def is_picture(path: Path) -> bool:
    """Whether a file is named as a picture."""
    return path.suffix.lower() in PICTURE_SUFFIXES


def list_pictures(folder: str | os.PathLike[str]) -> list[Path]:
    """The pictures in a folder and its subfolders, for `host_sim.media.stills.open_picture`."""
    return list(filter(is_picture, files_under(Path(folder))))


def camera_frame(picture: np.ndarray, input_size: tuple[int, int]) -> Frame:
    """A (height, width, 3) picture as the RGB565 frame that a camera would give this input.

    No script asks for a frame of many megapixels, and the resampler would skip most of one. So a
    large picture is first averaged down by a whole factor, as a sensor bins its pixels.
    """
    factor = min(picture.shape[:2]) // max(_LEAST_FRAME_SIDE, *input_size)
    if factor > 1:
        picture = np.asarray(Image.fromarray(picture).reduce(factor))
    height, width = picture.shape[:2]
    return Frame(narrow(picture).astype("<u2").tobytes(), width, height, "RGB565")


def float_input(
    picture: np.ndarray, normalization: Normalization, shape: tuple[int, ...]
) -> np.ndarray:
    """What a float input of this shape would hold for a picture, on a camera.

    A ValueError says why the shape takes no picture.
    """
    input = Input(shape, "f")
    tensor = np.zeros(shape, np.float32)
    bound = normalization(camera_frame(picture, size_for(input)))
    bound.aimed_at(input)(tensor.reshape(-1).view(np.uint8).data, shape, "f")
    return tensor
