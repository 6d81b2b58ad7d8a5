"""AVERAGE_POOL_2D and MAX_POOL_2D."""

from ml._platform import const
from ml.planner.checks import quantized, require, shaped
from ml.planner.kinds.int8 import AVERAGE_POOL, MAX_POOL
from ml.planner.lowering import Lowering
from ml.planner.ops.windows import images, slide, window_of
from ml.planner.steps import Kind

_POOL_OPTIONS = const(5)  # BuiltinOptions.Pool2DOptions
_WIDTH = const(3)  # Pool2DOptions.filter_width
_HEIGHT = const(4)  # Pool2DOptions.filter_height
_ACTIVATION = const(5)  # Pool2DOptions.fused_activation_function


def average_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, AVERAGE_POOL)


def max_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, MAX_POOL)


def _pool(lowering: Lowering, kind: Kind) -> None:
    x, y = lowering.operands(1, options=_POOL_OPTIONS)
    quantized(x, y)
    images(x, y)
    window = window_of(lowering, x, y, (lowering.option(_HEIGHT), lowering.option(_WIDTH)))
    channels = window.in_channels
    shaped(y, y.shape[:3] + (channels,))
    area = min(window.height, window.in_height) * min(window.width, window.in_width)
    require(area < 1 << 23, "its window is too large")
    source = lowering.read(x)
    slide(
        lowering,
        kind,
        (lowering.write(y), 0),
        source,
        y.shape,
        pixel_work=area * channels,
        may_chain=True,
        window=window,
        scratch=4 * channels if kind is AVERAGE_POOL else 0,
        limits=lowering.activation(y, _ACTIVATION),
    )
