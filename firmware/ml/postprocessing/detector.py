"""The path that all detectors share: find the outputs, decode what passes, suppress, map back."""

from ml.postprocessing.nms import NMS
from ml.postprocessing.outputs import Output, outputs_of, wrong_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Detector:
    """A subclass says what it `WANTS`, picks those outputs in `select`, and fills in `decode`."""

    WANTS = ""
    PER_CLASS = True  # else the result is the list of class 0
    NOTHING: "Any" = tuple  # the type of the empty result, in which OpenMV's classes differ

    def __init__(
        self, threshold: float = 0.6, nms_threshold: float = 0.1, nms_sigma: float = 0.1
    ) -> None:
        self.threshold = threshold
        self.nms_threshold = nms_threshold
        self.nms_sigma = nms_sigma

    def __call__(self, model: "Any", inputs: list, outputs: list) -> "Any":
        outputs = outputs_of(model, outputs)
        takes_pictures = len(model.input_shape[0]) == 4
        found: Any = takes_pictures and Found(model, inputs[0], self.nms_threshold)
        selected = found and self.select(outputs, found)
        if not selected:
            raise wrong_model(self, model, outputs)
        self.decode(selected, found)
        if not found.passed:
            return self.NOTHING()
        classes = found.nms.get_bounding_boxes(self.nms_threshold, self.nms_sigma)
        return classes if self.PER_CLASS else classes[0]

    def select(self, outputs: "list[Output]", found: "Found") -> "Any":
        """What `decode` needs of the outputs, found by their shapes; None for the wrong model."""
        raise NotImplementedError

    def decode(self, selected: "Any", found: "Found") -> None:
        """Offer to `found` whatever passes the threshold."""
        raise NotImplementedError


class Found:
    """The candidates of one run, in pixels of the model's input, which is `width` by `height`."""

    def __init__(self, model: "Any", input: "Any", nms_threshold: float) -> None:
        shape = model.input_shape[0]
        self.channels_first = getattr(model, "input_layout", (None,))[0] == "NCHW"
        self.height, self.width = shape[2:] if self.channels_first else shape[1:3]
        # An array has no place in a picture, so its boxes stay in the input's own pixels.
        whole = (0, 0, self.width, self.height)
        self.nms = NMS(self.width, self.height, getattr(input, "roi", None) or whole)
        self.nms.bounds = getattr(input, "content", whole)
        self.passed = False
        self._floor = nms_threshold
        self._best = -1.0

    def wants(self, score: float) -> bool:
        """Note a score that has passed, and say whether its box is worth decoding.

        NMS keeps a score below its own threshold only if it is the best of all, so a low
        detection threshold costs no memory.
        """
        self.passed = True
        if score > self._best:
            self._best = score
            return True
        return score >= self._floor

    def add(self, x: float, y: float, w: float, h: float, score: float, label: int) -> None:
        """A box by its centre and size."""
        w, h = w / 2, h / 2
        self.nms.add_bounding_box(x - w, y - h, x + w, y + h, score, label)

    def grid(self, output: Output) -> "tuple[int, int] | None":
        """Arrange a 4-axis output as a record per cell, and return (rows, columns).

        Converters may leave the output in another layout than the input. The grid has the
        input's aspect, so that decides where only one reading has it.
        """
        shape = output.shape
        if len(shape) != 4 or shape[0] != 1:
            return None
        last = shape[1] * self.width == shape[2] * self.height
        first = shape[2] * self.width == shape[3] * self.height
        if self.channels_first if first == last else first:
            output.arrange(shape[1], True)
            return shape[2:]
        return shape[1:3]
