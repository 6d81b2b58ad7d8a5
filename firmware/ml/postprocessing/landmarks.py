"""Models that place the points of one face, hand or body. Public through `mediapipe`."""

import struct

from ml._platform import const
from ml.native import scan
from ml.native.postprocess import AS_GIVEN, LOGIT, MESH, Head, finish
from ml.postprocessing import logistic
from ml.postprocessing.detector import Detector
from ml.postprocessing.outputs import Output
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.postprocessing.detector import Found

    # Room for the joints, and the output that lists them or the block that finds them.
    Body = tuple[bytearray, Output | bytearray]

_HAND_VALUES = const(63)
_JOINTS = const(17)
_JOINT_BYTES = const(12)
_ANY_SCORE = -1e30  # these models' scores pass at the threshold too, which Python has tested


class FaceLandmarks(Detector):
    """A face's mesh, as (x, y, z) rows."""

    WANTS = "points (1, 1, 1, 3 * N) and a score (1, 1, 1, 1)"
    PER_CLASS = False

    def select(self, outputs: "list[Output]", found: "Found") -> "list[Head] | None":
        points = [each for each in outputs if each.count == 1 and each.length % 3 == 0]
        scores = _single_values(outputs)
        if len(points) != 1 or not scores:
            return None
        found.heads = heads = [_mesh(points[0], scores[0], LOGIT, 0)]
        return heads

    def decode(self, heads: "list[Head]", found: "Found") -> None:
        if logistic(heads[0].source.value(0)) >= self.threshold:
            super().decode(heads, found)


class HandLandmarks(Detector):
    """A hand's 21 joints, as (x, y, z) rows. A left hand is class 0, and a right one class 1."""

    WANTS = "handedness (1, 1), a score (1, 1) and points (1, 63)"

    def select(
        self, outputs: "list[Output]", found: "Found"
    ) -> "tuple[Output, list[Head]] | None":
        meshes = [each for each in outputs if each.count == 1 and each.length == _HAND_VALUES]
        singles = _single_values(outputs)
        if not meshes or len(singles) != 2:
            return None
        # Shapes cannot tell these apart. The points are first in Google's file, last in OpenMV's.
        if outputs[0] is meshes[0]:
            points, score, handedness = meshes[0], singles[0], singles[1]
        else:
            points, score, handedness = meshes[-1], singles[1], singles[0]
        found.heads = heads = [_mesh(points, score, AS_GIVEN, label) for label in (0, 1)]
        return handedness, heads

    def decode(self, selected: "tuple[Output, list[Head]]", found: "Found") -> None:
        handedness, (left, right) = selected
        if left.source.value(0) >= self.threshold:
            super().decode([right if handedness.value(0) > 0.5 else left], found)


class MoveNet(Detector):
    """A body's 17 joints in COCO's order, as (x, y, score) rows."""

    WANTS = "heat maps (1, H, W, 17) or joints (1, 1, 17, 3)"
    PER_CLASS = False

    def select(self, outputs: "list[Output]", found: "Found") -> "Body | None":
        room = bytearray(_JOINTS * _JOINT_BYTES)
        joints = Output(Tensor(room, (3 * _JOINTS,), "f"))
        found.heads = [_mesh(joints, joints, AS_GIVEN, 0)]  # by which C maps them to the picture
        for output in outputs:
            if output.shape == (1, 1, _JOINTS, 3):
                return room, output
            grid = found.grid(output)
            if grid and output.length == _JOINTS:
                rows, columns = grid
                output.arrange(output.count, not output.transposed)  # a record per map
                cell_size = found.width / columns, found.height / rows
                return room, scan.peak_finder(output.columns(), room, columns, cell_size)
        return None

    def decode(self, selected: "Body", found: "Found") -> None:
        room, source = selected
        if isinstance(source, Output):
            for joint in range(_JOINTS):
                y, x, score = source.values(joint, 0, 3)
                x, y = x * found.width, y * found.height
                struct.pack_into("3f", room, joint * _JOINT_BYTES, x, y, score)
        else:
            finish(source)
        values, threshold = struct.unpack("%df" % (3 * _JOINTS), room), self.threshold
        sure = [
            values[at : at + 3] for at in range(0, 3 * _JOINTS, 3) if values[at + 2] > threshold
        ]
        if sure:
            xs, ys, scores = zip(*sure)
            mean = sum(scores) / len(scores)
            found.append("<5f3i", mean, min(xs), min(ys), max(xs), max(ys), 0, 0, 0)


def _single_values(outputs: "list[Output]") -> "list[Output]":
    return [each for each in outputs if each.count == each.length == 1]


def _mesh(points: "Output", score: "Output", scoring: int, label: int) -> Head:
    return Head(
        MESH,
        score.columns(),
        _ANY_SCORE,
        points=points.columns(),
        point_shape=(points.length // 3, 3),
        scoring=scoring,
        first_label=label,
        source=score,
    )
