"""Tables and paragraphs: coloured and fitted to a terminal, and plain text when piped."""

import sys

from rich.console import Console
from rich.table import Column, Table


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
