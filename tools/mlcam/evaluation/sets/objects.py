"""A detector's set: pictures with YOLO or COCO annotations, in the model's own classes."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from mlcam.analysis.heads import Kind
from mlcam.errors import CommandError
from mlcam.evaluation.sets import Dataset, NoTruthError, coco, names, plural, yolo
from mlcam.scoring.runner import Runner
from mlcam.terminal import printable, warn


def read(folder: Path, pictures: list[Path], annotations: Path | None, runner: Runner) -> Dataset:
    """`annotations` is a COCO file or a folder of YOLO's files; by default they are looked for."""
    dataset = Dataset(folder)
    if annotations and not annotations.exists():
        raise CommandError(f"{annotations} does not exist; give a COCO file or a YOLO folder")
    set_names = None
    if not (annotations and annotations.is_file()):
        set_names = yolo.read(dataset, pictures, annotations)
    if set_names is None:
        file = annotations if annotations and annotations.is_file() else None
        file = file or coco.find(annotations or folder)
        if not file:
            raise NoTruthError(
                f"found no annotations for the pictures in {folder}; put a YOLO .txt with each, "
                "or a COCO .json among them, or give --annotations"
            )
        set_names = coco.read(dataset, pictures, file)
    _renumber(dataset, set_names, runner)
    return dataset


def _renumber(dataset: Dataset, set_names: dict[int, str], runner: Runner) -> None:
    """Turn the set's classes into the model's, and leave out objects of any other class."""
    counts = Counter(each.label for example in dataset.examples for each in example.truth)
    matched = names.match(set_names.values(), runner.names)
    if matched or (set_names and runner.labels):
        classes = {own: matched[name] for own, name in set_names.items() if name in matched}
        dataset.unjudged = set(range(len(runner.names))) - set(classes.values())
    else:
        classes = _in_order(sorted(counts.keys() | set_names.keys()), runner)
    dataset.names = {index: set_names[own] for own, index in classes.items() if own in set_names}
    known = names.listed(runner.names) or f"it has {runner.class_count} classes"
    if counts and not classes:
        theirs = names.listed([set_names.get(own, str(own)) for own in sorted(counts)])
        raise CommandError(
            f"the classes in {dataset.folder} ({theirs}) match no label of the model's ({known}); "
            "rename them, or give --labels"
        )
    if len(set_names) > 1 and not matched:
        order = names.listed(list(dataset.names.values()))
        warn(printable(f"the model has no labels, so its classes are taken to be {order}"))
    background = {0} if runner.kind == Kind.CENTRES else set()
    if unjudged := [runner.name(label) for label in sorted(dataset.unjudged - background)]:
        warn(printable(f"the set has no such class, so none is scored: {names.listed(unjudged)}"))
    for own in sorted(counts.keys() - classes.keys()):
        dataset.fault(
            f"the class {set_names.get(own, own)} matches no label ({known}), and is left out "
            f"with its {plural(counts[own], 'box')}"
        )
    for at, example in enumerate(dataset.examples):
        kept = [each for each in example.truth if each.label in classes]
        truth = tuple(replace(each, label=classes[each.label]) for each in kept)
        dataset.examples[at] = replace(example, truth=truth)


def _in_order(used: list[int], runner: Runner) -> dict[int, int]:
    """For where one side has no names."""
    count = runner.class_count
    # FOMO's class 0 is the background, which annotations seldom count.
    counts_background = bool(used) and used[0] > 0 and used[-1] == count - 1
    first = 1 if runner.kind == Kind.CENTRES and not counts_background else 0
    return {own: own + first for own in used if not count or own + first < count}
