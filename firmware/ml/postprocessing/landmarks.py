"""Models that place the points of one face, hand or body. Public through `mediapipe`."""

import struct

from ml import _platform
from ml.postprocessing import logistic
from ml.postprocessing.detector import Detector, Found
from ml.postprocessing.outputs import Output
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class FaceLandmarks(Detector):
    """A face's mesh, as (x, y, z) rows."""

    WANTS = "points (1, 1, 1, 3 * N) and a score (1, 1, 1, 1)"
    PER_CLASS = False

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        points = [each for each in outputs if each.count == 1 and each.length % 3 == 0]
        scores = _single_values(outputs)
        return len(points) == 1 and scores and (points[0], scores[0])

    def decode(self, selected: tuple, found: Found) -> None:
        points, logit = selected
        score = logistic(logit.value(0))
        if score >= self.threshold:
            _add_mesh(found, points, score, 0)


class HandLandmarks(Detector):
    """A hand's 21 joints, as (x, y, z) rows. A left hand is class 0, and a right one class 1."""

    WANTS = "handedness (1, 1), a score (1, 1) and points (1, 63)"

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        points = [each for each in outputs if each.count == 1 and each.length == 63]
        singles = _single_values(outputs)
        if not points or len(singles) != 2:
            return None
        # Shapes cannot tell these apart. The points are first in Google's file, last in OpenMV's.
        if outputs[0] is points[0]:
            return points[0], singles[0], singles[1]
        return points[-1], singles[1], singles[0]

    def decode(self, selected: tuple, found: Found) -> None:
        points, score, handedness = selected
        if score.value(0) >= self.threshold:
            _add_mesh(found, points, score.value(0), int(handedness.value(0) > 0.5))


class MoveNet(Detector):
    """A body's 17 joints in COCO's order, as (x, y, score) rows."""

    WANTS = "heat maps (1, H, W, 17) or joints (1, 1, 17, 3)"
    PER_CLASS = False

    def select(self, outputs: "list[Output]", found: Found) -> "Any":
        for output in outputs:
            if output.shape == (1, 1, 17, 3):
                return output, None
            grid = found.grid(output)
            if grid and output.length == 17:
                return output, grid
        return None

    def decode(self, selected: tuple, found: Found) -> None:
        output, grid = selected
        joints = []
        for joint in range(17):
            if grid:
                cell = output.peak(joint)
                y, x = (cell // grid[1] + 0.5) / grid[0], (cell % grid[1] + 0.5) / grid[1]
                score = output.value(cell, joint)
            else:
                y, x, score = output.values(joint, 0, 3)
            joints.append((x * found.width, y * found.height, score))
        sure = [joint for joint in joints if joint[2] > self.threshold]
        if sure:
            mean = sum([joint[2] for joint in sure]) / len(sure)
            _add_points(found, [value for joint in joints for value in joint], sure, mean, 0)


def _single_values(outputs: "list[Output]") -> "list[Output]":
    return [each for each in outputs if each.count == each.length == 1]


def _add_mesh(found: Found, points: Output, score: float, label: int) -> None:
    values = points.values(0, 0, points.length)
    rows = [values[at : at + 2] for at in range(0, len(values), 3)]
    _add_points(found, values, rows, score, label)


def _add_points(found: Found, values: list, inside: list, score: float, label: int) -> None:
    """Flat triples as keypoints, in the box that just holds the rows `inside`."""
    xs, ys = [row[0] for row in inside], [row[1] for row in inside]
    found.passed = True
    found.nms.make_keypoints = _points
    found.nms.add_bounding_box(min(xs), min(ys), max(xs), max(ys), score, label, values)


def _points(values: list, mapping: tuple) -> "Any":
    data = bytearray(4 * len(values))
    for at in range(0, len(values), 3):
        x, y = values[at] * mapping[0] + mapping[2], values[at + 1] * mapping[1] + mapping[3]
        struct.pack_into("3f", data, 4 * at, x, y, values[at + 2])
    return _platform.array(Tensor(data, (len(values) // 3, 3), "f"))
