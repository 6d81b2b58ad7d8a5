"""`mlcam serve`: a virtual board for mpremote. The first line of output is its port."""

import argparse
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from host_sim.boards import load_board
from host_sim.boards.toml_fields import byte_count
from mlcam.advice import typed
from mlcam.errors import CommandError
from mlcam.install import payload

_MIN_FLASH_BYTES = 64 * 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--board", default="unix", help="take the heap and volumes of this board (default: unix)")
    add("--rom", type=Path, metavar="DIR", help="start with this folder's files in /rom")
    add("--state", type=Path, metavar="DIR", help="keep the volumes here, from run to run")
    add("--flash-size", type=byte_count, metavar="SIZE", help="of /flash, such as 512K")
    add("--no-sdcard", action="store_true", help="leave the card slot empty")
    add("--micropython", default="micropython", metavar="PROGRAM", help="the Unix port to run")


def run(args: argparse.Namespace) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    if sys.platform != "linux":
        raise CommandError("the virtual board needs Linux; use WSL or a container")
    from mlcam.virtual import bridge, interpreter, volumes

    board = load_board(args.board)
    program = interpreter.find(args.micropython)
    flash_bytes = args.flash_size or volumes.flash_bytes(board, args.state)
    if flash_bytes < _MIN_FLASH_BYTES:
        raise CommandError("/flash needs at least 64K; give a larger --flash-size")
    memories = volumes.Volumes(board, args.state, flash_bytes, board.sdcard and not args.no_sdcard)
    if args.rom:
        memories.load_rom(payload.rom_image(payload.folder_files(args.rom), board))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        link = bridge.Bridge(partial(interpreter.Interpreter, program, board, memories))
        print(link.port, flush=True)
        repl = typed("mpremote", "connect", link.port, "repl")
        print(f"Try `{repl}`. Ctrl-C stops the board.", file=sys.stderr)
        link.run()
