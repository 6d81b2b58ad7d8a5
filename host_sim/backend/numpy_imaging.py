"""`ml.native.imaging` in NumPy, for a PC that cannot run the blob. The bytes match."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from host_sim.builtin.core.array import Bytearray
from ml import Tensor

if TYPE_CHECKING:
    from ml import Frame
    from ml.contracts import Axis, Sampling


_FROM_UV = np.array([[0, -88, 454], [359, -183, 0]])  # what U and V add to R, G and B, in 256ths


def resample(frame: "Frame", sampling: "Sampling", target: "Tensor", tables: "Tensor") -> None:
    """Stretch a frame over `target`, (height, width, channels), through a table per channel."""
    height, width, channels = target.shape
    values = colours(frame, sampling, width, height, channels)
    if channels < values.shape[2]:
        values = grey(values)[..., None]
    elif channels > values.shape[2]:
        values = widen(values >> (3, 2, 3))
    np.asarray(target)[...] = np.asarray(tables)[np.arange(channels) % len(tables), values]


def colours(
    frame: "Frame", sampling: "Sampling", width: int, height: int, channels: int
) -> np.ndarray:
    """A frame resampled to (height, width, 3) of 8 bits, or to one channel if it holds grey."""
    pixels = np.ndarray(
        (frame.height(), frame.width(), frame.pixel_bytes),
        np.uint8,
        frame.buffer,
        strides=(frame.stride, frame.pixel_bytes, 1),
    )
    if frame.format().startswith("RGB565"):
        words = pixels.view(">u2" if frame.format() == "RGB565_BE" else "<u2")[..., 0]
        return widen(blend(split565(words), sampling, width, height, levels=32))
    if frame.format() == "YUV422":
        chroma = pixels[..., 1].reshape(frame.height(), -1, 2).repeat(2, axis=1)
        yuv = blend(np.dstack([pixels[..., 0], chroma]), sampling, width, height, levels=256)
        luma = yuv[..., :1]
        if channels == 1:
            return luma
        return (luma + ((yuv[..., 1:] - 128) @ _FROM_UV + 128 >> 8)).clip(0, 255)
    values = blend(pixels, sampling, width, height, levels=256)
    return values[..., ::-1] if frame.format() == "BGR888" else values


def blend(
    pixels: np.ndarray, sampling: "Sampling", width: int, height: int, levels: int
) -> np.ndarray:
    """Resample (h, w, channels) bilinearly, with weights in `levels` steps, as int32."""
    x_axis, y_axis, blended = sampling

    def taps(axis: "Axis", count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        start, step, low, high = axis
        whole, fraction = np.divmod(start + step * np.arange(count), 65536)
        weight = (fraction * levels >> 16).astype(np.int32) * blended
        return whole.clip(low, high), (whole + 1).clip(low, high), weight[:, None]

    def mix(a: np.ndarray, b: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return (a * (levels - weight) + b * weight + levels // 2) // levels

    upper, lower, down = taps(y_axis, height)
    left, right, across = taps(x_axis, width)
    rows = mix(pixels[upper], pixels[lower], down[:, None])
    return mix(rows[:, left], rows[:, right], across)


def split565(words: np.ndarray) -> np.ndarray:
    """RGB565 words as (..., 3) fields of 5, 6 and 5 bits."""
    return np.stack([words >> 11, words >> 5 & 63, words & 31], axis=-1)


def widen(fields: np.ndarray) -> np.ndarray:
    """Fields of 5, 6 and 5 bits as 8 bits each, with their high bits repeated."""
    return fields << (3, 2, 3) | fields >> (2, 4, 2)


def grey(rgb: np.ndarray) -> np.ndarray:
    """The camera's grey of 8-bit (..., 3) colours."""
    return rgb @ np.array([38, 75, 15]) >> 7


def _convert(source: "Tensor", target: "Tensor", scale: tuple[int, int], zero_point: int) -> None:
    """Dequantise into a float target, or quantise into an integer one, rounding and saturating."""
    values, into, step = np.asarray(source), np.asarray(target), math.ldexp(*scale)
    with np.errstate(all="ignore"):
        if target.dtype != "f":
            steps = np.nan_to_num(values.astype(np.float64) / step)
            nearest = np.trunc(steps + np.copysign(0.5, steps))
            limits = np.iinfo(into.dtype)
            values = np.clip(nearest + zero_point, limits.min, limits.max)
        elif source.dtype != "f":
            values = (values.astype(np.float64) - zero_point) * step
        into[...] = values


class Converter:
    """Converts an array into dense elements of `dtype`."""

    def __init__(
        self, like: "Tensor", dtype: str, scale: tuple[int, int], zero_point: int
    ) -> None:
        self._like, self._dtype, self._quantization = like, dtype, (scale, zero_point)

    def take(self, source: Any) -> None:
        """Name another buffer that holds the array."""
        like = self._like
        self._like = Tensor(source, like.shape, like.dtype, like.strides, like.offset)

    def fill(self, target: Any, shape: object = None, dtype: object = None) -> None:
        """Put the array into a model's input."""
        _convert(self._like, Tensor(target, self._like.shape, self._dtype), *self._quantization)

    def copy(self) -> bytearray:
        """The elements of a model's output, in a new buffer."""
        target = Bytearray(self._like.size * np.dtype(self._dtype).itemsize)
        self.fill(target)
        return target
