"""A classifier's set: a folder for each class."""

from collections.abc import Sequence
from pathlib import Path

from mlcam.evaluation.sets import Dataset, Example, NoTruthError, names, plural
from mlcam.scoring.answers import Finding
from mlcam.scoring.pictures import entries, is_picture, list_pictures
from mlcam.terminal import printable, warn


def read(folder: Path, labels: Sequence[str], class_count: int) -> Dataset:
    """Raises NoTruthError if no folder is a class of the model's."""
    labels = labels[:class_count]
    inside = entries(folder)
    folders = [path.name for path in inside if path.is_dir()]
    if not folders:
        raise NoTruthError(f"{folder} has no folders; put each class's pictures in one of its own")
    classes = names.match(folders, labels) or _by_position(folders, labels, class_count)
    if not classes:
        problem = f"the folders in {folder} ({names.listed(folders)}) match no label"
        if labels:
            raise NoTruthError(
                f"{problem} ({names.listed(labels)}); rename them, or give --labels"
            )
        raise NoTruthError(
            f"{problem}: the model has {class_count} unnamed classes; give --labels"
        )

    dataset = Dataset(folder, names={index: name for name, index in classes.items()})
    for name in folders:
        pictures = list_pictures(folder / name)
        if name not in classes:
            dataset.fault(
                f"{folder / name} matches no label ({names.listed(labels)}), and is left out with "
                f"its {plural(len(pictures), 'picture')}; rename it, or move it away",
                len(pictures),
            )
        elif not pictures:
            dataset.fault(f"{folder / name} is an empty class; put pictures in it")
        else:
            truth = (Finding(classes[name]),)
            dataset.examples += [Example(str(path), truth) for path in pictures]
    for path in filter(is_picture, inside):
        dataset.fault(f"{path} is in no class's folder, and is left out; move it into one", 1)
    if absent := [label for index, label in enumerate(labels) if index not in dataset.names]:
        warn(printable(f"{folder} has no folder for {names.listed(absent)}"))
    return dataset


def _by_position(folders: list[str], labels: Sequence[str], class_count: int) -> dict[str, int]:
    """Folders that are named by their classes' numbers; or, with no labels, in Keras's order."""
    numbers = {name: int(name) for name in folders if name.isdecimal()}
    if len(numbers) == len(folders) and max(numbers.values()) < class_count:
        return numbers
    if labels or len(folders) != class_count:
        return {}
    order = sorted(folders)
    warn(
        printable(
            f"the model has no labels, so its classes are taken to be {names.listed(order)}, in "
            "that order, as Keras and PyTorch sort them; if they are not, give --labels"
        )
    )
    return {name: index for index, name in enumerate(order)}
