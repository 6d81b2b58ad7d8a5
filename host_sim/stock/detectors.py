"""OpenMV's postprocessors: ours, but reading outputs by fixed index and in one layout only."""

import math
from typing import TYPE_CHECKING, Any

from host_sim.emulator.release import OURS, written_for
from host_sim.stock import faults
from host_sim.stock.boxes import override
from host_sim.stock.model import stand_ins

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

# The length of the last axis of each output that a class reads, in order. None is any length.
_LAST_AXES: dict[str, tuple[int | None, ...]] = {
    "BlazeFace": (16, 1, 1, 16),
    "BlazePalm": (1, 18),
    "FaceLandmarks": (None, 1),
    "HandLandmarks": (1, None, 1, 63),
    "MoveNet": (17,),
}
_FLOAT_ONLY = ("FaceLandmarks", "HandLandmarks", "MoveNet")
_ONLY_OURS = (
    ("postprocessing.classification", "Classify"),
    ("postprocessing.darknet", "YoloV3"),
    ("postprocessing.segmentation", "Segment"),
    ("postprocessing.ssd", "SSD"),
    ("postprocessing.ultralytics", "YoloEndToEnd"),
    ("postprocessing.ultralytics", "YoloPose"),
    ("utils", "draw_mask"),
)


def install(session: "Session") -> None:
    """Replace the hooks of the session's postprocessors."""
    detector = session.load("ml.postprocessing.detector")
    mediapipe = session.load("ml.postprocessing.mediapipe").mediapipe_detection_postprocess
    ultralytics = session.load("ml.postprocessing.ultralytics")
    yolo, most_fraction = ultralytics.Yolo, ultralytics.Yolo.MOST_FRACTION

    @override(detector.Detector, "__call__")
    def call(ours: Any, self: Any, model: Any, inputs: list[Any], outputs: list[Any]) -> Any:
        name = next((c.__name__ for c in type(self).__mro__ if c.__name__ in _LAST_AXES), "")
        is_generic = not name and isinstance(self, mediapipe)  # it is told which outputs to read
        if not (is_generic or any(model is stand_in for stand_in in stand_ins)):
            outputs = _by_index(name, outputs)
        if name in _FLOAT_ONLY and set(model.output_dtype) != {"f"}:
            faults.warn(faults.NOT_DEQUANTISED)
            model = _Unscaled(model)
        result = ours(self, model, inputs, outputs)
        if result and not hasattr(inputs[0], "roi"):
            message = f"'{type(inputs[0]).__name__}' object has no attribute 'roi'"
            raise written_for(OURS, AttributeError(message))
        return result

    @override(detector.Found, "grid")
    def grid(_: Any, self: Any, output: Any) -> Any:
        return output.shape[1:3] if len(output.shape) == 4 and output.shape[0] == 1 else None

    detector.Detector.MOST_SCORE = yolo.MOST_FRACTION = math.inf

    @override(yolo, "records")
    def records(_: Any, self: Any, outputs: list[Any], found: Any) -> Any:
        table, axis = outputs[0], self.RECORD_AXIS
        if len(table.shape) != 3 or table.shape[axis] <= self.CLASSES_AT:
            return None
        table.arrange(table.shape[axis], axis == 1)
        return table

    def inspect(self: Any, table: Any, found: Any) -> None:
        rows = [found.fields(index)[-1] for index in range(found.count)]
        if any(max(table.values(row, 0, 2)) > most_fraction for row in rows):
            faults.warn(faults.PIXEL_BOXES)

    yolo.inspect = ultralytics.YoloV8.inspect = inspect

    utils = session.load("ml.utils")
    utils.__all__ = tuple(name for name in utils.__all__ if name != "draw_mask")
    for module, name in _ONLY_OURS:
        delattr(session.load(f"ml.{module}"), name)


def _by_index(name: str, outputs: list[Any]) -> list[Any]:
    """The outputs that a class reads. Where the camera would misread them, this refuses."""
    wanted = _LAST_AXES.get(name, (None,))
    found = tuple(output.shape[-1] for output in outputs)
    if len(found) < len(wanted) or any(w not in (None, f) for w, f in zip(wanted, found)):
        shapes = ", ".join(f"(..., {length or 'N'})" for length in wanted)
        message = (
            f"OpenMV's {name} reads the outputs {shapes} in that order, and this model's are "
        )
        raise written_for(OURS, ValueError(message + ", ".join(str(o.shape) for o in outputs)))
    return outputs[: len(wanted)]


class _Unscaled:
    """A model whose raw outputs pass for real values."""

    def __init__(self, model: Any) -> None:
        self.input_shape = model.input_shape
        self.output_scale = [1] * len(model.output_dtype)
        self.output_zero_point = [0] * len(model.output_dtype)
