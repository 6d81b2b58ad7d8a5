"""Takes out of the package's source what would only cost a board heap. Lines keep their places."""

import ast
from functools import cache

from host_sim.paths import ML
from ml.engine import format

_ONLY_FOR_TYPES = ("TYPE_CHECKING = False", "if TYPE_CHECKING:")


@cache
def sources() -> dict[str, str]:
    """The text to compile, by each module's path in the package."""
    paths = sorted(ML.rglob("*.py"))
    return {path.relative_to(ML).as_posix(): squeezed(path.read_text("utf-8")) for path in paths}


def squeezed(text: str) -> str:
    """Without the imports for a type checker, and with the format's numbers put in place.

    MicroPython keeps every name that it has ever met, and `const` works only within one module.
    """
    tree, lines = ast.parse(text), text.encode().split(b"\n")
    imports = [
        node
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module == format.__name__
    ]
    values = {
        each.asname or each.name: getattr(format, each.name)
        for node in imports
        for each in node.names
    }
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in values]
    for use in sorted(uses, key=lambda node: -node.col_offset):
        line, literal = lines[use.lineno - 1], f"({values[use.id]!r})".encode()
        lines[use.lineno - 1] = line[: use.col_offset] + literal + line[use.end_col_offset :]
    for node in tree.body:
        if node in imports or ast.unparse(node).startswith(_ONLY_FOR_TYPES):
            for number in range(node.lineno - 1, node.end_lineno or 0):
                lines[number] = b""
    return b"\n".join(lines).decode()
