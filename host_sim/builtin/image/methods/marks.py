"""Methods that draw shapes and text."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Self

from host_sim.builtin.image import drawing
from host_sim.builtin.image.arguments import Numbers, Rect, coordinates, integers, refuse_others
from host_sim.builtin.image.methods.base import Colour, Pixels
from host_sim.builtin.ulab.dtypes import integer, real


class Marks(Pixels):
    """Each method draws on the image, in white by default, and returns it."""

    @coordinates(4)
    def draw_rectangle(
        self, rect: Rect, color: Colour = None, thickness: int = 1, fill: bool = False
    ) -> Self:
        """Draw (x, y, w, h)."""
        with self._storage as pixels:
            if fill:
                drawing.fill(pixels, *rect, self._colour(color))
            else:
                drawing.outline(pixels, rect, self._colour(color), integer(thickness))
        return self

    @coordinates(4)
    def draw_line(self, ends: Numbers, color: Colour = None, thickness: int = 1) -> Self:
        """Draw (x0, y0, x1, y1)."""
        with self._storage as pixels:
            drawing.line(pixels, ends, self._colour(color), integer(thickness))
        return self

    @coordinates(2)
    def draw_cross(
        self, centre: Numbers, color: Colour = None, size: int = 5, thickness: int = 1
    ) -> Self:
        """Draw two lines that reach `size` from (x, y)."""
        x, y = centre
        self.draw_line((x - size, y, x + size, y), color, thickness)
        return self.draw_line((x, y - size, x, y + size), color, thickness)

    @coordinates(3)
    def draw_circle(
        self, circle: Numbers, color: Colour = None, thickness: int = 1, fill: bool = False
    ) -> Self:
        """Draw (x, y, radius)."""
        with self._storage as pixels:
            drawing.circle(pixels, circle, self._colour(color), integer(thickness), fill)
        return self

    @coordinates(2)
    def draw_string(
        self,
        corner: Numbers,
        text: str,
        color: Colour = None,
        scale: float = 1.0,
        x_spacing: int = 0,
        y_spacing: int = 0,
        mono_space: bool = True,
        **others: Any,
    ) -> Self:
        """Draw text in cells of 8 by 10 pixels, from a top left corner (x, y)."""
        refuse_others("draw_string", others)
        if not isinstance(text, str | bytes):
            raise TypeError(f"can't convert '{type(text).__name__}' object to str implicitly")
        if not real(scale) > 0:
            raise OSError("Error: 0 < scale!")
        text = text if isinstance(text, str) else text.decode("latin-1")
        spacing = integer(x_spacing), integer(y_spacing)
        with self._storage as pixels:
            drawing.text(pixels, corner, text, self._colour(color), scale, spacing, mono_space)
        return self

    @coordinates(4)
    def draw_arrow(
        self, ends: Numbers, color: Colour = None, size: int = 10, thickness: int = 1
    ) -> Self:
        """Draw (x0, y0, x1, y1), with a head at the second point."""
        x0, y0, x1, y1 = ends
        backward = math.atan2(y0 - y1, x0 - x1)
        for angle in (backward - math.pi / 6, backward + math.pi / 6):
            self.draw_line((x1, y1, *_toward(x1, y1, angle, size)), color, thickness)
        return self.draw_line(ends, color, thickness)

    def draw_edges(
        self,
        corners: Sequence[tuple[int, int]],
        color: Colour = None,
        size: int = 0,
        thickness: int = 1,
        fill: bool = False,
    ) -> Self:
        """Join the corners in a ring. With a `size`, draw a circle of that radius on each."""
        points = [integers(corner, 2) for corner in corners]
        for start, end in itertools.pairwise(points + points[:1]):
            self.draw_line((*start, *end), color, thickness)
            if size:
                self.draw_circle((*start, size), color, thickness, fill)
        return self

    @coordinates(5)
    def draw_ellipse(
        self, ellipse: Numbers, color: Colour = None, thickness: int = 1, fill: bool = False
    ) -> Self:
        """Draw (x, y, x radius, y radius, clockwise degrees)."""
        with self._storage as pixels:
            drawing.ellipse(pixels, ellipse, self._colour(color), integer(thickness), fill)
        return self

    def draw_keypoints(
        self,
        keypoints: Sequence[tuple[int, int, int]],
        color: Colour = None,
        size: int = 10,
        thickness: int = 1,
        fill: bool = False,
    ) -> Self:
        """Draw a circle with a hand for each (x, y, degrees)."""
        for x, y, degrees in (integers(keypoint, 3) for keypoint in keypoints):
            self.draw_line((x, y, *_toward(x, y, math.radians(degrees), size)), color, thickness)
            self.draw_circle((x, y, max(size - 2, 0) // 2), color, thickness, fill)
        return self

    def draw_detection(
        self,
        detection: Any,
        color1: Colour = None,
        color2: Colour = None,
        size: int = 5,
        thickness: int = 1,
        fill: bool = False,
        label: str | None = None,
        label_offset: tuple[int, int] = (0, 0),
    ) -> Self:
        """Draw the box of a blob or of (x, y, w, h, ...), and a cross of `color2` in it."""
        x, y, w, h = box = integers(detection[:4], 4)
        fields = getattr(detection, "fields", {})
        centre = fields.get("cx", x + w // 2), fields.get("cy", y + h // 2)
        self.draw_rectangle(box, color1, thickness, fill)
        if label is not None:
            right, down = integers(label_offset, 2)
            self.draw_string((x + right, y - drawing.CELL_HEIGHT + down), label, color1)
        return self.draw_cross(centre, color2, size, thickness)


def _toward(x: int, y: int, angle: float, distance: int) -> tuple[int, int]:
    return x + round(distance * math.cos(angle)), y + round(distance * math.sin(angle))
