"""Words the error for a postprocessor that was given another's head. Import this only to raise."""

from ml import postprocessing
from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Array, Described
    from ml.postprocessing.outputs import Decoder

# Those that ask the most of the outputs come first.
_NAMES = """SSD mediapipe.BlazeFace mediapipe.BlazePalm mediapipe.HandLandmarks
    mediapipe.FaceLandmarks mediapipe.MoveNet ultralytics.YoloEndToEnd ultralytics.YoloV8
    ultralytics.YoloV5 ultralytics.YoloPose darknet.YoloV2 darknet.YoloLC darknet.YoloV3
    edgeimpulse.Fomo Segment Classify"""
_MOST_NAMED = const(2)
_USUAL_ANCHORS = const(3)  # to a grid of YOLOv3


def explain(
    given: "Decoder",
    objection: str,
    model: "Described",
    inputs: "list[Any]",
    outputs: "list[Array]",
) -> str:
    message = "%s wants %s, and this model's outputs are %s, for an input of %s" % (
        type(given).__name__,
        given.WANTS,
        ", ".join([str(tuple(output.shape)) for output in outputs]),
        model.input_shape[0],
    )
    if objection:
        message += ", with " + objection
    names: list[str] = []
    for name in _NAMES.split():
        is_other = name.split(".")[-1] != type(given).__name__
        if len(names) < _MOST_NAMED and is_other and _accepts(name, model, inputs, outputs):
            names.append(name)
    return message + ("; use " + " or ".join(names) if names else "")


def _accepts(name: str, model: "Described", inputs: "list[Any]", outputs: "list[Array]") -> bool:
    """Each postprocessor knows its own head best, so this asks it."""
    keywords = {}
    if name == "darknet.YoloV3":
        if len(outputs) == 1:
            return False
        keywords["anchors"] = [(1, 1)] * _USUAL_ANCHORS * len(outputs)
    try:
        kind: Any = postprocessing
        for part in name.split("."):
            kind = getattr(kind, part)
        return not isinstance(kind(**keywords).run(model, inputs, outputs), str)
    except (AttributeError, ImportError, MemoryError):  # a board may not have them all
        return False
