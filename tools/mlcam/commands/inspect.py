"""`mlcam inspect`: a model's properties, under `ml.Model`'s names, and its layers."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from host_sim.costs.layers import layers
from ml.model.choice import ENGINES, choose
from ml.model.own_engine import reported_scale
from ml.openmv.support import LOAD
from ml.tflite.names import type_name
from mlcam.analysis.notes import input_layouts
from mlcam.analysis.subject import Subject
from mlcam.bundled import MODEL_HELP, model_path
from mlcam.formats import labels
from mlcam.terminal import show, table

_MOST_LABELS = 12


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", type=model_path, metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--json", action="store_true", help="print one object")
    labels.add_labels_option(parser)


def run(args: Namespace) -> None:
    """Describe the model, even one that no engine loads."""
    subject = Subject(args.model, args.labels)
    firmware = subject.firmware()
    if firmware.ram is None and subject.ours.problems:
        raise ValueError(f"{args.model}: {firmware.problems[0]}")

    def attempt(engine: str) -> tuple[str, list[tuple[int, ...]]] | None:
        problems = (firmware if engine == "openmv" else subject.ours).problems
        return None if any(p.when == LOAD for p in problems) else (engine, subject.output_shapes)

    engine = choose(ENGINES, attempt)
    needs = subject.ours if engine == "mlcam" else firmware
    properties = {"len": subject.size, "ram": needs.ram if engine else None}
    facts: dict[str, Any] = properties | _tensors(subject) | {"engine": engine}
    rows = [
        asdict(layer) | {"live_bytes": live}
        for layer, live in zip(layers(subject.graph), needs.live)
    ]
    macs = sum(row["macs"] for row in rows)
    if args.json:
        print(json.dumps(facts | {"macs": macs, "layers": rows}))
        return
    listing = table("", "")
    for name, value in facts.items():
        listing.add_row(name, _text(name, value))
    footer = (
        f"{len(rows)} layers, {macs:,} MACs. Live bytes are the {engine or 'openmv'} engine's."
    )
    if engine != "openmv":
        footer += " OpenMV's runtime refuses this model; `mlcam check` says why."
    show(listing, "", _layer_table(rows), "", footer)


def _tensors(subject: Subject) -> dict[str, Any]:
    graph, facts = subject.graph, dict[str, Any]()
    for side, indices in (("input", graph.inputs), ("output", graph.outputs)):
        tensors = [graph.tensors[index] for index in indices]
        facts |= {
            f"{side}_shape": tuple(t.shape for t in tensors),
            f"{side}_dtype": tuple(
                t.dtype if t.dtype in "bBhHf" else type_name(t.type) for t in tensors
            ),
            f"{side}_scale": tuple(reported_scale(t.scale_bits) for t in tensors),
            f"{side}_zero_point": tuple(t.zero_point for t in tensors),
        }
    found = labels.for_use(graph, subject.labels_file)
    return facts | {"input_layout": input_layouts(graph), "labels": found and found.names}


def _text(name: str, value: Any) -> str:
    if name.endswith("_scale"):
        return str(tuple(float(f"{scale:.7g}") for scale in value))
    if name == "labels" and value and len(value) > _MOST_LABELS:
        return f"{value[:_MOST_LABELS]} and {len(value) - _MOST_LABELS} more"
    return str(value)


def _layer_table(rows: list[dict[str, Any]]) -> object:
    listing = table(">#", "operator", "input", "output", "type", ">MACs", ">live bytes", "")
    peak = max(rows, key=lambda row: row["live_bytes"], default=None)
    for row in rows:
        listing.add_row(
            str(row["index"]),
            row["operator"],
            _shapes(row["input_shapes"]),
            _shapes(row["output_shapes"]),
            row["type"],
            f"{row['macs']:,}" if row["macs"] else "",
            f"{row['live_bytes']:,}",
            "peak" if row is peak else "",
        )
    return listing


def _shapes(shapes: list[tuple[int, ...]]) -> str:
    return ", ".join("x".join(map(str, shape)) or "scalar" for shape in shapes)
