"""What is worth knowing about a model on a board, whether it runs or not."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

from host_sim.boards.refusals import compiler
from host_sim.costs.layers import RESHAPES, Layer, layers
from ml.model.edges import infer_layout
from ml.model.labels import as_unicode
from ml.openmv.support import WRONG, forgets_state
from ml.postprocessing.ultralytics import COARSEST_STEP
from ml.tflite import INT8, UINT8, Graph, TensorInfo, pixel_range
from ml.tflite.refusal import ACCELERATORS
from mlcam.analysis import heads, input_range
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import Outcome, Verdict
from mlcam.formats import labels

# What models are commonly trained to take for black and for white.
_PIXEL_RANGES = ((0, 1), (-1, 1), (0, 255), (-0.5, 0.5), (-128, 127))
_PICTURE_ASPECTS = ((1, 1), (4, 3), (3, 2), (8, 5), (16, 9))
_ROUNDING = 0.02  # of a range
_MOST_LISTED = 12
# The most that was seen, in loads on the emulated Cortex-M7. Where pointers have 64 bits, twice.
_PLANNER_BYTES = 48 * 1024
_JUDGING_BYTES = 64 * 1024  # to find the firmware's `ram`, with the margin that it is left
_PLANNING_BYTES_PER_TENSOR = 450
_PLANNING_BYTES_PER_OPERATOR = 700


def model_notes(subject: Subject) -> list[str]:
    """The notes that hold on any board."""
    if subject.is_opaque:
        return []
    graph = subject.graph
    if subject.is_malformed:  # such shapes are how a converter comes to write a malformed model
        return list(_run_time_shapes(graph))
    return [
        *_pixel_range(graph),
        *_inputs(graph),
        *_postprocessor(subject),
        *_labels(subject),
        *_moves(layers(graph)),
        *_run_time_shapes(graph),
    ]


def board_notes(verdict: Verdict) -> list[str]:
    """The notes that depend on the board."""
    subject, board = verdict.subject, verdict.board
    if subject.is_opaque:
        return [
            "it is not a .tflite file, so it is taken for a network compiled for the NPU; "
            "nothing inside it was checked"
        ]
    notes = list(_without_a_plan(verdict)) if verdict.ok else []
    if verdict.ok and board.is_openmv:
        if reasons := needs_package(verdict):
            notes.append(f"it needs mlcam's ml package on the camera, for {' and '.join(reasons)}")
        else:
            notes.append("it works with OpenMV's own ml package as well as with mlcam's")
    if not verdict.ok and "mlcam" in verdict.engines and verdict.only("mlcam").ok:
        notes.append('the firmware loads it and fails later, so give ml.Model engine="mlcam"')
    if subject.compiled_as:
        accelerator = ACCELERATORS[subject.compiled_as][0]
        notes.append(f"it is already compiled for {accelerator}; keep the original for the PC")
    elif board.npu:
        how = "does that" if compiler(board) == "vela" else "prints the command"
        notes.append(
            f"it needs to be compiled with {compiler(board)} to use the {board.npu.name} NPU "
            f"(`mlcam deploy --rom` {how}); these figures are for the CPU, and approximate"
        )
    if board.is_openmv and subject.arena:
        if unmeasured := ", ".join(sorted(subject.arena.unmeasured)):
            notes.append(
                f"the firmware's ram is an estimate: it was not measured for {unmeasured}"
            )
        if forgets_state(subject.graph):
            notes.append("the firmware starts an integer LSTM from zero state on every predict")
    return notes


def warnings(verdict: Verdict, way: Outcome) -> list[str]:
    """What may go wrong with this way of running it, although nothing refuses it."""
    subject = verdict.subject
    if subject.is_opaque:
        return []
    wrong = [each for each in subject.firmware().problems if each.when == WRONG]
    crowding = []
    if way.engine == "mlcam":
        wrong = [each for each in wrong if each.kind == "scale"]  # it has TFLite Micro's numbers
        crowding = list(_crowding(verdict, way)) if way.ok else []
    return [*crowding, *(f"with no error, {each}" for each in wrong)]


def _crowding(verdict: Verdict, way: Outcome) -> Iterator[str]:
    if not way.returns_floats:
        nbytes = sum(4 * prod(shape) for shape in verdict.subject.output_shapes)
        yield (
            f"there is no room for its outputs as floats, {nbytes} bytes, so predict needs a"
            " postprocessor or a callback, which reads them where they lie"
        )
    if not way.has_plan and (lack := _lack_of_room_to_plan(verdict, way)):
        yield f"{way.volume} has no room for its stored plan, and {lack}"


def _lack_of_room_to_plan(verdict: Verdict, way: Outcome) -> str:
    graph = verdict.subject.graph
    spare = way.free - (way.ram or 0)
    planning = _PLANNER_BYTES + max(
        _PLANNING_BYTES_PER_TENSOR * len(graph.tensors),
        _PLANNING_BYTES_PER_OPERATOR * len(graph.operators),
    )
    planning *= 2 if verdict.board.mpy_arch == "x64" else 1
    if spare >= planning:
        return ""
    return (
        f"planning on the board can take {planning} bytes where {spare} are left, so it may fail"
    )


def _without_a_plan(verdict: Verdict) -> Iterator[str]:
    way, advice = verdict.best, "install it with `mlcam deploy`, which stores its plan"
    if way.engine == "mlcam" and way.has_plan and (lack := _lack_of_room_to_plan(verdict, way)):
        yield f"{advice}: a file that is copied by hand has none, and {lack}"
    elif way.engine == "openmv" and way.ram and way.free - way.ram - way.copied < _JUDGING_BYTES:
        yield (
            f"{advice}: mlcam's ml must read a file that is copied by hand, which may leave the"
            " firmware too little room, so that the mlcam engine runs it instead"
        )


def needs_package(verdict: Verdict) -> list[str]:
    """What the model needs that OpenMV's own `ml` lacks."""
    if verdict.subject.is_opaque:
        return []
    reasons = ["its engine"] if verdict.engine == "mlcam" else []
    if "NCHW" in input_layouts(verdict.subject.graph):
        reasons.append("images to an NCHW input")
    return reasons


def input_layouts(graph: Graph) -> tuple[str | None, ...]:
    """As `model.input_layout`."""
    return tuple(infer_layout(graph.tensors[index].shape) for index in graph.inputs)


def _pixel_range(graph: Graph) -> Iterator[str]:
    wanted, layer = input_range.wanted(graph), pixel_range.first_layer(graph)
    if wanted and wanted.keywords != {"scale": (0, 1)}:
        yield (
            f"give it pictures through {wanted.call}, since {wanted.evidence}; by default a float"
            " input gets 0..1"
        )
    elif not wanted and layer and layer.name == "QUANTIZE":
        first, layout = graph.tensors[graph.inputs[0]], input_layouts(graph)[0]
        seen = _odd_pixel_range(graph.tensors[layer.outputs[0]])
        if seen and layout and _takes_pictures(first, layout):
            yield (
                f"its first QUANTIZE was calibrated on {seen[0]:.3g}..{seen[1]:.3g}, and a float"
                " input gets 0..1; give Normalization the scale, mean and stdev of its training"
            )


def _inputs(graph: Graph) -> Iterator[str]:
    for position, (index, layout) in enumerate(zip(graph.inputs, input_layouts(graph))):
        tensor = graph.tensors[index]
        name = f"input {position} {tensor.shape}"
        if layout == "NCHW":
            yield f"{name} is NCHW: mlcam's ml transposes images for it, and OpenMV's refuses them"
        elif not layout and len(tensor.shape) == 4 and tensor.shape[3] in (1, 3):
            yield f"{name} could be NHWC or NCHW: to give it images, pass layout= to ml.Model"
        if layout and _takes_pictures(tensor, layout) and (seen := _odd_pixel_range(tensor)):
            yield (
                f"{name} has a quantisation that does not suit the default of "
                f"{'p - 128' if tensor.type == INT8 else 'p'} for a pixel p: the model would see "
                f"black as {seen[0]:.3g} and white as {seen[1]:.3g}. Give Normalization the "
                "scale, mean and stdev of its training; OpenMV's own ml would ignore them"
            )


def _takes_pictures(tensor: TensorInfo, layout: str) -> bool:
    """A spectrogram has one channel too, but seldom the proportions of a picture."""
    channels, *sides = tensor.shape[1:] if layout == "NCHW" else tensor.shape[:0:-1]
    return channels > 1 or any(max(sides) * b == min(sides) * a for a, b in _PICTURE_ASPECTS)


def _odd_pixel_range(tensor: TensorInfo) -> tuple[float, float] | None:
    if tensor.type not in (INT8, UINT8) or not tensor.scale_bits:
        return None
    black, white = pixel_range.span(tensor)
    for low, high in _PIXEL_RANGES:
        if max(abs(black - low), abs(white - high)) <= _ROUNDING * (high - low):
            return None
    return black, white


def _postprocessor(subject: Subject) -> Iterator[str]:
    try:
        found = labels.of_model(subject.graph, subject.labels_file)
    except (OSError, ValueError):  # the next note says why
        found = None
    outputs = heads.Outputs.of(subject.graph, len(found.names) if found else 0)
    if suited := heads.suitable(outputs):
        written = [head.written(head.keywords(outputs)) for head in suited]
        yield f"its outputs suit the postprocessor {' or '.join(written)}"
        yield from _coarse_scores(subject.graph, suited[0])


def _coarse_scores(graph: Graph, head: heads.Head) -> Iterator[str]:
    output = graph.tensors[graph.outputs[0]]
    is_shared = head.name.startswith("ultralytics.") and len(graph.outputs) == 1
    if not is_shared or output.dtype == "f" or output.scale <= COARSEST_STEP:
        return
    if head.short_name == "YoloV5":
        yield (
            f"its scores go in steps of {output.scale:.2f}, which is of use only if they run from"
            " 0 to 100; YoloV5 reports such scores as 0..1"
        )
    else:
        yield (
            f"its scores share one scale with boxes in pixels, which has crushed them to steps of"
            f" {output.scale:.2f}; export it with boxes in fractions, or in an output of their own"
        )


def _labels(subject: Subject) -> Iterator[str]:
    graph, model = subject.graph, Path(subject.path)
    try:
        found = labels.of_model(graph, subject.labels_file)
        beside = (each for each in model.parent.iterdir() if each.name.lower() == "labels.txt")
        nearest = found or labels.of_model(graph, next(beside, None))
    except (OSError, ValueError) as error:
        yield f"its labels cannot be read: {error}"
        return
    if not nearest:
        yield f"it has no labels; if it tells classes apart, list them in {model.stem}.txt"
        return
    name = nearest.path.name
    if miscount := labels.miscount(nearest, graph):
        ignored = "" if found else ", so it is ignored"
        yield f"{name} has the wrong count of labels{ignored}: {miscount}"
    if nearest.path == model:
        yield "a board does not read the labels inside it, so `mlcam deploy` writes them out"
    elif name.lower().endswith(".txt") and as_unicode(nearest.path.read_bytes()) is None:
        yield (
            f"{name} is not UTF-8, so its labels were read as Windows-1252, which garbles other "
            "encodings such as GBK; save it as UTF-8"
        )


def _moves(layers: list[Layer]) -> Iterator[str]:
    reshapes = [each for each in layers if each.operator in RESHAPES]
    transposes = [each for each in layers if each.operator == "TRANSPOSE"]
    for group, says in (
        (reshapes, "RESHAPE copies {} on the openmv engine, and none on the mlcam engine"),
        ([each for each in transposes if each.bytes_reordered], "TRANSPOSE moves {}"),
        (
            [each for each in transposes if not each.bytes_reordered],
            "TRANSPOSE copies {} without changing their order, so a reshape would do",
        ),
    ):
        if group:
            total = f"{sum(each.bytes_copied for each in group):,} bytes"
            where = _listed([f"{each.index} ({each.bytes_copied:,})" for each in group])
            yield f"{says.format(total)}: {where}"


def _run_time_shapes(graph: Graph) -> Iterator[str]:
    if open_ended := [graph.tensors[i] for i in graph.inputs if graph.tensors[i].dynamic]:
        yield (
            "it has a shape that is known only at run time; a board uses the one in the file, "
            f"{open_ended[0].shape}, so export it with every input dimension fixed"
        )
    computed = [
        str(index)
        for index, operator in enumerate(graph.operators)
        if operator.name == "RESHAPE"
        and any(i >= 0 and not graph.tensors[i].data_at for i in operator.inputs[1:])
    ]
    if computed:
        yield (
            f"RESHAPE takes a shape that is known only at run time ({_listed(computed)}); the "
            "mlcam engine works it out at load, and the openmv engine uses the one in the file"
        )


def _listed(items: list[str]) -> str:
    rest = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    noun = "operators" if len(items) > 1 else "operator"
    return f"{noun} {', '.join(items[:_MOST_LISTED])}{rest}"
