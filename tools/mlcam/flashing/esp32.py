"""Writes an ESP32's firmware with esptool. None of this has been run on hardware."""

import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from serial.tools import list_ports

from host_sim.boards import Board
from mlcam.advice import typed
from mlcam.device import ports
from mlcam.device.link import Link
from mlcam.errors import CommandError

WAIT_SECONDS = 10
_POLL_SECONDS = 0.3
_BAUD = 460800
_BY_HAND = "hold BOOT (or tie IO0 to ground) as you reset the board, and repeat the command"


class EspFlasher:
    """As `Flasher`. The loader is in the chip's ROM, so a blank board can be written too."""

    def __init__(self, board: Board, image: Path, port: str | None, erase: bool) -> None:
        assert board.flashing
        self._usb, self._flashing = board.usb, board.flashing
        self._image, self._erase = image.absolute(), erase
        candidates = [port] if port else ports.bridged([board])
        if len(candidates) > 1:
            raise ports.several(candidates)
        self._port = next(iter(candidates), None)
        # esptool resets the chip through a bridge or the loader's own USB, but not MicroPython's.
        usb_id = self._port and ports.usb_id(self._port)
        self._changes_port = usb_id in board.usb.running and usb_id != board.usb.bootloader

    def describe(self) -> list[str]:
        """What `write` will do, a line for each step."""
        steps = []
        if self._changes_port:
            steps.append(f"enter the bootloader by machine.bootloader() on {self._port}")
        if self._erase:
            steps.append("erase the whole flash, with every file on it")
        port = self._port if self._port and not self._changes_port else "PORT"
        return [*steps, typed("esptool", *self._arguments(port))]

    def check_tools(self) -> None:
        """Fail before the board is disturbed if esptool is missing."""
        _esptool()

    def write(self) -> None:
        """Enter the bootloader, write the image, and start the firmware."""
        if not self._port:
            raise CommandError("no board was found; plug one in with a data cable, or give --port")
        port = self._enter(self._port) if self._changes_port else self._port
        if status := subprocess.run([*_esptool(), *self._arguments(port)]).returncode:
            raise CommandError(f"esptool failed with status {status}; {_BY_HAND}")

    def _arguments(self, port: str) -> list[str]:
        connection = [
            "--chip",
            self._flashing.chip or "auto",
            "--port",
            port,
            "--baud",
            str(_BAUD),
        ]
        write = ["write-flash", "--erase-all"] if self._erase else ["write-flash"]
        return [*connection, *write, hex(self._flashing.firmware.address or 0), str(self._image)]

    def _enter(self, port: str) -> str:
        """The loader's port. One that was there already is another board's."""
        before = self._loaders()
        with Link(port) as link:
            link.start("probe.enter_bootloader")
        deadline = time.monotonic() + WAIT_SECONDS
        while not (new := self._loaders() - before):
            if time.monotonic() > deadline:
                raise CommandError(
                    f"the bootloader did not appear within {WAIT_SECONDS} s; {_BY_HAND}"
                )
            time.sleep(_POLL_SECONDS)
        return min(new)

    def _loaders(self) -> set[str]:
        wanted = self._usb.bootloader
        return {port.device for port in list_ports.comports() if (port.vid, port.pid) == wanted}


def _esptool() -> list[str]:
    """The extra's program is on the PATH only while its environment is active."""
    if shutil.which("esptool"):
        return ["esptool"]
    if find_spec("esptool"):
        return [sys.executable, "-m", "esptool"]
    raise CommandError("esptool was not found; install it with `pip install esptool`")
