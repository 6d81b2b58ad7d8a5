"""`image.Image`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from host_sim.backend import numpy_imaging
from host_sim.builtin.image import analysis, blobs, codecs, creation, formats, raw
from host_sim.builtin.image.arguments import (
    Numbers,
    Rect,
    Thresholds,
    coordinates,
    loosely,
    refuse_others,
)
from host_sim.builtin.image.formats import BINARY, GRAYSCALE, JPEG, PNG, RGB565
from host_sim.builtin.image.histogram import Histogram
from host_sim.builtin.image.methods.arithmetic import Arithmetic
from host_sim.builtin.image.methods.base import Colour
from host_sim.builtin.image.methods.filters import Filters
from host_sim.builtin.image.methods.marks import Marks
from host_sim.builtin.image.scaling import Placement
from host_sim.builtin.image.storage import Storage
from host_sim.builtin.ulab import ndarray, unwrap, wrap
from host_sim.builtin.ulab.dtypes import integer
from host_sim.emulator.context import current
from host_sim.emulator.release import is_before_5_0

_CONVERTS = "Crop to `roi`, scale and convert: in place, unless `copy` is true."
_LARGEST_RESULT = 1 << 26  # pixels; far beyond any camera's memory


def _conversion(name: str, pixformat: int | None) -> Callable[..., "Image"]:
    """One of the methods that crop, scale and convert, which differ only in their defaults."""

    def method(
        self: "Image",
        *,
        x_scale: float | None = None,
        y_scale: float | None = None,
        roi: Rect | None = None,
        rgb_channel: int = -1,
        alpha: int = 255,
        hint: int = 0,
        copy: bool = name in ("copy", "compressed"),
        copy_to_fb: bool = False,
        quality: int = 90,
        **others: Any,
    ) -> "Image":
        refuse_others(name, others)
        wanted = pixformat or self.format()
        placement = Placement(self._region(roi), x_scale, y_scale, integer(hint), self._size)
        source = pixels_for(self, placement, wanted, rgb_channel)
        width, height = placement.size
        if not width * height:
            raise OSError("Invalid image size: nothing is left at that scale")
        if width * height > _LARGEST_RESULT:
            raise MemoryError(f"memory allocation failed, allocating {width}x{height} pixels")
        pixels = np.zeros((height, width), formats.DTYPES.get(wanted, source.dtype))
        placement.draw(source, pixels, 0, 0, _opacity(alpha))
        encoded = b""
        if wanted in codecs.KINDS:
            encoded = codecs.encode(pixels, codecs.KINDS[wanted], integer(quality))
        elif wanted in raw.DTYPES:
            if hint or roi is not None or not placement.is_unscaled:
                raise NotImplementedError(
                    f"changing a {formats.NAMES[wanted]} image in its own format is not emulated"
                )
            encoded = bytes(self)
        result = Storage.of(
            pixels, wanted, encoded=encoded, in_frame_buffer=copy_to_fb or not copy
        )
        if not (copy or copy_to_fb):
            self._storage.replace(result)
            result = self._storage
        return Image(result, copy_to_fb=copy_to_fb)

    method.__qualname__, method.__doc__ = f"Image.{name}", _CONVERTS
    return loosely(*(["quality"] if pixformat == JPEG else ["x_scale", "y_scale", "roi"]))(method)


class Image(Marks, Arithmetic, Filters):
    """`Image(path)`, `Image(width, height, pixformat)` or `Image(ndarray)`."""

    def __init__(
        self,
        source: Any,
        /,
        height: int = -1,
        pixformat: int = -1,
        *,
        buffer: Any = None,
        copy_to_fb: bool = False,
    ) -> None:
        if isinstance(source, Storage):
            self._storage = source
        elif isinstance(source, str):
            pixels, kind, file = codecs.read(source)
            self._storage = Storage.of(
                pixels, codecs.COMPRESSED.get(kind), encoded=file, in_frame_buffer=copy_to_fb
            )
        elif isinstance(source, ndarray):
            self._storage = Storage.of(
                creation.from_levels(unwrap(source)), in_frame_buffer=copy_to_fb
            )
        else:
            self._storage = creation.blank(
                integer(source), integer(height), pixformat, buffer, copy_to_fb
            )
        if copy_to_fb and (session := current()):
            if not isinstance(source, Storage):  # a new picture, not the same one converted
                session.imager.deliver()
            session.imager.show(self)

    def to_ndarray(self, dtype: str | int, *, buffer: Any = None) -> ndarray:
        """The pixels as (h, w) or (h, w, 3): 0 to 255, or for int8 less 128."""
        letter = dtype if isinstance(dtype, str) else chr(integer(dtype))
        if letter not in ("b", "B", "f"):
            raise ValueError("Unsupported dtype")
        if self.format() not in (GRAYSCALE, RGB565):
            raise ValueError("Unsupported pixformat")
        pixels = self._storage.pixels()
        values = formats.rgb(pixels) if self.format() == RGB565 else pixels
        values = (values ^ np.uint8(128) if letter == "b" else values).astype(letter)
        if buffer is None:
            return wrap(values).copy()
        array = np.ndarray(values.shape, letter, creation.leading(buffer, values.nbytes))
        array[...] = values
        return wrap(array)

    @loosely("roi", "quality", after=1)
    def save(self, path: str, *, roi: Rect | None = None, quality: int = 50) -> "Image":
        """Write a BMP, PGM, PPM, JPEG or PNG file, by the suffix of its name."""
        path, kind = codecs.destination(path, self.format())
        if roi is None and codecs.KINDS.get(self.format()) == kind:
            codecs.write(path, bytes(self))
        else:
            codecs.write(path, codecs.encode(self._within(roi), kind, integer(quality)))
        return self

    def flush(self) -> None:
        """On a camera, show the frame in the IDE now. Here each is shown when it is finished."""

    copy = _conversion("copy", None)
    crop = _conversion("crop", None)
    scale = _conversion("scale", None)
    to_bitmap = _conversion("to_bitmap", BINARY)
    to_grayscale = _conversion("to_grayscale", GRAYSCALE)
    to_rgb565 = _conversion("to_rgb565", RGB565)
    to_jpeg = _conversion("to_jpeg", JPEG)
    compress = _conversion("compress", JPEG)
    compressed = _conversion("compressed", JPEG)
    to_png = _conversion("to_png", PNG)

    def mean_pool(self, x_div: int, y_div: int) -> "Image":
        """Shrink in place, by the mean of each block of so many pixels."""
        width, height = self.width() // x_div, self.height() // y_div
        blocks = formats.fields(self._mutable())[: height * y_div, : width * x_div]
        means = blocks.reshape(height, y_div, width, x_div, -1).mean(axis=(1, 3))
        pooled = formats.like(self._mutable(), means)
        self._storage.replace(Storage.of(pooled, in_frame_buffer=True))
        return self

    def mean_pooled(self, x_div: int, y_div: int) -> "Image":
        """As `mean_pool`, on a copy."""
        return self.copy().mean_pool(x_div, y_div)

    def replace(
        self,
        image: "Image | None" = None,
        hmirror: bool = False,
        vflip: bool = False,
        transpose: bool = False,
    ) -> "Image":
        """Take on another image's pixels, or keep its own, mirrored and then transposed."""
        pixels = (self if image is None else image)._mutable()
        pixels = pixels[:: -1 if vflip else 1, :: -1 if hmirror else 1]
        self._storage.replace(Storage.of(pixels.T if transpose else pixels, in_frame_buffer=True))
        return self

    @coordinates(2)
    def get_pixel(self, point: Numbers, rgbtuple: bool | None = None) -> Any:
        """(r, g, b) for a colour image and an int for any other; None outside the image."""
        x, y = point
        if not (0 <= x < self.width() and 0 <= y < self.height()):
            return None
        with self._storage as pixels:
            pixel = pixels[y, x : x + 1]
        if self.format() == RGB565 if rgbtuple is None else rgbtuple:
            return tuple(formats.rgb(formats.convert(pixel, RGB565))[0].tolist())
        return int(pixel[0])

    @coordinates(2)
    def set_pixel(self, point: Numbers, color: Colour = None) -> "Image":
        """Set a pixel, if it is inside the image."""
        return self.draw_rectangle((*point, 1, 1), color, fill=True)

    def __len__(self) -> int:
        return len(self._indices())

    def __iter__(self) -> Iterator[Any]:
        if self._storage.is_encoded:
            return iter(self._storage.buffer)
        pixels = self._storage.pixels().ravel()
        if self.format() == RGB565:
            return map(tuple, formats.rgb(pixels).tolist())
        return map(int, pixels)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[i] for i in self._indices()[index])
        if self._storage.is_encoded:
            return self._storage.buffer[index]
        return self.get_pixel(divmod(self._indices()[index], self.width())[::-1])

    def __setitem__(self, index: int, color: Colour) -> None:
        self.set_pixel(divmod(self._indices()[index], self.width())[::-1], color)

    def clear(self) -> "Image":
        """Make every pixel black."""
        return self.draw_rectangle((0, 0, *self._size), 0, fill=True)

    @loosely("x_scale", "y_scale", "roi", after=3)
    def draw_image(
        self,
        image: "Image | str",
        x: int = 0,
        y: int = 0,
        *,
        x_scale: float | None = None,
        y_scale: float | None = None,
        roi: Rect | None = None,
        rgb_channel: int = -1,
        alpha: int = 255,
        hint: int = 0,
        **others: Any,
    ) -> "Image":
        """Draw another image, or a picture file, with its top left corner at (x, y)."""
        refuse_others("draw_image", others)
        source = Image(image) if isinstance(image, str) else image
        if not isinstance(source, Image):
            raise TypeError(f"Can't convert {type(source).__name__} to Image")
        placement = Placement(source._region(roi), x_scale, y_scale, integer(hint), self._size)
        picture = pixels_for(source, placement, self.format(), rgb_channel)
        with self._storage as pixels:
            placement.draw(picture, pixels, integer(x), integer(y), _opacity(alpha))
        return self

    @loosely("invert", "roi", "x_stride", "y_stride", after=1)
    def find_blobs(
        self,
        thresholds: Thresholds,
        *,
        invert: bool = False,
        roi: Rect | None = None,
        x_stride: int = 2,
        y_stride: int = 1,
        area_threshold: int = 10,
        pixels_threshold: int = 10,
        merge: bool = False,
        margin: int = 0,
        threshold_cb: Callable[[blobs.Blob], object] | None = None,
        merge_cb: Callable[[blobs.Blob, blobs.Blob], object] | None = None,
        **others: Any,
    ) -> list[blobs.Blob]:
        """The connected regions of the pixels inside each threshold."""
        refuse_others("find_blobs", others)
        if min(integer(x_stride), integer(y_stride)) < 1:
            raise OSError("x_stride and y_stride must be at least 1")
        with self._storage:
            masks = analysis.passing(analysis.channels(self._within(roi)), thresholds, invert)
        found = [
            part
            for part in blobs.regions(masks, self._region(roi)[:2], (x_stride, y_stride))
            if part.area >= area_threshold and part.pixels >= pixels_threshold
            if not threshold_cb or threshold_cb(part.blob())
        ]
        return [
            part.blob() for part in (blobs.merged(found, margin, merge_cb) if merge else found)
        ]

    @loosely("thresholds", "invert", "roi")
    def get_statistics(
        self,
        *,
        thresholds: Thresholds | None = None,
        invert: bool = False,
        roi: Rect | None = None,
        **others: Any,
    ) -> analysis.Statistics:
        """The mean, median and more of the pixels inside the thresholds, or of them all."""
        refuse_others("get_statistics", others)
        with self._storage:
            return analysis.statistics(analysis.samples(self._within(roi), thresholds, invert))

    get_stats = statistics = get_statistics

    @loosely("thresholds", "invert", "roi")
    def get_histogram(
        self,
        *,
        thresholds: Thresholds | None = None,
        invert: bool = False,
        roi: Rect | None = None,
        **others: Any,
    ) -> Histogram:
        """The levels of the pixels inside the thresholds, or of them all."""
        refuse_others("get_histogram", others)
        with self._storage:
            return Histogram(analysis.samples(self._within(roi), thresholds, invert))

    get_hist = histogram = get_histogram

    def __bytes__(self) -> bytes:
        return bytes(self._storage.buffer)

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview(self._storage.buffer)

    def __repr__(self) -> str:
        name = formats.NAMES[self.format()]
        return (
            f'{{"w":{self.width()}, "h":{self.height()}, "type":"{name}", "size":{self.size()}}}'
        )

    def _indices(self) -> range:
        return range(self.size() if self._storage.is_encoded else self.width() * self.height())

    def _within(self, roi: Any) -> np.ndarray:
        x, y, w, h = self._region(roi)
        return self._storage.pixels()[y : y + h, x : x + w]


def from_rgb(rgb: np.ndarray, pixformat: int, frame_buffer: bool = False) -> Image:
    """An image of (height, width, 3) uint8 colours. One in the frame buffer costs no heap."""
    creation.check_format(pixformat, *codecs.KINDS)
    if pixformat in (GRAYSCALE, BINARY):
        pixels = formats.convert(numpy_imaging.grey(rgb).astype(np.uint8), pixformat)
    else:
        pixels = formats.narrow(rgb)
    encoded = b""
    if pixformat in codecs.KINDS:
        encoded = codecs.encode(pixels, codecs.KINDS[pixformat], quality=90)
    elif pixformat in raw.DTYPES:
        encoded = raw.capture(rgb, pixformat).tobytes()
    return Image(Storage.of(pixels, pixformat, encoded=encoded, in_frame_buffer=frame_buffer))


def to_rgb(image: Image) -> np.ndarray:
    """A copy of an image as (height, width, 3) uint8 colours."""
    return formats.rgb(image._storage.pixels())


def pixels_for(
    image: Image, placement: Placement, pixformat: int, rgb_channel: int = -1
) -> np.ndarray:
    """What the firmware scales on its way to `pixformat`: the pixels, or one channel as grey."""
    if not -1 <= integer(rgb_channel) <= 2:
        raise ValueError("RGB channel can be 0, 1, or 2")
    develops = image.format() in raw.DTYPES and pixformat in formats.DTYPES
    if develops and placement.is_unscaled and not is_before_5_0():  # it was seen on 5.0 alone
        raise RuntimeError(
            f"converting a {formats.NAMES[image.format()]} image without scaling it locks a "
            "camera up; scale it in the same call, or capture RGB565 or GRAYSCALE"
        )
    if rgb_channel < 0:
        return image._storage.pixels(grey=pixformat == GRAYSCALE)
    return formats.rgb(image._storage.pixels())[..., rgb_channel]


def _opacity(alpha: Any) -> int:
    if not 0 <= integer(alpha) <= 256:
        raise ValueError("Alpha ranges between 0 and 255")
    return min(alpha, 255)
