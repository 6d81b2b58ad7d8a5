"""IEEE arithmetic done on integers, so that it gives the same bits on every board.

A board's floats keep 24 bits, OpenMV's only 22, and the PC's 53. Here a number is a pair
(mantissa, exponent), worth mantissa * 2**exponent, and each operation rounds its result to
nearest, ties to even, at `bits` bits: 24 for a float32 and 53 for a double.
"""

import struct


def from_bits(bits: int) -> tuple:
    """The finite float32 that has these bits."""
    exponent, mantissa = bits >> 23 & 0xFF, bits & 0x7FFFFF
    if exponent:
        mantissa |= 0x800000
    return -mantissa if bits >> 31 else mantissa, max(exponent, 1) - 150


def to_bits(x: tuple) -> int:
    """The bits of the nearest float32."""
    mantissa, exponent = x
    if not mantissa:
        return 0
    shift = max(_length(mantissa) - 24, -149 - exponent)
    bits = min(_shift(abs(mantissa), shift) + (exponent + shift + 149 << 23), 0x7F800000)
    return bits | 0x80000000 if mantissa < 0 else bits


def from_float(value: float) -> tuple:
    return from_bits(struct.unpack("<I", struct.pack("<f", value))[0])


def to_float(x: tuple) -> float:
    return struct.unpack("<f", struct.pack("<I", to_bits(x)))[0]


def shorten(x: tuple) -> tuple:
    """What OpenMV keeps of a Python float: a float32 whose last two bits copy the two before."""
    bits = to_bits(x)
    return from_bits(bits >> 2 << 2 | bits >> 2 & 3)


def reported_scale(bits: int) -> float:
    """A tensor's scale as the firmware reports it, which is 1 where there is none."""
    return to_float(shorten(from_bits(bits))) if bits else 1.0


def add(a: tuple, b: tuple, bits: int = 24) -> tuple:
    exponent = min(a[1], b[1])
    return _round((a[0] << a[1] - exponent) + (b[0] << b[1] - exponent), exponent, bits)


def subtract(a: tuple, b: tuple, bits: int = 24) -> tuple:
    return add(a, (-b[0], b[1]), bits)


def multiply(a: tuple, b: tuple, bits: int = 24) -> tuple:
    return _round(a[0] * b[0], a[1] + b[1], bits)


def divide(a: tuple, b: tuple, bits: int = 24) -> tuple:
    shift = bits + 2 + _length(b[0])
    quotient, rest = divmod(abs(a[0]) << shift, abs(b[0]))
    # A last bit that stands for the remainder keeps a near tie from rounding as a tie.
    mantissa = 2 * quotient + (rest > 0)
    return _round(
        -mantissa if (a[0] < 0) != (b[0] < 0) else mantissa, a[1] - b[1] - shift - 1, bits
    )


def floor(x: tuple) -> int:
    return x[0] << x[1] if x[1] >= 0 else x[0] >> -x[1]


def nearest(x: tuple) -> int:
    """The nearest integer, with halves away from zero, as C's round()."""
    magnitude = floor((abs(x[0]), x[1] + 1)) + 1 >> 1
    return -magnitude if x[0] < 0 else magnitude


def _round(mantissa: int, exponent: int, bits: int) -> tuple:
    shift = max(_length(mantissa) - bits, 0)
    magnitude = _shift(abs(mantissa), shift)
    return -magnitude if mantissa < 0 else magnitude, exponent + shift


def _shift(magnitude: int, shift: int) -> int:
    """magnitude / 2**shift, to nearest even."""
    if shift <= 0:
        return magnitude << -shift
    return magnitude + (1 << shift - 1) - 1 + (magnitude >> shift & 1) >> shift


def _length(mantissa: int) -> int:
    # MicroPython has no int.bit_length.
    return len(bin(abs(mantissa))) - 2
