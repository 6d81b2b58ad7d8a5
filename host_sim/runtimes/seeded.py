"""Inputs that any runtime can repeat, for comparing results byte for byte."""

from math import prod
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ml.contracts import Buffer, Fill

MULTIPLIER = 1664525
INCREMENT = 1013904223


def seed(index: int, call: int = 0) -> int:
    """The seed for input `index` on call number `call`, both counted from 0."""
    return 1 + index + 100 * call


def seeded_bytes(seed: int, count: int) -> bytes:
    """The top byte of each step of x = (MULTIPLIER * x + INCREMENT) mod 2**32, from x = seed."""
    powers = np.cumprod(np.full(count, MULTIPLIER, np.uint32), dtype=np.uint32)
    sums = np.cumsum(powers, dtype=np.uint32) - powers + np.uint32(1)
    states = powers * np.uint32(seed) + sums * np.uint32(INCREMENT)
    return (states >> 24).astype(np.uint8).tobytes()


def seeded_input(seed: int, shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """An integer tensor holds the bytes themselves, and a float one (byte - 128) / 128.

    An int32 or int64 is usually an index, so it is a byte's top bit, which suits any table.
    """
    if dtype in "fiq":
        noise = np.frombuffer(seeded_bytes(seed, prod(shape)), np.uint8).astype(dtype)
        return ((noise - 128) / 128 if dtype == "f" else noise >> 7).reshape(shape)
    data = seeded_bytes(seed, prod(shape) * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def seeded_fills(count: int, call: int = 0) -> list["Fill"]:
    """What to pass to `predict` for a model with `count` inputs."""

    def fill_from(seed: int) -> "Fill":
        def fill(buffer: "Buffer", shape: tuple[int, ...], dtype: int) -> None:
            buffer[:] = seeded_input(seed, shape, chr(dtype)).tobytes()

        return fill

    return [fill_from(seed(index, call)) for index in range(count)]
