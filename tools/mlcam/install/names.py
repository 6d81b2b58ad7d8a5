"""The names that mlcam keeps for itself on a board, and those that a board cannot take."""

import posixpath
import re
from collections.abc import Iterable

from mlcam.device.facts import Facts
from mlcam.errors import CommandError

PACKAGE = "ml"
TF = "tf"  # a module beside the package, for a board whose scripts import it
ROM = "/rom"
RECORD = ".mlcam.json"
PART = ".mlcam-part"  # a file's name until it is whole and verified
# Even an empty ml/ hides a camera's own, so the package is put together under another name.
STAGING = ".ml-new"
ASIDE = ".ml-old"

# FAT refuses these characters, takes a backslash for a slash, and drops a last dot or space.
_NOT_ON_FAT = re.compile(r'[\0-\x1f\x7f"*:<>?\\|]|[. ](/|\Z)')


def beside(path: str, name: str) -> str:
    """The path of that name in the same folder."""
    return posixpath.join(posixpath.dirname(path), name)


def is_within(path: str, folder: str) -> bool:
    """Whether it is the folder, or lies in it at any depth."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def absolute(path: str, facts: Facts) -> str:
    """As a script on the board means it, in its shortest form."""
    return posixpath.normpath("/" + posixpath.join(facts.boot_folder, path).lstrip("/"))


def check(paths: Iterable[str], facts: Facts) -> None:
    """Refuse paths that would not arrive as they are, or would harm the package or the record."""
    searched = [absolute(folder, facts) for folder in (*facts.path, ROM, f"{ROM}/lib")]
    modules = [
        posixpath.join(folder, PACKAGE + suffix).lower()
        for folder in searched
        for suffix in ("", ".py", ".mpy")
    ]
    on_fat: dict[str, str] = {}
    for path in paths:
        if any(is_within(path.lower(), module) for module in modules):
            raise CommandError(f"{path} would clash with the package ml; rename it")
        if {RECORD, PART, STAGING, ASIDE} & set(path.lower().split("/")):
            raise CommandError(f"{path} has a name that mlcam uses itself; leave it out")
        if not facts.is_on_fat(path):
            continue
        if _NOT_ON_FAT.search(path):
            raise CommandError(f"the board's FAT volume cannot take the name {path}; rename it")
        if (first := on_fat.setdefault(path.lower(), path)) != path:
            raise CommandError(f"{first} and {path} are one file on a FAT volume; rename one")
