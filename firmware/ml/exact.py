"""IEEE arithmetic done on integers, so that it gives the same bits on every board.

A board's floats keep 24 bits, OpenMV's only 22, and the PC's 53. Here a number is a pair
(mantissa, exponent), worth mantissa * 2**exponent, and each operation rounds its result to
nearest, ties to even, at `bits` bits: 24 for a float32 and 53 for a double.
"""

import struct

from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.contracts import Exact

# A float32 is a sign, 8 bits of exponent, and 23 of fraction below an implied 1.
_FRACTION_BITS = const(23)
_IMPLIED_ONE = const(1 << _FRACTION_BITS)
_FLOAT32_BITS = const(24)
_LEAST_EXPONENT = const(-149)  # of the last bit of the smallest numbers
_INFINITE = const(0xFF)  # as the stored exponent


def from_bits(bits: int) -> "Exact":
    """The finite float32 that has these bits."""
    stored = (bits >> _FRACTION_BITS) & _INFINITE
    mantissa, exponent = bits & (_IMPLIED_ONE - 1), _LEAST_EXPONENT
    if stored:
        mantissa, exponent = mantissa | _IMPLIED_ONE, exponent + stored - 1
    return -mantissa if bits >> 31 else mantissa, exponent


def to_bits(x: "Exact") -> int:
    """The bits of the nearest float32."""
    mantissa, exponent = x
    if not mantissa:
        return 0
    shift = max(_length(mantissa) - _FLOAT32_BITS, _LEAST_EXPONENT - exponent)
    # The mantissa's leading 1 carries into the stored exponent, which is one less to allow for it.
    stored = exponent + shift - _LEAST_EXPONENT
    bits = _shift(abs(mantissa), shift) + (stored << _FRACTION_BITS)
    bits = min(bits, _INFINITE << _FRACTION_BITS)
    return bits | (1 << 31) if mantissa < 0 else bits


def from_float(value: float) -> "Exact":
    return from_bits(struct.unpack("<I", struct.pack("<f", value))[0])


def to_float(x: "Exact") -> float:
    return struct.unpack("<f", struct.pack("<I", to_bits(x)))[0]


def shorten(x: "Exact") -> "Exact":
    """What OpenMV keeps of a Python float: a float32 whose last two bits copy the two before."""
    kept = to_bits(x) >> 2
    return from_bits((kept << 2) | (kept & 3))


def add(a: "Exact", b: "Exact", bits: int = _FLOAT32_BITS) -> "Exact":
    exponent = min(a[1], b[1])
    return _round((a[0] << (a[1] - exponent)) + (b[0] << (b[1] - exponent)), exponent, bits)


def subtract(a: "Exact", b: "Exact", bits: int = _FLOAT32_BITS) -> "Exact":
    return add(a, (-b[0], b[1]), bits)


def multiply(a: "Exact", b: "Exact", bits: int = _FLOAT32_BITS) -> "Exact":
    return _round(a[0] * b[0], a[1] + b[1], bits)


def divide(a: "Exact", b: "Exact", bits: int = _FLOAT32_BITS) -> "Exact":
    shift = bits + 2 + _length(b[0])
    quotient, rest = divmod(abs(a[0]) << shift, abs(b[0]))
    # A last bit that stands for the remainder keeps a near tie from rounding as a tie.
    mantissa = 2 * quotient + (1 if rest else 0)
    if (a[0] < 0) != (b[0] < 0):
        mantissa = -mantissa
    return _round(mantissa, a[1] - b[1] - shift - 1, bits)


def floor(x: "Exact") -> int:
    mantissa, exponent = x
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def nearest(x: "Exact") -> int:
    """The nearest integer, with halves away from zero, as C's round()."""
    mantissa, exponent = x
    halves = floor((abs(mantissa), exponent + 1))
    magnitude = (halves + 1) >> 1
    return -magnitude if mantissa < 0 else magnitude


def _round(mantissa: int, exponent: int, bits: int) -> "Exact":
    shift = max(_length(mantissa) - bits, 0)
    magnitude = _shift(abs(mantissa), shift)
    return -magnitude if mantissa < 0 else magnitude, exponent + shift


def _shift(magnitude: int, shift: int) -> int:
    """magnitude / 2**shift, to nearest even."""
    if shift <= 0:
        return magnitude << -shift
    under_half = (1 << (shift - 1)) - 1
    odd = (magnitude >> shift) & 1  # only then does a tie round up
    return (magnitude + under_half + odd) >> shift


def _length(mantissa: int) -> int:
    # MicroPython has no int.bit_length.
    return len(bin(abs(mantissa))) - len("0b")
