"""`mlcam bench`: the instructions and memory of one inference on an emulated CPU."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING

from mlcam.bundled import MODEL_HELP, model_path
from mlcam.errors import CommandError
from mlcam.terminal import show, table

if TYPE_CHECKING:
    from mlcam.bench.measure import Measurement


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("model", type=model_path, metavar="MODEL", help=MODEL_HELP)
    add("--cpu", choices=("m0", "m7", "rv32"), default="m7", help="m7 (the default) has DSP")
    add("--json", action="store_true", help="print one object")


def run(args: Namespace) -> None:
    """Run the model once, check its output, and print the counts."""
    if not find_spec("unicorn"):
        raise CommandError(
            "bench needs a CPU emulator; run `pip install unicorn==2.1.4`"
            " (on Windows it exists only for an x64 Python)"
        )
    from mlcam.bench.cpu import Cpu
    from mlcam.bench.measure import measure

    result = measure(args.model, Cpu(args.cpu))
    if args.json:
        print(json.dumps({"model": args.model, "cpu": args.cpu} | asdict(result)))
        return
    summary = table("", ">")
    summary.add_row("instructions", f"{result.instructions:,}")
    summary.add_row("MACs", f"{result.macs:,}")
    summary.add_row("ram", f"{result.ram:,}")
    note = f"The output on {args.cpu} matches LiteRT's. Instructions are not cycles."
    show(_layer_table(result), "", summary, "", note)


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
