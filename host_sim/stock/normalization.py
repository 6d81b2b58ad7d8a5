"""OpenMV's `Normalization`: the same arithmetic as ours, with its refusals and its faults."""

import copy
import functools
from typing import Any

import numpy as np

import ml
from host_sim.builtin.image import (
    BILINEAR,
    CENTER,
    SCALE_ASPECT_EXPAND,
    SCALE_ASPECT_IGNORE,
    Image,
    formats,
)
from host_sim.builtin.image.arguments import region
from host_sim.builtin.image.picture import pixels_for
from host_sim.builtin.image.scaling import Placement
from host_sim.emulator.release import OURS, is_before_5_0, written_for
from host_sim.stock import faults
from ml.model.edges import Input, infer_layout

_DEFAULTS = ((0.0, 1.0), (0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


class Normalization:
    """`norm(image)` gives a copy that is bound to the image, and fills a tensor when called."""

    _image: Image | None = None
    _kept_roi: Any = None  # the first image's, if the script gave none

    def __init__(
        self,
        scale: Any = _DEFAULTS[0],
        mean: Any = _DEFAULTS[1],
        stdev: Any = _DEFAULTS[2],
        roi: Any = None,
    ) -> None:
        self.scale, self.mean, self.stdev, self.roi = scale, mean, stdev, roi

    def __call__(self, target: Any, shape: Any = None, dtype: Any = None) -> Any:
        if shape is None:
            return self._bind(target)
        return self._fill(target, _input(tuple(shape), dtype))

    def _bind(self, image: Any) -> "Normalization":
        if not isinstance(image, Image):
            raise ValueError("Expected an image input")
        whole = (0, 0, image.width(), image.height())
        if self.roi is None:
            self.roi = self._kept_roi = whole
        elif self.roi is self._kept_roi and self.roi != whole:
            faults.warn(faults.KEPT_ROI)
        bound = copy.copy(self)
        bound._image = image
        return bound

    def _fill(self, buffer: Any, input: Input) -> None:
        if self._image is None:
            raise TypeError("Can't convert NoneType to type: give the Normalization its image")
        settings = tuple(self.scale), tuple(self.mean), tuple(self.stdev)
        if input.dtype != "f" and settings != _DEFAULTS:
            faults.warn(faults.SETTINGS)
        if not infer_layout(input.shape):
            faults.warn(faults.LAYOUT)
        frame = self._resized(self._image, buffer, *input.shape[1:])
        ml.Normalization(*settings)(frame).aimed_at(input)(buffer, input.shape, input.dtype)

    def _resized(self, image: Image, buffer: Any, height: int, width: int, channels: int) -> Any:
        """The ROI at the input's size, drawn over what the tensor's memory held before."""
        clipped = region(self.roi, image.width(), image.height())
        if clipped != tuple(self.roi):
            faults.warn(faults.OVERHANG)
        hint = (
            BILINEAR | CENTER | (SCALE_ASPECT_EXPAND if is_before_5_0() else SCALE_ASPECT_IGNORE)
        )
        placement = Placement(clipped, None, None, hint, (width, height))
        if placement.size[0] < width or placement.size[1] < height:
            faults.warn(faults.STALE_EDGE)
        name = "GRAYSCALE" if channels == 1 else "RGB565"
        pixels = np.ndarray((height, width), formats.DTYPES[getattr(formats, name)], buffer)
        source = pixels_for(image, placement, formats.format_of(pixels))
        placement.draw(source, pixels, 0, 0, alpha=255)
        return ml.Frame(pixels.tobytes(), width, height, name)


@functools.lru_cache(maxsize=8)  # an Input keeps its tables
def _input(shape: tuple[int, ...], dtype: int | str) -> Input:
    letter = dtype if isinstance(dtype, str) else chr(dtype)
    if len(shape) != 4:
        raise ValueError("Expected input tensor with shape: (1, H, W, C)")
    if shape[0] != 1:
        raise ValueError("Expected batches to be 1")
    if shape[3] not in (1, 3):
        error = ValueError("Expected channels to be 1 or 3")
        raise written_for(OURS, error) if shape[1] in (1, 3) else error
    if letter not in "bBf":
        raise ValueError("Unsupported dtype")
    return Input(shape, letter, layout="NHWC")
