"""The tensor element that each of the 256 values of a colour channel becomes.

With a table, one resampler serves every type and every normalisation, and no float is computed
per pixel. The arithmetic is OpenMV's, short floats included, so the bits are too.
"""

import struct

from ml.exact import add, divide, from_float, multiply, nearest, shorten, subtract, to_bits
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Exact, Quantization, Settings


def normalised(
    settings: "Settings", channels: int, dtype: str, quantization: "Quantization | None"
) -> Tensor:
    """One table, or one per channel if they differ, for the settings (scale, mean, stdev).

    An integer `dtype` needs the `quantization` (scale as an exact pair, zero point).
    """
    lines = _lines(settings, channels)
    if lines.count(lines[0]) == len(lines):
        lines = lines[:1]
    tables = bytearray(len(lines) * 256 * struct.calcsize(dtype))
    low = -128 if dtype == "b" else 0
    for index in range(len(lines) * 256):
        gain, offset = lines[index >> 8]
        real = add(multiply((index & 255, 0), gain), offset)
        if dtype == "f":
            struct.pack_into("I", tables, 4 * index, to_bits(real))
        else:
            scale, zero_point = quantization  # type: ignore[misc]
            level = nearest(divide(real, scale)) + zero_point
            tables[index] = max(low, min(level, low + 255)) & 255
    return Tensor(tables, (len(lines), 256), dtype)


def _lines(settings: "Settings", channels: int) -> "list[tuple[Exact, Exact]]":
    """(gain, offset) per channel."""
    low, high = _numbers("scale", settings[0], 2)
    means, stdevs = _numbers("mean", settings[1], 3), _numbers("stdev", settings[2], 3)
    unit = shorten(divide(shorten(subtract(high, low)), (255, 0)))
    if channels == 1:
        means, stdevs = [_grey(means)], [_grey(stdevs)]
    if not all(stdev[0] for stdev in stdevs):
        raise ValueError("stdev must not be zero")
    if channels == 1:
        shift = shorten(subtract(low, means[0]))
        return [(shorten(divide(unit, stdevs[0])), shorten(divide(shift, stdevs[0])))]
    return [
        (divide(unit, stdev), divide(subtract(low, mean), stdev))
        for mean, stdev in zip(means, stdevs)
    ]


def _numbers(name: str, values: "Sequence[float]", wanted: int) -> "list[Exact]":
    if len(values) != wanted or not all(abs(value) < 1e38 for value in values):
        raise ValueError("%s must be %d finite numbers, not %s" % (name, wanted, values))
    return [shorten(from_float(value)) for value in values]


def _grey(triple: "list[Exact]") -> "Exact":
    total: Exact = (0, 0)
    for value, weight in zip(triple, (0.299, 0.587, 0.114)):
        total = shorten(add(total, shorten(multiply(value, shorten(from_float(weight))))))
    return total
