"""The options that say how a picture reaches a model, for every command that takes pictures."""

import math
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from host_sim.boards import DEFAULT_BOARD

_CHANNELS = 3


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


def _finite(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")
