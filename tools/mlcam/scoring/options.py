"""The options that say how a picture reaches a model, and how its outputs are read."""

import math
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from typing import Any

from host_sim.boards import DEFAULT_BOARD
from mlcam.analysis import heads
from mlcam.bundled import MODEL_HELP, model_path
from mlcam.formats.labels import add_labels_option

RAW = "raw"  # in place of a postprocessor's name
_CHANNELS = 3


def add_model_options(parser: ArgumentParser) -> None:
    """Declare MODEL, its labels and its postprocessor."""
    parser.add_argument("model", type=model_path, metavar="MODEL", help=MODEL_HELP)
    add_labels_option(parser)
    add = parser.add_argument_group("from the model's outputs to a result").add_argument
    add(
        "--postprocess",
        type=_postprocessor,
        metavar="NAME",
        help=f"{_postprocessors()} (default: the one that suits the outputs)",
    )
    add("--threshold", type=_score, metavar="T", help="the score that a detection must pass")
    add(
        "--anchors",
        type=_anchors,
        metavar="W,H,...",
        help="a darknet YOLO's anchors, as in its .cfg file",
    )


def postprocessor_keywords(args: Namespace) -> dict[str, Any]:
    """The keywords for the postprocessor: only those given."""
    names = ("threshold", "anchors", "top_k")
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def add_pixel_options(parser: ArgumentParser) -> None:
    """Declare `--scale`, `--mean`, `--stdev`, `--fit` and `--board`."""
    add = parser.add_argument_group(
        "from a picture to the model, as in Normalization"
    ).add_argument
    add(
        "--scale",
        nargs=2,
        type=_finite,
        action=_Range,
        metavar=("LOW", "HIGH"),
        help="what black and white become, such as 0 255 or -1 1",
    )
    per_channel: dict[str, Any] = {"nargs": "+", "type": _finite, "action": _PerChannel}
    add("--mean", metavar="M", help="subtracted next: one number, or R G B", **per_channel)
    add("--stdev", metavar="S", help="divides the rest: one number, or R G B", **per_channel)
    add(
        "--fit",
        choices=("stretch", "crop", "letterbox"),
        default="stretch",
        help="how a picture meets the input's shape (default: stretch)",
    )
    add(
        "--board",
        nargs="?",
        const=DEFAULT_BOARD,
        metavar="B",
        help="the board that it is meant for: a name from `mlcam boards`, or a TOML file",
    )


def normalization_keywords(args: Namespace) -> dict[str, Any]:
    """The keywords for `Normalization`: only those given, since an integer input heeds those."""
    names = ("scale", "mean", "stdev", "fit")
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def is_range_given(keywords: Mapping[str, Any]) -> bool:
    """Whether `Normalization` keywords have a scale, a mean or a deviation."""
    return bool(keywords.keys() - {"fit"})


def as_flags(keywords: Mapping[str, Any]) -> str:
    """The options that give the range in these `Normalization` keywords."""
    return " ".join(
        " ".join([f"--{name}", *(f"{value:g}" for value in values)])
        for name, values in keywords.items()
        if name != "fit"
    )


class _Range(Action):
    def __call__(self, _: ArgumentParser, args: Namespace, values: Any, __: Any = None) -> None:
        if values[0] == values[1]:
            raise ArgumentError(self, "black and white must differ, as in 0 255")
        setattr(args, self.dest, tuple(values))


class _PerChannel(Action):
    def __call__(self, _: ArgumentParser, args: Namespace, values: Any, __: Any = None) -> None:
        if len(values) not in (1, _CHANNELS):
            raise ArgumentError(self, "give one number, or one each for red, green and blue")
        if self.dest == "stdev" and 0 in values:
            raise ArgumentError(self, "it must not be zero")
        setattr(args, self.dest, tuple(values * (_CHANNELS // len(values))))


def _postprocessors() -> str:
    return f"{', '.join(head.short_name for head in heads.HEADS)} or {RAW}"


def _postprocessor(name: str) -> str:
    if name.casefold() in (RAW, "none"):
        return RAW
    if not heads.named(name):
        raise ArgumentTypeError(f"there is no {name!r}; use {_postprocessors()}")
    return name


def _score(text: str) -> float:
    if not 0 <= _finite(text) <= 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def _anchors(text: str) -> list[tuple[float, float]]:
    sides = [_finite(word) for word in text.replace(",", " ").split()]
    if not sides or len(sides) % 2 or min(sides) <= 0:
        raise ArgumentTypeError("give a width and a height for each anchor, as in 10,14,23,27")
    sides = [int(side) if side.is_integer() else side for side in sides]  # as they are shown
    return list(zip(sides[::2], sides[1::2]))


def _finite(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")
