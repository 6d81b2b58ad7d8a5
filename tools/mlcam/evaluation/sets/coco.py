"""COCO's annotations: one JSON file that lists the pictures, the classes and the objects."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from host_sim.text import read_text
from mlcam.errors import CommandError
from mlcam.evaluation.sets import Dataset, Example, names, plural
from mlcam.scoring.answers import Box, Finding
from mlcam.scoring.pictures import files_under

MAX_FILE_BYTES = 128 * 1024 * 1024

_BULKY = ("segmentation", "keypoints")
_ADVICE = "export the annotations again as COCO JSON"


@dataclass(frozen=True)
class _Listed:
    """A picture as the file lists it."""

    name: str
    size: tuple[float, float] | None


def find(folder: Path) -> Path | None:
    """The only COCO file in a folder or its subfolders."""
    files = [path for path in files_under(folder) if _is_coco(path)]
    if len(files) > 1:
        several = names.listed([str(path) for path in files])
        raise CommandError(f"{folder} has several COCO files ({several}); give --annotations FILE")
    return files[0] if files else None


def read(dataset: Dataset, pictures: list[Path], path: Path) -> dict[int, str]:
    """Add the examples, with the classes counted from 0. Returns the names of those classes."""
    try:
        content = json.loads(read_text(path, MAX_FILE_BYTES), object_hook=_without_bulk)
    except (ValueError, RecursionError) as error:
        raise CommandError(f"cannot read {path}: {error}; {_ADVICE}") from None
    try:
        listed = {str(each["id"]): _listed(each) for each in content["images"]}
        categories = _categories(content)
        by_picture = defaultdict(list)
        for each in content["annotations"]:
            by_picture[str(each["image_id"])].append(each)
    except KeyError as error:
        raise CommandError(f"{path} lacks the key {error}; {_ADVICE}") from None
    except (TypeError, AttributeError, ValueError, OverflowError):
        raise CommandError(f"{path} is not laid out as COCO's files are; {_ADVICE}") from None
    if len(listed) != len(content["images"]):
        raise CommandError(f"cannot read {path}: two images have the same id; {_ADVICE}")

    # COCO's own ids start at 1 and have gaps, which a model's classes close.
    classes = {number: number if 0 in categories else at for at, number in enumerate(categories)}
    index = _Pictures(pictures)
    unlisted = dict.fromkeys(pictures)
    for number, each in listed.items():
        annotations = by_picture.pop(number, [])
        try:
            picture = index.find(each.name)
            unlisted.pop(picture, None)
            truth = tuple(_object(annotation, classes) for annotation in annotations)
            dataset.examples.append(Example(str(picture), truth, each.size))
        except ValueError as error:
            dataset.fault(f"{path}: {each.name} is left out, since {error}", 1)
    for number in by_picture:
        dataset.fault(f"{path} annotates the image {number}, which it does not list; {_ADVICE}", 1)
    if unlisted:
        dataset.fault(
            f"left out, since {path} does not list them: {plural(len(unlisted), 'picture')} "
            f"({names.listed([each.name for each in unlisted])})",
            len(unlisted),
        )
    return {classes[number]: name for number, name in categories.items()}


def _is_coco(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        with suppress(OSError, ValueError):
            is_huge = path.stat().st_size > MAX_FILE_BYTES  # `read` will name the limit
            return is_huge or '"images"' in read_text(path, MAX_FILE_BYTES)
    return False


def _without_bulk(fields: dict[str, Any]) -> dict[str, Any]:
    """Outlines are most of a file, and would be most of the memory."""
    return {key: value for key, value in fields.items() if key not in _BULKY}


def _listed(image: dict[str, Any]) -> _Listed:
    width, height = (float(image.get(side) or 0) for side in ("width", "height"))
    has_size = 0 < width < math.inf and 0 < height < math.inf
    return _Listed(str(image["file_name"]), (width, height) if has_size else None)


def _categories(content: dict[str, Any]) -> dict[int, str]:
    """{id: name}, in order. Roboflow adds a parent of all classes, which no model was taught."""
    used = {int(each["category_id"]) for each in content["annotations"]}
    parents = {each.get("supercategory") for each in content["categories"]}
    return {
        int(each["id"]): str(each["name"])
        for each in sorted(content["categories"], key=lambda each: int(each["id"]))
        if int(each["id"]) in used or int(each["id"]) or each["name"] not in parents
    }


def _object(annotation: dict[str, Any], classes: dict[int, int]) -> Finding:
    category = int(annotation["category_id"])
    if category not in classes:
        raise ValueError(f"its category {category} is not among the file's categories")
    try:
        box = Box(*map(float, annotation["bbox"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("an annotation of it has no bbox of four numbers") from None
    if not all(map(math.isfinite, box)) or min(box.w, box.h) < 0:
        raise ValueError(f"its bbox {list(box)} is no x, y, width and height")
    return Finding(classes[category], box=box, is_crowd=annotation.get("iscrowd") in (1, "1"))


class _Pictures:
    """Finds a picture by its listed name, which may be a path on somebody else's computer."""

    def __init__(self, pictures: list[Path]) -> None:
        self._by_name = defaultdict(list)
        for path in pictures:
            self._by_name[names.spelling(path.name)].append(path)

    def find(self, name: str) -> Path:
        wanted = PurePosixPath(names.spelling(name).replace("\\", "/"))
        paths = self._by_name[wanted.name]
        if not paths:
            raise ValueError("the picture is missing; restore it, or remove its annotations")
        shared = [len(list(_shared_tail(path, wanted))) for path in paths]
        if shared.count(max(shared)) > 1:
            raise ValueError(f"{len(paths)} pictures have that name; give the folder of one")
        return paths[shared.index(max(shared))]


def _shared_tail(path: Path, wanted: PurePosixPath) -> Iterator[str]:
    for part, other in zip(reversed(path.parts), reversed(wanted.parts)):
        if names.spelling(part) != other:
            return
        yield other
