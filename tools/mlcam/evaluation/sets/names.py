"""Matches the names of classes to a model's labels, however each was written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

_MOST_LISTED = 12
# A number that stands apart, as in "01_cat", or a word net's, as in "n02123045 tabby".
_LEADING_NUMBER = re.compile(r"^(?:n\d{8}|\d+)(?:[\W_]+|(?=\D\D))")


def match(names: Iterable[str], labels: Sequence[str]) -> dict[str, int]:
    """The index of each name's label. A name that fits none, or several, is left out.

    The strictest comparison goes first, and what it has matched is out of the running. So
    "5 cents" and "10 cents" stay apart, though leading numbers are otherwise passed over.
    """
    matched: dict[str, int] = {}
    names = list(names)
    for key in (str, _folded, _unnumbered, _first_synonym):
        taken = set(matched.values())
        free = defaultdict(list)
        for index, label in enumerate(labels):
            if index not in taken:
                free[key(label)].append(index)
        for name in names:
            if name not in matched and key(name) and len(free[key(name)]) == 1:
                matched[name] = free[key(name)][0]
    return matched


def spelling(name: str) -> str:
    """Without what differs between file systems: case, and how an accent is stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def listed(names: Sequence[str]) -> str:
    """The first few, for a message."""
    rest = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + rest


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", spelling(name)).strip()


def _unnumbered(name: str) -> str:
    return _LEADING_NUMBER.sub("", _folded(name))


def _first_synonym(name: str) -> str:
    """ImageNet's labels run on, as in "tabby, tabby cat"."""
    return _unnumbered(name).partition(",")[0]
