# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from collections.abc import Callable
from collections.abc import Iterator
from collections.abc import Sequence
from typing import Any
from typing import Self
from ulab.numpy import ndarray

AREA: int
BAYER: int
BICUBIC: int
BILINEAR: int
BINARY: int
BLACK_BACKGROUND: int
CENTER: int
GRAYSCALE: int
HMIRROR: int
class Image:
    """`Image(path)`, `Image(width, height, pixformat)` or `Image(ndarray)`."""
    def add(self, image: Image | str | int | tuple[int, int, int] | None, mask: Image | None = None) -> Self:
        """Add another image, up to white."""
    def b_and(self, image: Image | str | int | tuple[int, int, int] | None, mask: Image | None = None) -> Self:
        """Keep the bits that both images have."""
    def b_or(self, image: Image | str | int | tuple[int, int, int] | None, mask: Image | None = None) -> Self:
        """Keep the bits that either image has."""
    def b_xor(self, image: Image | str | int | tuple[int, int, int] | None, mask: Image | None = None) -> Self:
        """Keep the bits in which the images differ."""
    def binary(self, thresholds: Sequence[tuple[int, ...]], invert: bool = False, zero: bool = False, mask: Image | None = None, to_bitmap: bool = False, copy: bool = False) -> Self:
        """White inside the thresholds and black outside; with `zero`, black inside and no more."""
    def blend(self, image: Image | str | int | tuple[int, int, int] | None, alpha: int = 128, mask: Image | None = None) -> Self:
        """Lay another image over this, with an opacity from 0 to 256."""
    def bytearray(self) -> Any:
        """The image's own memory."""
    def clear(self) -> Image:
        """Make every pixel black."""
    def close(self, size: int, threshold: int = 0, mask: Image | None = None) -> Self:
        """Dilate and then erode, which fills holes."""
    def compress(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def compressed(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = True, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def copy(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = True, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def crop(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def difference(self, image: Image | str | int | tuple[int, int, int] | None, mask: Image | None = None) -> Self:
        """How far each channel is from the other's."""
    def dilate(self, size: int, threshold: int = 0, mask: Image | None = None) -> Self:
        """Whiten each dark pixel that has more than `threshold` bright ones in its window."""
    def draw_arrow(self, ends: tuple[int, ...], color: int | tuple[int, int, int] | None = None, size: int = 10, thickness: int = 1) -> Self:
        """Draw (x0, y0, x1, y1), with a head at the second point."""
    def draw_circle(self, circle: tuple[int, ...], color: int | tuple[int, int, int] | None = None, thickness: int = 1, fill: bool = False) -> Self:
        """Draw (x, y, radius)."""
    def draw_cross(self, centre: tuple[int, ...], color: int | tuple[int, int, int] | None = None, size: int = 5, thickness: int = 1) -> Self:
        """Draw two lines that reach `size` from (x, y)."""
    def draw_detection(self, detection: Any, color1: int | tuple[int, int, int] | None = None, color2: int | tuple[int, int, int] | None = None, size: int = 5, thickness: int = 1, fill: bool = False, label: str | None = None, label_offset: tuple[int, int] = ...) -> Self:
        """Draw the box of a blob or of (x, y, w, h, ...), and a cross of `color2` in it."""
    def draw_edges(self, corners: Sequence[tuple[int, int]], color: int | tuple[int, int, int] | None = None, size: int = 0, thickness: int = 1, fill: bool = False) -> Self:
        """Join the corners in a ring. With a `size`, draw a circle of that radius on each."""
    def draw_ellipse(self, ellipse: tuple[int, ...], color: int | tuple[int, int, int] | None = None, thickness: int = 1, fill: bool = False) -> Self:
        """Draw (x, y, x radius, y radius, clockwise degrees)."""
    def draw_image(self, image: Image | str, x: int = 0, y: int = 0, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, **others: Any) -> Image:
        """Draw another image, or a picture file, with its top left corner at (x, y)."""
    def draw_keypoints(self, keypoints: Sequence[tuple[int, int, int]], color: int | tuple[int, int, int] | None = None, size: int = 10, thickness: int = 1, fill: bool = False) -> Self:
        """Draw a circle with a hand for each (x, y, degrees)."""
    def draw_line(self, ends: tuple[int, ...], color: int | tuple[int, int, int] | None = None, thickness: int = 1) -> Self:
        """Draw (x0, y0, x1, y1)."""
    def draw_rectangle(self, rect: tuple[int, int, int, int], color: int | tuple[int, int, int] | None = None, thickness: int = 1, fill: bool = False) -> Self:
        """Draw (x, y, w, h)."""
    def draw_string(self, corner: tuple[int, ...], text: str, color: int | tuple[int, int, int] | None = None, scale: float = 1.0, x_spacing: int = 0, y_spacing: int = 0, mono_space: bool = True, **others: Any) -> Self:
        """Draw text in cells of 8 by 10 pixels, from a top left corner (x, y)."""
    def erode(self, size: int, threshold: int = 0, mask: Image | None = None) -> Self:
        """Blacken each bright pixel that has more than `threshold` dark ones in its window."""
    def find_blobs(self, thresholds: Sequence[tuple[int, ...]], *, invert: bool = False, roi: tuple[int, int, int, int] | None = None, x_stride: int = 2, y_stride: int = 1, area_threshold: int = 10, pixels_threshold: int = 10, merge: bool = False, margin: int = 0, threshold_cb: Callable[[Blob], object] | None = None, merge_cb: Callable[[Blob, Blob], object] | None = None, **others: Any) -> list[Blob]:
        """The connected regions of the pixels inside each threshold."""
    def flush(self) -> None:
        """On a camera, show the frame in the IDE now. Here each is shown when it is finished."""
    def format(self) -> int:
        """One of the module's formats, such as RGB565."""
    def gamma(self, gamma: float = 1.0, contrast: float = 1.0, brightness: float = 0.0) -> Self:
        """Each channel, from 0 to 1, becomes `value ** (1 / gamma) * contrast + brightness`."""
    def gamma_corr(self, gamma: float = 1.0, contrast: float = 1.0, brightness: float = 0.0) -> Self:
        """Each channel, from 0 to 1, becomes `value ** (1 / gamma) * contrast + brightness`."""
    def gaussian(self, size: int, unsharp: bool = False, mul: float | None = None, add: float = 0, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Blur with binomial weights, or with `unsharp` sharpen by them."""
    def get_hist(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Any:
        """The levels of the pixels inside the thresholds, or of them all."""
    def get_histogram(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Any:
        """The levels of the pixels inside the thresholds, or of them all."""
    def get_pixel(self, point: tuple[int, ...], rgbtuple: bool | None = None) -> Any:
        """(r, g, b) for a colour image and an int for any other; None outside the image."""
    def get_statistics(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Statistics:
        """The mean, median and more of the pixels inside the thresholds, or of them all."""
    def get_stats(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Statistics:
        """The mean, median and more of the pixels inside the thresholds, or of them all."""
    def height(self) -> int:
        """In pixels."""
    def histeq(self, adaptive: bool = False, clip_limit: float = -1, mask: Image | None = None) -> Self:
        """Spread the brightness evenly. It is over the whole image, even if `adaptive`."""
    def histogram(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Any:
        """The levels of the pixels inside the thresholds, or of them all."""
    def invert(self) -> Self:
        """Turn black to white, and each colour to its opposite."""
    def laplacian(self, size: int, sharpen: bool = False, mul: float | None = None, add: float = 0, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Keep the edges, or with `sharpen` add them to the image."""
    def lens_corr(self, strength: float = 1.8, zoom: float = 1.0, x_corr: float = 0.0, y_corr: float = 0.0) -> Self:
        """Straighten the lines that a wide lens bends. The centre moves by shares of the size."""
    def mean(self, size: int, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Blur with the mean of each window."""
    def mean_pool(self, x_div: int, y_div: int) -> Image:
        """Shrink in place, by the mean of each block of so many pixels."""
    def mean_pooled(self, x_div: int, y_div: int) -> Image:
        """As `mean_pool`, on a copy."""
    def median(self, size: int, percentile: float = 0.5, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Take the middle value of each window, or another percentile from 0 to 1."""
    def midpoint(self, size: int, bias: float = 0.5, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Take a value between each window's least (a `bias` of 0) and its greatest (1)."""
    def morph(self, size: int, kernel: Sequence[float], mul: float | None = None, add: float = 0, threshold: bool = False, offset: int = 0, invert: bool = False, mask: Image | None = None) -> Self:
        """Weigh each window by a kernel. By default `mul` is one over the kernel's sum."""
    def negate(self) -> Self:
        """Turn black to white, and each colour to its opposite."""
    def open(self, size: int, threshold: int = 0, mask: Image | None = None) -> Self:
        """Erode and then dilate, which takes specks away."""
    def replace(self, image: Image | None = None, hmirror: bool = False, vflip: bool = False, transpose: bool = False) -> Image:
        """Take on another image's pixels, or keep its own, mirrored and then transposed."""
    def rotation_corr(self, x_rotation: float = 0.0, y_rotation: float = 0.0, z_rotation: float = 0.0, x_translation: float = 0.0, y_translation: float = 0.0, zoom: float = 1.0, fov: float = 60.0, corners: Sequence[tuple[int, int]] | None = None) -> Self:
        """Turn the picture anticlockwise by `z_rotation` degrees, and zoom. It is not tilted."""
    def save(self, path: str, *, roi: tuple[int, int, int, int] | None = None, quality: int = 50) -> Image:
        """Write a BMP, PGM, PPM, JPEG or PNG file, by the suffix of its name."""
    def scale(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def set_pixel(self, point: tuple[int, ...], color: int | tuple[int, int, int] | None = None) -> Image:
        """Set a pixel, if it is inside the image."""
    def size(self) -> int:
        """In bytes."""
    def statistics(self, *, thresholds: Sequence[tuple[int, ...]] | None = None, invert: bool = False, roi: tuple[int, int, int, int] | None = None, **others: Any) -> Statistics:
        """The mean, median and more of the pixels inside the thresholds, or of them all."""
    def sub(self, image: Image | str | int | tuple[int, int, int] | None, reverse: bool = False, mask: Image | None = None) -> Self:
        """Subtract another image, or this from it, down to black."""
    def to_bitmap(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def to_grayscale(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def to_jpeg(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def to_ndarray(self, dtype: str | int, *, buffer: Any = None) -> ndarray:
        """The pixels as (h, w) or (h, w, 3): 0 to 255, or for int8 less 128."""
    def to_png(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def to_rgb565(self: Image, *, x_scale: float | None = None, y_scale: float | None = None, roi: tuple[int, int, int, int] | None = None, rgb_channel: int = -1, alpha: int = 255, hint: int = 0, copy: bool = False, copy_to_fb: bool = False, quality: int = 90, **others: Any) -> Image:
        """Crop to `roi`, scale and convert: in place, unless `copy` is true."""
    def width(self) -> int:
        """In pixels."""
    def __init__(self, source: Any, /, height: int = -1, pixformat: int = -1, *, buffer: Any = None, copy_to_fb: bool = False) -> None:
        ...
    def __len__(self) -> int:
        ...
    def __iter__(self) -> Iterator[Any]:
        ...
    def __getitem__(self, index: Any) -> Any:
        ...
    def __setitem__(self, index: int, color: int | tuple[int, int, int] | None) -> None:
        ...
JPEG: int
PNG: int
RGB565: int
ROTATE_180: int
ROTATE_270: int
ROTATE_90: int
SCALE_ASPECT_EXPAND: int
SCALE_ASPECT_IGNORE: int
SCALE_ASPECT_KEEP: int
TRANSPOSE: int
VFLIP: int
YUV422: int
class Blob:
    """What `find_blobs` reports of a region."""
    min_corners: tuple
    major_axis_line: tuple
    minor_axis_line: tuple
    x: int
    y: int
    w: int
    h: int
    rect: tuple
    area: int
    pixels: int
    density: float
    cx: int
    cy: int
    cxf: float
    cyf: float
    rotation: float
    rotation_rad: float
    rotation_deg: int
    roundness: float
    elongation: float
    code: int
    count: int
    def __getitem__(self, index: Any) -> Any:
        ...
class Statistics:
    """Measures of the L, A and B channels. A grey image has only the first."""
    l_mean: int
    l_median: int
    l_mode: int
    l_stdev: int
    l_min: int
    l_max: int
    l_lq: int
    l_uq: int
    a_mean: int
    a_median: int
    a_mode: int
    a_stdev: int
    a_min: int
    a_max: int
    a_lq: int
    a_uq: int
    b_mean: int
    b_median: int
    b_mode: int
    b_stdev: int
    b_min: int
    b_max: int
    b_lq: int
    b_uq: int
    mean: int
    median: int
    mode: int
    stdev: int
    min: int
    max: int
    lq: int
    uq: int
    def __getitem__(self, index: Any) -> Any:
        ...
