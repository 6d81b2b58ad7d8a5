"""OpenMV's short floats, which settle a box's edge where it falls on a whole number."""

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from host_sim.emulator.release import is_before_4_8, written_for

if TYPE_CHECKING:
    from host_sim.emulator.session import Session


def override(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method by a function that gets the original as its first argument."""

    def decorate(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **keywords: function(original, *args, **keywords))

    return decorate


def _single(value: float) -> float:
    return struct.unpack("f", struct.pack("f", max(-1e38, min(value, 1e38))))[0]


def short(value: float) -> float:
    """A number as a Python float on the firmware: a float32 whose last 2 bits copy the next 2."""
    (bits,) = struct.unpack("I", struct.pack("f", _single(value)))
    return struct.unpack("f", struct.pack("I", bits & ~3 | bits >> 2 & 3))[0]


def install(session: "Session") -> None:
    """Patch the session's NMS, and the way in which detectors feed it."""
    nms, pixel = (
        session.load("ml.postprocessing.nms").NMS,
        session.load("ml.postprocessing.nms").PIXEL,
    )
    found = session.load("ml.postprocessing.detector").Found
    add_ours = nms.add_fixed

    @override(found, "wants")
    def wants(ours: Any, self: Any, score: float) -> bool:
        ours(self, score)
        return True  # even a box that cannot be kept changes the order of the others

    @override(found, "add")
    def add(_: Any, self: Any, x: float, y: float, w: float, h: float, *rest: Any) -> None:
        corners = [
            _single(_single(centre) + _single(side * length / 2))
            for side in (-1, 1)
            for centre, length in ((x, w), (y, h))
        ]
        self.nms.add_bounding_box(*corners, *rest)

    @override(nms, "add_bounding_box")
    def add_bounding_box(
        _: Any,
        self: Any,
        xmin: float,
        ymin: float,
        xmax: float,
        ymax: float,
        score: float,
        label_index: int,
        keypoints: Any = None,
    ) -> None:
        if keypoints is not None and is_before_4_8():
            raise written_for("5.0", TypeError("add_bounding_box takes no keypoints"))
        limits = (self.window_w, self.window_h) * 2
        xmin, ymin, xmax, ymax = (
            max(0.0, min(short(edge), limit))
            for edge, limit in zip((xmin, ymin, xmax, ymax), limits)
        )
        x, y, w, h = int(xmin), int(ymin), int(short(xmax - xmin)), int(short(ymax - ymin))
        if w > 0 and h > 0 and 0 <= score <= 1:
            edges = (edge * pixel for edge in (x, y, x + w, y + h))
            add_ours(self, *edges, score, int(label_index), keypoints)

    @override(nms, "add_fixed")
    def add_fixed(_: Any, self: Any, *box: Any) -> None:
        self.add_bounding_box(*(edge / pixel for edge in box[:4]), *box[4:])

    @override(nms, "mapping")
    def mapping(_: Any, self: Any) -> tuple[float, ...]:
        left, top, width, height = self.roi
        across, down = short(width / self.window_w), short(height / self.window_h)
        if is_before_4_8():  # one scale, about the centre, which undoes the crop
            across = down = min(across, down)
            left = short(left + short(width - short(self.window_w * across)) / 2)
            top = short(top + short(height - short(self.window_h * down)) / 2)
        return across, down, left, top

    @override(nms, "map_box")
    def map_box(_: Any, self: Any, x: int, y: int, w: int, h: int) -> list[int]:
        across, down, left, top = self.mapping()
        edges = (short(x * across) + left, short(y * down) + top, w * across, h * down)
        return [int(short(edge)) for edge in edges]
