"""Methods that work out each pixel from those around it, or move it."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import PIL.Image
from numpy.lib.stride_tricks import sliding_window_view
from PIL import ImageFilter

from host_sim.builtin.image import formats
from host_sim.builtin.image.arguments import refuse_others
from host_sim.builtin.image.methods.base import Pixels
from host_sim.builtin.ulab.dtypes import integer, real

_LARGEST_SIZE = 15  # a window of 31 by 31


class Filters(Pixels):
    """Each method changes the image, where its `mask` is set, and returns it.

    A window reaches `size` pixels to each side. With `threshold=True`, a pixel becomes white if
    it is brighter than the filter's result less `offset`, and else black.
    """

    def mean(
        self,
        size: int,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Blur with the mean of each window."""
        kernel = [1] * _side(size) ** 2
        return self.morph(size, kernel, None, 0, threshold, offset, invert, mask)

    def gaussian(
        self,
        size: int,
        unsharp: bool = False,
        mul: float | None = None,
        add: float = 0,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Blur with binomial weights, or with `unsharp` sharpen by them."""
        kernel = _bell(size)
        if unsharp:
            kernel = _spike(kernel, 2) - kernel
        return self.morph(size, kernel.ravel().tolist(), mul, add, threshold, offset, invert, mask)

    def laplacian(
        self,
        size: int,
        sharpen: bool = False,
        mul: float | None = None,
        add: float = 0,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Keep the edges, or with `sharpen` add them to the image."""
        bell = _bell(size)
        kernel = _spike(bell, 2 if sharpen else 1) - bell
        return self.morph(size, kernel.ravel().tolist(), mul, add, threshold, offset, invert, mask)

    def morph(
        self,
        size: int,
        kernel: Sequence[float],
        mul: float | None = None,
        add: float = 0,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Weigh each window by a kernel. By default `mul` is one over the kernel's sum."""
        if np.size(kernel) != _side(size) ** 2:
            raise ValueError(f"a kernel of size {size} has {_side(size) ** 2} numbers")
        weights = np.reshape(kernel, (_side(size), -1)).astype(float)
        sums = _weighed(formats.fields(self._mutable()), weights)
        values = sums / (weights.sum() or 1) if mul is None else sums * real(mul)
        return self._finish(values + real(add), threshold, offset, invert, mask)

    def median(
        self,
        size: int,
        percentile: float = 0.5,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Take the middle value of each window, or another percentile from 0 to 1."""
        return self._finish(self._ranked(size, percentile), threshold, offset, invert, mask)

    def midpoint(
        self,
        size: int,
        bias: float = 0.5,
        threshold: bool = False,
        offset: int = 0,
        invert: bool = False,
        mask: Pixels | None = None,
    ) -> Self:
        """Take a value between each window's least (a `bias` of 0) and its greatest (1)."""
        least, most = self._ranked(size, 0), self._ranked(size, 1)
        return self._finish(least + (most - least) * real(bias), threshold, offset, invert, mask)

    def dilate(self, size: int, threshold: int = 0, mask: Pixels | None = None) -> Self:
        """Whiten each dark pixel that has more than `threshold` bright ones in its window."""
        return self._spread(True, size, threshold, mask)

    def erode(self, size: int, threshold: int = 0, mask: Pixels | None = None) -> Self:
        """Blacken each bright pixel that has more than `threshold` dark ones in its window."""
        return self._spread(False, size, threshold, mask)

    def open(self, size: int, threshold: int = 0, mask: Pixels | None = None) -> Self:
        """Erode and then dilate, which takes specks away."""
        return self.erode(size, threshold, mask).dilate(size, threshold, mask)

    def close(self, size: int, threshold: int = 0, mask: Pixels | None = None) -> Self:
        """Dilate and then erode, which fills holes."""
        return self.dilate(size, threshold, mask).erode(size, threshold, mask)

    def lens_corr(
        self, strength: float = 1.8, zoom: float = 1.0, x_corr: float = 0.0, y_corr: float = 0.0
    ) -> Self:
        """Straighten the lines that a wide lens bends. The centre moves by shares of the size."""
        if not (real(strength) > 0 and real(zoom) > 0):
            raise OSError("Strength and zoom must be > 0!")
        width, height = self._size

        def source(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            radius = (np.hypot(x, y) * strength / math.hypot(width, height)).clip(1e-9)
            shrink = np.arctan(radius) / radius / zoom
            return x * shrink + width * real(x_corr), y * shrink + height * real(y_corr)

        return self._warp(source)

    def rotation_corr(
        self,
        x_rotation: float = 0.0,
        y_rotation: float = 0.0,
        z_rotation: float = 0.0,
        x_translation: float = 0.0,
        y_translation: float = 0.0,
        zoom: float = 1.0,
        fov: float = 60.0,
        corners: Sequence[tuple[int, int]] | None = None,
    ) -> Self:
        """Turn the picture anticlockwise by `z_rotation` degrees, and zoom. It is not tilted."""
        tilts = {"x_rotation": x_rotation, "y_rotation": y_rotation, "corners": corners}
        shifts = {"x_translation": x_translation, "y_translation": y_translation}
        refuse_others("rotation_corr", tilts | shifts)
        if not real(zoom) > 0:
            raise OSError("Zoom must be > 0!")
        angle = math.radians(real(z_rotation))
        cos, sin = math.cos(angle) / zoom, math.sin(angle) / zoom
        return self._warp(lambda x, y: (x * cos - y * sin, x * sin + y * cos))

    def _warp(
        self, source: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    ) -> Self:
        """Fetch each pixel from where `source` says, about the centre. Outside it is black."""
        pixels = np.pad(self._mutable(), 1)
        width, height = self._size
        middle_x, middle_y = (width - 1) / 2, (height - 1) / 2
        x, y = source(np.arange(width) - middle_x, np.arange(height)[:, None] - middle_y)
        columns = np.rint(x + middle_x).clip(-1, width).astype(int)
        rows = np.rint(y + middle_y).clip(-1, height).astype(int)
        return self._assign(pixels[rows + 1, columns + 1])

    def _ranked(self, size: int, percentile: float) -> np.ndarray:
        if not 0 <= real(percentile) <= 1:
            raise OSError("Error: 0 <= percentile <= 1!")
        values, side = formats.fields(self._mutable()), _side(size)
        if side == 1:
            return values
        ranking = ImageFilter.RankFilter(side, round(percentile * (side**2 - 1)))
        planes = (PIL.Image.fromarray(plane) for plane in np.moveaxis(values.astype("u1"), 2, 0))
        return np.dstack([np.asarray(plane.filter(ranking)) for plane in planes]).astype(int)

    def _spread(self, bright: bool, size: int, threshold: int, mask: Pixels | None) -> Self:
        pixels = self._mutable()
        alike = formats.convert(pixels, formats.BINARY) == bright
        counts = _weighed(alike[..., None], np.ones((_side(size), _side(size))))[..., 0]
        reached = ~alike & (counts > integer(threshold))
        return self._assign(np.where(reached, self._colour(None if bright else 0), pixels), mask)

    def _finish(
        self, values: np.ndarray, threshold: bool, offset: int, invert: bool, mask: Pixels | None
    ) -> Self:
        pixels = self._mutable()
        result = formats.like(pixels, values)
        if threshold:
            before, after = (formats.convert(each, formats.GRAYSCALE) for each in (pixels, result))
            result = (after.astype(int) - integer(offset) < before) != bool(invert)
        return self._assign(result, mask)


def _side(size: int) -> int:
    if not 0 <= integer(size) <= _LARGEST_SIZE:
        raise ValueError(f"a filter's size must be from 0 to {_LARGEST_SIZE}, not {size}")
    return 2 * size + 1


def _bell(size: int) -> np.ndarray:
    side = _side(size)
    row = np.array([math.comb(side - 1, index) for index in range(side)], float)
    return np.outer(row, row)


def _spike(kernel: np.ndarray, times: int) -> np.ndarray:
    """A kernel of the same shape, with so many times its sum in the middle."""
    return np.pad([[times * kernel.sum()]], len(kernel) // 2)


def _weighed(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The weighted sum of each window of (height, width, channels). The edges repeat outward."""
    reach = len(kernel) // 2
    padded = np.pad(values.astype(float), ((reach, reach), (reach, reach), (0, 0)), "edge")
    return np.einsum("yxcij,ij->yxc", sliding_window_view(padded, kernel.shape, (0, 1)), kernel)
