"""CPython's `json`, but bytes count as text, as they do in MicroPython."""

import functools
import json
from typing import Any


def _as_text(value: object) -> str:
    if not isinstance(value, bytes):
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
    return value.decode(errors="replace")


dump = functools.partial(json.dump, default=_as_text)
dumps = functools.partial(json.dumps, default=_as_text)


def __dir__() -> list[str]:
    return dir(json)


def __getattr__(name: str) -> Any:
    return getattr(json, name)
