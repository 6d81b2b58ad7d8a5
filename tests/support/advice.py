"""Finds the commands that messages, docs and examples advise."""

import ast
import re

from mlcam.cli import COMMANDS
from support import PAGES, ROOT

_SOURCES = ("firmware/ml", "host_sim", "tools", "examples")
VALUE = "VALUE"  # stands for what a message fills in unquoted; PATH, for what it quotes

_PROGRAMS = "mlcam|mpremote|pip3?|python3?|make|micromamba|sudo|stedgeai|vela|dfu-util|blhost"
_QUOTED = re.compile(rf"`((?:{_PROGRAMS}) [^`]+)`")
# Outside backquotes a command is known by its first two words, and lasts to the end of its clause.
_BARE = re.compile(
    rf"(?<![`\w/])((?:mlcam (?:{'|'.join(COMMANDS)})|mpremote mip|pip3? install)\b[^`;,()\n]*)"
)
_SHELL_BLOCK = re.compile(r"^```(?:sh|bash|shell)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_USAGE = re.compile(r"^ *(mlcam \w+ \S*/.*)", re.MULTILINE)
_PROMPTED = re.compile(r"^\$ (.*)", re.MULTILINE)


def advised():
    """{command: the first file that advises it}."""
    found = {}
    for page in PAGES:
        for command in in_page(page.read_text()):
            found.setdefault(command, page.relative_to(ROOT))
    for path in sorted(path for folder in _SOURCES for path in (ROOT / folder).rglob("*.py")):
        for command in in_source(path.read_text()):
            found.setdefault(command, path.relative_to(ROOT))
    return found


def in_page(text):
    """Every line of a shell block, whatever its program, and the commands in the prose."""
    blocks = "".join(_SHELL_BLOCK.findall(text)).replace("\\\n", " ")
    lines = [line.split(" #")[0] for line in blocks.splitlines() + _PROMPTED.findall(text)]
    commands = [part for line in lines for part in line.split("&&") if not line.startswith("#")]
    return _tidy(commands + _QUOTED.findall(text))


def in_source(code):
    """The commands in a module's messages and usage lines, and those that it has `typed`."""
    module = ast.parse(code)
    commands = _USAGE.findall(ast.get_docstring(module) or "")
    for text in _strings(module):
        commands += _QUOTED.findall(text) + _BARE.findall(_QUOTED.sub("`", text))
    return _tidy(commands)


def _strings(node):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return  # a docstring advises no user
    if isinstance(node, ast.JoinedStr):
        yield "".join(map(_text, node.values))
    elif _is_typed(node):
        yield f"`{_text(node)}`"
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield re.sub(r"%[sdr]", VALUE, node.value)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _text(node):
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.FormattedValue):
        return _text(node.value)
    if _is_typed(node):
        words = [word for word in node.args if not isinstance(word, ast.Starred)]
        return " ".join(_text(w) if isinstance(w, ast.Constant) else "PATH" for w in words)
    return VALUE


def _is_typed(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "typed"


def _tidy(commands):
    return [" ".join(command.split()) for command in commands if command.strip()]
