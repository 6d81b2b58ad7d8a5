"""`mlcam pull`: copy a board's /rom to this PC."""

import argparse
from pathlib import Path

from mlcam.device import ports
from mlcam.device.link import Link
from mlcam.device.remote import Remote
from mlcam.errors import CommandError
from mlcam.install import folders, romimage
from mlcam.install.names import ROM
from mlcam.install.record import Ledger
from mlcam.install.rom import Partition


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the files go")
    ports.add_port_option(parser)
    parser.add_argument(
        "--replace", action="store_true", help="overwrite files in DIR that differ"
    )


def run(args: argparse.Namespace) -> None:
    """Read the partition's image, and unpack it."""
    with Link(ports.choose(args.port)) as link:
        remote = Remote(link)
        partition = Partition(remote)
        if partition.was_cut(Ledger(remote).record.rom_write):
            raise CommandError(f"a write of {ROM} was cut; `mlcam deploy` restores it")
        image = partition.read()
    try:
        files = romimage.read(image) if image else {}
    except romimage.DamagedImage as error:
        raise CommandError(
            f"the image behind {ROM} is damaged: {error}; `mlcam flash` can write a new one"
        ) from None
    folders.write(args.folder, files, args.replace)
    for name, data in files.items():
        print(f"{len(data):>11,}  {args.folder / name}")
    if not files:
        print(f"The board's {ROM} is empty.")
