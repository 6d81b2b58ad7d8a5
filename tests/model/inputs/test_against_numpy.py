"""Seeded property tests, with NumPy as the independent party."""

import hashlib
import json

import numpy as np
import pytest

import ml
from host_sim.backend import numpy_imaging, x64
from ml import exact
from ml.frame import FORMATS
from ml.native import imaging as blob_imaging
from ml.preprocessing import sampling
from support import GOLDEN, corpus

IMAGING = (blob_imaging, numpy_imaging)


def random_view(rng, dtype="h", most_axes=4):
    """The same random slice and transpose of the same memory, as a Tensor and in NumPy."""
    shape = rng.integers(1, 7, rng.integers(1, most_axes + 1)).tolist()
    if dtype == "f":
        array = np.float32(rng.normal(size=shape) * 10.0 ** rng.integers(-3, 5))
    else:
        array = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    key = tuple(slice(None, None, int(rng.choice([1, 1, 1, 2, -1]))) for _ in shape)
    axes = rng.permutation(len(shape)).tolist() if rng.random() < 0.5 else range(len(shape))
    return ml.Tensor(array, shape, dtype)[key].transpose(axes), array[key].transpose(axes)


def random_factors(rng, number):
    factors = []
    while number > 1 or rng.random() < 0.3:
        factors.append(int(rng.choice([d for d in range(1, number + 1) if number % d == 0])))
        number //= factors[-1]
    return tuple(factors)


def test_views_and_reshapes():
    rng, views = np.random.default_rng(1), 0
    for _ in range(1500):
        tensor, array = random_view(rng)
        assert tensor.tolist() == array.tolist()
        assert tensor.is_contiguous() == array.flags.c_contiguous
        shape = random_factors(rng, array.size)
        reshaped, expected = tensor.reshape(shape), array.reshape(shape)
        assert reshaped.tolist() == expected.tolist()
        assert (reshaped.buffer is tensor.buffer) == np.shares_memory(expected, array)
        views += reshaped.buffer is tensor.buffer
    assert 500 < views < 1400


@pytest.mark.parametrize("bits, kind", [(24, np.float32), (53, np.float64)])
def test_exact_arithmetic(bits, kind):
    rng = np.random.default_rng(2)
    numbers = np.float32(rng.normal(size=(1000, 2)) * 2.0 ** rng.integers(-20, 20, (1000, 2)))
    numbers[::3] = rng.integers(1, 1 << 13, (334, 2))  # whole numbers make ties
    for a, b in numbers:
        for name in ("add", "subtract", "multiply", "divide"):
            mantissa, exponent = getattr(exact, name)(
                exact.from_float(a), exact.from_float(b), bits
            )
            assert mantissa * 2.0**exponent == getattr(np, name)(kind(a), kind(b))


def test_float_bits_survive_and_overflow():
    for bits in (1, 0x7FFFFF, 0x800000, 0x3F800001, 0xC2F6E979, 0x7F7FFFFF):
        assert exact.to_bits(exact.from_bits(bits)) == bits
    assert exact.to_float((3, 127)) == np.inf


def test_the_blob_and_numpy_resample_alike():
    assert x64.available()
    rng = np.random.default_rng(3)
    for _ in range(300):
        width, height, out_w, out_h = rng.integers(1, 90, 4).tolist()
        format = rng.choice(FORMATS)
        width += width % 2 if format == "YUV422" else 0
        frame = ml.Frame(rng.bytes(3 * 91 * height), width, height, format, 3 * 91)
        x, y = int(rng.integers(width)), int(rng.integers(height))
        region = x, y, int(rng.integers(width - x)) + 1, int(rng.integers(height - y)) + 1
        dtype, channels = rng.choice(["B", "f"]), int(rng.choice([1, 3]))
        tables = rng.integers(0, 256, (channels, 256)).astype(dtype)
        results = np.zeros((2, out_h, out_w, channels), dtype)
        for imaging, result in zip(IMAGING, results):
            imaging.resample(
                frame,
                sampling.sampling(region, out_w, out_h),
                ml.Tensor(result, result.shape, dtype),
                ml.Tensor(tables, tables.shape, dtype),
            )
        assert (results[0] == results[1]).all()


def test_the_blob_and_numpy_convert_alike():
    rng = np.random.default_rng(4)
    for _ in range(1500):
        source, array = random_view(rng, rng.choice(list("bBhHf")), 5)
        scale = exact.from_float(rng.choice([0.5, 2, rng.random(), -0.3, 1e-42, 3e36]))
        results = np.zeros((2, *array.shape), rng.choice(list("bBhHf")))
        zero_point = int(rng.integers(-128, 128))
        for imaging, result in zip(IMAGING, results):
            flat = source.reshape(-1) if source.ndim > 4 else source
            imaging.Converter(flat, result.dtype.char, scale, zero_point).fill(result)
        assert (results[0] == results[1]).all()


def filled(frame, case):
    tensor = np.zeros(case["tensor_shape"], case["tensor_dtype"])
    norm = ml.Normalization(**case.get("normalization", {}))
    norm(frame)(tensor, tensor.shape, ord(tensor.dtype.char))
    return tensor


def test_every_pixel_value_becomes_the_recorded_element():
    frames = {
        "RGB565": ml.Frame(np.arange(65536, dtype="<u2"), 256, 256, "RGB565"),
        "GRAYSCALE": ml.Frame(bytes(range(256)), 16, 16, "GRAYSCALE"),
    }
    for case in json.loads((GOLDEN / "preprocess/colour.json").read_text())["unscaled"]:
        tensor = filled(frames[case["source"].split()[0]], case)
        assert hashlib.sha256(tensor).hexdigest() == case["expected_sha256"], case


def test_photos_become_the_recorded_tensors():
    folder = corpus("preprocess")
    for case in json.loads((folder / "cases.json").read_text()):
        source = np.load(folder / case["source"])
        frame = ml.Frame(source, case["source_w"], case["source_h"], case["source_format"])
        rows, columns = (-case[f"unwritten_last_{edge}"] or None for edge in ("row", "column"))
        written = np.s_[0, :rows, :columns]
        assert (filled(frame, case)[written] == np.load(folder / case["expected"])[written]).all()
