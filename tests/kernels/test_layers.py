"""The hot kernels on every target, against NumPy, with odd shapes, rings and alignments."""

import math

import numpy as np
import pytest
import unicorn
from unicorn.arm_const import UC_ARM_REG_R0

from support import kernel_rig as k
from support.cpus import EVERY_BUILD, need_cpu
from support.kernel_rig import Rig, Rows

QUICK_SEEDS, SLOW_SEEDS = range(60), range(60, 400)


@pytest.fixture(params=EVERY_BUILD)
def new_rig(request):
    need_cpu(request.param)
    return lambda: Rig(request.param)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def misaligned(rng, array):
    """The bytes at any alignment, and so near to the end of memory that one more word faults."""
    return k.before_a_hole(array, gap=int(rng.integers(4)) * pick(rng, 0, 1))


def activation(rng, zero_point):
    return pick(
        rng,
        (-128, 127),
        (-128, 127),
        (zero_point, 127),
        (zero_point, int(rng.integers(zero_point, 128))),
        tuple(sorted(rng.integers(-128, 128, 2).tolist())),
    )


def random_layer(rng, kernel):
    """The fields of a Conv, and the height of its output."""
    c = {"groups": 1, "weight_zero_point": 0, "per_channel": pick(rng, 1, 1, 1, 0)}
    common = (3, 3) if kernel == k.DEPTHWISE else (1, 1)
    size = pick(rng, common, common, (3, 3), (5, 5), rng.integers(1, 6, 2).tolist())
    size = pick(rng, *[size] * 20, (9, 9), (11, 8))
    lengths = []
    for axis, name, edge, taps in zip("yx", ("height", "width"), ("top", "left"), size):
        stride, dilation = pick(rng, 1, 1, 2, 2, 3), pick(rng, 1, 1, 1, 1, 2, 3)
        span = (taps - 1) * dilation + 1
        before, after = (pick(rng, 0, span // 2, span // 2, span + 1) for _ in range(2))
        length = max(1, span - before - after) + pick(rng, 0, *rng.integers(11, size=3).tolist())
        c |= {f"kernel_{name}": taps, f"stride_{axis}": stride, f"dilation_{axis}": dilation}
        c |= {f"in_{name}": length, f"pad_{edge}": before}
        lengths.append((before + length + after - span) // stride + 1)
    ins = pick(rng, 1, 2, 3, 4, 8, 16, 24, *rng.integers(1, 42, 4).tolist())
    if kernel == k.DEPTHWISE:
        outs = ins * pick(rng, 1, 1, 1, 1, 2, 3, *[4, 8] * (ins < 9))
    else:
        c["groups"], c["weight_zero_point"] = pick(rng, *[(1, 0)] * 8, (2, 0), (3, 0), (1, -7))
        ins, outs = ins * c["groups"], int(rng.integers(1, 20)) * c["groups"]
    c |= {"in_channels": ins, "out_channels": outs, "out_width": lengths[1]}
    c["in_zero_point"], c["out_zero_point"] = (
        pick(rng, -128, -128, 127, *rng.integers(-128, 128, 3).tolist()) for _ in range(2)
    )
    c["low"], c["high"] = activation(rng, c["out_zero_point"])
    return c, lengths[0]


def random_scaling(rng, sums, c):
    """Biases, multipliers and shifts that spread the outputs, but for some extreme channels."""
    outs, spread = c["out_channels"], max(sums.std(), 1)
    bias = rng.normal(0, spread, outs).astype("<i4")
    multipliers = rng.integers(2**30, 2**31, outs, np.int32)
    shifts = (rng.integers(-1, 2, outs) - math.log2(spread / 60)).astype(np.int8)
    if pick(rng, True, False):  # these meet exact ties, which round away from zero
        multipliers[::2] = 2**30
    for channel in rng.integers(outs, size=pick(rng, 0, 0, 3)):
        bias[channel] = pick(rng, bias[channel], 2**31 - 1, -(2**31), 2**30, -(2**30) + 99, 2**29)
        shifts[channel] = pick(rng, -31, -24, -14, -13, -12, -2, -1, 0, 1, 9)
        multipliers[channel] *= pick(rng, 0, 1, 1, 1)
    shifts[multipliers == 0] = 0
    count = outs if c["per_channel"] else 1
    return pick(rng, bias, bias, bias, None), multipliers[:count], shifts[:count]


def check_convolution(rig, rng, kernel):
    c, height = random_layer(rng, kernel)
    ins, outs, groups = c["in_channels"], c["out_channels"], c["groups"]
    image = rng.integers(-128, 128, (c["in_height"], c["in_width"], ins), np.int8)
    windows, taps = k.windows(image, height, c), c["kernel_height"] * c["kernel_width"]
    if kernel == k.DEPTHWISE:
        weights = rng.integers(-128, 128, (taps, outs), np.int8)
        sums = (windows.repeat(outs // ins, 3) * weights).sum(2)
        scratch_bytes = 24 * taps * (taps > 81)
    else:
        weights = rng.integers(-128, 128, (groups, outs // groups, taps, ins // groups), np.int8)
        grouped = windows.reshape(*windows.shape[:3], groups, -1)
        sums = np.einsum("yxtgi,goti->yxgo", grouped, weights - np.int64(c["weight_zero_point"]))
        sums = sums.reshape(height, -1, outs)
        depth = math.ceil(taps * ins // groups / 8) * 8
        copied = taps > 1 or c["pad_top"] or c["pad_left"]
        scratch_bytes = depth * (9 if sums.size > outs else bool(copied))
        if not c["weight_zero_point"] and depth > 16 and pick(rng, True, False, False):
            c["slice"] = 8 * int(rng.integers(1, depth // 8))
            scratch_bytes = 9 * c["slice"] + 16 * outs
    bias, multipliers, shifts = random_scaling(rng, sums, c)
    scaled = k.rescale(sums + (0 if bias is None else bias), multipliers, shifts)
    expected = k.wrapped(scaled + c["out_zero_point"]).clip(c["low"], c["high"])

    band, dense = pick(rng, 1, 2, 3, height, height), pick(rng, True, False)
    reach = (band - 1) * c["stride_y"] + (c["kernel_height"] - 1) * c["dilation_y"] + 1
    source = Rows.around(rng, min(reach, len(image)), *image.shape[1:], dense)
    out = Rows.around(rng, band + pick(rng, 0, 1), *expected.shape[1:], dense)
    scratch = rng.integers(256, size=scratch_bytes + 64, dtype=np.uint8)
    guard = scratch[scratch_bytes:].copy()
    c |= {"multipliers": k.before_a_hole(multipliers), "shifts": k.before_a_hole(shifts)}
    c["scratch"] = scratch
    c["weights"] = misaligned(rng, weights)
    c["bias"] = None if bias is None else misaligned(rng, bias)
    for first in range(0, height, band):
        top = first * c["stride_y"] - c["pad_top"]
        for y in range(max(top, 0), min(top + reach, len(image))):
            source.view[y % len(source.view)] = image[y]
        end = min(first + band, height)
        check_rows(rig, kernel, first, end, expected, source=source, out=out, **c)
    assert (scratch[scratch_bytes:] == guard).all()


def check_rows(rig, kernel, first, end, expected, out, **arguments):
    """The call writes those rows, and no other byte of the buffer."""
    before = out.buffer.copy()
    out.view[np.arange(first, end) % len(out.view)] = expected[first:end]
    after = out.buffer.copy()
    out.buffer[:] = before
    rig.call(kernel, first, end, out=out, **arguments)
    wrong = np.count_nonzero(out.buffer != after)
    assert not wrong, {name: each for name, each in arguments.items() if isinstance(each, int)}


def quantized(real):
    fraction, shift = math.frexp(real)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, shift = 2**30, shift + 1
    return (multiplier, shift) if shift >= -31 else (0, 0)


def check_sum(rig, rng, kernel, every_pair=False):
    height, width, channels = (1, 256, 256) if every_pair else rng.integers(1, 30, 3).tolist()
    dense, sign = pick(rng, True, False), pick(rng, 1, 1, -1)
    a = Rows.around(rng, height, width, channels, dense)
    b = Rows.around(rng, height, width, pick(rng, channels, channels // 2 + 1), dense)
    if every_pair:
        a.view[0], b.view[0] = np.indices((256, 256))[0], np.indices(b.view.shape[1:])[1]
    out = pick(rng, a, Rows.around(rng, height, width, channels, dense))
    scales = [pick(rng, 1, 0.5, 3, *2 ** rng.normal(0, [1, 1, 2, 6])) for _ in range(3)]
    twice = 2 * max(scales[:2])
    reals = scales[0] / twice, scales[1] / twice, min(twice / 2**20 / scales[2], 0.9)
    zero_points = rng.integers(-128, 128, 3).tolist()
    low, high = activation(rng, zero_points[2])
    left, right = (
        k.rescale((rows.view - np.int64(zero_point)) << 20, *quantized(real))
        for rows, zero_point, real in zip((a, b), zero_points, reals)
    )
    left[..., : right.shape[2]] += sign * right
    expected = (k.rescale(left, *quantized(reals[2])) + zero_points[2]).clip(low, high)
    add = [each for z, real in zip(zero_points, reals) for each in (z, *quantized(real))]
    arguments = {"source": a, "b": b, "out_width": width, "out_channels": channels}
    first = int(rng.integers(height))
    check_rows(
        rig, kernel, first, height, expected, out, add=[*add, low, high, sign < 0], **arguments
    )


CHECKS = {k.CONV: check_convolution, k.DEPTHWISE: check_convolution, k.ADD: check_sum}
every_kernel = pytest.mark.parametrize("kernel", CHECKS, ids=["conv", "depthwise", "add"])


@every_kernel
@pytest.mark.parametrize(
    "seeds", [QUICK_SEEDS, pytest.param(SLOW_SEEDS, marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_kernel_matches_numpy(new_rig, kernel, seeds):
    for seed in seeds:
        if seed % 10 == 0:
            rig = new_rig()
        CHECKS[kernel](rig, np.random.default_rng([kernel, seed]), kernel)


def test_sums_are_exact_for_every_pair_of_bytes(new_rig):
    for seed in range(12):
        check_sum(new_rig(), np.random.default_rng(seed), k.ADD, every_pair=True)


@pytest.mark.slow
@every_kernel
@pytest.mark.parametrize("cpu", ["m0", "m7", "rv32"])
def test_no_access_is_unaligned_where_a_real_cpu_would_fault(cpu, kernel):
    """Unicorn lets them pass. The M7 minds only when it moves several words: LDRD, LDM and kin."""
    rig, remainders = Rig(cpu), set()

    def any_access(machine, access, address, size, *_):
        remainders.add(address % size)

    def several_words(machine, address, *_):
        low, high = machine.mem_read(address, 2)
        base = low & 15 if high in (0xE8, 0xE9) else high & 7 if high >> 4 == 0xC else None
        if base in range(13):
            remainders.add(machine.reg_read(UC_ARM_REG_R0 + base) % 4)

    if cpu == "m7":
        rig.cpu.machine.unicorn.hook_add(unicorn.UC_HOOK_CODE, several_words)
    else:
        accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
        rig.cpu.machine.unicorn.hook_add(accesses, any_access, begin=0x2000_0000, end=0xFFFF_FFFF)
    for seed in range(8):
        CHECKS[kernel](rig, np.random.default_rng([kernel, seed]), kernel)
    assert remainders == {0}


def test_multipliers_are_those_of_double_arithmetic(new_rig):
    rig, rng = new_rig(), np.random.default_rng(3)
    pairs = [(1, 1), (1 - 2**-24, 1), (1e-30, 1e-44), (1e-40, 1e-38), (0, 1)]
    for in_scale, out_scale in np.float32([*pairs, *2 ** rng.normal(-5, 3, (12, 2))]):
        scales = np.float32([0, 1, 0.5, 1 + 2**-23, 1e-42, *2 ** rng.normal(-10, 9, 120)])
        multipliers, shifts = np.zeros(len(scales), np.int32), np.zeros(len(scales), np.int8)
        bits = in_scale.view(np.int32), out_scale.view(np.int32)
        buffers = {"weights": misaligned(rng, scales), "multipliers": multipliers}
        rig.call(k.MULTIPLIERS, *bits, out_channels=len(scales), shifts=shifts, **buffers)
        products = scales * np.float64(in_scale)
        expected = [quantized(float(each) / float(out_scale)) for each in products]
        assert list(zip(multipliers.tolist(), shifts.tolist())) == expected
