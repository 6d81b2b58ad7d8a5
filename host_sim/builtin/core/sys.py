"""MicroPython's `sys`."""

import sys as host_sys
import traceback
from collections import namedtuple
from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated, not_emulated, stream_bytes
from host_sim.emulator.context import running

RELEASE = (1, 28, 0)  # of the MicroPython in OpenMV 5.0
Implementation = namedtuple("Implementation", "name version")

byteorder = "little"
implementation = Implementation("micropython", (*RELEASE, ""))
version = "3.4.0; MicroPython v%d.%d.%d" % RELEASE
version_info = (3, 4, 0)
exit = host_sys.exit

_PORTS = {"STM32": "pyboard", "RT10": "mimxrt", "RP2": "rp2", "AE3": "alif", "ESP32": "esp32"}
_OF_THE_RUN: dict[str, Callable[[], Any]] = {
    "argv": list,
    "maxsize": lambda: 2**63 - 1 if running().board.mpy_arch == "x64" else 2**31 - 1,
    "modules": lambda: running().importer.modules,
    "path": lambda: _path(),
    "platform": lambda: platform_name(),
    "stderr": lambda: host_sys.stderr,
    "stdin": lambda: host_sys.stdin,
    "stdout": lambda: Console(),
}
__all__ = ["byteorder", "exit", "implementation", "print_exception", "version", "version_info"]
__all__ += _OF_THE_RUN


class Console(Emulated):
    """Standard output, which takes text or bytes."""

    @property
    def buffer(self) -> "Console":
        """The same, since it takes bytes."""
        return self

    def write(self, data: str | bytes) -> int:
        """Print with no line end."""
        written = stream_bytes(data)
        running().stdout.write(written.decode(errors="replace"))
        return len(written)

    def flush(self) -> None:
        """Pass on what is held back."""
        running().stdout.flush()


def print_exception(error: BaseException, file: Any = None) -> None:
    """Print a traceback with the script's own frames."""
    trimmed = running().importer.scripts.trim(error)
    traceback.print_exception(trimmed, file=file or running().stdout)


def platform_name() -> str:
    """The name of the board's port of MicroPython."""
    board = running().board
    known = (port for mark, port in _PORTS.items() if mark in board.target + board.arch)
    return next(known, "pyboard" if board.is_openmv else "linux")


def machine_name() -> str:
    """The board and its processor."""
    board = running().board
    return f"{board.title or board.name} with {board.cpu if board.is_openmv else board.arch}"


def _path() -> list[str]:
    volumes = [
        f"/{name}" for name in ("rom", "flash", "sdcard") if name in running().files.volumes
    ]
    return ["", ".frozen", *(volume + lib for volume in volumes for lib in ("", "/lib"))]


def __getattr__(name: str) -> Any:
    if name not in _OF_THE_RUN:
        raise AttributeError(not_emulated("sys", name))
    return _OF_THE_RUN[name]()
