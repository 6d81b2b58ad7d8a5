"""A board's volumes, `/rom`, `/sdcard` and `/flash`, over folders of the PC."""

import errno
import os
import re
import tempfile
import unicodedata
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from host_sim.boards import Board, all_boards
from host_sim.builtin import Emulated, stream_bytes
from host_sim.emulator.release import written_for
from host_sim.paths import MODELS

Folder = str | os.PathLike[str]

_VOLUMES = ("flash", "rom", "sdcard")  # on a board that lacks one, its name is still no file's


def os_error(number: int, detail: str) -> OSError:
    """An error as MicroPython raises it: a plain OSError whose first argument is the number."""
    error = OSError()
    error.args = (number,)
    error.errno, error.strerror = number, f"{errno.errorcode[number]}: {detail}"
    return error


@contextmanager
def as_on_board(path: str) -> Iterator[None]:
    """Report the host's errors under the board's name for the file."""
    try:
        yield
    except OSError as error:
        if type(error) is OSError and error.filename is None:
            raise
        raise os_error(error.errno or errno.EIO, path) from None


def _passed_on(name: str) -> Callable[..., Any]:
    return lambda file, *args: getattr(file._file, name)(*args)


class File(Emulated):
    """An open file. As in MicroPython, it takes text or bytes in either mode."""

    def __init__(self, file: IO[Any]) -> None:
        self._file = file

    close, flush, seek, tell = map(_passed_on, ("close", "flush", "seek", "tell"))
    read, readline, readlines = map(_passed_on, ("read", "readline", "readlines"))

    def readinto(self, buffer: Any, nbytes: int | None = None) -> int:
        """Fill a buffer, or its first `nbytes`."""
        raw: Any = getattr(self._file, "buffer", self._file)
        return raw.readinto(memoryview(buffer).cast("B")[:nbytes])

    def write(self, data: Any) -> int:
        """Write text as UTF-8, or any buffer."""
        if hasattr(self._file, "buffer") and self._file.readable():
            self._file.seek(self._file.tell())  # drops the text that was read ahead
        return getattr(self._file, "buffer", self._file).write(stream_bytes(data))

    def __iter__(self) -> "File":
        return self

    def __next__(self) -> Any:
        if line := self._file.readline():
            return line
        raise StopIteration

    def __enter__(self) -> "File":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __del__(self) -> None:
        self._file.close()  # quietly: leaving that to the collector is usual on a board


class Files:
    """Maps the board's paths to the PC's. `home` is the boot volume, unless a folder is given."""

    def __init__(
        self,
        board: Board,
        warn: Callable[[str], None],
        *,
        home: Folder | None = None,
        rom: Folder | None = None,
        sdcard: Folder | None = None,
        flash: Folder | None = None,
    ) -> None:
        if sdcard and not board.sdcard:
            raise ValueError(f"{board.name} has no card slot; give the folder as --flash")
        if rom and not board.romfs:
            raise ValueError(f"{board.name} has no /rom; give the folder as --flash")
        self._board = board
        self._warn = warn
        self._scratch: list[tempfile.TemporaryDirectory[str]] = []
        self._open: weakref.WeakSet[File] = weakref.WeakSet()
        self._rom_in_use: dict[Path, int] = {}
        self._spellings: dict[tuple[Path, bool], dict[str, str]] = {}
        self.cwd = self.boot_volume = "/sdcard" if board.sdcard else "/flash"
        # On stock MicroPython and on old OpenMV firmware, /a.txt is on the boot volume.
        self.root_is_boot_volume = not board.is_openmv
        volumes = {"flash": flash if board.sdcard else flash or home}
        volumes |= {"rom": rom} if board.romfs else {}
        volumes |= {"sdcard": sdcard or home} if board.sdcard else {}
        self._folders = {name: _existing(name, folder) for name, folder in volumes.items()}
        self._bundled = {path.name: path for path in sorted(MODELS.glob("*.tflite"))}

    @property
    def volumes(self) -> list[str]:
        """The names in `/`."""
        return list(self._folders)

    def absolute(self, path: str) -> str:
        """A path from `/`, with no dots. `..` never leaves a volume."""
        return "/" + "/".join(self._parts(path))

    def is_rom(self, path: str) -> bool:
        """Whether a path is in `/rom`, where a file is read in place."""
        return self._board.romfs is not None and self._parts(path)[:1] == ["rom"]

    def exists(self, path: str) -> bool:
        """Whether there is a file or a folder of that name."""
        parts = self._parts(path)
        return not parts or (parts[0] in self._folders and os.path.exists(self._locate(parts)))

    def is_folder(self, path: str) -> bool:
        """Whether there is a folder of that name."""
        parts = self._parts(path)
        return self.exists(path) and (len(parts) < 2 or self._locate(parts).is_dir())

    def host_path(self, path: str, write: bool = False) -> Path:
        """Where a file lies on the PC. Raises the OSError that opening it on the board would."""
        parts = self._parts(path)
        if write and self.is_rom(path):
            raise os_error(errno.EROFS, f"{path}; /rom is read-only, so use {self.boot_volume}")
        found = self.find(path) if not write else self._writable(path, parts)
        if self.is_rom(path) and found.is_file():
            self._fit_in_rom(found, path)
        elif not write and parts[0] == "flash" and found.suffix.lower() == ".tflite":
            self._warn_if_beyond_flash(found, path)
        return found

    def find(self, path: str) -> Path:
        """Where an existing file or folder lies on the PC, for a look from outside."""
        parts = self._parts(path)
        if not parts:
            raise os_error(errno.EISDIR, "/")
        if not self.exists(path):
            error = os_error(errno.ENOENT, path + self._advice(parts))
            is_old_path = self._board.is_openmv and parts[0] not in _VOLUMES
            raise written_for("4.5", error) if is_old_path else error
        return self._locate(parts)

    def names(self, path: str) -> list[str]:
        """What a folder holds, sorted so that runs repeat."""
        parts = self._parts(path)
        if not parts:
            return self.volumes
        with as_on_board(path):
            own = os.listdir(self.find(path))
        return sorted({*own, *(self._bundled if parts == ["rom"] else ())})

    def open(self, file: str, mode: str = "r", buffering: int = -1, encoding: Any = None) -> File:
        """The board's `open`: text is UTF-8, and line ends stay as they are."""
        real = self.host_path(file, write=any(letter in mode for letter in "wax+"))
        with as_on_board(file):
            if "b" in mode:
                opened = File(open(real, mode))
            else:
                opened = File(open(real, mode, encoding="utf-8", newline="\n"))
        self._open.add(opened)
        return opened

    def close(self) -> None:
        """Close what the script left open, and drop the volumes that were given no folder."""
        for file in list(self._open):
            file.close()
        for folder in self._scratch:
            folder.cleanup()

    def _parts(self, path: str) -> list[str]:
        if not isinstance(path, str):
            raise TypeError(f"can't convert '{type(path).__name__}' object to str implicitly")
        if self.root_is_boot_volume and path[:1] == "/" and path.split("/")[1] not in _VOLUMES:
            if self._board.is_openmv:  # OpenART, a relative of the older cameras, says /sd
                path = re.sub(r"^/sd(?=/|$)", "", path)
            path = self.boot_volume + path
        parts: list[str] = []
        for part in (path if path.startswith("/") else f"{self.cwd}/{path}").split("/"):
            if part == "..":
                del parts[max(len(parts) - 1, 1) :]
            elif "\0" in part or Path(part).anchor or os.sep in part:  # a way out, on Windows
                raise os_error(errno.EINVAL, path)
            elif part not in ("", "."):
                parts.append(part)
        return parts

    def _locate(self, parts: list[str]) -> Path:
        volume, *rest = parts
        found = self._folders[volume]
        if found is None:
            self._scratch.append(tempfile.TemporaryDirectory(prefix="mlcam-"))
            found = self._folders[volume] = Path(self._scratch[-1].name)
        ignores_case = self._board.is_openmv and volume != "rom"  # those volumes are FAT
        for part in rest:
            found = self._child(found, part, ignores_case)
        if volume == "rom" and len(rest) == 1 and not os.path.exists(found):
            return self._bundled.get(rest[0], found)
        return found

    def _child(self, folder: Path, name: str, ignores_case: bool) -> Path:
        """A name in a folder, however its accents are composed."""

        def key(text: str) -> str:
            return unicodedata.normalize("NFC", text.lower() if ignores_case else text)

        if os.path.exists(folder / name) or not os.path.isdir(folder):
            return folder / name
        # A folder is listed once, or saving each frame to it would take ever longer.
        if (folder, ignores_case) not in self._spellings:
            names = sorted(os.listdir(folder))
            self._spellings[folder, ignores_case] = {key(each): each for each in names}
        spellings = self._spellings[folder, ignores_case]
        if not os.path.exists(folder / spellings.get(key(name), name)):
            spellings[key(name)] = name
        return folder / spellings[key(name)]

    def _writable(self, path: str, parts: list[str]) -> Path:
        if len(parts) > 1 and self.is_folder("/" + "/".join(parts[:-1])):
            return self._locate(parts)
        return self.find(path)

    def _fit_in_rom(self, file: Path, path: str) -> None:
        """Only the files that a run uses count, so that `--rom` can be a whole collection."""
        assert self._board.romfs
        in_use = self._rom_in_use | {file: file.stat().st_size}
        if (total := sum(in_use.values())) > self._board.romfs.size:
            raise os_error(
                errno.ENOSPC,
                f"{path} does not fit: /rom would hold {total} bytes, and on {self._board.name} "
                f"it has {self._board.romfs.size}; `mlcam check` shows where a model fits",
            )
        self._rom_in_use = in_use

    def _warn_if_beyond_flash(self, model: Path, path: str) -> None:
        """Only a model is held to this size: the folder may be a whole project's."""
        size, room = model.stat().st_size, self._board.flash_size
        if room is not None and size > room:
            self._warn(
                f"{path} would not fit on the board: it has {size} bytes, and /flash on "
                f"{self._board.name} has {room}; `mlcam check` shows where a model fits"
            )

    def _advice(self, parts: list[str]) -> str:
        name = self._board.name
        if parts[0] == "sdcard" and not self._board.sdcard:
            return f"; {name} has no card slot, so use /flash"
        if parts[0] not in self._folders:
            return f"; the volumes of {name} are " + ", ".join(f"/{v}" for v in self._folders)
        model = f"{Path(parts[-1]).stem}.tflite"
        if not _comes_with(model, self._board):
            others = ", ".join(each.name for each in all_boards() if _comes_with(model, each))
            if others and parts[0] == "rom":
                return f" is not among the models of {name}; the boards that have it are {others}"
        elif parts[0] == "rom":
            return (
                " comes with a camera, but not with mlcam; "
                "fetch it with `mlcam pull DIR`, then run with --rom DIR"
            )
        elif model == f"{parts[-1]}.tflite":
            return f"; since firmware 4.7 that model is /rom/{model}"
        return ""


def _comes_with(model: str, board: Board) -> bool:
    return board.romfs is not None and model in board.romfs.stock_models


def _existing(volume: str, folder: Folder | None) -> Path | None:
    if folder is not None and not os.path.isdir(folder):
        raise ValueError(f"{folder} is not a folder; --{volume} takes one that exists")
    return None if folder is None else Path(folder).absolute()
