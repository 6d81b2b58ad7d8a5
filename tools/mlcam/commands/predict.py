"""`mlcam predict`: a model's results for pictures, folders or a video."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from mlcam.analysis.heads import Kind
from mlcam.scoring import drawing
from mlcam.scoring.answers import Answer, Finding
from mlcam.scoring.options import add_model_options, add_pixel_options
from mlcam.scoring.runner import Runner
from mlcam.scoring.shots import Saver, Shot, Source, find_sources, shots_of
from mlcam.terminal import printable, warn

_MOST_VALUES = 16  # of a raw output, in text


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_model_options(parser)
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="pictures, folders, globs, videos or webcam")
    add("--top-k", type=_count, metavar="K", help="show a classifier's K best classes")
    add("--save", metavar="OUT", help="save the drawn results: a picture, a folder or a video")
    add("--json", action="store_true", help="print a list, with an object per picture")
    add_pixel_options(parser)


def run(args: Namespace) -> int:
    """Print each result as it comes. Returns 1 if an input could not be read."""
    sources = find_sources(args.inputs)
    runner = Runner(args.model, args)
    runner.warn_of_range()
    unread: list[Source] = []
    with ExitStack() as stack:
        saver = Saver(args.save, sources) if args.save else None
        if saver:
            stack.callback(saver.close)
        remarks = sys.stderr if args.json else sys.stdout
        print(runner.heading, file=remarks)
        if args.json:
            print("[", end="")
            stack.callback(print, "\n]")
        for index, shot in enumerate(_readable(sources, unread)):
            answer = runner.answer(shot.picture)
            if args.json:
                print(",\n" if index else "\n", json.dumps(_record(runner, shot, answer)), end="")
            else:
                print(*_lines(runner, shot, answer), sep="\n", flush=True)
            if saver:
                saver.save(shot, drawing.draw(shot.picture, answer, runner.kind, runner.caption))
    if saver and saver.count:
        many = f"{saver.count} pictures to " if saver.count > 1 else ""
        print(f"saved {many}{args.save}", file=remarks)
    return 1 if unread else 0


def _readable(sources: Sequence[Source], unread: list[Source]) -> Iterator[Shot]:
    for source in sources:
        try:
            yield from shots_of(source)
        except (OSError, ValueError) as error:  # the others still get their results
            warn(printable(error))
            unread.append(source)


def _lines(runner: Runner, shot: Shot, answer: Answer) -> list[str]:
    title = f"{shot.source.path}, frame {shot.frame}" if shot.frame else str(shot.source.path)
    if runner.kind == Kind.RAW:
        parts = [f"output {i}: {_values(array)}" for i, array in enumerate(answer.arrays)]
    elif runner.kind == Kind.MASK:
        shares = drawing.shares(answer.arrays[0])
        parts = [
            ", ".join(f"{runner.caption(k)} covers {share:.1%}" for k, share in shares.items())
        ]
    elif runner.kind == Kind.CLASSES:
        parts = [", ".join(_finding(runner, each) for each in answer.findings)]
    else:
        parts = [_finding(runner, each) for each in answer.findings]
    return [printable(f"{title}: {part}") for part in parts or ["nothing found"]]


def _finding(runner: Runner, finding: Finding) -> str:
    text = f"{runner.caption(finding.label)} {finding.score:.2f}"
    if runner.kind == Kind.CENTRES:
        text += " at ({:.0f}, {:.0f})".format(*finding.box.centre)
    elif runner.kind == Kind.BOXES:
        text += f" at {list(finding.box)}"
    if finding.keypoints is not None:
        text += f", with {len(finding.keypoints)} keypoints"
    return text


def _values(array: np.ndarray) -> str:
    if array.size > _MOST_VALUES:
        return drawing.summary(array)
    return " ".join(f"{value:.4g}" for value in array.ravel())


def _record(runner: Runner, shot: Shot, answer: Answer) -> dict[str, Any]:
    """These keys are stable."""
    record: dict[str, Any] = {
        "input": str(shot.source.path),
        "frame": shot.frame,
        "postprocess": runner.head and runner.head.short_name,
        "kind": runner.kind,
        "results": [_result(runner, finding) for finding in answer.findings],
    }
    if runner.kind == Kind.RAW:
        record["outputs"] = [_numbers(array) for array in answer.arrays]
    elif runner.kind == Kind.MASK:
        record["mask"], record["roi"] = answer.arrays[0].tolist(), list(map(round, answer.seen))
        record["results"] = [
            {"label": runner.name(label), "class": label, "share": share}
            for label, share in drawing.shares(answer.arrays[0]).items()
        ]
    return record


def _result(runner: Runner, finding: Finding) -> dict[str, Any]:
    label = finding.label
    result = {"label": runner.name(label), "class": label, "score": _numbers(finding.score)}
    if runner.kind != Kind.CLASSES:
        result["box"] = list(finding.box)
    if runner.kind == Kind.CENTRES:
        result["centre"] = list(finding.box.centre)
    if finding.keypoints is not None:
        result["keypoints"] = _numbers(finding.keypoints)
    return result


def _numbers(values: np.ndarray | float) -> Any:
    """As nested lists. JSON has no word for NaN or infinity, so they become null."""
    array = np.asarray(values)
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
