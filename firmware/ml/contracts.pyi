"""The types that the parts of `ml` agree on. Only a type checker reads this file."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from ml.model import Model

Shape: TypeAlias = tuple[int, ...]
Layout: TypeAlias = Literal["NHWC", "NCHW"]
Exact: TypeAlias = tuple[int, int]  # (mantissa, exponent); see ml.exact
Quantization: TypeAlias = tuple[Exact, int]  # scale and zero point
Span: TypeAlias = tuple[int, int, int]  # what a slice takes of an axis: start, count and stride
Rectangle: TypeAlias = tuple[int, int, int, int]  # x, y, width and height
Color: TypeAlias = int | tuple[int, int, int]  # a pixel's value, or red, green and blue
Buffer: TypeAlias = bytearray | memoryview

# A Normalization's scale, mean and stdev.
Settings: TypeAlias = tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...]]
# How a picture is stretched: x, y and whether to blend; see ml.preprocessing.sampling.
Axis: TypeAlias = tuple[int, int, int, int]
Sampling: TypeAlias = tuple[Axis, Axis, bool]

# An ml.Frame, or the firmware's image.Image, which only a camera can import.
Picture: TypeAlias = Any
# ulab's ndarray, NumPy's or an ml.Tensor. Only the platform knows which, at run time.
Array: TypeAlias = Any

Loaded = TypeVar("Loaded")
# Tries the engine of that name: what it loaded and the shapes of its outputs, or None.
Attempt: TypeAlias = Callable[[str], tuple[Loaded, Sequence[Shape]] | None]

class Fill(Protocol):
    """Writes one input. `dtype` is the character code of the type's letter."""

    def __call__(self, buffer: bytearray | memoryview, shape: Shape, dtype: int, /) -> object: ...

class Postprocessor(Protocol):
    """Makes a result of raw outputs. Each picture in `inputs` has become a Normalization."""

    def __call__(self, model: Model, inputs: list[Any], outputs: list[Array], /) -> Any: ...

class Engine(Protocol):
    """A loaded model, on our kernels or on the firmware's runtime."""

    @property
    def name(self) -> str: ...
    @property
    def model_addr(self) -> int: ...
    @property
    def ram_addr(self) -> int: ...
    def reset(self) -> None:
        """Give any state the values that it had after the load."""

    def start(self, fills: Iterable[Fill], /) -> None:
        """Fill each input."""

    def advance(self) -> bool:
        """Do the next stretch of the work, and tell whether more is left."""

    def finish(self) -> list[Array]:
        """The outputs. They are views, which the next run overwrites."""

class Kernels(Protocol):
    """Finds and calls machine code: `ml.native`, or a stand-in for it on a PC."""

    def load(self, name: str, /) -> Callable[[bytearray], int]:
        """A blob's entry, which takes a block of parameters."""

    def address(self, buffer: bytes | bytearray | memoryview, /) -> int:
        """Where the machine code sees a buffer's first byte."""

Region: TypeAlias = tuple[float, float, float, float]  # x, y, w, h
Box: TypeAlias = list[int]  # x, y, w, h, in the picture's pixels
Detection: TypeAlias = tuple[Box, float] | tuple[Box, float, Array]  # with its score and keypoints
Detections: TypeAlias = Sequence[Detection] | Sequence[list[Detection]]  # flat, or per class

class Described(Protocol):
    """What a postprocessor reads of a model. It uses `labels` and `input_layout` if they exist."""

    @property
    def input_shape(self) -> Sequence[Shape]: ...
    @property
    def output_scale(self) -> Sequence[float]: ...
    @property
    def output_zero_point(self) -> Sequence[int]: ...
