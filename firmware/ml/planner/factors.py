"""The reference's fixed-point parameters, from the bits of the scales."""

from ml import exact
from ml._platform import const

ONE = 0x3F800000  # the bits of 1.0
_DOUBLE_BITS = const(53)

_NONE = const(0)  # ActivationFunctionType.NONE
_RELU = const(1)  # ActivationFunctionType.RELU
RELU6 = const(3)  # ActivationFunctionType.RELU6


def factor(a: int, b: int, over: int, exponent: int = 0) -> "tuple[int, int]":
    """a * b / over * 2**exponent in doubles, as (multiplier, shift). Each is a float's bits."""
    product = exact.multiply(exact.from_bits(a), exact.from_bits(b), _DOUBLE_BITS)
    return fixed(exact.divide(product, exact.from_bits(over), _DOUBLE_BITS), exponent)


def fixed(number: "tuple[int, int]", exponent: int = 0) -> "tuple[int, int]":
    """An exact number, times 2**exponent, as (multiplier, shift)."""
    mantissa, scale = number
    length = len(bin(abs(mantissa))) - len("0b")
    multiplier, shift = exact.nearest((mantissa, 31 - length)), length + scale + exponent
    if multiplier < 0:
        multiplier += 1  # the reference adds a half and truncates, which is towards zero
    if abs(multiplier) >> 31:
        multiplier, shift = multiplier // 2, shift + 1
    if shift > 31:
        raise ValueError("its scales are too far apart")
    return (multiplier, shift) if mantissa and shift >= -31 else (0, 0)


def limits(activation: int, scale_bits: int, zero_point: int) -> "list[int]":
    """[low, high] for a fused activation: none, RELU, RELU_N1_TO_1 or RELU6."""
    if not _NONE <= activation <= RELU6:
        raise ValueError("its fused activation %d is not supported" % activation)
    if activation <= _RELU:
        return [zero_point if activation else -128, 127]
    top = exact.divide((6 if activation == RELU6 else 1, 0), exact.from_bits(scale_bits))
    steps = min(exact.nearest(top), 255)
    low = zero_point if activation == RELU6 else zero_point - steps
    return [max(low, -128), min(zero_point + steps, 127)]
