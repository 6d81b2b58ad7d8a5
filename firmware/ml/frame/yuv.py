"""Drawing on YUV422, where two pixels are the bytes Y0 U Y1 V and so share their colour."""

from ml.frame.canvas import Canvas


class YuvCanvas(Canvas):
    """A colour is (r, g, b), or a level of grey. Half a pair gives its hue to the other half."""

    def _pixel(self, color: "int | tuple[int, int, int]") -> bytes:
        """A whole pair, in the full range of JPEG. The factors are in 256ths."""
        red, green, blue = (color, color, color) if isinstance(color, int) else color
        y = (77 * red + 150 * green + 29 * blue + 128) >> 8
        u = 128 + ((-43 * red - 85 * green + 128 * blue + 127) >> 8)
        v = 128 + ((128 * red - 107 * green - 21 * blue + 127) >> 8)
        return bytes((y, u, y, v))

    def _runs(self, left: int, right: int, pixel: bytes) -> "list[tuple[int, bytes]]":
        """The brightness of a pair's other half is left as it is."""
        runs = []
        if left % 2:
            runs.append((2 * left - 1, pixel[1:]))
            left += 1
        if right % 2:
            right -= 1
            runs += [(2 * right, pixel[:2]), (2 * right + 3, pixel[3:])]
        if left < right:
            runs.append((2 * left, pixel * ((right - left) // 2)))
        return runs
