"""Where each pixel of a model's input looks in the picture, as OpenMV works it out."""

from ml.exact import divide, floor, multiply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Axis, Rectangle, Sampling

_ONE = (1, 16)  # a pixel, in 16.16 fixed point
FIRST_PIXEL = (0, 0, 0, 0), (0, 0, 0, 0), False  # the sampling that looks nowhere else


def sampling(region: "Rectangle", width: int, height: int) -> "Sampling":
    """How to stretch the region (x, y, w, h) to a size: (x axis, y axis, whether to blend).

    An axis is (start, step, low, high): output pixel k looks at start + k * step, in 65536ths of
    a pixel, and reads only pixels low to high.
    """
    x, y, w, h = region
    x_start, x_step = axis(x, w, width)
    y_start, y_step = axis(y, h, height)
    if w == 1 or h == 1 or x_step == y_step == 0x10000:
        return (x_start, x_step, 0, x + w - 1), (y_start, y_step, 0, y + h - 1), False
    # Half a source pixel back, with no half step forward: not the rule of OpenCV or Pillow.
    return (x_start - 0x8000, x_step, x, x + w - 1), (y_start - 0x8000, y_step, y, y + h - 1), True


def copying(w: int, h: int, width: int, height: int) -> "Sampling":
    """The sampling that copies what the firmware drew when it stretched w by h to this size.

    Its rounding can leave the last column or row undrawn, so the one before that stands in.
    """
    return _copied_axis(w, width), _copied_axis(h, height), False


def _copied_axis(length: int, outputs: int) -> "Axis":
    drawn = floor(multiply((length, 0), divide((outputs, 0), (length, 0))))
    return 0, 0x10000, 0, max(drawn - 1, 0)


def axis(origin: int, length: int, outputs: int) -> "tuple[int, int]":
    """(start, step). The origin snaps down to a whole output pixel, all in float32."""
    magnification = divide((outputs, 0), (length, 0))
    snapped = floor(multiply((origin, 0), magnification))
    return (
        floor(divide((snapped, 16), magnification)),
        floor(divide(_ONE, magnification)),
    )
