"""How the firmware reads coordinates, regions and colours, and what it refuses."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from host_sim.builtin.image import formats
from host_sim.builtin.ulab.dtypes import integer
from host_sim.emulator.release import heeded, is_before_5_0, written_for

Rect = tuple[int, int, int, int]
Numbers = tuple[int, ...]
Thresholds = Sequence[Numbers]  # each is (low, high) for grey, or three such pairs for L, A and B
Method = TypeVar("Method", bound=Callable[..., Any])


def integers(value: Any, count: int) -> tuple[int, ...]:
    """A tuple or list of that many ints."""
    if not isinstance(value, tuple | list):
        raise TypeError(f"object '{type(value).__name__}' isn't a tuple or list")
    if len(value) != count:
        raise ValueError(f"requested length {count} but object has length {len(value)}")
    return tuple(map(integer, value))


def coordinates(count: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Check a method's first argument: a tuple of ints, or before firmware 5.0 loose ones."""

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def checked(self: Any, first: Any, /, *rest: Any, **keywords: Any) -> Any:
            if isinstance(first, int | float) and len(rest) >= count - 1:
                if not is_before_5_0():
                    message = f"{method.__name__} takes its {count} coordinates as one tuple"
                    raise written_for("4.7", TypeError(message))
                first, rest = (first, *rest[: count - 1]), rest[count - 1 :]
            return method(self, integers(first, count), *rest, **heeded(method, keywords))

        return checked

    return decorate


def loosely(*names: str, after: int = 0) -> Callable[[Method], Method]:
    """Before firmware 5.0, take these keywords by position too, `after` so many arguments."""

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def named(self: Any, *args: Any, **keywords: Any) -> Any:
            if after < len(args) <= after + len(names):
                if not is_before_5_0():
                    message = f"{method.__qualname__} takes {names[0]}= only as a keyword"
                    raise written_for("4.7", TypeError(message))
                loose = args[after:]
                if names[0] == "x_scale" and isinstance(loose[0], tuple | list):
                    # The oldest firmware has the rectangle first, as in copy(blob.rect()).
                    return method(self, *args[:after], roi=loose[0], **keywords)
                return method(self, *args[:after], **dict(zip(names, loose)), **keywords)
            return method(self, *args, **keywords)

        return cast(Method, named)

    return decorate


def region(roi: Any, width: int, height: int) -> Rect:
    """The part of an image that a `roi` argument covers."""
    x, y, w, h = (0, 0, width, height) if roi is None else integers(roi, 4)
    if w < 1 or h < 1:
        raise OSError("Invalid ROI dimensions!")
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right <= left or bottom <= top:
        raise OSError("ROI does not overlap on the image!")
    return left, top, right - left, bottom - top


def colour(value: Any, pixformat: int) -> np.ndarray:
    """One pixel from an (r, g, b), from an int in the image's own format, or white from None."""
    if isinstance(value, tuple | list):
        rgb = np.array([[min(max(channel, 0), 255) for channel in integers(value, 3)]])
        return formats.convert(formats.narrow(rgb), pixformat)
    number = -1 if value is None else integer(value)
    return np.array([number & (1 if pixformat == formats.BINARY else 0xFFFF)]).astype(
        formats.DTYPES[pixformat]
    )


def refuse_others(method: str, keywords: dict[str, Any]) -> None:
    """Refuse the firmware's rarer options, unless they are switched off."""
    for name, value in keywords.items():
        if value is not None and not (isinstance(value, int | float) and value == 0):
            raise NotImplementedError(f"the {name}= of Image.{method} is not emulated")
