"""The path that all detectors share: find the outputs, decode what passes, suppress, map back."""

from ml.native.postprocess import Candidates
from ml.postprocessing.outputs import Decoder, outputs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Array, Box, Described, Detection, Detections
    from ml.native.postprocess import Head
    from ml.postprocessing.outputs import Output


class Detector(Decoder):
    """A subclass says what it `WANTS`, and picks those outputs in `select`.

    If `select` returns a list of `Head`, C decodes them. Otherwise the subclass has a `decode`.
    A method or constant that is called a hook is one that the emulator's `--stock` replaces.
    """

    PER_CLASS = True  # else the result is the list of class 0
    NOTHING: "Any" = tuple  # the type of the empty result, in which OpenMV's classes differ
    MOST_SCORE = 2.0  # Hook: a higher one is no probability, however coarse the output's steps

    def __init__(
        self, threshold: float = 0.6, nms_threshold: float = 0.1, nms_sigma: float = 0.1
    ) -> None:
        self.threshold = threshold
        self.nms_threshold = nms_threshold
        self.nms_sigma = nms_sigma
        self._prepared: list[Found] = []  # a firmware may lack __setattr__

    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
        if getattr(self, "_prepared", True):  # any setting may be packed in what was prepared
            object.__setattr__(self, "_prepared", [])

    def run(
        self, model: "Described", inputs: "list[Any]", outputs: "list[Array]"
    ) -> "Detections | str":
        # It is out of the list while in use, so neither a thread nor an error can spoil it.
        found = self._prepared.pop() if self._prepared else None
        if not (found and found.adopt(model, outputs)):
            if len(model.input_shape[0]) != 4:
                return ""
            found = Found(self, model, outputs)
            found.selected = self.select(found.outputs, found)
            if not found.selected:
                return found.objection
        self.decode(found.selected, found)
        return found.objection or self._finish(found, inputs[0])

    def _finish(self, found: "Found", input: object) -> "Detections":
        result = self._result(found, input) if found.count else self.NOTHING()
        for output in found.outputs:
            output.buffer = None  # a postprocessor must not keep a model's memory alive
        if found.heads:  # a `select` for Python's decoding may look at more than the shapes
            self._prepared.append(found)
        return result

    def _result(self, found: "Found", input: object) -> "Detections":
        # An array has no place in a picture, so its boxes stay in the input's own pixels.
        whole = (0, 0, found.width, found.height)
        found.roi = getattr(input, "roi", None) or whole
        classes = found.results(getattr(input, "content", whole), found.describe)
        found.clear()
        return classes if self.PER_CLASS else classes[0]

    def floor(self) -> float:
        """Hook: NMS keeps a lower score only if it is the best of all, so most are not decoded."""
        return self.nms_threshold

    def select(self, outputs: "list[Output]", found: "Found") -> "Any":
        """What `decode` needs of the outputs, found by their shapes; None for the wrong model."""
        raise NotImplementedError

    def decode(self, heads: "Any", found: "Found") -> None:
        """Offer to `found` whatever passes the threshold."""
        found.heads = heads
        for part in range(len(heads)):
            if excess := found.decode(heads[part], part):
                found.objection = "a score of %g" % excess
                return


class Found(Candidates):
    """The candidates of one run, in pixels of the model's input, which is `width` by `height`.

    Once it has `heads`, it serves run after run, for as long as the outputs lie where they did.
    """

    width: int
    height: int
    selected: "Any"
    heads: "Sequence[Head]" = ()
    objection = ""  # what shows the head to be another model's, if its shapes do not

    def __init__(self, detector: "Any", model: "Described", arrays: "list[Array]") -> None:
        shape = model.input_shape[0]
        self.channels_first = getattr(model, "input_layout", (None,))[0] == "NCHW"
        height, width = shape[2:] if self.channels_first else shape[1:3]
        self._floor = detector.floor()
        nms = detector.nms_threshold, detector.nms_sigma
        super().__init__(width, height, *nms, self._floor, detector.MOST_SCORE)
        self.outputs = outputs_of(model, arrays)
        self.label_count = len(getattr(model, "labels", None) or ())
        self._input_shape = model.input_shape
        is_float = not [output for output in self.outputs if output.dtype != "f"]
        self._scales = None if is_float else (model.output_scale, model.output_zero_point)

    def adopt(self, model: "Described", arrays: "list[Array]") -> bool:
        """Take the outputs of another run, if all that was prepared holds for them too."""
        if self._input_shape != model.input_shape or len(arrays) != len(self.outputs):
            return False
        for index in range(len(arrays)):
            if not self.outputs[index].adopt(arrays[index]):
                return False
        return not self._scales or self._scales == (model.output_scale, model.output_zero_point)

    def clear(self) -> None:
        super().clear()
        self._best = -1.0

    def wants(self, score: float) -> bool:
        """Whether the box of a score that has passed is worth decoding."""
        if score > self._best:
            self._best = score
            return True
        return score >= self._floor

    def add(self, x: float, y: float, w: float, h: float, score: float, label: int) -> None:
        """A box by its centre and size."""
        self.append("<5f3i", score, x - w / 2, y - h / 2, x + w / 2, y + h / 2, int(label), -1, 0)

    def describe(self, box: "Box", score: float, part: int, row: int) -> "Detection":
        if part >= 0 and self.heads[part].point_shape[0]:
            return box, score, self.points(self.heads[part], row)
        return box, score

    def grid(self, output: "Output") -> "tuple[int, ...] | None":
        """Hook: arrange a 4-axis output as a record per cell, and return (rows, columns).

        Converters may leave the output in another layout than the input. The grid has the
        input's aspect, so that decides where only one reading has it.
        """
        shape = output.shape
        if len(shape) != 4 or shape[0] != 1 or not output.size:
            return None
        last = shape[1] * self.width == shape[2] * self.height
        first = shape[2] * self.width == shape[3] * self.height
        if self.channels_first if first == last else first:
            output.arrange(shape[1], True)
            return shape[2:]
        return shape[1:3]
