"""Reads and rewrites a board's ROMFS partition, keeping a copy of what it held."""

import base64
import os
from dataclasses import replace
from pathlib import Path

import platformdirs

from host_sim.boards import Board, Romfs
from mlcam.advice import typed
from mlcam.device.link import encode
from mlcam.device.remote import Fingerprint, Remote
from mlcam.errors import CommandError
from mlcam.install import romimage
from mlcam.install.names import ROM
from mlcam.install.record import Ledger, RomWrite
from mlcam.terminal import progress, warn

_HEADER_BYTES = 64
_ERASE_STEP = 32 * 1024
_ERASE_SECONDS = 180
# Firmware that erases only in one go stalls USB meanwhile, and the N6 faults at 12 MiB.
_LARGEST_SINGLE_ERASE = 8 * 2**20


class Partition:
    """The partition behind `/rom`."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._link = remote.link
        self._link.load("files")
        geometry = self._link.call("partition.rom_geometry")
        if not geometry:
            raise CommandError(
                f"the firmware on {self._link.port} has no ROMFS partition;"
                " deploy without --rom, and models are read from the board's disk"
            )
        self.size, self._block, self._erases_in_parts = geometry

    def as_profile(self, board: Board) -> Romfs:
        """With the size that the firmware reports, and the alignment that the board needs."""
        return replace(board.romfs or Romfs(self.size), size=self.size)

    def fingerprint(self) -> Fingerprint | None:
        """That of the image in the partition, or None if there is none."""
        header = base64.b64decode(self._link.call("partition.rom_read", 0, _HEADER_BYTES))
        if not header.startswith(romimage.MAGIC):
            return None
        try:
            size = min(romimage.image_size(header), self.size)
        except romimage.DamagedImage:
            size = len(header)
        return Fingerprint(size, self._link.call("partition.rom_digest", size))

    def read(self) -> bytes:
        """The image in the partition, or no bytes. A saved copy spares the transfer."""
        if not (found := self.fingerprint()):
            return b""
        return saved_copy(found.digest) or self._remote.fetch(ROM, found, "partition.rom_read")

    def was_cut(self, write: RomWrite | None) -> bool:
        """Whether a write that began has left the partition without a whole image."""
        if not write:
            return False
        found = self.fingerprint()
        # A whole image of another size is one that the user has put there since.
        return not found or (
            found.size in (write.new_size, _HEADER_BYTES)
            and found.digest not in (write.old, write.new)
        )

    def rewrite(self, old: bytes, new: bytes, ledger: Ledger) -> None:
        """Write an image so that, if the write is cut, the next deploy finds `old` again."""
        if old:
            print(f"The old contents of {ROM} are saved as {save(old)}")
        if len(new) > _LARGEST_SINGLE_ERASE and not self._erases_in_parts:
            raise CommandError(
                f"this firmware may fault when it erases {len(new):,} bytes in one go; write the"
                f" merged image by the bootloader, with `{typed('mlcam', 'flash', save(new))}`"
            )
        expected = Fingerprint.of(new)
        before = Fingerprint.of(old).digest if old else ""
        ledger.record.rom_write = RomWrite(before, expected.digest, expected.size)
        ledger.save()
        try:
            self._write(new, self._erase(len(new)))
        except KeyboardInterrupt:
            warn(f"the write of {ROM} was cut; `mlcam deploy` restores it")
            raise
        if self.fingerprint() != expected:
            raise CommandError(
                f"{ROM} did not read back as it was written; deploy again, or run"
                f" `{typed('mlcam', 'flash', save(new))}`"
            )
        ledger.record.rom_write = None
        save(new)  # so that the next deploy need not read it from the board

    def _erase(self, size: int) -> int:
        call = self._link.call
        if not self._erases_in_parts:
            return call("partition.rom_erase", 0, size, False, seconds=_ERASE_SECONDS)
        size += -size % self._block
        step = max(self._block, _ERASE_STEP)
        return max(
            call("partition.rom_erase", offset, min(step, size - offset), True, seconds=10)
            for offset in range(0, size, step)
        )

    def _write(self, image: bytes, smallest: int) -> None:
        step = max(self._remote.chunk_bytes, smallest)
        image += b"\xff" * (-len(image) % max(smallest, 1))
        # Backwards, so that the signature comes last and the board never mounts half an image.
        for offset in progress(range(0, len(image), step)[::-1], ROM, len(image)):
            chunk = encode(image[offset : offset + step], self._remote.facts.has_deflate)
            self._link.call("partition.rom_write", offset, *chunk)
        self._link.call("partition.rom_complete")


def saved_path(digest: str) -> Path:
    """Where the PC keeps the image with this digest."""
    return platformdirs.user_data_path("mlcam") / "rom" / f"{digest[:16]}.romfs"


def saved_copy(digest: str) -> bytes | None:
    """The image with this digest, if the PC has it whole."""
    path = saved_path(digest)
    image = path.read_bytes() if path.is_file() else b""
    return image if Fingerprint.of(image).digest == digest else None


def save(image: bytes) -> Path:
    """Keep an image on the PC."""
    digest = Fingerprint.of(image).digest
    path = saved_path(digest)
    if not saved_copy(digest):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(image)
            file.flush()
            os.fsync(file.fileno())
    return path
