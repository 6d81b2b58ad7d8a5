"""`mlcam bench`: the instructions and memory of one inference on an emulated CPU."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from host_sim.boards import load_board
from host_sim.boards.cpus import CPUS
from mlcam.bundled import MODEL_HELP, model_path
from mlcam.errors import CommandError
from mlcam.terminal import show, table

if TYPE_CHECKING:
    from mlcam.bench.measure import Measurement

_DEFAULT_CPU = "m7"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("model", type=model_path, metavar="MODEL", help=MODEL_HELP)
    which = parser.add_mutually_exclusive_group().add_argument
    which("--cpu", choices=CPUS, help=f"the CPU to emulate (default: {_DEFAULT_CPU})")
    which("--board", metavar="B", help="take this board's CPU: a name, or a TOML file")
    add("--json", action="store_true", help="print one object")


def run(args: Namespace) -> None:
    """Run the model once, check its output, and print the counts."""
    from mlcam.bench.cpu import Cpu
    from mlcam.bench.measure import measure

    cpu = _cpu_of(args.board) if args.board else args.cpu or _DEFAULT_CPU
    result = measure(args.model, Cpu(cpu))
    if args.json:
        print(json.dumps({"model": args.model, "cpu": cpu} | asdict(result)))
        return
    summary = table("", ">")
    summary.add_row("instructions", f"{result.instructions:,}")
    summary.add_row("MACs", f"{result.macs:,}")
    summary.add_row("ram", f"{result.ram:,}")
    note = f"The output on {cpu} matches {result.judge}'s. Instructions are not cycles."
    show(_layer_table(result), "", summary, "", note)


def _cpu_of(profile: str) -> str:
    board = load_board(profile)
    if not board.core:
        raise CommandError(
            f"bench cannot emulate the CPU of {board.name} ({board.cpu or board.mpy_arch});"
            f" give --cpu, one of {', '.join(CPUS)}"
        )
    return board.core.name


def _layer_table(result: "Measurement") -> object:
    listing = table(">#", "operator", "output", ">MACs", ">instructions", ">per MAC", ">share")
    for layer in result.layers:
        count = layer.instructions
        listing.add_row(
            str(layer.index),
            layer.operator,
            "x".join(map(str, layer.output_shape)),
            f"{layer.macs:,}" if layer.macs else "",
            f"{count:,}" if count else "folded",
            f"{count / layer.macs:.2f}" if count and layer.macs else "",
            f"{count / result.instructions:.1%}" if count else "",
        )
    return listing
