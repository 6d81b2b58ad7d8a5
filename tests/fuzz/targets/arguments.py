"""Odd Tensors, Frames and Normalizations, on their way to the imaging and postprocess C.

A case is only a seed. Wrong arguments are the script's mistake, so TypeError is clean here too,
as is the OSError that OpenMV gives for a ROI.
"""

import contextlib
import math
import os
import random
import struct
from unittest import mock

import numpy as np

import ml
from fuzz.mutants import EDGES
from ml import exact
from ml.frame import FORMATS
from ml.model.edges import Input
from ml.native import imaging, postprocess
from ml.postprocessing.outputs import Output
from support import sanitized

_REALS = [0, 1, -1, 0.5, 255, 1e-45, 1e-38, 1e-30, 1e30, 9e37, -9e37, 1e39, math.inf, math.nan]
_HUGE = [2**31, 2**32, 2**32 + 1, -(2**32), 2**63, 2**64, 1.5]


def seed(number, random):
    return random.randbytes(8)


def call(data, path):
    maker = Maker(data)
    with kernels():
        maker.pick([maker.resample, maker.resample, maker.convert, maker.scan])()
    return "reached the kernels"


@contextlib.contextmanager
def kernels():
    """Those under the sanitizers, if this process has them."""
    with contextlib.ExitStack() as stack:
        if "MLCAM_SANITIZED" in os.environ:
            entry = _kernels.load("postprocess")
            stack.enter_context(mock.patch.object(postprocess, "_call", entry))
            stack.enter_context(mock.patch.object(imaging.native, "load", _kernels.load))
        yield


_kernels = sanitized.Sanitized() if "MLCAM_SANITIZED" in os.environ else None


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def usually(self, value, others=EDGES + _HUGE):
        return value if self.random.random() < 0.93 else self.pick(others)

    def buffer(self, nbytes):
        """Exactly as long as it must be, or nearly, so that one byte too far shows."""
        nbytes = max(self.usually(nbytes, [nbytes - 1, nbytes + 1, 0]), 0)
        return np.frombuffer(self.random.randbytes(nbytes), np.uint8).copy()

    def real(self, usual):
        return self.pick([usual, usual, self.random.uniform(-3, 3), self.pick(_REALS)])

    def quantization(self):
        bits = self.pick([0x3C000000, self.random.randrange(1, 0x7F800000), 1, 0x7F7FFFFF])
        return exact.from_bits(bits), self.pick([0, -128, 127, 255, 65535, -65535])

    def tensor(self, rank):
        dtype = self.pick("bBhHiqf")
        shape = [self.usually(self.pick([1, 1, 2, 3, 7]), [0, 40]) for _ in range(rank)]
        strides = [self.random.randint(-9, 9) for _ in shape]
        reaches = [max(length - 1, 0) * stride for length, stride in zip(shape, strides)]
        offset = -sum(min(reach, 0) for reach in reaches)
        buffer = self.buffer(sum(map(abs, reaches)) + np.dtype(dtype).itemsize)
        strides = [self.usually(stride) for stride in strides]
        return ml.Tensor(buffer, shape, dtype, strides, self.usually(offset))

    def convert(self):
        source = self.tensor(self.random.randrange(6))
        input = Input(source.shape, self.pick("bBhHf"), self.quantization())
        target = self.buffer(nbytes := source.size * np.dtype(input.dtype).itemsize)
        try:
            input.array_fill(source)(target, input.shape, ord(input.dtype))
        except struct.error:  # which is a ValueError on a board
            assert len(target) < nbytes

    def scan(self):
        matrix = Output(self.tensor(2), self.pick([1, -1]))
        if matrix.length:
            rows = matrix.above(self.real(0), 0, matrix.length)
            assert rows == sorted(set(rows) & set(range(matrix.count)))

    def sides(self):
        sides = [self.pick([1, 2, 3, 8, 65, 100]) for _ in "wh"]
        if self.random.random() < 0.06:
            sides = [self.pick([1, 2]), self.pick([4097, 32767, 32768, 70000])]
        return self.random.sample(sides, 2)

    def frame(self):
        (width, height), format = self.sides(), self.pick(FORMATS)
        row = width * {"GRAYSCALE": 1, "RGB888": 3, "BGR888": 3}.get(format, 2)
        stride = row + self.pick([0, 0, 1, 5])
        buffer = self.buffer((height - 1) * stride + row)
        return ml.Frame(
            buffer, self.usually(width), self.usually(height), format, self.usually(stride)
        )

    def resample(self):
        frame, settings = self.frame(), {"fit": self.pick(["stretch", "crop", "letterbox"])}
        if self.random.random() < 0.7:
            sides = frame.width(), frame.height()
            roi = [self.random.randint(-2, side) for side in sides]
            roi += [self.random.randint(1, side + 2) for side in sides]
            settings["roi"] = [self.usually(number) for number in roi]
        if self.random.random() < 0.05:
            settings["scale"] = self.real(0), self.real(1)
            settings["mean"] = [self.real(0.5) for _ in "rgb"]
            settings["stdev"] = [self.real(0.5) for _ in "rgb"]
        (width, height), channels = self.sides(), self.usually(self.pick([1, 3]), [0, 2, 4])
        width = self.usually(width, [0])
        layout = self.pick(["NHWC", "NCHW"])
        shape = (1, height, width, channels) if layout == "NHWC" else (1, channels, height, width)
        input = Input(shape, self.pick("bbbbBBBBfh"), self.quantization(), layout)
        target = self.buffer(math.prod(shape) * np.dtype(input.dtype).itemsize)
        ml.Normalization(**settings)(frame).aimed_at(input)(target, shape, ord(input.dtype))
