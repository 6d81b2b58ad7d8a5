"""What a board says of itself, and the profile that fits it."""

import re
from dataclasses import dataclass, replace

from host_sim.boards import Board, Memory, all_boards
from host_sim.boards.cpus import ARCHITECTURES
from mlcam.device.link import Link

_MPY_VERSION = (6, 3)
_LAST_WITH_TF = [4, 5]
_FIRST_OPENMV = [4, 8]
_FIRST_XTENSA = [1, 24]


@dataclass(frozen=True)
class Facts:
    """The answer of `probe.describe` on the board."""

    machine: str
    build: str
    version: list[int]
    mpy: int
    profile: str  # only a virtual board has one
    omv_arch: str
    omv_version: list[int] | None
    has_uml: bool
    has_deflate: bool
    has_sha256: bool
    heap_free: int
    boot_folder: str
    root_names: list[str]
    path: list[str]
    mounts: dict[str, str]  # the type of each volume, where the firmware tells

    @classmethod
    def ask(cls, link: Link) -> "Facts":
        """Ask a board that has just been reset."""
        return cls(**link.call("probe.describe"))

    @property
    def firmware(self) -> str:
        """Its name and version."""
        if self.omv_version:
            return "OpenMV " + ".".join(map(str, self.omv_version))
        return "MicroPython " + ".".join(map(str, self.version))

    @property
    def is_virtual(self) -> bool:
        """Whether it is `mlcam serve`, which runs on the PC."""
        return bool(self.profile)

    @property
    def mpy_arch(self) -> str:
        """The machine code that the firmware loads, or "" for none that mlcam knows."""
        return dict(enumerate(ARCHITECTURES)).get(self.mpy >> 10 & 15, "")

    @property
    def home(self) -> str:
        """The root of the built-in volume, which stays when a card is taken out."""
        return "/flash" if "flash" in self.root_names else "/"

    @property
    def package_obstacle(self) -> str | None:
        """Why this firmware cannot use the ml package, if it cannot."""
        if self.omv_version and self.omv_version < _FIRST_OPENMV:
            return (
                f"{self.firmware} is older than 4.8, and its built-in runtime has another"
                " interface, so the camera keeps its own ml; `mlcam flash` upgrades it"
            )
        if (self.mpy & 0xFF, self.mpy >> 8 & 3) != _MPY_VERSION:
            return (
                f"{self.firmware} does not load .mpy files of version 6.3;"
                " `mlcam flash` can write MicroPython 1.23 or later"
            )
        if self.mpy_arch == "xtensawin" and self.version < _FIRST_XTENSA:
            return (
                f"{self.firmware} loses an ESP32's executable RAM at each soft reset;"
                " `mlcam flash` can write MicroPython 1.24 or later"
            )
        return None

    @property
    def has_own_tf(self) -> bool:
        """Whether the firmware is of the years in which OpenMV's `tf` API was built in."""
        return self.omv_version is not None and self.omv_version <= _LAST_WITH_TF

    def is_on_fat(self, path: str) -> bool:
        """Whether a file is known to lie on a FAT volume."""
        top = "/" + path.split("/")[1]
        return self.mounts.get(top, self.mounts.get("/")) == "VfsFat"

    def recognise(self) -> Board | None:
        """The bundled profile of this board, if there is one."""
        fitting = [board for board in all_boards() if self._is(board)]
        fitting += [board for board in all_boards() if self._has_chip_of(board)]
        return next(iter(fitting), None)

    def _has_chip_of(self, board: Board) -> bool:
        """For an ESP32, the chip is enough: third parties' builds go by many names, or none."""
        chip = self.machine.rpartition(" with ")[2].replace("-", "").lower()
        return bool(board.flashing and board.flashing.chip and board.flashing.chip == chip)

    def board(self, chosen: Board | None = None) -> Board:
        """The profile to check models against: the board's own, with what was measured."""
        measured = Memory(heap=(self.heap_free,))
        board = chosen or self.recognise() or Board(self.machine, "micropython", measured)
        if not board.is_openmv:
            board = replace(board, memory=replace(board.memory, heap=measured.heap, growth=()))
        firmware = "openmv" if self.has_uml else board.firmware
        return replace(board, firmware=firmware, mpy_arch=self.mpy_arch)

    def _is(self, board: Board) -> bool:
        if self.is_virtual:
            return self.profile == board.name
        if not board.arch or board.is_openmv != bool(self.omv_arch):
            return False
        if board.is_openmv:
            return bool(re.match(rf"{re.escape(board.arch)}\b", self.omv_arch, re.IGNORECASE))
        return self.build.partition("-")[0] == board.target
