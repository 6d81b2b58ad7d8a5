"""Drawing on a Frame: the few methods of `image.Image` that showing a result takes."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from ml.contracts import Color
    from ml.frame import Frame

_WHITE = (255, 255, 255)

# Capitals of 3x5 dots: five octal digits each, a row to a digit.
_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ.-_:%/ ?"
_GLYPHS = (
    "75557262277174771317557117471774757712227575775717"
    "25755656563444365556746477464434553557557222711152"
    "55655444475775565555255526564425563656553421672222"
    "555575555255775552555522271247"
    "0000200700000070202051245112440000061202"
)


class Canvas:
    """A colour is (r, g, b), or a pixel's value. Each method returns the frame."""

    def __init__(self, frame: "Frame") -> None:
        self.frame = frame

    def set_pixel(self, point: "Sequence[int]", color: "Color") -> "Frame":
        return self._fill(point[0], point[1], 1, 1, self._pixel(color))

    def draw_rectangle(
        self, box: "Sequence[int]", color: "Color" = _WHITE, thickness: int = 1, fill: bool = False
    ) -> "Frame":
        x, y, w, h = box
        pixel = self._pixel(color)
        if fill:
            return self._fill(x, y, w, h, pixel)
        x, y = x - thickness // 2, y - thickness // 2
        for edge in (y, y + h - 1):
            self._fill(x, edge, w + thickness - 1, thickness, pixel)
        for edge in (x, x + w - 1):
            self._fill(edge, y, thickness, h + thickness - 1, pixel)
        return self.frame

    def draw_line(
        self, line: "Sequence[int]", color: "Color" = _WHITE, thickness: int = 1
    ) -> "Frame":
        x, y, dx, dy = line[0], line[1], line[2] - line[0], line[3] - line[1]
        x, y = x - thickness // 2, y - thickness // 2
        pixel, steps = self._pixel(color), max(abs(dx), abs(dy), 1)
        for step in range(steps + 1):
            across, down = (dx * step + steps // 2) // steps, (dy * step + steps // 2) // steps
            self._fill(x + across, y + down, thickness, thickness, pixel)
        return self.frame

    def draw_circle(
        self,
        circle: "Sequence[int]",
        color: "Color" = _WHITE,
        thickness: int = 1,
        fill: bool = False,
    ) -> "Frame":
        x, y, radius = circle
        pixel = self._pixel(color)
        for dy in range(-radius, radius + 1):
            outer = _half_chord(radius, dy)
            inner = -1 if fill else _half_chord(radius - thickness, dy)
            self._fill(x - outer, y + dy, outer - inner, 1, pixel)
            self._fill(x + inner + 1, y + dy, outer - inner, 1, pixel)
        return self.frame

    def draw_string(
        self, point: "Sequence[int]", text: str, color: "Color" = _WHITE, scale: float = 1
    ) -> "Frame":
        """In cells of 8x10 pixels, as `image` does."""
        pixel, dot = self._pixel(color), max(1, int(2 * scale))
        for place, character in enumerate(text.upper()):
            glyph = 5 * (_CHARACTERS.find(character) % len(_CHARACTERS))
            for row in range(5):
                for column in range(3):
                    if int(_GLYPHS[glyph + row]) & 4 >> column:
                        x = point[0] + (4 * place + column) * dot + dot // 2
                        self._fill(x, point[1] + row * dot, dot, dot, pixel)
        return self.frame

    def _pixel(self, color: "Color") -> bytes:
        format = self.frame.format()
        if not isinstance(color, int):
            red, green, blue = color
            if format == "GRAYSCALE":
                color = (38 * red + 75 * green + 15 * blue) >> 7
            elif format.startswith("RGB565"):
                color = red >> 3 << 11 | green >> 2 << 5 | blue >> 3
            else:
                color = red << 16 | green << 8 | blue
        order: Literal["big", "little"] = "big" if format in ("RGB565_BE", "RGB888") else "little"
        return color.to_bytes(self.frame.pixel_bytes, order)

    def _fill(self, x: int, y: int, w: int, h: int, pixel: bytes) -> "Frame":
        frame = self.frame
        left, right = max(x, 0), min(x + w, frame.width())
        if left < right:
            runs = self._runs(left, right, pixel)
            for row in range(max(y, 0), min(y + h, frame.height())):
                for at, run in runs:
                    self.put(row * frame.stride + at, run)
        return frame

    def _runs(self, left: int, right: int, pixel: bytes) -> "list[tuple[int, bytes]]":
        """What colours these columns of a row: bytes, each with their place in the row."""
        return [(left * len(pixel), pixel * (right - left))]

    def put(self, at: int, run: bytes) -> None:
        """All drawing ends here, where the emulator can see it."""
        try:
            struct.pack_into("%ds" % len(run), self.frame.buffer, at, run)
        except TypeError:
            raise TypeError(
                "cannot draw on %r, whose pixels are read-only; make it from a copy, such"
                " as bytearray(pixels), or numpy.array(picture) on a PC" % self.frame
            )


def canvas_of(frame: "Frame") -> Canvas:
    if frame.format() != "YUV422":
        return Canvas(frame)
    from ml.frame.yuv import YuvCanvas

    return YuvCanvas(frame)


def _half_chord(radius: int, dy: int) -> int:
    """How far a disc reaches to each side, `dy` rows from its centre; -1 outside it."""
    return int((radius * radius + radius - dy * dy) ** 0.5) if abs(dy) <= radius else -1
