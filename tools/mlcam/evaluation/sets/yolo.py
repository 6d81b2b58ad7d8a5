"""YOLO's annotations: a text file for each picture, with a line for each object."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from host_sim.text import read_text
from mlcam.evaluation.sets import FRACTIONS, Dataset, Example, names, plural
from mlcam.formats import labels
from mlcam.scoring.answers import Box, Finding
from mlcam.scoring.pictures import entries, files_under
from mlcam.terminal import printable, warn

MAX_FILE_BYTES = 1024 * 1024

_SLACK = 0.05  # by which tools let a number stray outside the picture
_BOX_NUMBERS = 4
_LEAST_OUTLINE_NUMBERS = 6
_NAME_LISTS = ("classes.txt", "labels.txt", "obj.names", "classes.names", "_darknet.labels")
_LEVELS_UP = 2  # from images/val to the set's data.yaml


def read(dataset: Dataset, pictures: list[Path], given: Path | None) -> dict[int, str] | None:
    """Add the examples, with the set's own class numbers. Returns the names that it has for them.

    None means that there are no such annotations. `given` is their folder, if the user named it.
    """
    texts = _text_files(dataset.folder, given)
    found = {path: _text_for(path, dataset.folder, given, texts) for path in pictures}
    if not any(found.values()):
        return None
    list_path = next(_name_lists(dataset.folder, given), None)
    has_keypoints = bool(list_path and "kpt_shape" in read_text(list_path))
    for picture, text in found.items():
        try:
            truth = tuple(_objects(text, has_keypoints)) if text else ()
            dataset.examples.append(Example(str(picture), truth, FRACTIONS))
        except (OSError, ValueError) as error:
            dataset.fault(f"{text}: {error}. Its picture is left out", 1)
    used = set(found.values())
    for text in texts.values():
        if text not in used and _is_annotation(text):
            dataset.fault(f"{text} annotates a picture that is missing; restore or remove it", 1)
    if bare := [path.name for path, text in found.items() if not text]:
        count = plural(len(bare), "picture")
        warn(printable(f"nothing is taken to be in {count} with no .txt: {names.listed(bare)}"))
    return dict(enumerate(labels.read(list_path))) if list_path else {}


def _key(path: Path) -> str:
    """The same for a picture and for a text file of its name."""
    return names.spelling(os.path.abspath(path.with_suffix("")))


def _twin(path: Path) -> Path:
    """Ultralytics keeps what belongs to images/val/a.jpg in labels/val/a.txt."""
    parts = list(Path(os.path.abspath(path)).parts)
    places = [at for at, part in enumerate(parts) if part.casefold() == "images"]
    if not places:
        return path
    parent = Path(*parts[: places[-1]])
    twins = (each for each in entries(parent) if each.name.casefold() == "labels")
    return Path(next(twins, parent / "labels"), *parts[places[-1] + 1 :])


def _text_files(folder: Path, given: Path | None) -> dict[str, Path]:
    roots = [given] if given else [root for root in (_twin(folder), folder) if root.is_dir()]
    files = (path for root in dict.fromkeys(roots) for path in files_under(root))
    return {_key(path): path for path in files if path.suffix.lower() == ".txt"}


def _text_for(
    picture: Path, folder: Path, given: Path | None, texts: dict[str, Path]
) -> Path | None:
    if given:
        return texts.get(_key(given / picture.relative_to(folder)))
    key = _key(picture)
    twin = re.sub(r"(.*[/\\])images([/\\])", r"\1labels\2", key)
    return texts.get(twin) or texts.get(key)


def _name_lists(folder: Path, given: Path | None) -> Iterator[Path]:
    """The files that could name the classes, nearest first."""
    folder = Path(os.path.abspath(folder))
    above = folder.parents[:_LEVELS_UP]
    for place in (given or folder, folder, _twin(folder), _twin(folder / "images"), *above):
        for path in entries(place) if os.access(place, os.R_OK) and place.is_dir() else ():
            if path.suffix.lower() in (".yaml", ".yml"):
                with suppress(OSError, ValueError):
                    if re.search(r"^names *:", read_text(path), re.MULTILINE):
                        yield path
            elif path.name.lower() in _NAME_LISTS and place not in above:
                yield path


def _is_annotation(path: Path) -> bool:
    """A README, or a list of names, is none."""
    with suppress(OSError, ValueError):
        return bool(list(_objects(path, False))) or not path.stat().st_size
    return False


def _objects(path: Path, has_keypoints: bool) -> Iterator[Finding]:
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES).splitlines(), 1):
        if words := line.partition("#")[0].strip("\x1a").split():
            try:
                yield _object(words, has_keypoints)
            except ValueError as error:
                raise ValueError(f"line {number} {error}") from None


def _object(words: list[str], has_keypoints: bool) -> Finding:
    """A class, then a box, a box and more (a score or keypoints), or the points of an outline."""
    try:
        label, *numbers = map(float, words)
    except ValueError:
        label, numbers = 0.0, []
    if len(numbers) < _BOX_NUMBERS or label < 0 or not label.is_integer():
        raise ValueError("should be a class's number and a box, as in: 0 0.5 0.5 0.25 0.4")
    is_outline = len(numbers) >= _LEAST_OUTLINE_NUMBERS and len(numbers) % 2 == 0
    if has_keypoints or not is_outline:
        numbers = numbers[:_BOX_NUMBERS]
    if not all(-_SLACK <= each <= 1 + _SLACK for each in numbers):
        raise ValueError("has a box outside 0 to 1; give it in fractions of the picture")
    if len(numbers) > _BOX_NUMBERS:
        xs, ys = numbers[::2], numbers[1::2]
        box = Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    else:
        x, y, w, h = numbers
        box = Box(x - w / 2, y - h / 2, w, h)
    if min(box.w, box.h) <= 0:
        raise ValueError("has a box with no area; correct or remove it")
    return Finding(int(label), box=box)
