"""`mlcam bundle`: compile the ml package for a board, with any models and their plans."""

import argparse
import json
from pathlib import Path

import ml
from host_sim.boards import DEFAULT_BOARD, Board, load_board
from mlcam.advice import typed
from mlcam.errors import CommandError
from mlcam.install import folders, payload, stored
from mlcam.install.compiling import archive, package, selection
from mlcam.install.names import PACKAGE
from mlcam.terminal import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("models", nargs="*", type=Path, metavar="MODEL", help="to add, with labels and a plan")
    add("--board", default=DEFAULT_BOARD, help="a name or a TOML file (default: %(default)s)")
    add(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="gets ml/ and package.json"
    )


def run(args: argparse.Namespace) -> None:
    """Write DIR/ml/, the models and DIR/package.json, in place of any earlier bundle."""
    board = load_board(args.board)
    compiled = selection.for_board(package.compile_for(board.mpy_arch), board)
    compiled = archive.packed_for(board, compiled)
    files = {f"{PACKAGE}/{name}": data for name, data in compiled.items()}
    extras = {item.name: item.data for item in payload.with_plans(payload.gather(args.models))}
    index = args.output / "package.json"
    earlier = _earlier_bundle(index, extras)
    # mip puts all that it installs in one folder. Outside OpenMV that is lib, below the models'.
    place = "" if board.is_openmv else "../"
    urls = [[name, name] for name in files] + [[place + name, name] for name in extras]
    listing = json.dumps({"version": ml.__version__, "urls": urls}, indent=1).encode()
    for path in earlier:
        path.unlink(missing_ok=True)
    folders.write(args.output, files | extras | {index.name: listing}, True)

    size = sum(map(len, files.values()))
    print(f"{args.output / PACKAGE}: {len(files)} files, {size:,} bytes, for {board.name}")
    for name, data in extras.items():
        print(f"{args.output / name}: {len(data):,} bytes")
    size += sum(map(len, extras.values()))
    for when, options in _installations(board, size).items():
        print(f"{when} with `{typed('mpremote', 'mip', 'install', *options, index)}`")
    if warning := package.missing_kernels(board.mpy_arch):
        warn(warning)


def _installations(board: Board, size: int) -> dict[str, list[str]]:
    """The options of mip, by the words that say when to give them."""
    if not board.is_openmv:
        return {"Install it": []}
    # OpenMV's own ml wins over the lib folder that mip would choose, but not over the boot folder.
    # That is named in full, as mip fails on "." at the root of a FAT volume.
    ways = {}
    if not board.flash_size or size < board.flash_size:
        ways["Install it"] = ["--target", "/flash"]
    if board.sdcard:
        ways["If a card is in, install it"] = ["--target", "/sdcard"]
    return ways


def _earlier_bundle(index: Path, extras: dict[str, bytes]) -> list[Path]:
    """Its package and plans, which must not linger. Anything else in their place is an error."""
    folder = index.with_name(PACKAGE)
    present = [path for path in folder.rglob("*") if path.is_file() and path.name[0] != "."]
    listed = _listed(index)
    others = [path for path in present if path not in listed]
    if index.exists() and folder / "__init__.mpy" not in listed:
        others.append(index)
    for name, data in extras.items():
        if name.split("/")[0] in (PACKAGE, f"{PACKAGE}.py", index.name):
            raise CommandError(f"{name} would clash with the package ml; rename it")
        path = index.parent / name
        if path.is_file() and path not in listed and path.read_bytes() != data:
            others.append(path)
    if others:
        raise CommandError(f"{others[0]} is not part of a bundle; choose another folder")
    plans = [path for path in index.parent.glob("*.plan") if path in listed]
    return present + [path for path in plans if stored.is_plan(path.read_bytes())]


def _listed(index: Path) -> list[Path]:
    try:
        return [index.parent / name for _, name in json.loads(index.read_bytes())["urls"]]
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return []
