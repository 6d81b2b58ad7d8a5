"""Writes an image through a board's bootloader. None of this has been run on hardware."""

import getpass
import os
import shutil
import string
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from host_sim.boards import Board, Partition, all_boards
from mlcam.advice import typed
from mlcam.device import ports
from mlcam.device.link import Link
from mlcam.errors import CommandError

WAIT_SECONDS = 20
_POLL_SECONDS = 0.3
_DENIED_SECONDS = 3  # for udev to grant access to a device that has just appeared
_REENTER_SECONDS = 5
_QUESTIONS_AT_ONCE = 8  # with one at each poll, they cover the 2 s that blhost may take to start
_BLHOST_TRIES = 3
_GONE_AT_RESET = 251  # dfu-util 0.11, when the device has left before it could be reset
_SECTOR = 4096
_ERASE_MS = 120_000
_UDEV_RULES = "/etc/udev/rules.d/70-mlcam.rules"
_INSTALL = {"dfu-util": "the package dfu-util", "blhost": "it with `pip install spsdk`"}


class Flasher:
    """One write of one image. `port` is the board's, if it is running; `drive` its UF2 drive."""

    def __init__(
        self,
        board: Board,
        partition: Partition,
        image: Path,
        port: str | None,
        drive: Path | None = None,
    ) -> None:
        assert board.flashing
        self._drive = drive
        self._board, self._flashing = board, board.flashing
        self._partition, self._image, self._port = partition, image.absolute(), port
        self._spare_the_bootloader()

    def describe(self) -> list[str]:
        """What `write` will do, a line for each step."""
        how = (
            "a touch at 1200 baud"
            if self._flashing.method == "arduino"
            else "machine.bootloader()"
        )
        steps = [f"enter the bootloader by {how} on {self._port}"] if self._port else []
        if self._flashing.method == "uf2":
            return [*steps, f"copy {self._image} to the {self._flashing.uf2_board_id} UF2 drive"]
        return steps + [typed(*command) for command in self._commands()]

    def check_tools(self) -> None:
        """Fail before the board is disturbed if a program is missing."""
        for program, *_ in self._commands():
            if not shutil.which(program):
                raise CommandError(f"{program} was not found; install {_INSTALL[program]}")

    def write(self) -> None:
        """Enter the bootloader, write the image, and start the firmware."""
        if self._flashing.method == "blhost":
            self._enter_and_hold(self._enter)
            for command in self._commands():
                self._run_blhost(command)
            return
        self._enter()
        if self._flashing.method == "uf2":
            self._copy_to_drive()
        else:
            self._wait_for_dfu()
            self._run_dfu_util(*self._commands())

    def _commands(self) -> list[list[str]]:
        method, alt, image = self._flashing.method, self._partition.alt, str(self._image)
        address = f"0x{self._partition.address or 0:08X}"
        if method == "uf2":
            return []
        if method == "blhost":
            size = self._image.stat().st_size
            erase = ["flash-erase-region", address, f"0x{size + -size % _SECTOR:X}"]
            return [
                [*self._blhost(), "-t", str(_ERASE_MS), "--", *erase],
                [*self._blhost(), "--", "write-memory", address, image],
                [*self._blhost(), "--", "reset"],
            ]
        dfu = ["dfu-util", "-d", ",%04x:%04x" % self._usb_id(), "-a", str(alt)]
        if method == "arduino":
            return [[*dfu, "-s", f"{address}:leave", "-D", image]]
        return [[*dfu, "-D", image, "--reset"]]

    def _usb_id(self) -> tuple[int, int]:
        assert self._board.usb.bootloader
        return self._board.usb.bootloader

    def _blhost(self) -> list[str]:
        return ["blhost", "-u", "0x%04X,0x%04X" % self._usb_id()]

    def _spare_the_bootloader(self) -> None:
        """A user's profile may aim anywhere. Bootloaders lie at alt 0, or below the firmware."""
        floors = [
            board.flashing.firmware.address or 0
            for board in all_boards()
            if board.flashing and board.usb.bootloader == self._board.usb.bootloader
        ]
        if self._flashing.method == "dfu":
            hits = self._partition.alt == 0
        else:
            hits = (self._partition.address or 0) < max(floors, default=0)
        if hits:
            raise CommandError(
                f"the profile {self._board.name} aims at the bootloader's own partition, which"
                " mlcam never writes; correct its [flashing] table"
            )

    def _enter(self) -> None:
        if not self._port:
            print(f"No running {self._board.name} was found. Waiting for it in its bootloader.")
        elif self._flashing.method == "arduino":
            port = ports.open_port(self._port, baudrate=1200)
            with suppress(OSError):  # the board may be gone already
                port.close()
        else:
            with Link(self._port) as link:
                link.start("probe.enter_bootloader")

    def _enter_again(self) -> None:
        """The port is there only if the bootloader has given up and started the firmware."""
        if self._port:
            with suppress(CommandError):
                self._enter()

    def _wait_for_dfu(self) -> None:
        """Not by `dfu-util -w`, which opens an N6 too early, and waits for ever if denied."""
        device = "%04x:%04x" % self._usb_id()
        deadline = time.monotonic() + WAIT_SECONDS
        denied = False
        while time.monotonic() < deadline:
            listing = _ask(["dfu-util", "-l"])[1]
            time.sleep(_POLL_SECONDS)  # also once it is listed, for it to finish enumerating
            if f"[{device}]" in listing:
                return
            if denied := f"Cannot open DFU device {device}" in listing:
                deadline = min(deadline, time.monotonic() + _DENIED_SECONDS)
        if denied:
            raise CommandError(f"access to the bootloader ({device}) is denied; {self._access()}")
        raise CommandError(
            f"the bootloader ({device}) did not appear within {WAIT_SECONDS} s; repeat the"
            " command, and plug the board in again while it waits"
        )

    def _run_dfu_util(self, command: list[str]) -> None:
        status = subprocess.run(command).returncode
        if status and not (status == _GONE_AT_RESET and "--reset" in command):
            raise _failure(command, status)

    def _enter_and_hold(self, enter: Callable[[], None]) -> None:
        """This bootloader leaves after a second's silence, and blhost takes longer to start.

        So the questions overlap, and the board is reset only once they are arriving steadily.
        """
        question = [*self._blhost(), "--", "get-property", "1"]
        deadline = time.monotonic() + WAIT_SECONDS
        next_entry = 0.0
        with ThreadPoolExecutor(_QUESTIONS_AT_ONCE + 1) as pool:
            asked: list[Future[tuple[int, str]]] = []
            entries: list[Future[None]] = []
            while time.monotonic() < deadline:
                statuses = [each.result()[0] for each in asked if each.done()]
                if len(asked) - len(statuses) < _QUESTIONS_AT_ONCE:
                    asked.append(pool.submit(_ask, question))
                if statuses and all(each.done() for each in entries):
                    for each in entries:
                        each.result()  # raises if the port would not open
                    if entries and 0 in statuses:
                        return
                    if time.monotonic() > next_entry:
                        entries.append(pool.submit(self._enter_again if entries else enter))
                        next_entry = time.monotonic() + _REENTER_SECONDS
                time.sleep(_POLL_SECONDS)
        raise CommandError(
            "the bootloader did not answer blhost; plug the board in again, and if it is blank,"
            f" restore it with OpenMV IDE. If access is denied, {self._access()}"
        )

    def _run_blhost(self, command: list[str]) -> None:
        for attempt in range(_BLHOST_TRIES):
            if attempt:
                self._enter_and_hold(self._enter_again)
            if not (status := subprocess.run(command).returncode):
                return
        raise _failure(command, status)

    def _access(self) -> str:
        """How this system is made to let a program at the bootloader."""
        if sys.platform == "linux":
            rule = 'SUBSYSTEMS=="usb", ATTRS{idVendor}=="%04x", TAG+="uaccess"' % self._usb_id()[0]
            return f"put the udev rule {rule} in {_UDEV_RULES}, and plug the board in again"
        if sys.platform == "win32" and self._flashing.method != "blhost":  # which speaks HID
            return "install the WinUSB driver for it, with OpenMV IDE's installer or with Zadig"
        return "close any other program that uses the board, such as OpenMV IDE"

    def _copy_to_drive(self) -> None:
        wanted = self._flashing.uf2_board_id
        deadline = time.monotonic() + WAIT_SECONDS
        while not (
            drives := [drive for drive, info in uf2_drives(self._drive).items() if wanted in info]
        ):
            if time.monotonic() > deadline:
                raise CommandError(
                    f"no {wanted} drive appeared; hold BOOTSEL as you plug the board in, and"
                    " give its drive with --drive"
                )
            time.sleep(_POLL_SECONDS)
        if len(drives) > 1:
            raise CommandError(f"{drives[0]} and {drives[1]} are both boards; unplug one")
        with (drives[0] / "firmware.uf2").open("wb") as file:
            file.write(self._image.read_bytes())
            file.flush()
            with suppress(OSError):  # the drive vanishes as the last block arrives
                os.fsync(file.fileno())


def _ask(command: list[str]) -> tuple[int, str]:
    """The status of a program that changes nothing, and all that it prints. It may not hang."""
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=WAIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return 1, ""
    return result.returncode, result.stdout + result.stderr


def _failure(command: list[str], status: int) -> CommandError:
    return CommandError(
        f"{command[0]} failed with status {status}; the bootloader is intact, so"
        " plug the board in again and repeat the command"
    )


def uf2_drives(only: Path | None) -> dict[Path, str]:
    """The mounted UF2 drives, with the text of each one's INFO_UF2.TXT."""
    drives = {}
    for mount in [only] if only else _mount_points():
        with suppress(OSError):
            drives[mount] = (mount / "INFO_UF2.TXT").read_text(errors="replace")
    return drives


def _mount_points() -> list[Path]:
    """Where this system mounts removable drives."""
    if os.name == "nt":
        return [Path(f"{letter}:/") for letter in string.ascii_uppercase[2:]]
    user = getpass.getuser()
    parents = ("/Volumes", "/media", f"/media/{user}", f"/run/media/{user}", "/mnt")
    return [mount for parent in parents for mount in Path(parent).glob("*")]
