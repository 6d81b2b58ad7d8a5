"""Takes out of the package's source what would only cost a board heap. Lines keep their places."""

import ast
from functools import cache

from host_sim.paths import ML


@cache
def sources() -> dict[str, str]:
    """The text to compile, by each module's path in the package."""
    paths = sorted(ML.rglob("*.py"))
    return {path.relative_to(ML).as_posix(): _squeezed(path.read_text("utf-8")) for path in paths}


def _squeezed(text: str) -> str:
    lines = text.split("\n")
    for node in ast.parse(text).body:
        if ast.unparse(node).startswith(("TYPE_CHECKING = False", "if TYPE_CHECKING:")):
            for number in range(node.lineno - 1, node.end_lineno or 0):
                lines[number] = ""
    return "\n".join(lines)
