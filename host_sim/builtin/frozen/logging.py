"""MicroPython's `logging`, as CPython's with loggers of the run's own and the board's clock."""

import logging
from collections.abc import Callable
from datetime import datetime
from logging import CRITICAL, DEBUG, ERROR, INFO, NOTSET, WARNING, Handler, Logger
from typing import Any

from host_sim.builtin import not_emulated
from host_sim.builtin.core import time
from host_sim.emulator.context import current, running

_OF_THE_ROOT = ["critical", "debug", "error", "exception", "info", "log", "warning"]
__all__ = ["CRITICAL", "DEBUG", "ERROR", "INFO", "NOTSET", "WARNING", "basicConfig", "getLogger"]
__all__ += ["FileHandler", "Formatter", "Handler", "Logger", "StreamHandler"]
__all__ += _OF_THE_ROOT


class Formatter(logging.Formatter):
    """Writes the board's date."""

    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        """The date now."""
        return datetime(*time.gmtime()[:6]).strftime(datefmt or "%Y-%m-%d %H:%M:%S")  # type: ignore[arg-type]


class StreamHandler(logging.StreamHandler[Any]):
    """Writes to a stream. A board has one console, so by default that is the script's output."""

    def __init__(self, stream: Any = None) -> None:
        super().__init__(stream or running().stdout)

    def flush(self) -> None:
        """CPython flushes every handler as it exits, when the board has gone."""
        if current() and hasattr(self.stream, "flush"):
            self.stream.flush()


class FileHandler(StreamHandler):
    """Writes to a file of the board's."""

    def __init__(self, filename: str, mode: str = "a", encoding: str = "UTF-8") -> None:
        super().__init__(running().files.open(filename, mode))


def basicConfig(
    filename: str | None = None,
    filemode: str = "a",
    format: str = logging.BASIC_FORMAT,
    datefmt: str | None = None,
    level: int = WARNING,
    stream: Any = None,
    encoding: str = "UTF-8",
    force: bool = False,
) -> None:
    """Say where the root logger writes, what, and from which level."""
    handler = FileHandler(filename, filemode) if filename else StreamHandler(stream)
    handler.setFormatter(Formatter(format, datefmt))
    root = getLogger()
    root.handlers = [handler]
    root.setLevel(level)


def getLogger(name: str | None = None) -> Logger:
    """The logger of that name, or the root."""
    registers = running().registers
    if "logging" not in registers:
        root = logging.RootLogger(WARNING)
        root.manager = registers["logging"] = logging.Manager(root)
        basicConfig()
    return registers["logging"].getLogger(name) if name else registers["logging"].root


def __getattr__(name: str) -> Callable[..., None]:
    if name not in _OF_THE_ROOT:
        raise AttributeError(not_emulated("logging", name))
    return getattr(getLogger(), name)
