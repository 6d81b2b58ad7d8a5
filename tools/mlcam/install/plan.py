"""The steps of a deploy, worked out in full before the board is changed."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mlcam.device.remote import Fingerprint, Remote
from mlcam.errors import CommandError
from mlcam.install.record import Ledger, State

_SPARE_BLOCKS = 4  # kept free for folders to grow
_COUNT_SECONDS = 24  # FAT may read a large card's whole table to count what is free


class NoRoom(CommandError):
    """The steps would fill a volume. `shortage` says which, and by how much."""

    def __init__(self, folder: str, needed: int, free: int) -> None:
        self.shortage = (
            f"not enough space in {folder}: this needs {needed:,} bytes, and {free:,} are free"
        )
        super().__init__(
            f"{self.shortage}; delete some files, or use a card if the board takes one"
        )


@dataclass(frozen=True)
class Step:
    """A line for the user, and what to do about it, if anything."""

    line: str
    action: Callable[[], object] | None = None
    folder: str = ""  # on whose volume it first takes room for some files, then frees others
    takes: list[int] = field(default_factory=list)
    frees: list[int] = field(default_factory=list)
    makes_room: bool = False  # then it comes before all else, even the record


class Plan:
    """Steps to take on one board. `replace` allows them to overwrite the user's files."""

    def __init__(self, remote: Remote, replace: bool = False) -> None:
        self.remote = remote
        self.ledger = Ledger(remote)
        self.record = self.ledger.record
        self.replace = replace
        if replace and self.record.state is State.DAMAGED:
            self.record.state = State.MENDED
        self.steps: list[Step] = []
        self.dropped: list[str] = []  # recorded files that the steps do away with
        self._wanted: dict[str, bytes] = {}

    def note(self, verb: str, path: str) -> None:
        """Add a step that changes nothing."""
        self.steps.append(Step(line(verb, path)))

    def want(self, path: str, data: bytes, found: Fingerprint | None) -> bool:
        """Note what a path is to hold, and say whether that needs a write."""
        self._wanted[path] = data
        if found == Fingerprint.of(data):
            if self.replace and self.record.state is State.MENDED:
                self.record.adopt(path, found)
            return False
        self.must_own(path, found)
        self.record.expect(path, data)
        return True

    def must_own(self, path: str, found: Fingerprint | None) -> None:
        """Refuse to overwrite or drop a file of the user's."""
        if found and not (self.replace or self.record.owns(path, found)):
            origin = "was changed on the board" if path in self.record.files else "is not mlcam's"
            raise CommandError(f"{path} {origin}; give --replace to overwrite it")

    def claim_folders(self, paths: Iterable[str]) -> None:
        """Record the folders that writing to these paths will make."""
        for folder in {posixpath.dirname(path) for path in paths}:
            while folder != "/" and (kind := self.remote.kind(folder)) != "folder":
                if kind:
                    raise CommandError(f"{folder} is a file on the board; remove or rename it")
                self.record.folders = sorted({*self.record.folders, folder})
                folder = posixpath.dirname(folder)

    def check_space(self) -> None:
        """Fail now if any step would fill its volume."""
        if not any(step.action for step in self.steps):
            return
        # The record is saved before the steps and after them, each time beside its old self.
        home, size = self.remote.facts.home, len(self.record.encode())
        first = Step("", None, home, [size], [self.ledger.stored_bytes])
        last = Step("", None, home, [size], [size])
        on_disk = [first, *(step for step in self.steps if step.folder), last]
        on_disk.sort(key=lambda step: not step.makes_room)
        spaces = {
            folder: tuple(self.remote.link.call("files.space", folder, seconds=_COUNT_SECONDS))
            for folder in {step.folder for step in on_disk}
        }
        volumes: dict[tuple[int, ...], list[Step]] = {}
        for step in on_disk:
            volumes.setdefault(spaces[step.folder], []).append(step)
        for (block, free), steps in volumes.items():
            if not block:
                raise CommandError(
                    f"{steps[-1].folder} is not on a writable volume; choose a folder with --to"
                )
            if (needed := block * _peak_blocks(steps, block)) > free:
                raise NoRoom(steps[-1].folder, needed, free)

    def perform(self) -> None:
        """Take the steps. The record goes first, so that it covers whatever a cut leaves."""
        _take(step for step in self.steps if step.makes_room)
        if self._wanted:  # a removal must work on a disk that is full
            self.ledger.save()
        _take(step for step in self.steps if not step.makes_room)
        for path, data in self._wanted.items():
            self.record.settle(path, data)
        for path in self.dropped:
            del self.record.files[path]
        self.ledger.save()


def line(verb: str, path: str, sizes: list[int] | None = None) -> str:
    """How a step reads."""
    count = f"{len(sizes)} files, " if sizes and len(sizes) > 1 else ""
    return f"{verb:<9} {path}" + (f" ({count}{sum(sizes):,} bytes)" if sizes else "")


def _take(steps: Iterable[Step]) -> None:
    for step in steps:
        print(step.line, flush=True)
        if step.action:
            step.action()


def _peak_blocks(steps: list[Step], block: int) -> int:
    def blocks(sizes: list[int]) -> int:
        return sum(-(-size // block) for size in sizes)

    peak = used = 0
    for step in steps:
        used += blocks(step.takes)
        peak = max(peak, used)
        used -= blocks(step.frees)
    return peak + _SPARE_BLOCKS
