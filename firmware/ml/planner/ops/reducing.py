"""The geometry of a reduction over any axes, whatever its type."""

from ml._platform import const
from ml.planner.checks import require, shaped
from ml.planner.lowering import Lowering
from ml.planner.steps import Buffer, Kind, Step
from ml.tensor import count, dense_strides
from ml.tflite.shapes import axis_in

_REDUCER_OPTIONS = const(27)  # BuiltinOptions.ReducerOptions
_KEEPS_DIMENSIONS = const(0)  # ReducerOptions.keep_dims


class Reduction:
    """The operator's input as (rows, count, inner), of which the middle axis is to go."""

    def __init__(self, lowering: Lowering, options: int = _REDUCER_OPTIONS) -> None:
        self._lowering = lowering
        x, axes, y = lowering.operands(2, options=options)
        self.x, self.y = x, y
        self._axes = axes = sorted({axis_in(x.shape, axis) for axis in lowering.integers(axes)})
        self._is_one_run = axes and axes[-1] - axes[0] < len(axes)
        self.count = count([x.shape[axis] for axis in axes])
        self.inner = count(x.shape[axes[-1] + 1 :]) if self._is_one_run else 1
        if y.is_open:
            keeps = options == _REDUCER_OPTIONS and lowering.option(_KEEPS_DIMENSIONS, "B")
            kept = [axis for axis in range(len(x.shape)) if keeps or axis not in axes]
            shaped(y, [1 if axis in axes else x.shape[axis] for axis in kept])
        require(self.count * y.size == x.size, "its output does not suit its axes")

    def emit(self, kind: Kind, source: Buffer, **fields: object) -> None:
        """The step, which has `count` and `inner` besides the fields. `source` holds `x`."""
        lowering, inner = self._lowering, self.inner
        if not self._is_one_run:
            source = self._with_axes_last(source)
        out = lowering.write(self.y)
        step = Step(
            kind,
            self.y.size // inner,
            y=(out, 0, inner * out.itemsize),
            x=(source, 0, self.count * inner * source.itemsize),
            count=self.count,
            inner=inner,
            **fields,
        )
        lowering.emit(step, self.x.size)

    def _with_axes_last(self, source: Buffer) -> Buffer:
        from ml.planner.walk import copy, full_view

        shape = self.x.shape
        order = [axis for axis in range(len(shape)) if axis not in self._axes] + self._axes
        strides = dense_strides(shape, source.itemsize)
        moved, lengths = Buffer(source.nbytes, source.dtype), [shape[axis] for axis in order]
        view = source, 0, [strides[axis] for axis in order]
        copy(self._lowering, lengths, full_view(moved, lengths), view)
        return moved
