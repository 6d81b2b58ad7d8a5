"""`mlcam romfs`: build a ROMFS image with its models aligned, and their stored plans."""

import argparse
from pathlib import Path

from host_sim.boards import DEFAULT_BOARD, load_board
from mlcam.install import payload, romimage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what /rom is to hold")
    add("--board", default=DEFAULT_BOARD, help="a name or a TOML file (default: %(default)s)")
    add("-o", "--output", type=Path, required=True, metavar="IMG", help="such as rom.img")
    payload.add_compile_option(parser)


def run(args: argparse.Namespace) -> None:
    """Write the image."""
    board = load_board(args.board)
    output = args.output.resolve()
    items = [item for item in payload.folder_files(args.folder) if item.path.resolve() != output]
    if not args.no_compile:
        items = payload.for_npu(items, board)
    image = payload.planned_rom_image(items, board)
    args.output.write_bytes(image)
    print(f"{args.output}: {len(image):,} bytes, for {board.name}")
    if args.output.suffix not in romimage.SUFFIXES:
        print("`mpremote romfs deploy` takes it only under a name that ends in .img or .romfs")
