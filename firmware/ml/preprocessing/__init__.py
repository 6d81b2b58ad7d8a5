"""From a picture to a model's input."""

import ml
from ml._platform import submodule
from ml.frame import picture_of
from ml.preprocessing.inputs import Input

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Buffer, Picture, Quantization, Rectangle, Shape

# Told apart from a caller's equal values by identity: integer inputs heed only what is given.
_SCALE = (0.0, 1.0)
_MEAN = (0.0, 0.0, 0.0)
_STDEV = (1.0, 1.0, 1.0)


class Normalization:
    """How a picture becomes a tensor. `norm(picture)` gives an input for `Model.predict`.

    Pixels are spread over the range `scale`, less `mean`, over `stdev`. `roi` is the part of the
    picture to use, and `fit` how it meets the input's shape: "stretch", "crop" or "letterbox".
    A postprocessor finds in `roi` the part of the picture that the whole input stands for.
    """

    content: "Rectangle"  # the part of the input that shows the picture
    _region: "Rectangle"  # the part of the picture that it shows
    _picture: "Picture" = None
    _input: "Any" = None

    def __init__(
        self,
        scale: "Sequence[float]" = _SCALE,
        mean: "Sequence[float]" = _MEAN,
        stdev: "Sequence[float]" = _STDEV,
        roi: "Sequence[int] | None" = None,
        fit: str = "stretch",
    ) -> None:
        if fit not in ("stretch", "crop", "letterbox"):
            raise ValueError("fit must be 'stretch', 'crop' or 'letterbox', not %r" % (fit,))
        self.scale = scale
        self.mean = mean
        self.stdev = stdev
        self.roi = roi
        self.fit = fit

    def __call__(self, target: "Any", shape: "Any" = None, dtype: "Any" = None) -> "Any":
        """With a picture, bind a copy to it. With (buffer, shape, dtype), fill that tensor."""
        if shape is None:
            picture = picture_of(target)
            if not picture:
                raise ValueError("Expected an image input, not %s" % type(target).__name__)
            return self._bind(picture)
        dtype = dtype if isinstance(dtype, str) else chr(dtype)
        if self._input:
            return self._fill(target, dtype, self._input.quantization)
        shape = tuple(shape)
        layout = "NHWC" if shape[3:] in ((1,), (3,)) else None
        return self.aimed_at(Input(shape, dtype, layout=layout))(target, shape, dtype)

    def quantized(
        self, buffer: "Buffer", shape: "Shape", scale_bits: int, zero_point: int
    ) -> None:
        """Fill `buffer` with the int8 that a float input would be quantised to."""
        from ml import exact

        self._fill(buffer, "b", (exact.from_bits(scale_bits), zero_point))

    def aimed_at(self, input: Input) -> "Normalization":
        """A copy for one input of a model, with the picture placed in it."""
        if not self._picture:
            raise TypeError("give the Normalization its picture: predict([norm(picture)])")
        return self._bind(self._picture, input)

    def _bind(self, picture: "Picture", input: "Input | None" = None) -> "Normalization":
        pictures = ml.preprocessing.pictures
        roi = pictures.clip(self.roi, picture)
        bound = Normalization(self.scale, self.mean, self.stdev, roi, self.fit)
        bound._picture = picture
        if input:
            bound._input = input
            bound._region, bound.content, bound.roi = pictures.place(roi, self.fit, input)
        return bound

    def _fill(self, buffer: "Buffer", dtype: str, quantization: "Quantization | None") -> None:
        pictures = ml.preprocessing.pictures
        given = not (self.scale is _SCALE and self.mean is _MEAN and self.stdev is _STDEV)
        if self._input.caution and not given:
            from ml import warning

            warning.warn(self._input.caution)
        settings = None
        if self._input.dtype == "f" or (given and quantization):
            settings = tuple(self.scale), tuple(self.mean), tuple(self.stdev)
        target = self._input.as_picture(buffer, dtype)
        tables = pictures.tables_for(self._input, target, settings, quantization)
        pictures.draw(self._picture, self._region, self._input, target, self.content, tables)


def __getattr__(name: str) -> "Any":
    return submodule(__name__, name)
