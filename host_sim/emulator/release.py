"""Which firmware release the emulated libraries follow."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TypeVar

from host_sim.emulator.context import current, running

STOCK_VERSIONS = ("5.0", "4.8", "4.7", "4.5")
UP_TO_4_7 = ("4.7", "4.5")
UP_TO_4_8 = ("4.8", *UP_TO_4_7)
OURS = "mlcam"  # in place of a version, for what no firmware has

_Error = TypeVar("_Error", bound=Exception)


def is_before_5_0() -> bool:
    """Whether the running script asked for firmware 4.8 or older. Otherwise it gets 5.0."""
    session = current()
    return session is not None and session.stock in UP_TO_4_8


def written_for(version: str, error: _Error) -> _Error:
    """Mark an error that the script would not have met on that firmware, for the hint."""
    vars(error)["written_for"] = version
    return error


def heeded(function: Callable[..., object], keywords: Mapping[str, object]) -> dict[str, object]:
    """Older firmware passes over a keyword that it does not know, so working scripts have them."""
    if not (keywords and is_before_5_0()):
        return dict(keywords)
    known = _parameters(function)
    for name in keywords:
        if name not in known and keywords[name]:
            running().warn(f"the {name}= of {function.__name__} is ignored")
    return {name: value for name, value in keywords.items() if name in known}


@functools.cache
def _parameters(function: Callable[..., object]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)
