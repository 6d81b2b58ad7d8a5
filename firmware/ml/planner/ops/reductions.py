"""MEAN and SOFTMAX."""

from ml.planner.factors import ONE, factor
from ml.planner.lowering import Lowering, axis_of, quantized, require, shaped
from ml.planner.steps import COPY, MEAN, SOFTMAX, Buffer, Step
from ml.tensor import count, dense_strides


def mean(lowering: Lowering) -> None:
    x, axes, y = lowering.operands(2, 0, 27)
    quantized(x, y)
    shape = x.shape
    reduced = sorted({axis_of(x, axis) for axis in lowering.integers(axes)})
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    length = count([shape[axis] for axis in reduced])
    require(length * y.size == x.size, "its output does not suit its axes")
    require(length < 1 << 23, "it averages too many elements")

    source, inner = lowering.read(x), 1
    if reduced and reduced[-1] - reduced[0] < len(reduced):
        inner = count(shape[reduced[-1] + 1 :])
    else:  # the kernel takes one run of axes, so they are moved to the end first
        from ml.planner.walk import walk, whole

        strides = dense_strides(shape, 1)
        view = source, 0, [strides[axis] for axis in kept + reduced]
        source, shape = Buffer(x.size), tuple([shape[axis] for axis in kept + reduced])
        walk(lowering, COPY, shape, [whole(source, shape), view])

    multiplier, shift = factor(x.scale_bits, ONE, y.scale_bits)
    headroom = min(len(bin(length)) - 3, 31 + shift)
    parameters = y.size // inner, length, inner, x.zero_point, y.zero_point
    division = (multiplier << headroom) // length, shift - headroom
    step = Step(MEAN, [(lowering.write(y), 0, 0), (source, 0, 0)], parameters + division)
    lowering.emit(step, x.size).scratch_bytes = 4 * inner


def softmax(lowering: Lowering) -> None:
    x, y = lowering.operands(1, 0, 9)
    quantized(x, y)
    shaped(y, x.shape)
    standard = y.zero_point == -128 and y.scale_bits == ONE - (8 << 23)
    require(standard, "its output needs the scale 1/256 and the zero point -128")
    beta, depth = lowering.option(0, "I"), x.shape[axis_of(x, -1)]
    require(beta >> 23 < 0xFF, "its beta is negative or not finite")
    # The kernel's input has 5 bits before the point. From a shift of 31, only the largest counts.
    multiplier, shift = factor(x.scale_bits, beta, ONE)
    shift += 26
    require(multiplier and shift >= 0, "its beta or its input's scale is too small")
    parameters = x.size // depth, depth, 31 << 26 >> shift, multiplier, shift
    source = lowering.read(x)
    step = Step(SOFTMAX, [(lowering.write(y), 0, 0), (source, 0, 0)], parameters)
    lowering.emit(step, x.size).scratch_bytes = 4 * 256
