"""The geometry of the pools, whatever their type."""

from ml._platform import const
from ml.planner.checks import require
from ml.planner.lowering import Lowering
from ml.planner.ops.windows import images, slide, window_of
from ml.planner.steps import Buffer, Kind
from ml.tflite import TensorInfo

_POOL_OPTIONS = const(5)  # BuiltinOptions.Pool2DOptions
_WIDTH = const(3)  # Pool2DOptions.filter_width
_HEIGHT = const(4)  # Pool2DOptions.filter_height
_ACTIVATION = const(5)  # Pool2DOptions.fused_activation_function
_MAX_AREA = const(1 << 23)  # so that a window's sum fits an int32


def operands(lowering: Lowering) -> "list[TensorInfo]":
    tensors = lowering.operands(1, options=_POOL_OPTIONS)
    images(tensors[0])
    return tensors


def pool(
    lowering: Lowering, kind: Kind, source: Buffer, x: TensorInfo, y: TensorInfo, **fields: object
) -> None:
    """Emit the steps. `source` holds `x`."""
    size, channels = (lowering.option(_HEIGHT), lowering.option(_WIDTH)), x.shape[3]
    window = window_of(lowering, x, y, size, channels)
    area = min(window.height, window.in_height) * min(window.width, window.in_width)
    require(area < _MAX_AREA, "its window is too large")
    slide(
        lowering,
        kind,
        (lowering.write(y), 0),
        source,
        y.shape,
        pixel_work=area * channels,
        may_chain=True,
        window=window,
        limits=lowering.activation(y, _ACTIVATION),
        **fields,
    )
