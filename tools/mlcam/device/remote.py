"""A board's files, as the PC reaches them."""

import base64
import hashlib
from typing import NamedTuple

from mlcam.device.facts import Facts
from mlcam.device.link import BoardError, Link, encode
from mlcam.errors import CommandError
from mlcam.install.names import PART, beside
from mlcam.terminal import progress

_BATCH = 16  # files to a question


class Fingerprint(NamedTuple):
    """What tells one file's contents from another's."""

    size: int
    digest: str

    @classmethod
    def of(cls, data: bytes) -> "Fingerprint":
        """The same as a board would give for these bytes."""
        return cls(len(data), hashlib.sha256(data).hexdigest())


class Remote:
    """The files of the board at the end of a link."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.facts = Facts.ask(link)
        if not self.facts.has_sha256:
            raise CommandError(
                f"{self.facts.firmware} on {link.port} has no hashlib.sha256 to verify files with;"
                " use `mlcam bundle` and `mpremote mip install`"
            )
        # Few large calls are quick, but the board holds each several times over as it parses it.
        fits = max(self.facts.heap_free // 24, 512)
        self.chunk_bytes = min(1 << fits.bit_length() - 1, 16 * 1024)

    def kind(self, path: str) -> str | None:
        """The word "file" or "folder", or None where there is nothing."""
        return self.link.call("files.kind", path)

    def fingerprint(self, path: str) -> Fingerprint | None:
        """None unless it is a file."""
        found = self.link.call("files.fingerprint", path)
        return found and Fingerprint(*found)

    def survey(self, folder: str) -> dict[str, Fingerprint]:
        """Every file under a folder, by its path from there."""
        names = self.link.call("files.walk", folder)
        found = []
        for first in range(0, len(names), _BATCH):
            found += self.link.call("files.fingerprints", folder, names[first : first + _BATCH])
        return {name: Fingerprint(*each) for name, each in zip(names, found) if each}

    def read(self, path: str) -> bytes | None:
        """A file's contents, or None unless it is a file."""
        if not (expected := self.fingerprint(path)):
            return None
        return self.fetch(path, expected, "files.read", path)

    def fetch(self, label: str, expected: Fingerprint, function: str, *args: str) -> bytes:
        """Gather what a function gives for each offset and size, and verify it."""
        data = bytearray()
        for offset in progress(range(0, expected.size, self.chunk_bytes), label, expected.size):
            size = min(self.chunk_bytes, expected.size - offset)
            data += base64.b64decode(self.link.call(function, *args, offset, size))
        if Fingerprint.of(bytes(data)) != expected:
            raise CommandError(f"{label} was garbled on its way; check the cable, and try again")
        return bytes(data)

    def write(self, path: str, data: bytes, label: str) -> None:
        """Write a file in place, and verify it. `label` names it for the user."""
        try:
            for offset in progress(range(0, len(data) or 1, self.chunk_bytes), label, len(data)):
                chunk = encode(data[offset : offset + self.chunk_bytes], self.facts.has_deflate)
                self.link.call("files.write", path, offset, *chunk)
        except BoardError as error:
            self.remove(path)
            raise write_failure(label, error) from None
        self._verify(path, Fingerprint.of(data), label)

    def duplicate(self, source: str, path: str, expected: Fingerprint) -> None:
        """Copy a file that the board already has, and verify it."""
        self.link.call("files.duplicate", source, path)
        self._verify(path, expected, source)

    def put(self, path: str, data: bytes) -> None:
        """Write a file under another name, and give it its own only when it is whole."""
        part = beside(path, PART)
        self.write(part, data, path)
        try:
            self.link.call("files.rename", part, path)
        except BoardError as error:
            self.remove(part)
            raise write_failure(path, error) from None

    def remove(self, path: str) -> None:
        """Remove a file, or a folder with its contents, if it is there."""
        self.link.call("files.remove", path)

    def _verify(self, path: str, expected: Fingerprint, label: str) -> None:
        if self.fingerprint(path) != expected:
            self.remove(path)
            raise CommandError(
                f"{label} did not read back as it was written; the board's disk may be full or"
                " damaged, so free some space or format it"
            )


def write_failure(path: str, error: BoardError) -> CommandError:
    """What to tell the user when the board refused to write."""
    words = set(error.reason.replace("]", " ").split())
    if words & {"28", "ENOSPC"}:
        return CommandError(f"the board's disk is full, at {path}; delete some files from it")
    if words & {"22", "EINVAL", "36", "ENAMETOOLONG"}:
        return CommandError(f"the board's filesystem cannot take the name {path}; rename the file")
    if words & {"30", "EROFS", "1", "EPERM", "19", "ENODEV"}:
        return CommandError(f"{path} is not on a writable volume; choose a folder with --to")
    return CommandError(f"{path} could not be written ({error.reason}); check the board's disk")
