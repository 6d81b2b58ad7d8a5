"""MEAN and SOFTMAX."""

from ml._platform import const
from ml.planner.checks import quantized, require, shaped
from ml.planner.factors import ONE, factor
from ml.planner.kinds.int8 import MEAN, SOFTMAX
from ml.planner.lowering import TABLE_BYTES, Lowering
from ml.planner.steps import Buffer, Step
from ml.tensor import count, dense_strides
from ml.tflite.shapes import axis_in

_REDUCER_OPTIONS = const(27)  # BuiltinOptions.ReducerOptions
_SOFTMAX_OPTIONS = const(9)  # BuiltinOptions.SoftmaxOptions
_BETA = const(0)  # SoftmaxOptions.beta

_FRACTION_BITS = const(26)  # of a softmax's input, which leaves 5 before the point


def mean(lowering: Lowering) -> None:
    x, axes, y = lowering.operands(2, options=_REDUCER_OPTIONS)
    quantized(x, y)
    shape = x.shape
    reduced = sorted({axis_in(shape, axis) for axis in lowering.integers(axes)})
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    length = count([shape[axis] for axis in reduced])
    require(length * y.size == x.size, "its output does not suit its axes")
    require(length < 1 << 23, "it averages too many elements")

    source, inner = lowering.read(x), 1
    if reduced and reduced[-1] - reduced[0] < len(reduced):
        inner = count(shape[reduced[-1] + 1 :])
    else:  # the kernel takes one run of axes, so they are moved to the end first
        from ml.planner.walk import copy, full_view

        strides = dense_strides(shape, source.itemsize)
        view = source, 0, [strides[axis] for axis in kept + reduced]
        source, shape = Buffer(x.nbytes, x.dtype), [shape[axis] for axis in kept + reduced]
        copy(lowering, shape, full_view(source, shape), view)

    multiplier, shift = factor(x.scale_bits, ONE, y.scale_bits)
    headroom = min(len(bin(length)) - 3, 31 + shift)
    step = Step(
        MEAN,
        y.size // inner,
        y=(lowering.write(y), 0, inner),
        x=(source, 0, length * inner),
        scratch=4 * inner,
        count=length,
        inner=inner,
        in_zero_point=x.zero_point,
        out_zero_point=y.zero_point,
        factor=((multiplier << headroom) // length, shift - headroom),
    )
    lowering.emit(step, x.size)


def softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1, options=_SOFTMAX_OPTIONS)
    quantized(x, y)
    shaped(y, x.shape)
    standard = y.zero_point == -128 and y.scale_bits == ONE - (8 << 23)
    require(standard, "its output needs the scale 1/256 and the zero point -128")
    beta, depth = lowering.option(_BETA, "I"), x.shape[axis_in(x.shape, -1)]
    require(beta >> 23 < 0xFF, "its beta is negative or not finite")
    multiplier, shift = factor(x.scale_bits, beta, ONE)
    shift += _FRACTION_BITS
    require(multiplier and shift >= 0, "its beta or its input's scale is too small")
    step = Step(
        SOFTMAX,
        x.size // depth,
        x=(lowering.read(x), 0, depth),
        y=(lowering.write(y), 0, depth),
        scratch=4 * TABLE_BYTES,
        depth=depth,
        radius=(31 << _FRACTION_BITS) >> shift,  # from a shift of 31, only the largest counts
        factor=(multiplier, shift),
    )
    lowering.emit(step, x.size)
