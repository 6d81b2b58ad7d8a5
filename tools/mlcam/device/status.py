"""What the commands show on standard error while they work."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_LONG_COPY_BYTES = 64 * 1024


def warn(message: str) -> None:
    """Say what is amiss, though the command goes on."""
    print(f"mlcam: {message}", file=sys.stderr)


def progress(pieces: Sequence[T], label: str, nbytes: int) -> Iterable[T]:
    """The pieces of a copy of so many bytes. A long one shows how far it has come."""
    if nbytes < _LONG_COPY_BYTES:
        return pieces
    return _with_bar(pieces, label) if sys.stderr.isatty() else _with_lines(pieces, label)


def _with_bar(pieces: Sequence[T], label: str) -> Iterable[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(pieces, escape(label), console=Console(stderr=True), transient=True)


def _with_lines(pieces: Sequence[T], label: str) -> Iterator[T]:
    for done, piece in enumerate(pieces, 1):
        yield piece
        if 4 * done // len(pieces) > 4 * (done - 1) // len(pieces):
            print(f"  {label}: {100 * done // len(pieces)}%", file=sys.stderr)
