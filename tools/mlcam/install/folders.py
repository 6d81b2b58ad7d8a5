"""Writes sets of files into a folder on the PC."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from mlcam.errors import CommandError


def write(folder: Path, files: Mapping[str, bytes], replace: bool) -> None:
    """Write all the files or none. A name that ends in a slash is an empty folder."""
    paths = {name: _inside(folder, name) for name in files}
    for name, path in paths.items():
        if not replace and path.is_file() and path.read_bytes() != files[name]:
            raise CommandError(f"{path} has other contents; give --replace, or another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name])


def _inside(folder: Path, name: str) -> Path:
    # The names come from a board. Windows would also follow a backslash or a drive letter.
    path = folder / name
    climbs = ".." in PureWindowsPath(name).parts
    if climbs or not path.resolve().is_relative_to(folder.resolve()):
        raise CommandError(f"the name {name!r} leads out of {folder}; nothing was written")
    return path
