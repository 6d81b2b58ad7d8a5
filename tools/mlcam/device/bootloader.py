"""Writes an image through a board's bootloader. None of this has been run on hardware."""

import getpass
import os
import shlex
import shutil
import string
import subprocess
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import serial

from host_sim.boards import Board, Partition, all_boards
from mlcam.device import ports
from mlcam.device.link import Link
from mlcam.errors import CommandError

WAIT_SECONDS = 20
_POLL_SECONDS = 0.3
_SECTOR = 4096
_ERASE_MS = 120_000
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
        return steps + [shlex.join(command) for command in self._commands()]

    def check_tools(self) -> None:
        """Fail before the board is disturbed if a program is missing."""
        for program, *_ in self._commands():
            if not shutil.which(program):
                raise CommandError(f"{program} was not found; install {_INSTALL[program]}")

    def write(self) -> None:
        """Enter the bootloader, write the image, and start the firmware."""
        if self._flashing.method == "blhost":
            self._enter_and_hold()
        else:
            self._enter()
        if self._flashing.method == "uf2":
            self._copy_to_drive()
        for command in self._commands():
            if status := subprocess.run(command).returncode:
                raise CommandError(
                    f"{command[0]} failed with status {status}; the bootloader is intact, so"
                    " plug the board in again and repeat the command"
                )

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
        dfu = ["dfu-util", "-w", "-d", ",%04x:%04x" % self._usb_id(), "-a", str(alt)]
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
            try:
                port = serial.serial_for_url(self._port, baudrate=1200, exclusive=True)
            except OSError:
                raise ports.refusal(self._port) from None
            with suppress(OSError):  # the board may be gone already
                port.close()
        else:
            with Link(self._port) as link:
                link.start("probe.enter_bootloader")

    def _enter_and_hold(self) -> None:
        """This bootloader leaves after a second's silence, and blhost takes as long to start.

        So the questions overlap, and some are under way before the board resets.
        """
        question = [*self._blhost(), "--", "get-property", "1"]

        def answers() -> bool:
            return subprocess.run(question, capture_output=True).returncode == 0

        with ThreadPoolExecutor(5) as pool:
            entering = pool.submit(self._enter)
            asked: list[Future[bool]] = []
            deadline = time.monotonic() + WAIT_SECONDS
            while time.monotonic() < deadline:
                if sum(not each.done() for each in asked) < 4:
                    asked.append(pool.submit(answers))
                time.sleep(_POLL_SECONDS)
                if entering.done():
                    entering.result()
                    if any(each.done() and each.result() for each in asked):
                        return
        raise CommandError(
            "the bootloader did not answer blhost; plug the board in again, and if it is blank,"
            " restore it with OpenMV IDE"
        )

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
