"""The kernels beside the convolutions that some CPU has its own code for."""

from types import SimpleNamespace

import numpy as np
import pytest

import ml
from host_sim.backend import numpy_imaging
from ml.frame import FORMATS
from ml.native import imaging
from ml.preprocessing import sampling
from support import engines
from support.cpus import EVERY_BUILD, kernels
from support.graphs import GraphBuilder

pytestmark = pytest.mark.parametrize("blob", EVERY_BUILD)


def test_pictures_are_resampled_as_numpy_does(blob, monkeypatch):
    native, rng = kernels(blob), np.random.default_rng(7)
    entry = native.load("imaging")
    guest = SimpleNamespace(
        load=lambda _: entry, address=lambda buffer, offset=0: native.address(buffer) + offset
    )
    monkeypatch.setattr(imaging, "native", guest)
    monkeypatch.setattr(imaging, "_writable", imaging._start)
    for format in FORMATS * 4:
        width, height, out_w, out_h = (rng.integers(1, [40, 20, 80, 9]) * [2, 1, 1, 1]).tolist()
        stride = 3 * width + 1  # so rows lie at every alignment
        frame = ml.Frame(bytearray(rng.bytes(stride * height)), width, height, format, stride)
        dtype, channels = rng.choice(list("BBf")), int(rng.choice([1, 3, 3]))
        tables = rng.integers(0, 256, (channels, 256)).astype(dtype)
        results = [np.zeros((out_h, out_w, channels), dtype) for _ in range(2)]
        for module, result in zip((imaging, numpy_imaging), results):
            module.resample(
                frame,
                sampling.sampling((0, 0, width, height), out_w, out_h),
                ml.Tensor(result, result.shape, dtype),
                ml.Tensor(tables, tables.shape, dtype),
            )
        assert (results[0] == results[1]).all(), format


def quantizer(count, dtype, scale, zero_point):
    g = GraphBuilder()
    x, y = g.tensor([count], "float32"), g.tensor([count], dtype, scale, zero_point)
    g.operator("QUANTIZE", [x], [y])
    return g.build([x], [y])


def test_floats_are_quantised_alike_at_every_distance_from_a_half(blob):
    native = kernels(blob)
    steps = np.outer([-1, 1], np.r_[0:4, 2 ** np.arange(2, 21, 2)]).ravel().astype("i")
    for scale, zero_point in zip(np.float32([1 / 255, 0.5, 1e-9, 1.9999999]), (-128, 3, 127, -9)):
        halves = (np.arange(-270, 270, dtype="f") + 0.5) * scale
        values = (halves.view("i") + steps[:, None]).view("f").ravel()
        values = np.r_[values, np.float32([0, -0.0, 1e-44, scale / 4, 1e6 * scale, -700 * scale])]
        data = quantizer(len(values), "int8", scale, zero_point)
        ours = engines.run(engines.load(data, native=native), [values])
        assert ours == engines.reference(data, [values]), scale


def test_floats_beyond_any_integer_saturate_and_nan_is_zero(blob):
    values = np.float32([np.inf, -np.inf, 3e38, -3e38, np.nan, 10.25] * 3)
    engine = engines.load(quantizer(len(values), "uint8", 0.5, 100), native=kernels(blob))
    assert engines.run(engine, [values]) == [bytes([255, 0, 255, 0, 100, 121] * 3)]
