"""Run .tflite models on MicroPython cameras, and get the camera's numbers on a PC."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

import ml
from mlcam.errors import CommandError

# Each is a module with add_arguments(parser) and run(args). Only the one asked for is imported.
COMMANDS = {
    "demo": "find the face in the bundled photo, and save the annotated picture",
    "examples": "copy the example scripts to a folder",
    "run": "run a camera script on this PC, unmodified",
    "predict": "print a model's results for pictures, folders or a video",
    "eval": "score a model on a folder of pictures, as a camera sees them",
    "quantize": "make a full-int8 model from a float one",
    "inspect": "show a model's properties and layers",
    "check": "say whether a model runs on a board, and if not, why",
    "boards": "list the board profiles",
    "bundle": "compile the ml package for a board",
    "romfs": "build a ROMFS image with its models aligned",
    "deploy": "put the package, models and scripts on a board",
    "pull": "copy a board's /rom to this PC",
    "flash": "write a firmware or ROMFS image through the bootloader",
    "verify": "run a model on a board and on this PC, and compare the bytes",
    "serve": "start a virtual board for mpremote",
    "bench": "count the instructions of one inference on an emulated CPU",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand. Returns 0 when done and 1 when it failed; wrong usage exits with 2."""
    argv = sys.argv[1:] if argv is None else argv
    args = _parser(argv[0] if argv else None).parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = args.command(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Keep Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except (CommandError, OSError, ValueError) as error:
        print(f"mlcam: {_describe(error)}", file=sys.stderr)
        return 1


def _parser(wanted: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mlcam", description=__doc__)
    parser.add_argument("--version", action="version", version=f"mlcam {ml.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == wanted:
            module = importlib.import_module(f"mlcam.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    return parser


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)
