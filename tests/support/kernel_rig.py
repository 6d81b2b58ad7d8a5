"""Calls the hot kernels, compiled as the blobs are, and does their arithmetic over in NumPy."""

import ctypes
import functools
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import build_blobs
from host_sim.backend import x64
from host_sim.boards.cpus import CPUS
from mlcam.bench.cpu import Cpu

CONV, DEPTHWISE, ADD, MULTIPLIERS = range(4)
CONV_FIELDS = """in_height in_width in_channels out_width out_channels kernel_height kernel_width
    stride_y stride_x dilation_y dilation_x pad_top pad_left groups in_zero_point out_zero_point
    weight_zero_point low high per_channel slice rows_in_all""".split()
SOURCES = "add channel conv depthwise entry multipliers runtime"
CONV_BUFFERS = "weights", "bias", "multipliers", "shifts", "scratch"


@functools.cache
def harness(target):
    sources = [Path(__file__).with_name("harness.c")]
    sources += [next(build_blobs.KERNELS.rglob(f"{name}.c")) for name in SOURCES.split()]
    return build_blobs.machine_code(build_blobs.Blob("harness", target, sources))


def before_a_hole(array, gap=0):
    """A read-only copy that ends `gap` bytes before a page which cannot be read."""
    hole = -(-(array.nbytes + gap) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, hole + mmap.PAGESIZE)
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(x64.address(memory) + hole), 1, 0)
    view = memoryview(memory)[hole - gap - array.nbytes : hole - gap]
    view[:] = array.tobytes()
    return view.toreadonly()


@dataclass
class Rows:
    """Some channels of a ring of rows, in a buffer whose other bytes must not change."""

    buffer: np.ndarray
    view: np.ndarray

    @staticmethod
    def around(rng, count, width, channels, dense):
        step = channels + (0 if dense else int(rng.integers(6)))
        pitch = width * step + (0 if dense else int(rng.integers(4)))
        start = 32 + int(rng.integers(4)) * (not dense)
        buffer = rng.integers(-128, 128, start + count * pitch + 32, np.int8)
        view = np.ndarray((count, width, channels), np.int8, buffer, start, (pitch, step, 1))
        return Rows(buffer, view)


class Rig:
    """One CPU with the harness loaded."""

    def __init__(self, name):
        self.cpu = Cpu(name) if name in CPUS else x64
        self._entry = self.cpu.function(
            harness(CPUS[name].target("int8").name if name in CPUS else name)
        )

    def call(self, kernel, first, end, source=None, out=None, add=(0,) * 12, b=None, **conv):
        p = self.cpu.POINTER
        block = struct.pack(
            f"4i{p}3i0{p}{p}3i0{p}22i5{p}12i{p}3i0{p}i",
            *(0, kernel, first, end),
            *self._rows(source),
            *self._rows(out),
            *(conv.get(name, 0) for name in CONV_FIELDS),
            *(self._address(conv.get(name)) for name in CONV_BUFFERS),
            *add,
            *self._rows(b),
            b.view.shape[2] if b else 0,
        )
        assert self._entry(bytearray(block)) == -kernel

    def _address(self, buffer):
        return 0 if buffer is None else self.cpu.address(buffer)

    def _rows(self, rows):
        if not rows:
            return 0, 0, 0, 0
        offset = rows.view.ctypes.data - rows.buffer.ctypes.data
        return self.cpu.address(rows.buffer) + offset, len(rows.view), *rows.view.strides[:2]


def wrapped(x):
    return (x + 2**31) % 2**32 - 2**31


def rescale(x, multiplier, shift):
    """gemmlowp's two roundings, as it writes them."""
    x, multiplier, shift = (np.asarray(each, np.int64) for each in (x, multiplier, shift))
    product = wrapped(wrapped(x) << np.maximum(shift, 0)) * multiplier
    nudged = product + np.where(product >= 0, 2**30, 1 - 2**30)
    high = np.sign(nudged) * (abs(nudged) // 2**31)
    divisor = 1 << np.maximum(-shift, 0)
    return np.sign(high) * ((abs(high) + divisor // 2) // divisor)


def windows(image, height, c):
    """The input less its zero point, as (y, x, tap, channel)."""
    ys = np.arange(height)[:, None] * c["stride_y"] - c["pad_top"]
    xs = np.arange(c["out_width"])[:, None] * c["stride_x"] - c["pad_left"]
    ys = ys + np.arange(c["kernel_height"]) * c["dilation_y"]
    xs = xs + np.arange(c["kernel_width"]) * c["dilation_x"]
    ys, xs = (np.where((at >= 0) & (at < n), at, -1) for at, n in zip((ys, xs), image.shape))
    padded = np.pad(image.astype(np.int64) - c["in_zero_point"], ((0, 1), (0, 1), (0, 0)))
    taken = padded[ys[:, None, :, None], xs[None, :, None, :]]
    return taken.reshape(height, c["out_width"], -1, image.shape[2])
