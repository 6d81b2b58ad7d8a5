"""Compiles a user's code so that it ends when its input does, and keeps its tracebacks its own."""

import ast
import io
import linecache
import re
import warnings
from collections.abc import Iterator
from types import CodeType, TracebackType

from host_sim.text import decode

END = "__end_of_run__"  # the names under which the importer supplies EndOfRun and Timeline.turn
TURN = "__loop_turn__"


class Scripts:
    """The user's source files in one run."""

    def __init__(self) -> None:
        self._filenames: set[str] = set()

    def compile(self, source: str | bytes, filename: str) -> CodeType:
        """Code for a script or a module. Line numbers are those of the source."""
        self._filenames.add(filename)
        text = source if isinstance(source, str) else decode(source)
        lines = io.StringIO(text, newline=None).readlines()
        linecache.cache[filename] = (len(text), None, lines, filename)
        tree = parse(text, filename)
        for node in list(ast.walk(tree)):
            _guard(node)
        with warnings.catch_warnings(action="ignore"):  # MicroPython does not mind `is 1`
            return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True)

    def trim(self, error: BaseException) -> BaseException:
        """Leave only the user's frames in an error's traceback, and in those of its causes."""
        for link in chain(error):
            entries, entry = [], link.__traceback__
            while entry:
                if entry.tb_frame.f_code.co_filename in self._filenames:
                    entries.append(entry)
                entry = entry.tb_next
            for kept in reversed(entries):
                entry = TracebackType(entry, kept.tb_frame, kept.tb_lasti, kept.tb_lineno)
            link.__traceback__ = entry
        for link in list(chain(error)):
            # An error that the firmware raised and handled by itself is none of the script's.
            if link.__context__ and not link.__context__.__traceback__:
                link.__context__ = None
            if link.__cause__ and not link.__cause__.__traceback__:
                link.__cause__ = None
        return error


def parse(text: str, filename: str) -> ast.Module:
    """The tree of a source that MicroPython accepts."""
    with warnings.catch_warnings(action="ignore"):  # it does not mind "\d"
        try:
            return ast.parse(text, filename)
        except TabError:  # and lets tabs and spaces mix, with a stop at every eighth column
            text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(), text)
        return ast.parse(text, filename)


def _guard(node: ast.AST) -> None:
    """Let the end of the run pass every `except`, and every `while` notice time and the end."""
    if isinstance(node, ast.Try) and node.handlers:
        passes = ast.ExceptHandler(ast.Name(END, ast.Load()), None, [ast.Raise()])
        node.handlers.insert(0, ast.copy_location(passes, node.handlers[0]))
    elif isinstance(node, ast.While):
        turn = ast.Expr(ast.Call(ast.Name(TURN, ast.Load()), [], []))
        node.body.insert(0, ast.copy_location(turn, node.test))


def chain(error: BaseException) -> Iterator[BaseException]:
    """An error, and then every other that led to it."""
    seen, pending = set(), [error]
    while pending:
        link = pending.pop()
        if id(link) not in seen:
            seen.add(id(link))
            yield link
            pending += [cause for cause in (link.__cause__, link.__context__) if cause is not None]
