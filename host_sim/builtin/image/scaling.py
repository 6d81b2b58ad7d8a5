"""One picture scaled, turned and placed on another: `draw_image`, and all that is built on it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from host_sim.backend import numpy_imaging
from host_sim.builtin.image import formats
from host_sim.builtin.image.arguments import Rect
from host_sim.builtin.ulab.dtypes import real

AREA, BILINEAR, BICUBIC = 1, 2, 4
HMIRROR, VFLIP, TRANSPOSE, CENTER = 16, 32, 64, 128
SCALE_ASPECT_KEEP, SCALE_ASPECT_EXPAND, SCALE_ASPECT_IGNORE = 1024, 2048, 4096
ROTATE_90, ROTATE_180, ROTATE_270 = VFLIP | TRANSPOSE, HMIRROR | VFLIP, HMIRROR | TRANSPOSE
BLACK_BACKGROUND = 0

_PIXEL = 65536  # positions are in 16.16 fixed point
_ASPECT = SCALE_ASPECT_KEEP | SCALE_ASPECT_EXPAND | SCALE_ASPECT_IGNORE


@dataclass(frozen=True)
class Axis:
    """One axis of a source's region, and what is done to it. All arithmetic is in float32."""

    origin: int
    length: int
    scale: np.float32
    mirrored: bool

    @property
    def outputs(self) -> int:
        """How many pixels it becomes."""
        return math.floor(self.scale * np.float32(self.length))

    @property
    def step(self) -> int:
        """The distance in the source between two of them."""
        return math.floor(np.float32(_PIXEL) / self.scale)

    def start(self, shown: range) -> int:
        """Where the first shown pixel looks. The origin snaps down to a whole output pixel."""
        hidden = self.outputs - shown.stop if self.mirrored else shown.start
        snapped = math.floor(np.float32(self.origin) * self.scale)
        return math.floor(np.float32((snapped + hidden) * _PIXEL) / self.scale)


class Placement:
    """How a region of a source lands on a target, given the arguments of `draw_image`."""

    def __init__(
        self, roi: Rect, x_scale: Any, y_scale: Any, hint: int, target: tuple[int, int]
    ) -> None:
        if x_scale is None or y_scale is None:
            x_scale = y_scale = next((s for s in (x_scale, y_scale) if s is not None), 1.0)
        scales = np.array([real(x_scale), real(y_scale)], np.float32)
        if not (np.isfinite(scales).all() and scales.all()):
            raise ValueError("x_scale and y_scale must be finite, and not 0")
        self._turn = -1 if hint & TRANSPOSE else 1
        if hint & _ASPECT:
            ratios = np.divide(target[:: self._turn], roi[2:])
            if not hint & SCALE_ASPECT_IGNORE:
                ratios[:] = ratios.min() if hint & SCALE_ASPECT_KEEP else ratios.max()
            scales *= ratios.astype(np.float32)
        self._hint = hint
        self._axes = [
            Axis(roi[i], roi[i + 2], abs(scales[i]), bool(hint & flip) != bool(scales[i] < 0))
            for i, flip in enumerate((HMIRROR, VFLIP))
        ]

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) that the region comes to."""
        width, height = (axis.outputs for axis in self._axes[:: self._turn])
        return width, height

    @property
    def is_unscaled(self) -> bool:
        """Whether each pixel of the region becomes one pixel."""
        return all(axis.step == _PIXEL for axis in self._axes)

    def draw(self, source: np.ndarray, target: np.ndarray, x: int, y: int, alpha: int) -> None:
        """Draw with the top left corner, or with CENTER the offset from the middle, at (x, y)."""
        shown, covered = [], []
        for start, length, room in zip((x, y), self.size, target.shape[::-1]):
            start += (room - length) // 2 if self._hint & CENTER else 0
            shown.append(range(max(-start, 0), min(length, room - start)))
            covered.append(slice(max(start, 0), start + length))
        if all(shown):
            pixformat = formats.format_of(target)
            picture = formats.convert(self._render(source, shown[:: self._turn]), pixformat)
            under = target[covered[1], covered[0]]
            under[...] = picture if alpha == 255 else _blended(picture, under, alpha)

    def _render(self, source: np.ndarray, shown: list[range]) -> np.ndarray:
        across, down = self._axes
        unscaled = self.is_unscaled
        if self._hint & AREA and min(across.step, down.step) >= _PIXEL and not unscaled:
            picture = self._averaged(source, shown)
        elif (
            unscaled or 1 in (across.length, down.length) or not self._hint & (BILINEAR | BICUBIC)
        ):
            columns, rows = (self._positions(i, shown[i])[:-1] for i in (0, 1))
            picture = source.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        else:
            picture = self._interpolated(source, shown)
        picture = picture[:: -1 if down.mirrored else 1, :: -1 if across.mirrored else 1]
        return picture.T if self._hint & TRANSPOSE else picture

    def _positions(self, index: int, shown: range) -> np.ndarray:
        """The source pixel at which each output begins, and at which the last one ends."""
        axis = self._axes[index]
        return (axis.start(shown) + axis.step * np.arange(len(shown) + 1)) // _PIXEL

    def _interpolated(self, source: np.ndarray, shown: list[range]) -> np.ndarray:
        across, down = (
            (axis.start(part) - _PIXEL // 2, axis.step, axis.origin, axis.origin + axis.length - 1)
            for axis, part in zip(self._axes, shown)
        )
        size, levels = (len(shown[0]), len(shown[1])), _levels(source)
        values = numpy_imaging.blend(formats.fields(source), (across, down, True), *size, levels)
        return formats.from_fields(values, formats.format_of(source))

    def _averaged(self, source: np.ndarray, shown: list[range]) -> np.ndarray:
        columns, rows = (self._positions(i, shown[i]).clip(0, source.shape[1 - i]) for i in (0, 1))
        totals = formats.fields(source[: rows[-1], : columns[-1]])
        totals = np.add.reduceat(np.add.reduceat(totals, rows[:-1], 0), columns[:-1], 1)
        counts = np.outer(np.diff(rows), np.diff(columns))[..., None]
        return formats.from_fields((totals + counts // 2) // counts, formats.format_of(source))


def _levels(pixels: np.ndarray) -> int:
    """The number of steps in a blending weight."""
    return 32 if formats.format_of(pixels) == formats.RGB565 else 256


def _blended(over: np.ndarray, under: np.ndarray, alpha: int) -> np.ndarray:
    levels = _levels(under)
    weight = round(alpha * levels / 255)
    values = formats.fields(over) * weight + formats.fields(under) * (levels - weight)
    return formats.from_fields(values // levels, formats.format_of(under))
