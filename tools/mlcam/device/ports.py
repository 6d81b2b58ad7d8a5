"""Finds a board's serial port, opens it, and says why one will not open."""

import argparse
import errno
import os
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import serial
from serial.tools import list_ports

from host_sim.boards import Board, UsbId, all_boards
from mlcam.errors import CommandError

_POLL_SECONDS = 0.05
ASK_SECONDS = 4  # opening its port may have made the board start again
_BAUD = 115200  # of MicroPython behind a bridge. USB itself has no such rate
_ASK_AGAIN_SECONDS = 0.3
_SHOW_PROMPT = b"\r\x03\x02"  # Ctrl-C ends a script, and Ctrl-B leaves the raw REPL
_PROMPT = b">>> "


def add_port_option(parser: argparse.ArgumentParser) -> None:
    """Declare --port."""
    parser.add_argument("--port", help="the board's serial port (default: find it)")


def attached(boards: Iterable[Board]) -> dict[str, list[Board]]:
    """Each port that has the USB id of one of these boards, with the boards that use that id."""
    boards = list(boards)
    found = {
        port.device: [board for board in boards if (port.vid, port.pid) in board.usb.running]
        for port in list_ports.comports()
    }
    return {device: found[device] for device in sorted(found) if found[device]}


def bridged(boards: Iterable[Board]) -> list[str]:
    """The ports of those USB bridges that these boards use. Anything may be behind one."""
    bridges = _bridges(boards)
    return sorted(port.device for port in list_ports.comports() if (port.vid, port.pid) in bridges)


def usb_id(device: str) -> UsbId | None:
    """The USB id of a port, which may be named by a link to it."""
    for port in list_ports.comports():
        if os.path.realpath(port.device) == os.path.realpath(device) and port.vid is not None:
            return port.vid, port.pid
    return None


def find(boards: Iterable[Board]) -> str | None:
    """The port of the one attached board of these kinds, or None. Several are an error."""
    found = attached(boards)
    if len(found) > 1:
        raise several([f"{port} ({' or '.join(b.name for b in found[port])})" for port in found])
    return next(iter(found), None)


def choose(port: str | None, board: Board | None = None) -> str:
    """The port that the user gave, or else that of the one attached board.

    Asking disturbs whatever is behind a bridge, so it is done only when no USB id is a board's.
    """
    boards = [board] if board and (board.usb.running or board.usb.bridges) else all_boards()
    if port := port or find(boards):
        return port
    bridges = bridged(boards)
    with ThreadPoolExecutor() as pool:
        obstacles = dict(zip(bridges, pool.map(_ask, bridges)))
    answering = [port for port in bridges if not obstacles[port]]
    if len(answering) > 1:
        raise several(answering)
    if answering:
        return answering[0]
    others = sorted(port.device for port in list_ports.comports() if port.vid is not None)
    if others:
        tried = "".join(f" ({obstacle})" for obstacle in obstacles.values())
        raise CommandError(
            f"no board with a known USB id was found{tried};"
            f" if it is {' or '.join(others)}, give --port"
        )
    raise CommandError(
        "no board was found; plug one in with a data cable, or give --port"
        " (`mlcam serve` starts a virtual one)"
    )


def several(found: list[str]) -> CommandError:
    """The error for more than one candidate."""
    return CommandError(
        f"{len(found)} boards are attached, at {', '.join(found)}; choose one with --port"
    )


def open_port(device: str, baudrate: int = _BAUD) -> serial.Serial:
    """The port, for us alone. A read waits only a moment."""
    try:
        port = serial.serial_for_url(
            device, baudrate, timeout=_POLL_SECONDS, exclusive=True, do_not_open=True
        )
        # A bridge may have these lines wired to the chip's reset and boot pins. A board with USB
        # of its own needs DTR, or it sends nothing.
        if usb_id(device) in _bridges(all_boards()):
            port.dtr = port.rts = False
        port.open()
    except OSError as error:
        raise CommandError(_explain(device, error)) from None
    return port


def close_port(port: serial.Serial) -> None:
    """RTS goes first, because an ESP32 is reset by RTS without DTR."""
    with suppress(OSError):  # the board may be gone, and a pseudo-terminal has no such line
        port.rts = False
    port.close()


def _bridges(boards: Iterable[Board]) -> set[UsbId]:
    return {bridge for board in boards for bridge in board.usb.bridges}


def _ask(device: str) -> str | None:
    """Why no MicroPython answers on a port, or None if one does."""
    try:
        port = open_port(device)
    except CommandError as error:
        return str(error)
    try:
        with suppress(OSError):
            port.timeout, port.write_timeout = _ASK_AGAIN_SECONDS, ASK_SECONDS
            deadline = time.monotonic() + ASK_SECONDS
            while time.monotonic() < deadline:
                port.write(_SHOW_PROMPT)
                if port.read_until(_PROMPT).endswith(_PROMPT):
                    return None
    finally:
        close_port(port)
    return f"MicroPython does not answer on {device}; `mlcam flash FILE --board B` writes it"


def _explain(port: str, error: OSError) -> str:
    # On Windows there is no errno, and a port that is in use is "denied".
    denied = sys.platform == "win32" and "PermissionError" in str(error)
    if denied or error.errno in (errno.EBUSY, errno.EAGAIN):
        return f"{port} is in use by another program; disconnect OpenMV IDE, Thonny or mpremote"
    if error.errno in (errno.EACCES, errno.EPERM):
        return (
            f"no permission to open {port}; join its group, as with"
            " `sudo usermod -aG dialout $USER`, and log in again"
        )
    if error.errno == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"there is no port {port}; `mpremote devs` lists the ports"
    return f"{port} is not a serial port ({error}); `mpremote devs` lists the ports"
