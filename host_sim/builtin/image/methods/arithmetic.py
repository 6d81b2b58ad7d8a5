"""Methods that work out each pixel from itself, and perhaps from the same pixel of another."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import PIL.Image
import PIL.ImageOps

from host_sim.builtin.image import analysis, codecs, formats
from host_sim.builtin.image.arguments import Thresholds
from host_sim.builtin.image.methods.base import Colour, Pixels
from host_sim.builtin.image.storage import Storage
from host_sim.builtin.ulab.dtypes import integer, real

Operand = Pixels | str | Colour  # an image, a picture file, or one colour for every pixel
_OPAQUE = 256


class Arithmetic(Pixels):
    """Each method changes the image, where its `mask` is set, and returns it."""

    def binary(
        self,
        thresholds: Thresholds,
        invert: bool = False,
        zero: bool = False,
        mask: Pixels | None = None,
        to_bitmap: bool = False,
        copy: bool = False,
    ) -> Self:
        """White inside the thresholds and black outside; with `zero`, black inside and no more."""
        pixels = self._mutable()
        inside = np.zeros(pixels.shape, bool)
        for passing in analysis.passing(analysis.channels(pixels), thresholds, invert):
            inside |= passing
        result: Any = self
        if copy:
            result = result.copy()
        result._assign(pixels * ~inside if zero else inside, mask)
        if to_bitmap:
            bits = formats.convert(result._mutable(), formats.BINARY)
            result._storage.replace(Storage.of(bits, in_frame_buffer=True))
        return result

    def invert(self) -> Self:
        """Turn black to white, and each colour to its opposite."""
        return self._assign(~self._mutable())

    negate = invert

    def difference(self, image: Operand, mask: Pixels | None = None) -> Self:
        """How far each channel is from the other's."""
        return self._combine(image, mask, lambda ours, theirs: abs(ours - theirs))

    def add(self, image: Operand, mask: Pixels | None = None) -> Self:
        """Add another image, up to white."""
        return self._combine(image, mask, np.add)

    def sub(self, image: Operand, reverse: bool = False, mask: Pixels | None = None) -> Self:
        """Subtract another image, or this from it, down to black."""
        return self._combine(image, mask, lambda a, b: b - a if reverse else a - b)

    def b_and(self, image: Operand, mask: Pixels | None = None) -> Self:
        """Keep the bits that both images have."""
        return self._combine(image, mask, np.bitwise_and)

    def b_or(self, image: Operand, mask: Pixels | None = None) -> Self:
        """Keep the bits that either image has."""
        return self._combine(image, mask, np.bitwise_or)

    def b_xor(self, image: Operand, mask: Pixels | None = None) -> Self:
        """Keep the bits in which the images differ."""
        return self._combine(image, mask, np.bitwise_xor)

    def blend(self, image: Operand, alpha: int = 128, mask: Pixels | None = None) -> Self:
        """Lay another image over this, with an opacity from 0 to 256."""
        if not 0 <= integer(alpha) <= _OPAQUE:
            raise ValueError("Alpha ranges between 0 and 256")
        return self._combine(image, mask, lambda a, b: a + (b - a) * alpha // _OPAQUE)

    def gamma(self, gamma: float = 1.0, contrast: float = 1.0, brightness: float = 0.0) -> Self:
        """Each channel, from 0 to 1, becomes `value ** (1 / gamma) * contrast + brightness`."""
        pixels = self._mutable()
        white = formats.white_fields(pixels)
        shares = (formats.fields(pixels) / white) ** (1 / real(gamma))
        values = np.rint((shares * real(contrast) + real(brightness)) * white)
        return self._assign(formats.like(pixels, values))

    gamma_corr = gamma

    def histeq(
        self, adaptive: bool = False, clip_limit: float = -1, mask: Pixels | None = None
    ) -> Self:
        """Spread the brightness evenly. It is over the whole image, even if `adaptive`."""
        pixels = self._mutable()
        grey = formats.convert(pixels, formats.GRAYSCALE)
        spread = np.asarray(PIL.ImageOps.equalize(PIL.Image.fromarray(grey)))
        if self.format() != formats.RGB565:
            return self._assign(spread, mask)
        gained = spread.astype(int) - grey
        colours = (formats.rgb(pixels) + gained[..., None]).clip(0, 255)
        return self._assign(formats.narrow(colours), mask)

    def _combine(
        self,
        other: Operand,
        mask: Pixels | None,
        operation: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> Self:
        pixels = self._mutable()
        if isinstance(other, str):
            file, other = other, Pixels()
            other._storage = Storage.of(codecs.read(file)[0], in_frame_buffer=True)
        if isinstance(other, Pixels):
            theirs = self._like(other, self.format())
        else:
            theirs = self._colour(other)
        values = operation(formats.fields(pixels), formats.fields(theirs))
        return self._assign(formats.like(pixels, values), mask)
