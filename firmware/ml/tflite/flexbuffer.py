"""Reads the map of numbers in which a custom operator keeps its options."""

from ml import exact
from ml._platform import const
from ml.source import Source
from ml.tflite.shapes import require

_INT = const(1)
_UNSIGNED = const(2)
_FLOAT = const(3)
_MAP = const(9)
_BOOL = const(26)

_FRACTION_BITS = const(52)  # of a double
_EXPONENT_BITS = const(11)
_EXPONENT_BIAS = const(1023)
_MOST_ENTRIES = const(64)
_LONGEST_KEY = const(64)
_LETTERS = {1: "<B", 2: "<H", 4: "<I", 8: "<Q"}
_MALFORMED = "its options are malformed"


def numbers(source: Source, at: int, nbytes: int) -> "dict[bytes, tuple[int, int]]":
    """Each key that has a number, with that as `ml.exact` holds one."""

    def unsigned(place: int, width: int) -> int:
        require(width in _LETTERS and at <= place <= at + nbytes - width, _MALFORMED)
        return source.unpack(_LETTERS[width], place)[0]

    def follow(place: int, width: int) -> int:
        return place - unsigned(place, width)

    # The root is at the end. A type's last two bits give the width of what it points to.
    end = at + nbytes
    root_width, root_type = unsigned(end - 1, 1), unsigned(end - 2, 1)
    require(root_type >> 2 == _MAP, _MALFORMED)
    values, width = follow(end - 2 - root_width, root_width), 1 << (root_type & 3)
    count = unsigned(values - width, width)
    require(count <= _MOST_ENTRIES, _MALFORMED)
    keys, key_width = follow(values - 3 * width, width), unsigned(values - 2 * width, width)
    found = {}
    for index in range(count):
        key_at = follow(keys + index * key_width, key_width)
        require(key_at >= at, _MALFORMED)
        key = bytes(source.read(key_at, min(_LONGEST_KEY, end - key_at))).split(b"\0")[0]
        bits = unsigned(values + index * width, width)
        kind = unsigned(values + count * width + index, 1) >> 2
        if kind == _FLOAT:
            found[key] = exact.from_bits(bits) if width == 4 else _double(bits)
        elif kind in (_INT, _UNSIGNED, _BOOL):
            sign = bits & 1 << (8 * width - 1) if kind == _INT else 0
            found[key] = bits - 2 * sign, 0
    return found


def _double(bits: int) -> "tuple[int, int]":
    head, fraction = divmod(bits, 1 << _FRACTION_BITS)
    sign, stored = divmod(head, 1 << _EXPONENT_BITS)
    mantissa = fraction + (1 << _FRACTION_BITS) if stored else 0
    return -mantissa if sign else mantissa, stored - _EXPONENT_BIAS - _FRACTION_BITS
