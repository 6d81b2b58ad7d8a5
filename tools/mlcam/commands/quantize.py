"""`mlcam quantize`: make a full-int8 model from a float, float16 or dynamic-range one."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from host_sim import metadata
from host_sim.boards import DEFAULT_BOARD, Board, load_board
from host_sim.runtimes.isolated import crashes_litert
from ml.openmv.support import remedy_for
from ml.preprocessing import Normalization
from ml.source import Source
from ml.tflite import FLOAT32, Graph, is_tflite
from mlcam.analysis import input_range
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import verdict
from mlcam.errors import CommandError
from mlcam.formats import c_array, labels
from mlcam.formats.models import read_graph
from mlcam.quantizing import samples
from mlcam.scoring.options import add_pixel_options, is_range_given, normalization_keywords
from mlcam.terminal import printable, show, table, warn

if TYPE_CHECKING:
    from mlcam.quantizing.agreement import Agreement
    from mlcam.quantizing.conversion import Conversion

_MOST_COMPARED = 200
_MAX_TENSOR_BYTES = 2**31  # calibration holds them all at once
_DETECTION = "TFLite_Detection_PostProcess"  # the one custom operator that LiteRT has


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a float, float16 or dynamic-range .tflite")
    add(
        "--data",
        type=Path,
        action="append",
        required=True,
        metavar="DIR",
        help="a folder of pictures, or .npy or CSV rows; give it once for each input",
    )
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the int8 .tflite")
    labels.add_labels_option(parser)
    add_pixel_options(parser)


def run(args: Namespace) -> None:
    """Write the model and its labels, and say what it costs and how well it agrees."""
    board = load_board(args.board or DEFAULT_BOARD)
    graph = read_graph(args.model)
    _check_model(graph)
    names = labels.for_use(graph, args.labels)
    _check_output(args, names)
    if not find_spec("ai_edge_quantizer"):
        raise CommandError(
            "Google's quantiser is not installed; run `pip install ai-edge-quantizer`"
        )
    inputs = _samples(graph, args)

    result, tallies = _convert(graph, inputs)
    args.output.parent.mkdir(parents=True, exist_ok=True)
    _write(args.output, result.data)
    if names and not _labels_path(args.output).exists():  # else they are there already
        _write(_labels_path(args.output), names.as_text())
    _warn_of(result, tallies)
    _report(graph, inputs, tallies, names, board, args)


def _check_model(graph: Graph) -> None:
    path, tensors = graph.source.path, graph.tensors
    if any(tensor.scale_bits and not tensor.data_at for tensor in tensors):
        raise CommandError(
            f"{path} is quantised already; give its float original, or try it with `mlcam check`"
        )
    for operator in graph.operators:
        if (name := operator.custom) and name != _DETECTION:
            raise CommandError(f"{path} has the custom operator {name}; {remedy_for(name)}")
    if graph.others:
        raise CommandError(
            f"{path} has loops or branches, which cannot be calibrated; export it without them,"
            " as with unroll=True for an LSTM"
        )
    if not graph.inputs or any(tensors[index].type != FLOAT32 for index in graph.inputs):
        raise CommandError(f"{path} has an input that is not float32; export it with float inputs")
    if sum(tensor.nbytes for tensor in tensors) > _MAX_TENSOR_BYTES:
        raise CommandError(f"the tensors of {path} pass the limit of 2 GiB; use a smaller input")
    if crashes_litert(graph):
        raise CommandError(f"{path} crashes LiteRT; `mlcam check` may say what is wrong with it")


def _check_output(args: Namespace, names: labels.Labels | None) -> None:
    output, listing = args.output, _labels_path(args.output)
    if output.is_dir() or output == listing or c_array.is_c(output):
        raise CommandError(f"{output} cannot be a model; give -o a name such as model_int8.tflite")
    inputs = [args.model, *args.data, *([names.path] if names else [])]
    if any(_is_same_file(output, each) for each in inputs):
        raise CommandError(f"{output} is one of the inputs; give -o another name")
    if output.exists() and not _may_replace(output):
        raise CommandError(f"{output} exists, and is no model; remove it, or give -o another name")
    if names and listing.is_file() and labels.read(listing) != names.names:
        raise CommandError(f"{listing} holds other labels; remove it, or give -o another name")


def _samples(graph: Graph, args: Namespace) -> list[samples.Samples]:
    shapes = [graph.tensors[index].shape for index in graph.inputs]
    if len(args.data) != len(shapes):
        raise CommandError(f"{args.model} has the inputs {shapes}; give --data once for each")
    given = normalization_keywords(args)
    is_given = is_range_given(given)
    if is_given and not any(map(samples.takes_pictures, shapes)):
        raise CommandError(
            f"--scale, --mean and --stdev are for pictures, and {args.model} takes {shapes[0]};"
            " give rows as the model takes them"
        )
    shown = input_range.wanted(graph)
    normalization = Normalization(**(given if is_given or not shown else shown.keywords | given))
    inputs = [
        samples.gather(path, shape, normalization, is_given)
        for path, shape in zip(args.data, shapes)
    ]
    if len({(each.count, each.available) for each in inputs}) > 1:
        counts = " and ".join(f"{each.count} in {path}" for each, path in zip(inputs, args.data))
        raise CommandError(f"the inputs need as many samples each, and there are {counts}")

    if pixels := inputs[0].pixels:
        own = shown and samples.PixelRange.of(Normalization(**shown.keywords), shapes[0])
        taken = f"pixels are taken as {pixels}"
        if shown and str(own) != str(pixels):
            warn(f"{taken}, but the model may want {own}: {shown.evidence}")
        elif not is_given:
            why = f", since {shown.evidence}" if shown else ""
            print(f"Its {taken}{why}. If it was trained on others, give --scale LOW HIGH.")
    return inputs


def _convert(
    graph: Graph, inputs: list[samples.Samples]
) -> tuple["Conversion", list["Agreement"]]:
    from mlcam.quantizing import agreement, conversion

    data, settings = bytes(graph.source.buffer), metadata.Metadata().settings
    with suppress(metadata.Damaged):  # that was said when its labels were sought
        settings = metadata.read(graph).settings
    try:
        result = conversion.convert(data, inputs, settings)
        compared = samples.together(inputs, "Comparing", _MOST_COMPARED)
        return result, agreement.compare(data, result, compared)
    except (CommandError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise CommandError(f"{graph.source.path} cannot be quantised: {cause}") from None


def _warn_of(result: "Conversion", tallies: list["Agreement"]) -> None:
    if result.left_in_float:
        warn(f"{', '.join(result.left_in_float)} cannot be int8, and was left in float")
    if result.has_float_join:
        warn("an output joins values of very unlike ranges, so that last step was left in float")
    if any(tally.is_poor for tally in tallies):
        advice = "give more data, as varied as the model will meet"
        if result.pictures:
            advice += ", check --scale, and score the result with `mlcam eval`"
        warn(f"it agrees poorly with the original; {advice}")


def _report(
    original: Graph,
    inputs: list[samples.Samples],
    tallies: list["Agreement"],
    names: labels.Labels | None,
    board: Board,
    args: Namespace,
) -> None:
    subject, first = Subject(args.output), inputs[0]
    listing = table("", "")
    listing.add_row("wrote", printable(args.output))
    if names:
        listing.add_row("labels", printable(_labels_path(args.output)))
    unused = f" of {first.available:,}" if first.available > first.count else ""
    listing.add_row("calibrated", f"on {first.count}{unused} {first.noun}")
    for index, each in zip(subject.graph.inputs, inputs):
        tensor = subject.graph.tensors[index]
        listing.add_row("input", f"{tensor.shape}, {_usage(each, args.fit)}")
    listing.add_row("size", f"{subject.size:,} bytes, from {original.source.size:,}")
    listing.add_row("ram", _ram(subject, board))
    for position, tally in enumerate(tallies):
        which = f", output {position}" if len(tallies) > 1 else ""
        listing.add_row("agreement", f"on {tally.count} of those {first.noun}{which}: {tally}")
    show(listing)


def _usage(given: samples.Samples, fit: str) -> str:
    if not given.pixels:
        return "for arrays like the rows: predict([array])"
    frame = "frame" if fit == "stretch" else f'Normalization(fit="{fit}")(frame)'
    return f"with pixels of {given.pixels} built in: predict([{frame}])"


def _ram(subject: Subject, board: Board) -> str:
    result = verdict(subject, board)
    if not result.ok:
        return f"it does not run on {board.name}: {result.problems[0]}"
    return f"{result.best.ram:,} bytes on {board.name}, with the {result.engine} engine"


def _labels_path(model: Path) -> Path:
    return model.parent / f"{model.stem}.txt"


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    with closing(Source(str(path))) as source:
        return is_tflite(source) or not source.size


def _is_same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all."""
    part = path.with_name(f".{path.name}.part")
    try:
        part.write_bytes(data)
        os.replace(part, path)
    finally:
        part.unlink(missing_ok=True)
