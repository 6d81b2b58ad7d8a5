"""Draws an answer on its picture."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from mlcam.analysis.heads import Kind
from mlcam.scoring.answers import Answer, Finding
from mlcam.terminal import printable

# Light enough for black text, and told apart by those who confuse red and green.
_COLOURS = "#3ddc97 #ffb000 #56b4e9 #f58fc4 #f0e442 #ff7f50 #b39dff #d9d9d9".split()
_TINT = 130  # of 255, for a mask
_LEAST_TEXT_SIZE = 11
_LINES_TO_A_SIDE = 26
_UNSEEN = 0.2  # a joint that scores less is out of view
_MANY_POINTS = 100  # a mesh, whose dots must be small
_JOINTS = (17, 3)  # COCO's skeleton, whose third column is a score
_LIMBS = [
    (0, 1, 3),
    (0, 2, 4),
    (9, 7, 5, 6, 8, 10),
    (15, 13, 11, 12, 14, 16),
    (5, 11),
    (6, 12),
]


def draw(
    picture: np.ndarray, answer: Answer, kind: Kind, name: Callable[[int], str]
) -> np.ndarray:
    """A copy of a (height, width, 3) picture with the answer on it."""
    canvas = _Canvas(picture, name)
    if kind == Kind.CLASSES:
        canvas.legend([(each.label, canvas.caption(each)) for each in answer.findings])
    elif kind == Kind.MASK:
        canvas.mask(answer)
    elif kind == Kind.RAW:
        canvas.legend([(index, summary(array)) for index, array in enumerate(answer.arrays)])
    else:
        for finding in reversed(answer.findings):  # the best ends up on top
            (canvas.centre if kind == Kind.CENTRES else canvas.box)(finding)
    return np.asarray(canvas.image)


def summary(array: np.ndarray) -> str:
    """An output in a few words."""
    return f"{array.shape} from {array.min():.4g} to {array.max():.4g}" if array.size else "empty"


def shares(mask: np.ndarray) -> dict[int, float]:
    """The part of a mask that each class covers, largest first."""
    counts = np.bincount(mask.ravel())
    order = np.argsort(-counts, kind="stable")
    return {int(label): float(counts[label] / mask.size) for label in order if counts[label]}


class _Canvas:
    def __init__(self, picture: np.ndarray, name: Callable[[int], str]) -> None:
        self.image = Image.fromarray(picture).copy()
        self._pen = ImageDraw.Draw(self.image)
        self._name = name
        size = max(_LEAST_TEXT_SIZE, min(self.image.size) // _LINES_TO_A_SIDE)
        self._font = _font(size)
        self._line_height = sum(self._font.getmetrics())
        self._stroke = max(2, size // 7)

    def caption(self, finding: Finding) -> str:
        return f"{printable(self._name(finding.label))} {finding.score:.2f}"

    def legend(self, lines: list[tuple[int, str]]) -> None:
        for row, (label, text) in enumerate(lines[: self.image.height // self._line_height or 1]):
            self._tag(0, row * self._line_height, text, label)

    def box(self, finding: Finding) -> None:
        x, y, w, h = finding.box
        colour = _colour(finding.label)
        self._pen.rectangle((x, y, x + w, y + h), outline=colour, width=self._stroke)
        if finding.keypoints is not None:
            self._keypoints(finding.keypoints, colour)
        self._tag(x, y - self._line_height, self.caption(finding), finding.label)

    def centre(self, finding: Finding) -> None:
        (x, y), radius = finding.box.centre, 3 * self._stroke
        self._pen.circle((x, y), radius, _colour(finding.label), "black")
        self._tag(x + radius, y - radius - self._line_height, self.caption(finding), finding.label)

    def mask(self, answer: Answer) -> None:
        """Class 0 is the background, and stays clear."""
        mask = np.atleast_2d(answer.arrays[0].squeeze())
        palette = np.array([(*ImageColor.getrgb(each), _TINT) for each in _COLOURS], np.uint8)
        tint = palette[mask % len(palette)]
        tint[mask == 0] = 0
        x, y, w, h = map(round, answer.seen)
        layer = Image.fromarray(tint).resize((w, h), Image.Resampling.NEAREST)
        self.image.paste(layer, (x, y), layer)
        self.legend(
            [
                (label, f"{printable(self._name(label))} {share:.0%}")
                for label, share in shares(mask).items()
                if label
            ]
        )

    def _keypoints(self, rows: np.ndarray, colour: str) -> None:
        is_body = rows.shape == _JOINTS
        points = {
            index: (float(row[0]), float(row[1]))
            for index, row in enumerate(rows)
            if np.isfinite(row).all() and not (is_body and row[2] < _UNSEEN)
        }
        for limb in _LIMBS if is_body else ():
            for start, end in zip(limb, limb[1:]):
                if start in points and end in points:
                    self._pen.line((points[start], points[end]), colour, self._stroke)
        for point in points.values():
            if len(rows) > _MANY_POINTS:
                self._pen.circle(point, self._stroke / 3, "white")
            else:
                self._pen.circle(point, self._stroke + 1, "white", "black")

    def _tag(self, x: float, y: float, text: str, label: int) -> None:
        """Text on a strip of its class's colour, moved inside the picture."""
        width = self._pen.textlength(text, self._font) + 2 * self._stroke
        x, y = max(min(x, self.image.width - width), 0), max(y, 0)
        self._pen.rectangle((x, y, x + width, y + self._line_height), _colour(label))
        self._pen.text((x + self._stroke, y), text, "black", self._font)


def _colour(label: int) -> str:
    return _COLOURS[label % len(_COLOURS)]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has few letters beyond English."""
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)
