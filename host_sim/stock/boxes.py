"""OpenMV's short floats, which settle a box's edge where it falls on a whole number."""

import math
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from host_sim.emulator.release import UP_TO_4_7, is_before_5_0, written_for

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_CANDIDATE_OF_CORNERS = "<5f3i"
_CANDIDATE_IN_PIXELS = "<f7i"


def override(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method by a function that gets the original as its first argument."""

    def decorate(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **keywords: function(original, *args, **keywords))

    return decorate


def short(value: float) -> float:
    """A number as a Python float on the firmware: a float32 whose last 2 bits copy the next 2."""
    (bits,) = struct.unpack("I", struct.pack("f", max(-1e38, min(value, 1e38))))
    return struct.unpack("f", struct.pack("I", bits & ~3 | bits >> 2 & 3))[0]


def _span(low: float, high: float, side: float) -> tuple[int, int]:
    low, high = (max(0.0, min(short(edge), side)) for edge in (low, high))
    return int(low), int(short(high - low))


def install(session: "Session") -> None:
    """Replace the hooks of the session's NMS, and of the way in which detectors feed it."""
    nms = session.load("ml.postprocessing.nms").NMS
    candidates = session.load("ml.native.postprocess").Candidates
    nms.span = staticmethod(_span)

    # Even a box that cannot be kept changes the order of the others.
    session.load("ml.postprocessing.detector").Detector.floor = lambda self: -math.inf

    @override(nms, "add_bounding_box")
    def add_bounding_box(ours: Any, self: Any, *box: Any, **keywords: Any) -> None:
        if session.stock in UP_TO_4_7 and (box[6:] or keywords.get("keypoints") is not None):
            raise written_for("5.0", TypeError("add_bounding_box takes no keypoints"))
        ours(self, *box, **keywords)

    @override(candidates, "suppress")
    def suppress(ours: Any, self: Any, bounds: Any) -> int:
        if bounds:
            boxes = [self.fields(index, _CANDIDATE_OF_CORNERS) for index in range(self.count)]
            self.clear()
            for score, xmin, ymin, xmax, ymax, *rest in boxes:
                (x, w), (y, h) = _span(xmin, xmax, self.width), _span(ymin, ymax, self.height)
                if w > 0 and h > 0 and 0 <= score <= 1:
                    self.append(_CANDIDATE_IN_PIXELS, score, x, y, w, h, *rest)
        return ours(self, None)

    @override(candidates, "mapping")
    def mapping(_: Any, self: Any) -> tuple[float, ...]:
        left, top, width, height = self.roi
        across, down = short(width / self.width), short(height / self.height)
        if is_before_5_0():  # one scale, about the centre, which undoes the crop
            across = down = min(across, down)
            left = short(left + short(width - short(self.width * across)) / 2)
            top = short(top + short(height - short(self.height * down)) / 2)
        return across, down, left, top

    @override(candidates, "map_box")
    def map_box(_: Any, self: Any, box: list[int]) -> None:
        (x, y, w, h), (across, down, left, top) = box, self.mapping()
        edges = (short(x * across) + left, short(y * down) + top, w * across, h * down)
        box[:] = [int(short(edge)) for edge in edges]
