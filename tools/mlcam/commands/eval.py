"""`mlcam eval`: a model's score on a folder of pictures, as a camera would see them."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mlcam.analysis.heads import Kind
from mlcam.analysis.plot import check_target
from mlcam.bundled import model_path
from mlcam.errors import CommandError
from mlcam.evaluation import plot, ranges, report
from mlcam.evaluation.sets import Dataset, Example, NoTruthError, folders, objects
from mlcam.evaluation.trial import Trial
from mlcam.scoring.options import add_model_options, add_pixel_options, as_flags, is_range_given
from mlcam.scoring.pictures import list_pictures
from mlcam.scoring.runner import Runner
from mlcam.terminal import printable, show, warn


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_model_options(parser)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a folder per class, or annotated pictures")
    add(
        "--annotations",
        type=Path,
        metavar="PATH",
        help="a COCO .json, or a folder of YOLO .txt files (default: those in DIR)",
    )
    add("--against", type=model_path, metavar="OTHER", help="compare with another model")
    add("--plot", metavar="FILE", help="draw the scores")
    add("--json", action="store_true", help="print one object")
    add_pixel_options(parser)


def run(args: Namespace) -> int:
    """Score the model. Returns 1 if a fault kept the score from being that of the whole set."""
    if args.plot:
        check_target(args.plot)
    model = Runner(args.model, args)
    other = Runner(args.against, args) if args.against else None
    if other:
        _settle_ranges(model, other)
    for runner in filter(None, (model, other)):
        runner.warn_of_range()
    trial = Trial(_dataset(args, model), model, other)
    trial.run()
    advice = ranges.advice(trial)
    if args.json:
        print(json.dumps(report.as_json(trial, advice)))
        for each in advice:
            warn(printable(each.text))
    else:
        show(*report.as_text(trial, advice))
    if args.plot:
        plot.save(trial, args.plot)
    return 1 if trial.dataset.faults else 0


def _settle_ranges(model: Runner, other: Runner) -> None:
    """A quantised model may have built in the range that its float original must be given."""
    for one, rival in ((model, other), (other, model)):
        if rival.can_take(rival.pixels) and not one.can_take(one.pixels):
            warn(f"{one.path} was quantised for another range, so it is given plain pixels")
            one.pixels = {"fit": one.pixels["fit"]}
    if other.wanted and not model.is_float and not is_range_given(other.pixels):
        other.pixels |= other.wanted.keywords
        warn(f"{other.path} is given {as_flags(other.pixels)}, since {other.wanted.evidence}")


def _dataset(args: Namespace, model: Runner) -> Dataset:
    pictures = list_pictures(args.folder)
    if not pictures:
        raise CommandError(f"{args.folder} holds no pictures; give JPEG, PNG or BMP files")
    try:
        if model.kind in (Kind.BOXES, Kind.CENTRES):
            return objects.read(args.folder, pictures, args.annotations, model)
        if args.annotations:
            raise CommandError(f"{model.path} is no detector; leave out --annotations")
        if model.kind == Kind.CLASSES:
            return folders.read(args.folder, model.labels, model.class_count)
        raise NoTruthError(
            f"{model.path} is neither a classifier nor a detector; give --postprocess NAME if it "
            "is one, or compare it with another model with --against"
        )
    except NoTruthError as error:
        if args.annotations or not args.against:
            raise
        if model.kind == Kind.CLASSES and any(path.parent != args.folder for path in pictures):
            warn(printable(f"only agreement is measured, since {error}"))
    return Dataset(args.folder, [Example(str(path)) for path in pictures], is_labelled=False)
