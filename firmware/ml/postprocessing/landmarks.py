"""Models that place the points of one face, hand or body. Public through `mediapipe`."""

from ml.postprocessing import logistic
from ml.postprocessing.detector import Detector, Found, keypoints
from ml.postprocessing.outputs import Output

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
            xs, ys, scores = [list(column) for column in zip(*sure)]
            values = [value for joint in joints for value in joint]
            mean = sum(scores) / len(scores)
            found.add_around(xs, ys, mean, 0, lambda *mapping: keypoints(values, 3, mapping))


def _single_values(outputs: "list[Output]") -> "list[Output]":
    return [each for each in outputs if each.count == each.length == 1]


def _add_mesh(found: Found, points: Output, score: float, label: int) -> None:
    values = points.values(0, 0, points.length)
    xs, ys = [[values[at] for at in range(axis, len(values), 3)] for axis in (0, 1)]
    found.add_around(xs, ys, score, label, lambda *mapping: keypoints(values, 3, mapping))
