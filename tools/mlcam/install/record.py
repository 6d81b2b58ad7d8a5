"""The note on a board of what mlcam put there, so that it touches nothing else."""

import json
import posixpath
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from mlcam.device.remote import Fingerprint, Remote
from mlcam.errors import CommandError
from mlcam.install.names import PART, RECORD, beside

FORMAT = 1

_FILE_ENTRY = re.compile(rb'"/(?:[^"\\]|\\.){1,1024}": \[[0-9a-f", ]*\]')


class State(StrEnum):
    """Whether a record lists all that mlcam wrote. Damage is remembered from run to run."""

    WHOLE = "whole"
    DAMAGED = "damaged"
    MENDED = "mended"  # by --replace, which goes on adopting files until --remove


@dataclass(frozen=True)
class RomWrite:
    """A rewrite of the ROMFS partition that has begun, and may have been cut."""

    old: str  # the digest of the image that was there, which the PC saved; "" if there was none
    new: str
    new_size: int


@dataclass
class Record:
    """A file is ours while it has one of its digests. During a deploy it has two: old and new."""

    files: dict[str, list[str]] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # those that did not exist before
    packages: list[str] = field(default_factory=list)  # folders that come and go as a whole
    rom_write: RomWrite | None = None
    state: State = State.WHOLE

    def owns(self, path: str, found: Fingerprint) -> bool:
        """Whether mlcam wrote these contents there. A file that was edited since is the user's."""
        return found.digest in self.files.get(path, ())

    def expect(self, path: str, data: bytes) -> None:
        """Claim contents that are about to be written."""
        self.files[path] = sorted({*self.files.get(path, ()), Fingerprint.of(data).digest})

    def adopt(self, path: str, found: Fingerprint) -> None:
        """Claim contents that are there already."""
        self.files[path] = [found.digest]

    def settle(self, path: str, data: bytes) -> None:
        """Give up the earlier contents of a file that is ours."""
        if self.owns(path, now := Fingerprint.of(data)):
            self.adopt(path, now)
        else:
            self.files.pop(path, None)

    def under(self, folder: str) -> list[str]:
        """The recorded files in a folder, at any depth."""
        return [path for path in self.files if path.startswith(folder + "/")]

    def encode(self) -> bytes:
        """As it is stored."""
        stored = {"format": FORMAT} | asdict(self)
        if self.state is State.WHOLE:
            del stored["state"]
        return json.dumps(stored, sort_keys=True).encode()

    @classmethod
    def decode(cls, data: bytes, path: str) -> "Record | None":
        """None if the data is not a whole record. One of a later format is an error."""
        try:
            stored = json.loads(data)
            if stored["format"] > FORMAT:
                raise CommandError(
                    f"{path} on the board has format {stored['format']}, from a later mlcam;"
                    " install that version, or a later one, on this PC"
                )
            write = stored["rom_write"]
            return cls(
                {_path(name): _texts(digests) for name, digests in stored["files"].items()},
                [_path(folder) for folder in _texts(stored["folders"])],
                [_path(folder) for folder in _texts(stored["packages"])],
                RomWrite(**write) if write else None,
                State(stored.get("state", State.WHOLE)),
            )
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return None

    @classmethod
    def salvage(cls, data: bytes) -> "Record":
        """The files whose entries are whole in a damaged record, and still prove them ours."""
        record = cls(state=State.DAMAGED)
        for entry in _FILE_ENTRY.findall(data):
            with suppress(ValueError):
                record.files |= json.loads(b"{%s}" % entry)
        return record


class Ledger:
    """A board's record, with where it is kept."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self.path = posixpath.join(remote.facts.home, RECORD)
        self._stored = remote.read(self.path)
        # FAT renames in two steps, so after a power cut only the new record may be left.
        data = remote.read(beside(self.path, PART)) if self._stored is None else self._stored
        found = Record.decode(data, self.path) if data and data.startswith(b"{") else None
        self.record = found or (Record() if self._stored is None else Record.salvage(self._stored))

    @property
    def stored_bytes(self) -> int:
        """The size of the record that is on the board."""
        return len(self._stored or b"")

    def save(self) -> None:
        """Store the record if it has changed. An empty one is removed."""
        data = None if self.record == Record() else self.record.encode()
        if data and data != self._stored:
            self._remote.put(self.path, data)
        elif data != self._stored:
            self._remote.remove(self.path)
        self._stored = data


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError
    return value


def _path(value: str) -> str:
    if not value.startswith("/") or not value.strip("/"):
        raise ValueError
    return value
