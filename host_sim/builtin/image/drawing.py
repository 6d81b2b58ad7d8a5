"""Shapes and text, drawn on an array of pixels in the colour of a one-pixel array."""

import functools
import math

import numpy as np

from host_sim.builtin.image import formats

CELL_WIDTH, CELL_HEIGHT = 8, 10
_OPAQUE = 256


def fill(pixels: np.ndarray, x: int, y: int, w: int, h: int, colour: np.ndarray) -> None:
    """A solid rectangle."""
    pixels[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = colour


def outline(pixels: np.ndarray, rect: tuple[int, ...], colour: np.ndarray, thickness: int) -> None:
    """The edge of a rectangle. A thick one spreads to both sides, more so up and left."""
    x, y, w, h = rect
    if min(w, h, thickness) > 0:
        x, y = x - thickness // 2, y - thickness // 2
        for top in (y, y + h - 1):
            fill(pixels, x, top, w + thickness - 1, thickness, colour)
        for left in (x, x + w - 1):
            fill(pixels, left, y, thickness, h + thickness - 1, colour)


def line(pixels: np.ndarray, ends: tuple[int, ...], colour: np.ndarray, thickness: int) -> None:
    """An antialiased line."""
    x0, y0, x1, y1 = ends
    if abs(y1 - y0) > abs(x1 - x0):
        pixels, x0, y0, x1, y1 = pixels.T, y0, x0, y1, x1
    if thickness < 1 or not (clipped := _clipped(x0, y0, x1, y1, *pixels.shape[::-1])):
        return
    x0, y0, x1, y1 = clipped
    run, rise = x1 - x0, y1 - y0
    length = math.isqrt(run**2 + rise**2)
    if not length:
        run = length = 1
    xs, ys = _window(pixels, x0, min(y0, y1) - thickness, x1, max(y0, y1) + thickness)
    # Twice the distance from the middle of the line, times its length.
    away = abs(2 * ((ys - y0) * run - (xs - x0) * rise) + (thickness % 2 == 0) * run)
    _paint(pixels, xs, ys, _OPAQUE * (away - (thickness - 1) * length) // (2 * length), colour)


def _clipped(x0: int, y0: int, x1: int, y1: int, width: int, height: int) -> tuple[int, ...]:
    """The part of a line that is inside a picture, from left to right; empty if there is none."""
    enter, leave = 0.0, 1.0
    for start, change, last in ((x0, x1 - x0, width - 1), (y0, y1 - y0, height - 1)):
        if change:
            near, far = sorted((-start / change, (last - start) / change))
            enter, leave = max(enter, near), min(leave, far)
        elif not 0 <= start <= last:
            return ()
    if enter > leave:
        return ()
    ends = [
        (int(x0 + t * (x1 - x0) + 1e-9), int(y0 + t * (y1 - y0) + 1e-9)) for t in (enter, leave)
    ]
    return min(ends) + max(ends)


def circle(
    pixels: np.ndarray, shape: tuple[int, ...], colour: np.ndarray, thickness: int, filled: bool
) -> None:
    """An antialiased ring or disc."""
    x, y, radius = shape
    if radius < 0 or (thickness < 1 and not filled):
        return
    outer = radius + max(thickness - 1, 0) // 2
    inner = 0 if filled else max(radius - thickness // 2, 0)
    xs, ys = _window(pixels, x - outer, y - outer, x + outer, y + outer)
    squared = (xs - x) ** 2 + (ys - y) ** 2
    outside = _OPAQUE * (squared - outer**2) // max(2 * outer - 1, 1)
    inside = _OPAQUE * (inner**2 - squared) // max(2 * inner - 1, 1)
    _paint(pixels, xs, ys, np.maximum(outside, inside), colour)


def ellipse(
    pixels: np.ndarray, shape: tuple[int, ...], colour: np.ndarray, thickness: int, filled: bool
) -> None:
    """A turned ring or disc with two radii, and hard edges."""
    x, y, x_radius, y_radius, degrees = shape
    reach = max(x_radius, y_radius) + thickness
    xs, ys = _window(pixels, x - reach, y - reach, x + reach, y + reach)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    along, across = (xs - x) * cos + (ys - y) * sin, (ys - y) * cos - (xs - x) * sin

    def within(margin: float) -> np.ndarray:
        a, b = max(x_radius + margin, 0), max(y_radius + margin, 0)
        return np.hypot(along * b, across * a) < a * b

    outer = within(thickness / 2)
    _under(pixels, xs, ys)[outer if filled else outer & ~within(-thickness / 2)] = colour


def text(
    pixels: np.ndarray,
    corner: tuple[int, ...],
    string: str,
    colour: np.ndarray,
    scale: float,
    spacing: tuple[int, int],
    mono_space: bool,
) -> None:
    """Lines of ASCII, with a top left corner. Other characters are passed over."""
    x, y = corner
    for character in string:
        if character == "\n":
            x, y = corner[0], y + int(CELL_HEIGHT * scale) + spacing[1]
        elif " " <= character <= "~":
            glyph = _glyph(character, mono_space)
            height, width = (int(length * scale) for length in glyph.shape)
            xs, ys = _window(pixels, x, y, x + width - 1, y + height - 1)
            inked = glyph[((ys - y) / scale).astype(int), ((xs - x) / scale).astype(int)]
            _under(pixels, xs, ys)[inked] = colour
            x += width + spacing[0]


@functools.cache
def _glyph(character: str, mono_space: bool) -> np.ndarray:
    """A character of the bitmap font that comes with Pillow, in the camera's cell."""
    from PIL import Image, ImageDraw, ImageFont

    cell = Image.new("1", (CELL_WIDTH, CELL_HEIGHT))
    ImageDraw.Draw(cell).text((1, -1), character, 1, ImageFont.load_default_imagefont())
    glyph = np.array(cell.convert("L")) > 0
    if mono_space:
        return glyph
    inked = np.flatnonzero(glyph.any(axis=0))
    return glyph[:, inked[0] : inked[-1] + 2] if inked.size else glyph[:, :3]


def _window(
    pixels: np.ndarray, left: int, top: int, right: int, bottom: int
) -> tuple[np.ndarray, np.ndarray]:
    """A row of x and a column of y, for the part of a box, edges included, that is visible."""
    height, width = pixels.shape
    xs = np.arange(max(left, 0), min(right + 1, width))
    return xs, np.arange(max(top, 0), min(bottom + 1, height))[:, None]


def _under(pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    left, top = (int(axis.flat[0]) if axis.size else 0 for axis in (xs, ys))
    return pixels[top : top + ys.size, left : left + xs.size]


def _paint(
    pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray, clearness: np.ndarray, colour: np.ndarray
) -> None:
    """Lay a colour over a window. From a clearness of 0 to 256, it goes from solid to unseen."""
    under, touched = _under(pixels, xs, ys), clearness < _OPAQUE
    kept = clearness[touched].clip(0)[:, None]
    values = formats.fields(under[touched]) * kept + formats.fields(colour) * (_OPAQUE - kept)
    under[touched] = formats.from_fields(values // _OPAQUE, formats.format_of(pixels))
