"""OpenMV's `tf` module of firmware 4.5.5 and before. A board gets this file as `tf`.

It uses only what OpenMV's own `ml` has too, so it also runs on a camera that keeps that.
"""

import struct
from array import array

import ml

try:  # later firmware has tf as a second name for uml, which this module would hide
    from uml import Model  # noqa: F401
except ImportError:
    pass

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ml.contracts import Array, Picture, Rectangle

    Thresholds = Sequence[Sequence[int]]

_DATATYPES = {"b": "int8", "B": "uint8", "h": "int16", "H": "uint16", "f": "float"}
_LIMITS = {"b": (-128, 127), "B": (0, 255), "h": (-32768, 32767), "H": (0, 65535)}
_CENTRED = -1  # as an overlap
_PIXEL = 256  # windows are measured in parts of a pixel, so that short floats place them alike
_SLACK = 1e-5  # by which a scale may miss min_scale

_by_path: "dict[str, tf_model]" = {}  # the last that a function of the module was given


class Result:
    """A window with its scores, or a detection with its score."""

    def __init__(self, rect: "Rectangle", output: "list[float] | float") -> None:
        self._rect, self._output = rect, output

    def rect(self) -> "Rectangle":
        return self._rect

    def x(self) -> int:
        return self._rect[0]

    def y(self) -> int:
        return self._rect[1]

    def w(self) -> int:
        return self._rect[2]

    def h(self) -> int:
        return self._rect[3]

    def output(self) -> "list[float] | float":
        return self._output

    def __getitem__(self, index: "int | slice") -> "Any":
        return (self._rect + (self._output,))[index]

    def __repr__(self) -> str:
        return '{"x":%d, "y":%d, "w":%d, "h":%d, "output":%s}' % self[:]


class tf_model:
    """A model's first input and first output. Each of its facts is a method, as in `ram()`."""

    def __init__(self, path: str, load_to_fb: bool = False) -> None:
        model = self._model = ml.Model(path, load_to_fb=load_to_fb)
        shape = model.input_shape[0]
        if getattr(model, "input_layout", (None,))[0] == "NCHW":
            shape = shape[2:] + shape[1:2]
        elif len(shape) < 3 or (len(shape) == 3 and shape[2] not in (1, 3)):
            shape += (1,)  # rows, with no axis for the channels
        self._input, self._grid = _three_axes(shape), _three_axes(model.output_shape[0])
        self._facts: dict[str, Any] = {"len": model.len, "ram": model.ram}
        for side, sizes in (("input_", self._input), ("output_", self._grid)):
            for name, size in zip(("height", "width", "channels"), sizes):
                self._facts[side + name] = size
            for name in ("scale", "zero_point"):
                self._facts[side + name] = getattr(model, side + name)[0]
            dtype = getattr(model, side + "dtype")[0]
            self._facts[side + "datatype"] = _DATATYPES.get(dtype, dtype)

    def __getattr__(self, name: str) -> "Any":
        if name.startswith("_") or name not in self._facts:
            raise AttributeError("'tf_model' object has no attribute '%s'" % name)
        return lambda: self._facts[name]

    def __repr__(self) -> str:
        return "{%s}" % ", ".join(['"%s":%s' % fact for fact in sorted(self._facts.items())])

    def classify(
        self,
        img: "Picture",
        roi: "Rectangle | None" = None,
        min_scale: float = 1.0,
        scale_mul: float = 0.5,
        x_overlap: float = 0.0,
        y_overlap: float = 0.0,
    ) -> "list[Result]":
        """The scores of each window, from the whole ROI down to `min_scale` of it."""
        if not 0 < min_scale <= 1:
            raise ValueError("0 < min_scale <= 1")
        if not 0 <= scale_mul < 1:
            raise ValueError("0 <= scale_mul < 1")
        for name, overlap in (("x_overlap", x_overlap), ("y_overlap", y_overlap)):
            if not (0 <= overlap < 1 or overlap == _CENTRED):
                raise ValueError("0 <= %s < 1, or -1 for one window in the centre" % name)
        left, top, width, height = _region(img, roi)
        results = []
        scale = 1.0
        while scale >= min_scale * (1 - _SLACK):
            for y, h in _windows(height, scale, y_overlap):
                for x, w in _windows(width, scale, x_overlap):
                    window = (left + x, top + y, w, h)
                    results.append(Result(window, list(self._look(img, window))))
            scale *= scale_mul
        return results

    def segment(self, img: "Picture", roi: "Rectangle | None" = None) -> "list[Picture]":
        """A grey picture for each channel of the output, with a pixel for each cell."""
        rows, columns, _ = self._grid
        planes = self._planes(img, _region(img, roi))
        if not _is_image(img):
            return [ml.Frame(plane, columns, rows, "GRAYSCALE") for plane in planes]
        pictures = [_blank_image(columns, rows, 1) for _ in planes]
        for picture, plane in zip(pictures, planes):
            picture.bytearray()[:] = plane
        return pictures

    def detect(
        self,
        img: "Picture",
        roi: "Rectangle | None" = None,
        thresholds: "Thresholds | None" = None,
        invert: bool = False,
    ) -> "list[list[Result]]":
        """For each channel, the background's too, the blobs of cells inside the thresholds."""
        rows, columns, _ = self._grid
        left, top, width, height = region = _region(img, roi)
        # One scale for both axes: this many pixels to this many cells.
        pixels, cells = (width, columns) if width * rows < height * columns else (height, rows)
        left += (width * cells - columns * pixels) // (2 * cells)
        top += (height * cells - rows * pixels) // (2 * cells)
        found = []
        for plane in self._planes(img, region):
            results = []
            for box, score in _detections(plane, columns, thresholds or [(128, 255)], invert):
                x, y, w, h = [length * pixels // cells for length in box]
                results.append(Result((left + x, top + y, w, h), score))
            found.append(results)
        return found

    def regression(self, values: "Array") -> "list[float]":
        """The output for a flat list of the input's size, or for a list of rows."""
        numbers = _flat(values)
        height, width, channels = self._input
        size = height * width * channels
        if len(numbers) != size:
            raise ValueError("the model takes %d values, not %d" % (size, len(numbers)))
        dtype = self._model.input_dtype[0]
        if dtype != "f":
            low, high = _LIMITS[dtype]
            scale, zero_point = self.input_scale(), self.input_zero_point()
            numbers = [min(max(_rounded(n / scale) + zero_point, low), high) for n in numbers]

        def fill(buffer: bytearray, *_: object) -> None:
            buffer[:] = struct.pack("<%d%s" % (size, dtype), *numbers)

        return list(self._output(fill))

    def _look(self, img: "Picture", region: "Rectangle") -> "Sequence[float]":
        """The flat output for a region, which is scaled to fill the input and cropped."""
        height, width, channels = self._input
        x, y, w, h = region
        kept_w, kept_h = min(w, h * width // height) or 1, min(h, w * height // width) or 1
        crop = (x + (w - kept_w + 1) // 2, y + (h - kept_h + 1) // 2, kept_w, kept_h)
        if _is_image(img) and crop != region and (kept_w, kept_h) != (width, height):
            # The old firmware cropped after scaling, which can be between two source pixels.
            img, crop = _filled_image(img, region, width, height, channels), (0, 0, width, height)
        bound = ml.Normalization(roi=crop)(img)

        def fill_rows(buffer: bytearray, _: object, dtype: int) -> None:
            bound(buffer, (1, height, width, channels), dtype)

        has_every_axis = len(self._model.input_shape[0]) == 4
        return self._output(bound if has_every_axis else fill_rows)

    def _output(self, fill: "Callable[..., object]") -> "Sequence[float]":
        """The real values of the output, flat. A board reads an `array` quickest."""
        return array("f", self._model.predict([fill])[0].tobytes())

    def _planes(self, img: "Picture", region: "Rectangle") -> "list[bytearray]":
        """Each channel of the output, as levels from 0 to 255."""
        rows, columns, channels = self._grid
        dtype = self._model.output_dtype[0]
        factor, offset = 255, 0.0
        if dtype in "bB":  # back to the raw byte, with the half that makes `int` round
            factor = 1 / self.output_scale()
            offset = self.output_zero_point() - _LIMITS[dtype][0] + 0.5
        planes = [bytearray(rows * columns) for _ in range(channels)]
        for index, value in enumerate(self._look(img, region)):
            level = int(value * factor + offset)
            planes[index % channels][index // channels] = min(max(level, 0), 255)
        return planes


def load(path: str, load_to_fb: bool = False) -> tf_model:
    """The model in a file, or the one that old firmware had built in under this name."""
    return tf_model(path, load_to_fb)


def load_builtin_model(name: str) -> "tuple[list[str], tf_model]":
    """(labels, model), for a model that old firmware had built in."""
    model = tf_model(name)
    labels = model._model.labels
    if labels is None:
        from ml import warning

        warning.warn("the classes of %s are numbered; put their names in %s.txt" % (name, name))
        labels = [str(index) for index in range(model.output_channels())]
    return labels, model


def free_from_fb() -> None:
    """Let go of the model that was last given by its path. Any other goes with its last name."""
    _by_path.clear()


def _function(method: "Callable[..., Any]") -> "Callable[..., Any]":
    def function(model: "tf_model | str", *args: "Any", **keywords: "Any") -> "Any":
        if not isinstance(model, tf_model):
            if model not in _by_path:  # scripts give the path again for every frame
                _by_path.clear()
                _by_path[model] = tf_model(model)
            model = _by_path[model]
        return method(model, *args, **keywords)

    return function


classify = _function(tf_model.classify)
segment = _function(tf_model.segment)
detect = _function(tf_model.detect)
regression = _function(tf_model.regression)


def _three_axes(shape: "tuple[int, ...]") -> "tuple[int, ...]":
    """(height, width, channels)."""
    return ((1, 1, 1) + shape)[-3:]


def _rounded(value: float) -> int:
    return int(value + 0.5 if value > 0 else value - 0.5)


def _flat(values: "Array") -> "list[float]":
    numbers: list[float] = []
    for value in values.tolist() if hasattr(values, "tolist") else values:
        numbers += [value] if isinstance(value, (int, float)) else _flat(value)
    return numbers


def _region(img: "Picture", roi: "Rectangle | None") -> "Rectangle":
    """The part of a picture that the ROI covers. OpenMV's Normalization would not clip it."""
    _, _, width, height = whole = ml.Normalization()(img).roi
    x, y, w, h = roi or whole
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right <= left or bottom <= top:
        raise OSError("ROI does not overlap on the image! %s misses %s" % (roi, whole))
    return left, top, right - left, bottom - top


def _windows(length: int, scale: float, overlap: float) -> "list[tuple[int, int]]":
    """The (start, size) of each window along one axis."""
    whole = length * _PIXEL
    window = max(round(whole * scale), _PIXEL)
    if overlap == _CENTRED:
        first, step = (whole - window) // 2 // _PIXEL, length
    else:
        first, step = whole % window // 2 // _PIXEL, round(window * (1 - overlap)) // _PIXEL
    starts = range(first, (whole - window) // _PIXEL + 1, max(step, 1))
    return [(start, window // _PIXEL) for start in starts]


def _detections(
    plane: bytearray, columns: int, thresholds: "Thresholds", invert: bool
) -> "Iterator[tuple[Rectangle, float]]":
    """Each blob's box in cells, and the mean of the passing cells in that box."""
    masks = []
    for threshold in thresholds:
        low, high = sorted((tuple(threshold) + (255,))[:2])
        masks.append(bytes([(low <= level <= high) != bool(invert) for level in plane]))
    taken = bytearray(len(plane))
    for mask in masks:
        for first in range(len(plane)):
            if mask[first] and not taken[first]:
                x, y, w, h = box = _blob(mask, taken, first, columns)
                cells = [(y + row) * columns + x + step for row in range(h) for step in range(w)]
                levels = [plane[cell] for cell in cells if any(each[cell] for each in masks)]
                yield box, sum(levels) // len(levels) / 255


def _blob(mask: bytes, taken: bytearray, first: int, columns: int) -> "Rectangle":
    """Take the cells that are joined to the first by their sides, and give their box."""
    cells = [first]
    taken[first] = 1
    for cell in cells:  # which grows
        for near in (cell - columns, cell - 1, cell + 1, cell + columns):
            in_line = near // columns == cell // columns or near % columns == cell % columns
            if 0 <= near < len(mask) and in_line and mask[near] and not taken[near]:
                taken[near] = 1
                cells.append(near)
    xs = [cell % columns for cell in cells]
    top = first // columns
    return min(xs), top, max(xs) - min(xs) + 1, max(cells) // columns - top + 1


def _is_image(picture: object) -> bool:
    """Whether it is OpenMV's `image.Image`, and so that module is there."""
    return hasattr(picture, "to_rgb565")


def _blank_image(width: int, height: int, channels: int) -> "Picture":
    import image

    return image.Image(width, height, image.GRAYSCALE if channels == 1 else image.RGB565)


def _filled_image(
    img: "Picture", region: "Rectangle", width: int, height: int, channels: int
) -> "Picture":
    import image

    hint = image.BILINEAR | image.CENTER | image.SCALE_ASPECT_EXPAND
    return _blank_image(width, height, channels).draw_image(img, 0, 0, roi=region, hint=hint)
