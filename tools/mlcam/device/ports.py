"""Finds a board's serial port, and says why one will not open."""

import argparse
import errno
import sys
from collections.abc import Iterable

import serial
from serial.tools import list_ports

from host_sim.boards import Board, all_boards
from mlcam.errors import CommandError


def add_port_option(parser: argparse.ArgumentParser) -> None:
    """Declare --port."""
    parser.add_argument("--port", help="the board's serial port (default: find it by its USB id)")


def attached(boards: Iterable[Board]) -> dict[str, list[Board]]:
    """Each port that has the USB id of one of these boards, with the boards that use that id."""
    boards = list(boards)
    found = {
        port.device: [board for board in boards if (port.vid, port.pid) in board.usb.running]
        for port in list_ports.comports()
    }
    return {device: found[device] for device in sorted(found) if found[device]}


def find(boards: Iterable[Board]) -> str | None:
    """The port of the one attached board of these kinds, or None. Several are an error."""
    found = attached(boards)
    if len(found) > 1:
        names = [f"{port} ({' or '.join(b.name for b in found[port])})" for port in found]
        raise CommandError(
            f"{len(found)} boards are attached, at {', '.join(names)}; choose one with --port"
        )
    return next(iter(found), None)


def choose(port: str | None, board: Board | None = None) -> str:
    """The port that the user gave, or else that of the one attached board."""
    if port := port or find([board] if board and board.usb.running else all_boards()):
        return port
    others = sorted(port.device for port in list_ports.comports() if port.vid is not None)
    if others:
        raise CommandError(
            f"no board with a known USB id was found; if it is {' or '.join(others)}, give --port"
        )
    raise CommandError(
        "no board was found; plug one in with a data cable, or give --port"
        " (`mlcam serve` starts a virtual one)"
    )


def refusal(port: str) -> CommandError:
    """Why the port did not open. mpremote does not say, so this tries it once more."""
    try:
        serial.serial_for_url(port, baudrate=115200, exclusive=True).close()
    except OSError as error:
        return CommandError(_explain(port, error))
    return CommandError(f"{port} did not open at first; try again")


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
