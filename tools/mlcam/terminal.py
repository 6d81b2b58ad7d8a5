"""What the commands show: coloured and fitted to a terminal, and plain text when piped."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table

T = TypeVar("T")

_LONG_COPY_BYTES = 64 * 1024
_MANY_ITEMS = 500


def console() -> Console:
    """Standard output. Text is never read as markup, and is wrapped only on a terminal."""
    piped = not sys.stdout.isatty()
    return Console(markup=False, highlight=False, emoji=False, width=10_000 if piped else None)


def table(*headings: str) -> Table:
    """An empty table with no rules. A heading that starts with > is aligned to the right."""
    columns = [
        Column(name.lstrip(">"), justify="right" if name[:1] == ">" else "left", overflow="fold")
        for name in headings
    ]
    return Table(*columns, box=None, pad_edge=False, show_header=any(headings))


def show(*parts: object) -> None:
    """Print each on its own lines, with no spaces at their ends."""
    out = console()
    with out.capture() as captured:
        for part in parts:
            out.print(part)
    for line in captured.get().splitlines():
        print(line.rstrip())


def short_size(nbytes: int) -> str:
    """As in a board's profile: 264K, 8M."""
    for unit, letter in ((1 << 20, "M"), (1 << 10, "K")):
        if nbytes and not nbytes % unit:
            return f"{nbytes // unit}{letter}"
    return f"{nbytes:,}"


def printable(text: object) -> str:
    """A user's name for something, with escapes for whatever would steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def warn(message: str) -> None:
    """Say what is amiss, though the command goes on."""
    print(f"mlcam: {message}", file=sys.stderr)


def progress(pieces: Sequence[T], label: str, nbytes: int) -> Iterable[T]:
    """The pieces of a copy of so many bytes. A long one shows how far it has come."""
    if nbytes < _LONG_COPY_BYTES:
        return pieces
    return _with_bar(pieces, label) if sys.stderr.isatty() else _with_lines(pieces, label)


def counted(items: Sequence[T], label: str) -> Iterable[T]:
    """Items to work through, with a bar on a terminal, and elsewhere a few lines for many."""
    if sys.stderr.isatty():
        return _with_bar(items, label)
    return items if len(items) < _MANY_ITEMS else _with_lines(items, label)


def _with_bar(pieces: Sequence[T], label: str) -> Iterable[T]:
    from rich.progress import track

    return track(pieces, escape(label), console=Console(stderr=True), transient=True)


def _with_lines(pieces: Sequence[T], label: str) -> Iterator[T]:
    for done, piece in enumerate(pieces, 1):
        yield piece
        if 4 * done // len(pieces) > 4 * (done - 1) // len(pieces):
            print(f"  {label}: {100 * done // len(pieces)}%", file=sys.stderr)
