"""The things that a kernel spends its instructions on, counted for one call.

A step's instructions are the sum of these counts, each times a rate that is fitted for the CPU.
`grain` is how many values that CPU's kernel takes at once, and is fitted too.
"""

from collections import defaultdict
from functools import singledispatch
from math import prod

from host_sim.costs.tasks import Task
from host_sim.program.common import Limits, Step, Window
from host_sim.program.kinds import engine, float32, int8, sequence
from host_sim.program.structs import WORD
from ml.planner.steps import ROW_COST

Features = dict[str, float]

_TILE = 4  # the pixels that a convolution makes together
_LONE_FILTERS = 3  # the channels that share each load of a pixel on its own
_BAND = 8  # the most rows over which an int8 depthwise kernel keeps its weights
_FLOAT_DEPTH = 32  # the weights that a float tile takes before it stores its sums


def features_of(task: Task, budget: int, grain: int) -> Features:
    """Those of all of a task's calls. Every kind pays for each call and for each row."""
    total: Features = defaultdict(float)
    for rows, calls in task.calls(budget).items():
        for name, count in ({"calls": 1, "rows": rows} | _of_call(task.step, rows, grain)).items():
            total[name] += calls * count
    return dict(total)


@singledispatch
def _of_call(step: Step, rows: int, grain: int) -> Features:
    """Most kinds go by the work that the planner counted, and by the runs that they walk."""
    features: Features = {"work": rows * (step.cost - ROW_COST) / step.effort}
    if axes := getattr(step, "axes", None):
        features["runs"] = rows * prod(axis.length for axis in axes[1:])
    return features


@_of_call.register
def _copy(step: engine.Copy | engine.Fill | sequence.MovingCopy, rows: int, _: int) -> Features:
    """A dense run is moved as bytes, and any other element by element."""
    inner, *outer = step.axes
    runs = rows * prod(axis.length for axis in outer)
    if inner.y == step.itemsize and (inner.a == inner.y or (step.itemsize == 1 and not inner.a)):
        return {"runs": runs, "bytes": runs * inner.length * step.itemsize}
    return {"runs": runs, "elements": runs * inner.length}


@_of_call.register
def _conv(step: int8.Conv, rows: int, grain: int) -> Features:
    """Windows are gathered into tiles. A pixel that is left over goes alone, and more slowly.

    Gathering takes longer at the input's edges, and where a window's rows are not whole grains.
    """
    window, depth, channels = step.window, step.depth, step.out_channels
    pixels = rows * window.out_width
    together = pixels if step.period else step.rows * window.out_width  # a tile outlasts a pause
    odd = together if step.weight_zero_point else int(together % _TILE == 1)
    alone, tiled = (pixels / together * n for n in (odd, _rounded(together - odd, _TILE)))
    windows = pixels * step.groups
    gathered = windows if window.height > 1 else 0
    ragged = windows if window.width * window.in_channels % grain else 0
    slices = -(-depth // step.slice) if step.slice else 0
    return {
        "products": tiled * channels * _rounded(depth, grain),
        "outputs": tiled * channels,
        "lone products": alone * _rounded(channels, _LONE_FILTERS) * depth,
        "lone outputs": alone * channels,
        "windows": windows,
        "values": tiled * step.groups * depth,
        "gathered rows": gathered * window.height,
        "ragged rows": ragged * window.height,
        "ragged values": ragged * depth,
        "edge taps": gathered * _at_edges(window, step.rows) * window.height * window.width,
        "slices": tiled * channels * slices,
        "sliced products": tiled * channels * depth if slices else 0,
        "narrowed": _narrowed(step.limits, pixels * channels),
    }


@_of_call.register
def _depthwise(step: int8.Depthwise, rows: int, grain: int) -> Features:
    """`grain` channels load their weights once for a band of rows, and sweep along each row."""
    window, channels = step.window, step.out_channels
    pixels, taps = rows * window.out_width, _taps_inside(window, step.rows)
    multiplier = channels // window.in_channels
    together = multiplier if multiplier > 1 else channels
    if together < grain:
        return {"lone products": pixels * channels * taps, "lone outputs": pixels * channels}
    lanes = channels // together * _rounded(together, grain)
    inner_rows = rows * _inner_share(*_down(window, step.rows))
    bands = min(rows, rows - inner_rows + _rounded(round(inner_rows), _BAND) / _BAND)
    edge_pixels = window.out_width * (1 - _inner_share(*_across(window)))
    way = "shared " if multiplier > 1 else ""  # all lanes then read one input
    return {
        f"{way}products": pixels * lanes * taps,
        f"{way}outputs": pixels * lanes,
        f"{way}weights": bands * lanes * window.height * window.width,
        f"{way}edge products": bands * edge_pixels * lanes * taps,
        "sweeps": (rows + bands * edge_pixels) * lanes,
        "bands": bands * lanes,
        "narrowed": _narrowed(step.limits, pixels * channels),
    }


@_of_call.register
def _add_rows(step: int8.AddRows, rows: int, _: int) -> Features:
    """Where one input has fewer channels, each pixel is a run of its own."""
    pixels, missing = rows * step.width, step.channels - step.b_channels
    return {
        "sums": pixels * step.b_channels,
        "sums with zero": pixels * missing,
        "runs": pixels if missing else 0,
        "narrowed": _narrowed(step.limits, pixels * step.channels),
    }


@_of_call.register
def _pool(step: int8.Pool | float32.Pool, rows: int, grain: int) -> Features:
    """It goes over all the channels of one tap at a time."""
    window = step.window
    pixels, channels = rows * window.out_width, _rounded(window.in_channels, grain)
    taps = pixels * _taps_inside(window, step.rows)
    return {
        "pixels": pixels,
        "taps": taps,
        "inputs": taps * channels,
        "outputs": pixels * channels,
    }


@_of_call.register
def _mean(step: int8.Mean | float32.Mean, rows: int, _: int) -> Features:
    """It adds one run of inputs at a time, and divides each sum at the end."""
    runs = rows * step.count
    return {"runs": runs, "inputs": runs * step.inner, "outputs": rows * step.inner}


@_of_call.register
def _resize(step: int8.Resize | float32.Resize, rows: int, _: int) -> Features:
    """It finds a pixel's place in the input once for all the channels."""
    pixels = rows * step.out_width
    return {"pixels": pixels, "outputs": pixels * step.channels}


@_of_call.register
def _softmax(step: int8.Softmax, rows: int, _: int) -> Features:
    """A call works out the exponential of each different input once."""
    inputs = rows * step.depth
    return {"inputs": inputs, "exponentials": min(inputs, step.radius, engine.TABLE_BYTES)}


@_of_call.register
def _float_conv(step: float32.Conv | float32.TransposeConv, rows: int, grain: int) -> Features:
    """A call loads each weight once. With an FPU, tiles are `grain` channels by four pixels."""
    window, channels = step.window, step.out_channels
    depth = window.in_channels // step.groups
    pixels, taps = rows * window.out_width, _taps_inside(window, step.rows)
    if isinstance(step, float32.TransposeConv):
        taps = window.height * window.width / (window.stride_y * window.stride_x)
    tiled = channels // grain * grain if pixels >= _TILE else 0
    in_fours = _in_fours(window)
    loads = channels * window.height * window.width
    return {
        "products": pixels * taps * tiled * depth * in_fours,
        "spare products": pixels * taps * tiled * depth * (1 - in_fours),
        "sums": pixels * taps * tiled * _rounded(depth, _FLOAT_DEPTH) / _FLOAT_DEPTH,
        "lone products": pixels * taps * (channels - tiled) * depth,
        "lone sums": pixels * taps * (channels - tiled),
        "filters": loads,
        "filter rows": loads * rows,
        "weights": loads * depth * tiled / channels,
        "widened weights": loads * depth if step.encoding.itemsize < WORD else 0,
        "outputs": pixels * channels,
    }


@_of_call.register
def _float_depthwise(step: float32.Depthwise, rows: int, _: int) -> Features:
    """It goes over all the channels of one tap at a time."""
    window, channels = step.window, step.out_channels
    pixels, weights = rows * window.out_width, channels * window.height * window.width
    taps = pixels * _taps_inside(window, step.rows)
    return {
        "shared products" if channels > step.groups else "products": taps * channels,
        "taps": taps,
        "filters": window.height * window.width,
        "widened weights": weights if step.encoding.itemsize < WORD else 0,
        "outputs": pixels * channels,
    }


def _rounded(count: int, grain: int) -> int:
    return -(-count // grain) * grain


def _narrowed(limits: Limits, outputs: int) -> int:
    """Some CPUs apply an activation in a pass of its own, unless it allows every int8."""
    return outputs if limits.high - limits.low < engine.TABLE_BYTES - 1 else 0


def _down(window: Window, rows: int) -> tuple[range, range, int]:
    """Where the windows start, where their taps lie from there, and the input's length."""
    starts = range(-window.pad_top, rows * window.stride_y - window.pad_top, window.stride_y)
    return starts, range(0, window.height * window.dilation_y, window.dilation_y), window.in_height


def _across(window: Window) -> tuple[range, range, int]:
    end = window.out_width * window.stride_x - window.pad_left
    starts = range(-window.pad_left, end, window.stride_x)
    return starts, range(0, window.width * window.dilation_x, window.dilation_x), window.in_width


def _within(starts: range, low: int, end: int) -> int:
    first, last = (len(range(starts.start, min(x, starts.stop), starts.step)) for x in (low, end))
    return max(last - first, 0)


def _mean_taps(starts: range, taps: range, length: int) -> float:
    return sum(_within(starts, -tap, length - tap) for tap in taps) / len(starts)


def _inner_share(starts: range, taps: range, length: int) -> float:
    return _within(starts, 0, length - taps[-1]) / len(starts)


def _taps_inside(window: Window, rows: int) -> float:
    """How many taps of the average window lie on the input."""
    return _mean_taps(*_down(window, rows)) * _mean_taps(*_across(window))


def _at_edges(window: Window, rows: int) -> float:
    """The share of the windows that pass an edge of the input."""
    return 1 - _inner_share(*_down(window, rows)) * _inner_share(*_across(window))


def _in_fours(window: Window) -> float:
    """The share of a float layer's products that fill whole tiles, which stay within a row."""
    starts, taps, length = _across(window)
    runs = [_within(starts, -tap, length - tap) for tap in taps]
    return sum(run // _TILE * _TILE for run in runs) / (sum(runs) or 1)
