"""`mlcam flash`: write a firmware or ROMFS image through the bootloader."""

import argparse
from pathlib import Path

from host_sim.boards import Board, all_boards, load_board
from mlcam.device import ports
from mlcam.device.facts import Facts
from mlcam.device.link import Link
from mlcam.errors import CommandError
from mlcam.flashing import images
from mlcam.flashing.bootloader import Flasher
from mlcam.flashing.esp32 import EspFlasher


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("image", type=Path, metavar="FIRMWARE", help="a .bin, a .uf2, or a ROMFS image")
    add("--board", help="a name or a TOML file (default: the attached board)")
    ports.add_port_option(parser)
    add("--drive", type=Path, metavar="DIR", help="a Pico's UF2 drive (default: find it)")
    add("--erase", action="store_true", help="on an ESP32, first erase the flash and its files")
    add("--dry-run", action="store_true", help="print the commands, and write nothing")
    add("-y", "--yes", action="store_true", help="do not ask before writing")


def run(args: argparse.Namespace) -> None:
    """Check the image, ask, and write it."""
    args.image.stat()
    board, port = _target(load_board(args.board) if args.board else None, args.port)
    kind, partition = images.destination(args.image, board)
    flasher: Flasher | EspFlasher
    if board.flashing and board.flashing.method == "esptool":
        flasher = EspFlasher(board, args.image, port, args.erase)
    elif args.erase:
        raise CommandError(f"--erase is for ESP32 boards, not {board.name}; leave it out")
    else:
        flasher = Flasher(board, partition, args.image, port, args.drive)
    print(f"To replace the {kind} of the {board.title or board.name}:")
    print(*(f"  {step}" for step in flasher.describe()), sep="\n", flush=True)
    if args.dry_run:
        print("Dry run: nothing was written.")
        return
    flasher.check_tools()
    if not (args.yes or _agrees()):
        raise CommandError("nothing was written; answer y, or give --yes")
    flasher.write()
    print(f"Wrote {args.image}.")


def _target(chosen: Board | None, port: str | None) -> tuple[Board, str | None]:
    """The board, and its port unless it is not running, as when it is in its bootloader."""
    port = port or ports.find([chosen] if chosen else all_boards())
    by_usb_id = ports.attached(all_boards()).get(port, []) if port else []
    if chosen:
        if port and by_usb_id and ports.usb_id(port) not in chosen.usb.running:
            raise CommandError(f"{port} is {by_usb_id[0].name}, not {chosen.name}; check --board")
        return chosen, port
    if not port and ports.bridged(all_boards()):
        port = ports.choose(None)
    if not port:
        raise CommandError("no running board was found; plug one in, or name it with --board")
    if len(by_usb_id) == 1:
        return by_usb_id[0], port
    with Link(port) as link:
        facts = Facts.ask(link)
    if not (board := facts.recognise()):
        raise CommandError(f"no profile fits the {facts.machine} on {port}; give --board")
    return board, port


def _agrees() -> bool:
    try:
        return input("Write it? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False
