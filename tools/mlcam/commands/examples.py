"""`mlcam examples`: copy the example scripts, their models and their tests to a folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from host_sim.paths import EXAMPLES
from mlcam.advice import typed
from mlcam.install import folders, payload


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="it is made if need be")
    parser.add_argument("--replace", action="store_true", help="overwrite files that differ")


def run(args: Namespace) -> None:
    """Write them all, or none if that would overwrite a file of the user's."""
    files = {item.name: item.data for item in payload.folder_files(EXAMPLES)}
    folders.write(args.folder, files, args.replace)
    script = args.folder / "face_detection.py"
    print(f"Copied {len(files)} files to {args.folder}. Try:")
    print(" ", typed("mlcam", "run", script, "--save", "faces.png"))
    print(" ", typed("pytest", args.folder))
