"""OpenMV's postprocessors: ours, but reading outputs by fixed index and in one layout only."""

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


def install(session: "Session") -> None:
    """Patch the session's postprocessors."""
    detector = session.load("ml.postprocessing.detector")
    mediapipe = session.load("ml.postprocessing.mediapipe").mediapipe_detection_postprocess
    yolo = session.load("ml.postprocessing.ultralytics")._Yolo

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
        return output.shape[1:3] if len(output.shape) == 4 else None

    @override(yolo, "select")
    def select(_: Any, self: Any, outputs: list[Any], found: Any) -> Any:
        records, axis = outputs[0], self._RECORD_AXIS
        if len(records.shape) != 3 or records.shape[axis] <= self._CLASSES_AT:
            return None
        records.arrange(records.shape[axis], axis == 1)
        return records

    @override(yolo, "_add")
    def add(
        _: Any, self: Any, found: Any, records: Any, record: int, *score_and_label: Any
    ) -> None:
        x, y, w, h = records.values(record, 0, 4)
        if max(x, y) > 2:
            faults.warn(faults.PIXEL_BOXES)
        width, height = found.width, found.height
        found.add(x * width, y * height, w * width, h * height, *score_and_label)

    del session.load("ml.postprocessing.classification").Classify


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
