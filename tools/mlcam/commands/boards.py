"""`mlcam boards`: the board profiles."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from host_sim.boards import DEFAULT_BOARD, FORMAT, Board, all_boards, load_board
from host_sim.paths import BOARDS
from mlcam.terminal import short_size, show, table


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--board", metavar="B", help="only this one: a name, or a TOML file")
    parser.add_argument("--json", action="store_true", help="print every key of each profile")


def run(args: Namespace) -> None:
    """List the profiles."""
    boards = [load_board(args.board)] if args.board else all_boards()
    if args.json:
        print(json.dumps([{"format": FORMAT} | asdict(board) for board in boards], indent=2))
        return
    listing = table("board", "title", "CPU", "NPU", ">largest block", ">/rom", "card")
    for board in boards:
        listing.add_row(*_row(board))
    if args.board:
        show(listing, "", f"Source: {boards[0].source or 'not given'}")
    else:
        show(listing, "", f"The default is {DEFAULT_BOARD}. The files are in {BOARDS}")


def _row(board: Board) -> list[str]:
    return [
        board.name,
        board.title,
        board.cpu + (f", {board.mhz} MHz" if board.mhz else ""),
        board.npu.name if board.npu else "-",
        short_size(max(board.memory.heap + board.memory.growth)),
        short_size(board.romfs.size) if board.romfs else "-",
        "yes" if board.sdcard else "-",
    ]
